"""From a model's own doubt about each class to the real chance that it is wrong.

With x the log odds that the model gives to being wrong, the real log odds are a + bx + f(x). f is a small broken
line, so that labels at one level of doubt cannot vouch for another.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_expit, logit, ndtri, softmax

from asknext.contracts.models import RANGE
from asknext.inference.logistic import logistic_regression
from asknext.support.arrays import Floats, Ints, Mask

_CORNERS = np.array([-4.0, -2.0, -0.5, 1.0])
# The curve is worked out at these values of x, and interpolated.
_KNOTS = np.linspace(-9, 5, 113)
_DRAWS = 512
# The leading class's odds are changed by a power within this factor of 1, so that a tie stays a tie.
_MOST_POWER = 8.0


class Curve(NamedTuple):
    """Independent normal priors, with one sd, on a, on b and on f at each corner. Only b's mean is not 0."""

    slope: float
    sd: float

    def moments(self) -> tuple[Floats, Floats]:
        mean = np.r_[0, self.slope, np.zeros(len(_CORNERS))]
        return mean, self.sd**2 * np.eye(len(mean))


def doubts(probabilities: Floats) -> Floats:
    """Each item's x."""
    return np.clip(logit(np.clip(1 - probabilities.max(axis=1), 0, 1)), _KNOTS[0], _KNOTS[-1])


def features(x: Floats) -> Floats:
    return np.column_stack([np.ones(len(x)), x, *(np.interp(x, _CORNERS, unit) for unit in np.eye(len(_CORNERS)))])


@cache
def normal_draws(dimensions: int) -> Floats:
    """Fixed draws, evenly spread along each axis and in opposite pairs, so that results need no seed."""
    half = ndtri(0.5 + (np.arange(_DRAWS // 2) + 0.5) / _DRAWS)
    rng = np.random.default_rng(0)
    draws = np.column_stack([rng.permutation(half) * rng.choice([-1, 1], len(half)) for _ in range(dimensions)])
    return np.vstack([draws, -draws])


@dataclass(frozen=True, eq=False)
class Calibration:
    """Weighted draws of the curve's coefficients. Each also has a standard normal `luck`, for the items' own chance."""

    coefficients: Floats
    shares: Floats
    luck: Floats

    @classmethod
    def of(cls, prior: Curve, x: Floats, wrong: Mask) -> Self:
        """Importance sampling from the Laplace approximation. `x` must not have seen the labels that tell `wrong`."""
        (mean, covariance), design, sign = prior.moments(), features(x), np.where(wrong, 1.0, -1.0)
        mode, spread = logistic_regression(design, wrong, mean, covariance)
        normal, luck = np.split(normal_draws(len(mean) + 1), [-1], axis=1)
        apart = (draws := mode + normal @ np.linalg.cholesky(spread).T) - mean
        fits = np.array([log_expit(sign * (design @ point)).sum() for point in draws])
        priors = np.vecdot(apart, np.linalg.solve(covariance, apart.T).T)
        return cls(draws, softmax(fits - (priors - np.vecdot(normal, normal)) / 2), luck[:, 0])

    def chances(self, x: Floats) -> Floats:
        """Of being wrong."""
        return np.interp(x, _KNOTS, self.shares @ self._curves)

    def probabilities(self, raw: Floats) -> Floats:
        """Raise each row to the power that gives its leading class the calibrated chance. No order changes."""
        # NumPy sums along a short axis far faster if it is not the contiguous one.
        logs = np.log(np.maximum(raw := np.asfortranarray(raw), 1e-300))
        logs -= logs.max(axis=1, keepdims=True)
        others, goal = (np.arange(raw.shape[1])[:, None] != raw.argmax(axis=1)).T, logit(self.chances(doubts(raw)))
        power = np.ones((len(raw), 1))
        for _ in range(6):
            odds = np.maximum(np.exp(power * logs), 1e-300) * others
            slope = np.minimum((odds * logs).sum(axis=1) / (total := odds.sum(axis=1)), -1e-9)
            power = np.clip(power - ((np.log(total) - goal) / slope)[:, None], 1 / _MOST_POWER, _MOST_POWER)
        return np.asarray(softmax(power * logs, axis=1))

    def spread(self, x: Floats, weights: Floats, picks: list[int]) -> Floats:
        """The 5% and 95% points of the weighted share wrong, as multiples of its mean, before the picks and after each.

        `weights` are those of the items open before the picks. The range covers the curve's doubt, and luck.
        """
        place = np.interp(x, _KNOTS, np.arange(len(_KNOTS)))
        left = np.minimum(place.astype(int), len(_KNOTS) - 2)

        def totals(amounts: Floats, curves: Floats) -> Floats:
            upper = amounts * (place - left)
            whole = np.bincount(left, amounts - upper, len(_KNOTS)) + np.bincount(left + 1, upper, len(_KNOTS))
            taken = curves[:, left[picks]] * (amounts - upper)[picks] + curves[:, left[picks] + 1] * upper[picks]
            return np.maximum((curves @ whole)[:, None] - np.c_[np.zeros(len(curves)), taken.cumsum(axis=1)], 1e-12)

        mean, variance = totals(weights, self._curves), totals(weights**2, self._curves * (1 - self._curves))
        # The root of a count is much nearer to normal than the count.
        realised = np.maximum(np.sqrt(mean) + self.luck[:, None] * np.sqrt(variance / mean) / 2, 0) ** 2
        ends = np.quantile(realised, RANGE, axis=0, weights=self.shares, method="inverted_cdf")
        return np.asarray(ends / (self.shares @ mean))

    def variances(self, x: Floats, amounts: Floats, group: Ints, groups: int) -> Floats:
        """Of each group's sum of `amounts` times the chance of being wrong, that the curve's own doubt brings."""
        knot = np.interp(x, _KNOTS, np.arange(len(_KNOTS))).round().astype(int)
        sums = np.bincount(group * len(_KNOTS) + knot, amounts, groups * len(_KNOTS)).reshape(groups, -1)
        return np.sum(sums @ np.cov(self._curves.T, aweights=self.shares, ddof=0) * sums, axis=1)

    @cached_property
    def _curves(self) -> Floats:
        return np.asarray(expit(self.coefficients @ features(_KNOTS).T))
