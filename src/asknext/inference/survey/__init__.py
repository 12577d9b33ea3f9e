"""Figures of a whole population from values drawn with known chances (model-assisted survey sampling)."""
