"""Rows of a table of features: classes and numbers, kriging, and designed experiments."""

from asknext.models.features.model import Features

__all__ = ["Features"]
