"""Running a model over many inputs, and the folder of results that this makes."""

from weedscout.batch.detect import detect_files
from weedscout.batch.report import Outcome, Report

__all__ = ["Outcome", "Report", "detect_files"]
