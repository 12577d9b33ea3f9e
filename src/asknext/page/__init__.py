"""Answering in a browser, one item at a time. It is a thin layer on `Loop`."""
