"""Every constant of the labels model that data had a say in. benchmarks/defaults.py judges them on sets left out."""

# The curve from doubt to real error: the median, sd and correlation of the lines fitted to each of the real crowds,
# whole and thinned to three answers an item.
INTERCEPT, INTERCEPT_SD = 0.2, 0.6
SLOPE, SLOPE_SD = 1.35, 0.75
CURVE_CORRELATION = -0.25
# The sd of its departures from a line, in log odds. Set beforehand.
WIGGLE = 0.3

# n answers to one item count as n / (1 + ρ(n − 1)) independent ones. Flat for the estimates; the curve assumes it.
CORRELATION = 0.5
# Of the Dirichlet prior on the rivals' weights. Below 1, one rival can take over. Flat.
CONCENTRATION = 0.7
# The prior chance that one of the crowd's answers, such as "unsure", is never the truth. Set beforehand.
NEVER_TRUE = 0.1

# The prior on a worker's accuracy is worth this many answers, and that on each cell of a confusion row this many. Flat.
ACCURACY_STRENGTH, CELL_STRENGTH = 3.0, 1.0
# The classes' shares lean toward equality by this share of the items, or a rare class gets explained away. Flat.
BALANCE = 0.1
# EM stops early: on real crowds, later rounds drift toward classes of the crowd's own making. Flat.
ROUNDS = 12

# With this many labels known, a worker's accuracy rests half on the calibrated probabilities. Set beforehand.
TESTED = 20

# Subtypes of each class, and rounds of their fit. Fewer of either lose accuracy, and more only cost time.
SUBTYPES, SUBTYPE_ROUNDS = 8, 60
# That a subtype belongs to its own class is worth this many known labels. Flat.
SUBTYPE_STRENGTH = 4.0

# The most doubtful items, the draws that tie them together, and the classes that each keeps apart. Set for speed.
TIED, DRAWS, PLAUSIBLE = 1000, 64, 4
