"""The labels model's constants. benchmarks/defaults.py shows their sensitivity."""

# The prior slope of the real log odds of an error in the model's own, and the sd of each of that curve's coefficients.
SLOPE, CURVE_SD = 1.35, 0.6
# n answers to one item count as n / (1 + ρ(n − 1)) independent ones. The curve's slope assumes this ρ.
CORRELATION = 0.5
# The prior chance that one of the crowd's answers, such as "unsure", is never the truth.
NEVER_TRUE = 0.1
# A beta or Dirichlet prior is worth this many observations for each of its outcomes, as in Laplace's rule.
PSEUDO_COUNT = 1.0
# EM stops early: on real crowds, later rounds drift toward classes of the crowd's own making.
ROUNDS = 12
# Subtypes of each class, and rounds of their fit. Fewer of either lose accuracy, and more only cost time.
SUBTYPES, SUBTYPE_ROUNDS = 8, 60

# Limits for speed: the most doubtful items, the draws that tie them together, and the classes that each keeps apart.
TIED, DRAWS, PLAUSIBLE = 1000, 64, 4
