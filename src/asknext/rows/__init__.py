"""Choosing rows of a pool that may be too large to hold."""
