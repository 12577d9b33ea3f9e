"""Gaussian-process regression on the known nodes, with scales that they set."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from asknext.contracts.covariances import Conditioned, Covariance
from asknext.inference.gaussian_process import constants
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints, spread_over, unit_columns
from asknext.support.runtime import progress

_NUGGETS = np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10])
# The scales cost the cube of their values, so they are set on at most this many.
_ENOUGH = 3000


def among(multiply: Callable[[Floats], Floats], size: int, rows: Ints, columns: Ints) -> Floats:
    """A block of the matrix that multiplies vectors of that size, a few columns at a time."""
    block = np.empty((len(rows), len(columns)))
    for start in progress(range(0, len(columns), 32), "Testing the known values"):
        block[:, start : start + 32] = multiply(unit_columns(size, columns[start : start + 32]))[rows]
    return block


@dataclass(frozen=True, eq=False)
class NumberRegression:
    """A node's value is mean + sd × (smooth field + nugget noise). The nugget is chosen by its marginal likelihood."""

    kernel: Covariance
    known: Known

    @property
    def mean(self) -> float:
        return float(self.known.value.mean()) if len(self.known) else 0.0

    @cached_property
    def _scales(self) -> tuple[float, float]:
        some = spread_over(len(self.known), _ENOUGH)
        index, centred, noise = self.known.index[some], self.known.value[some] - self.mean, self.known.noise[some]
        if not centred.any():
            return constants.LABEL_NOISE, 1 / (1 + constants.LABEL_NOISE)
        block, fits = among(self.kernel.multiply, self.kernel.size, index, index), []
        for nugget in _NUGGETS:
            matrix = block.copy("F")
            matrix[np.diag_indices(len(matrix))] += nugget + noise * (1 + nugget) / self.known.value.var()
            factor = cho_factor(matrix, overwrite_a=True)
            variance = centred @ cho_solve(factor, centred) / (len(centred) - 1)
            misfit = (
                (len(centred) - 1) * np.log(variance)
                + 2 * np.log(factor[0].diagonal()).sum()
                + (np.log(nugget / constants.NUGGET) / constants.NUGGET_SD) ** 2
            )
            fits.append((misfit, float(nugget), float(variance)))
        return min(fits)[1:]

    @property
    def nugget(self) -> float:
        return self._scales[0]

    @property
    def variance(self) -> float:
        """Of the smooth part, in the user's units."""
        return self._scales[1]

    @cached_property
    def posterior(self) -> Conditioned:
        return self.kernel.condition(self.known.index, self.nugget + self.known.noise / self.variance)

    def moments(self) -> tuple[Floats, Floats]:
        known, own = self.known, self.nugget * self.variance
        mean = self.mean + self.posterior.shift(known.value - self.mean)
        # The mean of the known values is itself in doubt wherever no known node is near.
        unanchored = (1 - self.posterior.shift(np.ones(len(known)))) ** 2 * (self.variance + own) / len(known)
        variance = self.variance * self.posterior.covariance.variances() + unanchored
        kept = known.noise / (known.noise + own)
        mean[known.index] = known.value + kept * (mean[known.index] - known.value)
        variance += own
        variance[known.index] = kept**2 * (variance[known.index] - own) + kept * own
        return mean, variance
