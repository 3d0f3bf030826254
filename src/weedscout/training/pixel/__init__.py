"""Training pixel models."""

from weedscout.training.pixel.finetune import Trained, train_pixel_model

__all__ = ["Trained", "train_pixel_model"]
