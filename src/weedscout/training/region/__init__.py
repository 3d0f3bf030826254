"""Training the classifiers of the two published systems."""

from weedscout.training.region.options import RegionOptions
from weedscout.training.region.train import train_region_model, training_summary

__all__ = ["RegionOptions", "train_region_model", "training_summary"]
