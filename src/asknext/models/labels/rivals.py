"""No one way of counting votes is best on every crowd, so the rivals are averaged, and known labels weigh them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from asknext.models.labels import constants
from asknext.models.labels.votes import chances
from asknext.problem.known import Known
from asknext.support.arrays import Floats

_WEIGHTINGS = 256
# No rival may rule a class out, or one label could overturn all the others.
_FLOOR = 0.002


def discount(answers: Floats) -> Floats:
    """What each of an item's answers is worth, as a share of an independent one."""
    return 1 / (1 + constants.CORRELATION * np.maximum(answers - 1, 0))


def weightings(rivals: int) -> Floats:
    """Fixed draws from the prior, with every rival in every role."""
    draws = np.random.default_rng(0).dirichlet(np.full(rivals, constants.PSEUDO_COUNT), _WEIGHTINGS)
    return np.vstack([np.roll(draws, shift, axis=1) for shift in range(rivals)])


@dataclass(frozen=True, eq=False)
class Average:
    """`opinions` holds each rival's probabilities, with shape (items, classes, rivals). None saw its item's label."""

    opinions: Floats
    known: Known

    @classmethod
    def of(cls, log_odds: Sequence[Floats], answers: Floats, known: Known) -> Self:
        opinions = np.array([chances(each * discount(answers)[:, None]).T for each in log_odds]).T
        return cls((1 - _FLOOR) * opinions + _FLOOR / opinions.shape[1], known)

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats]:
        points = weightings(self.opinions.shape[2])
        for_truth = self.opinions[self.known.index, self.known.value.astype(int)]
        return points, softmax([np.log(for_truth @ point).sum() for point in points])

    @property
    def weights(self) -> Floats:
        points, shares = self._posterior
        return shares @ points

    @cached_property
    def never_true(self) -> Floats:
        """For each class, the chance that it is only a way of abstaining. At most one is, and two classes remain."""
        p, classes = self.opinions[self.known.index] @ self.weights, self.opinions.shape[1]
        possible = ~np.isin(np.arange(classes), self.known.value) & (classes > 2)
        evidence = np.log(constants.NEVER_TRUE / classes) - np.log1p(-p).sum(axis=0)
        return np.asarray(softmax(np.r_[np.where(possible, evidence, -np.inf), np.log1p(-constants.NEVER_TRUE)])[:-1])

    @cached_property
    def probabilities(self) -> Floats:
        # A few chosen labels often miss a real class, so a mere suspicion changes nothing.
        p, struck = self.opinions @ self.weights, np.maximum(2 * self.never_true - 1, 0)
        without = struck / (1 - p)
        return p * (1 - struck.sum() + without.sum(axis=1, keepdims=True) - without)

    def scattered(self, opinions: Floats, centre: Floats, shifts: np.ndarray) -> np.ndarray:
        """Turn draws of shifts in the log odds, in place, into draws of some items' probabilities, of mean `centre`.

        Each also has its own weighting of the rivals, so a pick on which they disagree teaches which is right.
        """
        (points, shares), count = self._posterior, shifts.shape[2]
        typical = points[np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)]
        draws = np.exp(np.clip(shifts, -20, 20, out=shifts), out=shifts)
        draws *= opinions.astype(np.float32) @ typical.T.astype(np.float32)
        # Iterative proportional fitting: each draw sums to 1, and their mean is the centre.
        for _ in range(5):
            draws /= draws.sum(axis=1, keepdims=True)
            draws *= (np.maximum(centre, 1e-12) / draws.mean(axis=2))[:, :, None].astype(np.float32)
        draws /= draws.sum(axis=1, keepdims=True)
        return draws
