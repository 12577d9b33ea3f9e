"""The sensors model's constants, tuned on the benchmarks' own data. benchmarks/defaults.py shows their sensitivity."""

# The sd of the log of the factor by which the future's error differs from the past's, beyond what its blocks show.
DRIFT = 0.12

# The fewest equal readings in a row that can be a stuck sensor.
SHORTEST_STUCK = 12
# A glitch lies this many robust sds from what the other sites imply, and this many from the site's own median.
ODD_FOR_THE_TIME, ODD_FOR_THE_SITE = 12.0, 4.0
# It is also this many times as odd as the site's next oddest reading.
STANDS_CLEAR = 2.0
