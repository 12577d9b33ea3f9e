"""Every constant of the ratings model that data had a say in. benchmarks/defaults.py judges them on sets left out."""

# Student's degrees of freedom for an answer's noise. Flat.
FREEDOM = 5.0
# The prior sd of a worker's stretch of the scale, about 1. Flat.
WORKER_STRETCH = 0.3
# An answer further from the consensus than this many times the usual miss counts as only that far. Flat.
WILD = 6.0

# The median, over the real crowds, of the error that an item's workers share. Its unit is the geometric mean of the
# workers' noise and the spread of all answers. The scale of its logarithm, which is Student's t on 4, is from them too.
OWN, OWN_LOG_SCALE = 0.62, 0.8
# The same medians for the crowd's offset and, in units of the spread, for its stretch of the scale.
OFFSET, STRETCH = 0.65, 0.25
# The prior medians of a bend in the whole scale, and of an offset at one level of it. Both are flat.
BEND, LOCAL = 0.1, 0.25
# The sd of their logarithms, and the power of the items' shared error with which they grow. Both are flat.
COMMON_LOG_SD, TIE = 0.8, 0.5
# The truth lies this share of the way from the consensus to the plain mean, give or take as much. Set beforehand.
PLAIN_SHARE = 0.5

# An item's disagreement is smoothed toward that of its level by this many answers, and has this floor. Both are flat.
LEVEL_ANSWERS, LEAST_DISAGREEMENT = 4.0, 0.2

# The sd of the log of the factor by which real errors miss forecasts, beyond what the posterior allows for.
MISS = 0.2
