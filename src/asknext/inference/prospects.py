"""Each item's chance of being what is sought, from a score and the answers that have tested it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self, runtime_checkable

import numpy as np
from scipy.special import expit, ndtri

from asknext.inference.logistic import logistic_regression
from asknext.support.arrays import Floats, Ints, Mask

# However the answers fall, a higher score keeps a higher chance.
_LEAST_SLOPE = 0.05
# The sd by which the log odds of the next picks miss, however many answers there are.
_MISS = 0.5


@dataclass(frozen=True, eq=False)
class Prospects:
    """The log odds are a + b × score (Platt, 1999), where a and b have this `mean` and `covariance`."""

    scores: Floats
    mean: Floats
    covariance: Floats
    tested: bool = False

    @classmethod
    def of_chances(cls, chances: Floats, tested: bool = False) -> Self:
        """A model's own, whose odds may well be off by a factor of two."""
        p = chances.clip(1e-9, 1 - 1e-9)
        return cls(np.log(p / (1 - p)), np.array([0.0, 1.0]), np.diag([0.5, 0.2]) ** 2, tested)

    def given(self, index: Ints, hit: Mask) -> Self:
        """The scores at `index` must not have seen those items' own answers."""
        if not len(index):
            return self
        rows = np.c_[np.ones(len(index)), self.scores[index]]
        (level, slope), covariance = logistic_regression(rows, hit, self.mean, self.covariance)
        return type(self)(self.scores, np.array([level, max(slope, _LEAST_SLOPE)]), covariance, True)

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(expit(self.mean[0] + self.mean[1] * self.scores))

    def shifted(self, quantiles: tuple[float, float], covariance: Floats) -> Floats:
        """The chances at those quantiles of their log odds, if a and b had that covariance."""
        sd = np.sqrt(np.vecdot((rows := np.c_[np.ones(len(self.scores)), self.scores]) @ covariance, rows))
        return np.asarray(expit(rows @ self.mean + np.outer(ndtri(quantiles), sd)))

    def outcomes(self, items: Ints, count: int, rng: np.random.Generator) -> Mask:
        """Possible answers, with a row for each of `count` draws of a and b."""
        root = np.linalg.cholesky(self.covariance + np.diag([_MISS**2, 0]))
        level, slope = self.mean[:, None] + root @ rng.standard_normal((2, count))
        # One column at a time, so that a shorter plan's draws are a longer one's.
        return np.asarray(
            level[:, None] + np.outer(slope, self.scores[items]) > rng.logistic(size=(len(items), count)).T
        )


@runtime_checkable
class RanksMembers(Protocol):
    def prospects(self, name: object, member: Mask) -> Prospects | None:
        """Of being in the class with that name, of which the `member`s are known. None if `predict` says it best."""
