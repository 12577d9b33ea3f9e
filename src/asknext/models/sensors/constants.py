"""Every constant of the sensors model that data had a say in. benchmarks/defaults.py judges them on sets left out."""

# The sd of the log of the factor by which the future's error differs from the past's, beyond what its blocks show.
DRIFT = 0.12
# The prior that errors are of one size at all times is worth this many rows. Flat.
STEADY_ROWS = 8.0

# The fewest equal readings in a row that can be a stuck sensor. Set beforehand.
SHORTEST_STUCK = 12
# A glitch lies this many robust sds from what the other sites imply, and this many from the site's own median. Flat.
ODD_FOR_THE_TIME, ODD_FOR_THE_SITE = 12.0, 4.0
# It is also this many times as odd as the site's next oddest reading. Set beforehand.
STANDS_CLEAR = 2.0
