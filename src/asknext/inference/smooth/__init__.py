"""Smooth regression on posterior draws, after Strong, Oakley and Brennan (2014)."""
