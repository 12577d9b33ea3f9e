"""Every constant of the features model that data had a say in. benchmarks/features.py scores them on other sets."""

# The prior sd of the logarithm of each variance and rate, and of each column's relevance.
SCALE_SD, RELEVANCE_SD = 1.0, 1.5

# Prior medians, which known values move. For numbers: the smooth part, its rate, the linear trend and the nugget.
NUMBER_SMOOTH, NUMBER_RATE, NUMBER_TREND, NUMBER_NUGGET = 0.6, 0.5, 0.6, 0.2
# The same for classes. They also have the kernel of the nearest neighbours.
CLASS_SMOOTH, CLASS_RATE, CLASS_TREND, CLASS_NUGGET = 0.9, 1.0, 0.3, 0.4
NEIGHBOURLY = 0.4
# A trend in the whitened columns, which finds the differences between columns that nearly repeat each other.
NUMBER_WHITENED, CLASS_WHITENED = 0.05, 0.3
# For places. The range is about their radius, and within five times either way four times in five. Set beforehand.
PLACE_SMOOTH, PLACE_RATE, PLACE_RATE_SD = 0.6, 8.0, 2.5

# Whitening adds this share of the mean variance to every direction's.
SHRINKAGE = 0.1
# The links from each row, and the shift of the graph's kernel, as for the kind graph.
NEIGHBOURS, SHIFT = 10, 0.05
# What a label is worth in learning the scales, against a normal value.
LABEL_WORTH = 0.3
# The noise that picks allow for, as for the kind graph. The larger nugget mostly guards against overfitting.
PICK_NOISE = 0.1
# The surest row counts exp(−FOCUS) times as much as the most doubtful one.
FOCUS = 4.0

# The rest were measured on real tables. The factor from scores to log odds: its median, and the sd of its logarithm.
SHARPNESS, SHARPNESS_SD = 1.25, 0.3
# Picks seek out clusters, so they miss fewer classes than Good and Turing's rule says.
NOVELTY = 0.25
# The odds of an error fall as this power of the labels, and the forecast misses by this much in log odds.
LEARNING, CLASS_MISS = 0.23, 0.45
# Before two classes are seen: the odds with no label, the power of their fall, and the miss.
FIRST_ODDS, FIRST_LEARNING, FIRST_MISS = 3.0, 0.77, 1.0
# The miss of the logarithm of a forecast for numbers, however many values are known.
NUMBER_MISS = 0.15
