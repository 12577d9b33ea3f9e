"""Every constant of the graph model that data had a say in. benchmarks/defaults.py judges them on sets left out."""

# Added to the Laplacian, in units of the mean edge's weight. Flat.
RIDGE = 0.007
# The smaller a shift, the further a kernel reaches: for predictions, and for a pick's territory. Both are flat.
SHIFT, TERRITORY_SHIFT = 0.05, 0.01
# The share taken out of the mode that all nodes share. In a dense graph it hides every community. Flat.
DEFLATION = 0.98
# The variance of a label about the smooth field, whose own is 1. Flat.
LABEL_NOISE = 0.1
# For numbers, the prior median of that variance and the sd of its logarithm. Set beforehand; known values move it.
NUGGET, NUGGET_SD = 0.3, 1.5

# The median of the factor from standardised scores to log odds, and the sd of its logarithm. Known labels move it.
SHARPNESS, SHARPNESS_SD = 2.5, 0.7
# The prior chance that links predict classes: about the share of the real graphs on which they do.
LINKS_HELP = 0.8
# The frequencies overrule the links beyond this Bayes factor. Much lower, and ten unlucky labels are enough.
PROOF = 20.0
# Added to each class's count, since chosen nodes are untypical of the rest. Set beforehand.
UNTYPICAL = 8.0
# How fast the room for unseen classes closes near a label. Flat from 2 to 4.
NOVELTY_POWER = 4.0

# How far the log of the error falls for a standard amount of information: mean and sd, on real graphs whose links help.
FALL, FALL_SD = 1.2, 0.8
# That fall grows as this power of the information. At 1, forecasts from 20 labels to 50 were a fifth too low.
RETURNS = 0.5
# The root mean square miss of forecasts on the real graphs, in log odds, with 20 labels.
MISS = 0.5
