"""Gaussian processes on the rows of a table, with scales that the known values set."""
