"""Kernels on maps and on graphs, and regression with them."""
