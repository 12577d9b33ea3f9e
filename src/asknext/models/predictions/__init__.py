"""Figures of a table of cheap predictions, from a few true values."""

from asknext.models.predictions.model import Predictions

__all__ = ["Predictions"]
