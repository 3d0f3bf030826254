"""Scouting reports and trial tables. Needs the `report` extra, and `geo` for placed imagery."""

from weedscout.scouting.findings import Findings, Sample
from weedscout.scouting.folder import read_findings
from weedscout.scouting.plot_file import PlotList, read_plots
from weedscout.scouting.report import Report, write_report

__all__ = [
    "Findings",
    "PlotList",
    "Report",
    "Sample",
    "read_findings",
    "read_plots",
    "write_report",
]
