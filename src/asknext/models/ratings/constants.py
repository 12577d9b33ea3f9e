"""The ratings model's constants. benchmarks/defaults.py shows their sensitivity."""

# The prior on a variance is worth this many answers: Student's degrees of freedom, and an item's pull to the average.
FREEDOM = 5.0
# An answer further from the consensus than this many times the usual miss counts as only that far.
WILD = 6.0

# The prior size of an error that all workers share, on one item or on all. Its unit is the geometric mean of the
# workers' noise and the spread of all answers.
SHARED = 0.63
# That of a distortion of the scale (a stretch by a worker or the crowd, or an offset at one level), and of a bend.
DISTORTION, BEND = 0.25, 0.1
# The scale of their logarithms, and the power of the items' shared error with which the crowd's other errors grow.
LOG_SCALE, TIE = 0.8, 0.5
# The truth lies this share of the way from the consensus to the plain mean, give or take as much.
PLAIN_SHARE = 0.5

# The sd of the log of the factor by which real errors miss forecasts, beyond what the posterior allows for.
MISS = 0.2
