"""The scales on which a quantity that is never negative may be normal: as it is, its root and its logarithm."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr

from asknext.problem.outcomes import Z_90
from asknext.support.arrays import Floats

# A quantity that takes either sign as readily shows so many values of one sign once in 32 times.
_ENOUGH = 5
# Within this factor of each other, values look alike on every scale. So far beyond the highest, none is trusted.
_NARROW = 2.0
_NODES, _WEIGHTS = hermegauss(20)


def never_negative(values: Floats) -> bool:
    """Whether enough values, with their gaps, say so."""
    return bool(np.count_nonzero(values >= 0) >= _ENOUGH and (values > 0).any() and not (values < 0).any())


def half_least(values: Floats) -> float:
    """A zero stands for anything too small to record, which is about this."""
    return float(values[values > 0].min() / 2)


@dataclass(frozen=True)
class Warp:
    """z = (y + `shift`) to the `power` 1 or ½, or for 0 its logarithm. A y under `least` comes back as 0.

    Above the `knee` it goes on along its tangent. Otherwise a wide normal, or a trend that reaches far beyond the
    values, would come back from logarithms as an astronomical number.
    """

    power: float = 1.0
    least: float = -np.inf
    shift: float = 0.0
    knee: float = np.inf

    @classmethod
    def rivals(cls, values: Floats, least: float = 0.0) -> list["Warp"]:
        """For values that are never negative. The plain scale comes first."""
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        shift, powers = 0.0 if low else half_least(values), (0.5, 0.0) if high > _NARROW * low else ()
        return [cls(1.0, least), *(cls(power, least, shift, _NARROW * high) for power in powers)]

    def __call__(self, y: Floats) -> Floats:
        if self.power == 1:
            return y
        bent = np.minimum(y, self.knee) + self.shift
        return (np.sqrt(bent) if self.power else np.log(bent)) + np.maximum(y - self.knee, 0) * self._tangent

    def slope(self, y: Floats) -> Floats:
        """dz/dy, which is the Jacobian."""
        return np.asarray((self.power or 1) * (np.minimum(y, self.knee) + self.shift) ** (self.power - 1))

    def inverse(self, z: Floats) -> Floats:
        if self.power != 1:
            bent = np.minimum(z, top := self(np.array(self.knee)))
            y = np.maximum(bent, 0) ** 2 if self.power else np.exp(bent)
            z = y - self.shift + np.maximum(z - top, 0) / self._tangent
        return np.where(z < self.least, 0, z)

    def summaries(self, mean: Floats, sd: Floats, ceiling: Floats | float = np.inf) -> dict[str, Floats]:
        """The mean, sd and 90% interval of y where z is normal, by Gauss-Hermite quadrature."""

        def at(score: float) -> Floats:
            return np.minimum(self.inverse(mean + score * sd), ceiling)

        median, low, high = at(0), at(-Z_90), at(Z_90)
        first, second = np.zeros((2, *median.shape))
        for score, weight in zip(_NODES, _WEIGHTS / _WEIGHTS.sum(), strict=True):
            first += weight * (miss := at(score) - median)
            second += weight * miss**2
        spread = np.sqrt(np.maximum(second - first**2, 0))
        return {"estimate": np.clip(median + first, low, high), "sd": spread, "low": low, "high": high}

    def chances_above(self, limit: float, mean: Floats, sd: Floats) -> Floats:
        """That y exceeds the `limit`, where z is normal."""
        if limit < 0 <= self.least:
            return np.ones(mean.shape)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(ndtr((mean - self(np.array(max(limit, self.least)))) / sd))

    @property
    def _tangent(self) -> Floats:
        return self.slope(np.array(self.knee))
