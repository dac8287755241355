"""Trains the front-end network. This package alone needs PyTorch."""

from fixvox.training.loop import Report
from fixvox.training.run import train

__all__ = ["Report", "train"]
