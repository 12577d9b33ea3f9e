"""The manual's data, which comes with the package. CREDITS.md has its sources and licences."""
