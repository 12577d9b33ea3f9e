"""Honest class probabilities from a model that treats dependent evidence as independent.

With a correlation ρ between them, n pieces of evidence are worth n / (1 + ρ(n − 1)), so log odds are divided by
that factor. With probability ε all the evidence is misleading. Both are averaged over a grid, given known classes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.special import softmax

from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints

_STEPS = np.linspace(-3, 3, 9)
_CORRELATIONS, _LAPSES = 0.2 * np.exp(1.1 * _STEPS), np.array([0.002, 0.01, 0.03, 0.08, 0.2, 0.45])
_GRID = np.array(list(product(_CORRELATIONS, _LAPSES)))
_PRIOR = np.outer(np.exp(-(_STEPS**2) / 2), [0.3, 0.3, 0.2, 0.12, 0.06, 0.02]).ravel()


def _discount(correlation: float, pieces: Floats) -> Floats:
    return 1 / (1 + correlation * np.maximum(pieces - 1, 0))


def _each_point(logits: Floats, pieces: Floats) -> Iterator[Floats]:
    for correlation in _CORRELATIONS:
        tempered = softmax(logits * _discount(correlation, pieces)[:, None], axis=1)
        for lapse in _LAPSES:
            yield (1 - lapse) * tempered + lapse / logits.shape[1]


@dataclass(frozen=True, eq=False)
class Calibration:
    """The posterior over the grid. `pieces` is, for each item, how many pieces of evidence its logits sum."""

    shares: Floats

    @classmethod
    def of(cls, logits: Floats, pieces: Floats, truth: Ints) -> Self:
        # Only the leading class's probability is fitted, since that is the claim that users act on.
        right = logits.argmax(axis=1) == truth
        fits = [np.log(np.where(right, top := p.max(axis=1), 1 - top)).sum() for p in _each_point(logits, pieces)]
        return cls(softmax(np.log(_PRIOR) + fits))

    def probabilities(self, logits: Floats, pieces: Floats) -> Floats:
        return np.asarray(sum(share * p for share, p in zip(self.shares, _each_point(logits, pieces), strict=True)))

    def error_range(self, logits: Floats, pieces: Floats, summary: Callable[[Floats], Floats]) -> Floats:
        """The 5% and 95% points, over the grid, of a summary of the items' chances of being wrong."""
        errors = [summary(1 - p.max(axis=1)) for p in _each_point(logits, pieces)]
        return np.asarray(np.quantile(errors, [0.05, 0.95], axis=0, weights=self.shares, method="inverted_cdf"))

    def scattered(self, centre: Floats, draws: np.ndarray, pieces: Floats, known: Known) -> np.ndarray:
        """Turn draws of the logits, in place, into probabilities that scatter about the calibrated `centre`."""
        draws -= draws.mean(axis=2, keepdims=True)
        draws *= _discount(np.exp(self.shares @ np.log(_GRID[:, 0])), pieces)[:, None, None]
        np.exp(np.clip(draws, -20, 20, out=draws), out=draws)
        # Iterative proportional fitting: each draw sums to 1, and their mean is the centre.
        for _ in range(4):
            draws *= (centre / draws.mean(axis=2))[:, :, None].astype(np.float32)
            draws /= draws.sum(axis=1, keepdims=True)
        draws[known.index] = np.eye(centre.shape[1])[known.value.astype(int), :, None]
        return draws
