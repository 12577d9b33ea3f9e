"""The constants of the models of rows and of nodes. benchmarks/defaults.py shows their sensitivity."""

# The prior sd of the logarithm of each variance and rate, and of each column's relevance.
SCALE_SD, RELEVANCE_SD = 1.0, 1.5
# Prior medians for numbers, as shares of their variance. A smooth part and a trend halve what the nugget leaves.
NUGGET, WHITENED = 0.2, 0.05
# For places. The range is about their radius, and within five times either way four times in five.
PLACE_RATE, PLACE_RATE_SD = 8.0, 2.5
# Half of all fields have a grain, whose two ranges are typically three times apart.
GRAIN_SD = 1.3

# For classes, the variance in the log odds of a faint part, of a smooth one and of a strong one.
FAINT, SMOOTH, STRONG = 3.0, 9.0, 80.0
# Up to so many classes may be parted by planes alone.
FEW_CLASSES = 4
# What a label is worth in learning the relevances, against a normal value.
LABEL_WORTH = 0.3
# The log odds that a standard deviation of likeness to a class's name may be worth. The labels weigh these.
NAME_WEIGHTS = (0.0, 0.5, 1.0, 2.0, 4.0)
# The same, in sharing the texts among the names when each is moved toward its own.
NAME_PULL = 4.0

# In finding a class: the noise of a label, in units of the kernel's variance, and the shares that meaning may have
# beside the words.
RANKING_NOISE, MEANING_SHARES = 5.0, (0.1, 0.3, 0.6)
# The prior log odds that an ordinary item is a member, and what a standard deviation of its score adds.
RARITY, RARITY_SD = (-3.5, 1.0), (1.5, 0.5)

# Whitening adds this share of the mean variance to every direction's.
SHRINKAGE = 0.1
# The links from each row of a table.
NEIGHBOURS = 10
# The smaller a shift of the Laplacian, the further a kernel reaches: for estimates, and for picks.
SHIFT, PICK_SHIFT = 0.05, 0.01
# The share taken out of the mode that all nodes share. In a dense graph it hides every community.
DEFLATION = 0.98
# The prior chance that links say more than roles.
LINKS_HELP = 0.8
# A pick that tests the roles must gain this share of the most that any node would there.
NEARLY = 0.8

# The odds of a wrong class fall as this power of the labels. With no label, this share of a guess's error stays.
LEARNING, STUBBORN = 0.15, 0.25
# The sd by which forecasts miss however many values are known, in log odds or in the log of the squared error.
MISS = 0.3
