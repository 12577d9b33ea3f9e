"""Every constant of the labels model that data had a say in. benchmarks/defaults.py judges them on sets left out."""

from asknext.inference.calibration import Curve

# The mean and spread of the curves fitted to each of the real crowds, whole and thinned to three answers an item.
CURVE = Curve(intercept=0.1, slope=1.35, intercept_sd=0.62, slope_sd=0.65, correlation=-0.5)

# n answers to one item count as n / (1 + ρ(n − 1)) independent ones. Flat over a tenfold range.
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

# Subtypes of each class, and rounds of their fit. Fewer of either lose accuracy, and more only cost time.
SUBTYPES, SUBTYPE_ROUNDS = 8, 60
# That a subtype belongs to its own class is worth this many known labels. Flat.
SUBTYPE_STRENGTH = 4.0
