"""Davidson, section 3: Tables 1 and 2 and Figure 1, with herding added."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

import asknext
from asknext import mixtures
from asknext.experiments.runner import Experiment, Point

TRUE = mixtures.DiagonalMixture(np.full(6, 1 / 6), np.eye(6), np.full((6, 6), 0.25))
_POOL, _PILOT, _BATCH, _BATCHES = 20_000, 900, 50, 6
# The paper runs 10,000. EM polishes what the chain finds, so a fifth of that serves.
_SWEEPS = 2000
_MATCHED = "Figure 1, matched components: KL from the truth"
_DENSITIES = "The same between densities: KL from the truth"


def _trial(rng: np.random.Generator, _: None) -> Iterator[Point]:
    pool = TRUE.sample(_POOL, rng)

    def rivals(rows: list[int], counts: range = range(3, 7)) -> mixtures.Rivals:
        return mixtures.find_rivals(pool[rows], counts, sweeps=_SWEEPS, modes=1, rng=rng)

    active, last = list(range(_PILOT)), _PILOT + _BATCHES * _BATCH
    herded = asknext.select_rows(pool, last, components=6, covariance="diagonal", rng=rng).rows
    first = {"initial": (current := rivals(active))}
    for size in range(_PILOT, last + 1, _BATCH):
        random = current if size == _PILOT else rivals(list(range(size)), range(3 if size == _PILOT + _BATCH else 6, 7))
        if size > _PILOT:
            scores = current.disagreement(pool)
            scores[active] = -np.inf
            current = rivals(active := active + np.argsort(-scores)[:_BATCH].tolist())
        if size == _PILOT + _BATCH:
            first |= {"random": random, "disagreement": current}
        methods = {"disagreement": current, "herding": rivals(herded[:size], range(6, 7)), "random": random}
        for method, found in methods.items():
            yield Point(_MATCHED, method, size, mixtures.matched_divergence(TRUE, found.models[-1]))
            yield Point(_DENSITIES, method, size, mixtures.density_divergence(TRUE, found.models[-1], 10_000))
    for method, found in first.items():
        yield Point("table 1, entropy", method, _PILOT, found.entropy)
        for count, length in enumerate(found.lengths - found.lengths.min(), 3):
            yield Point(f"table 1, nats behind the best, {count} classes", method, _PILOT, length)
    sixes = {"true": TRUE} | {method: found.models[-1] for method, found in first.items()}
    for one, other in combinations(sixes, 2):
        divergence = mixtures.matched_divergence(sixes[one], sixes[other])
        yield Point("table 2, KL over matched components", f"{one} to {other}", _PILOT, divergence)


EXPERIMENTS = {"davidson": Experiment(_trial, 100, "Rows")}
