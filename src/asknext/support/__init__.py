"""Errors, array types, threads and memory, compilation and display."""
