"""Measuring coordinates one after another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asknext.contracts.covariances import Covariance
from asknext.covariance.tracking import EXHAUSTED
from asknext.support.arrays import Floats, unit_columns
from asknext.support.runtime import progress, require_memory

_COLUMNS_AT_ONCE = 16


class Turns(NamedTuple):
    """A partial Cholesky factor of Σ, pivoted on the measurements in their order.

    Attributes
    ----------
    effects
        Row j is the u by which measurement j moves the mean, per unit of its innovation. Σ falls by uuᵀ.
    root
        The lower Cholesky factor of the measurements' own covariance.
    """

    effects: Floats
    root: Floats

    def innovations(self, surprises: Floats) -> Floats:
        """What each measurement adds to the earlier ones, in standard deviations. Both have shape (rows, k)."""
        # Not SciPy's triangular solve: its BLAS has threads of its own, which would wait for NumPy's to stop spinning.
        return np.asarray(np.linalg.solve(self.root, surprises.T).T)


def in_turn(covariance: Covariance, coordinates: Sequence[int], noise: Floats, dtype: type = float) -> Turns:
    """O(nk²), and one product with Σ for each measurement. One that is already determined has no effect.

    `dtype` may be single precision where the noise keeps the measurements well conditioned.
    """
    count, size = len(coordinates), covariance.size
    require_memory(np.dtype(dtype).itemsize * count * size, "the forecast", "ask for fewer picks at a time")
    effects: Floats = np.zeros((count, size), dtype)
    sds = np.ones(count)
    for start in progress(range(0, count, _COLUMNS_AT_ONCE), "Forecasting"):
        group = list(coordinates[start : start + _COLUMNS_AT_ONCE])
        priors = covariance.multiply(unit_columns(size, group)).T
        columns = priors - effects[:start, group].T @ effects[:start]
        for step, (coordinate, prior, column) in enumerate(zip(group, priors, columns, strict=True), start):
            column -= effects[start:step, coordinate] @ effects[start:step]
            if column[coordinate] > EXHAUSTED * prior[coordinate]:
                sds[step] = np.sqrt(column[coordinate] + noise[step])
                effects[step] = column / sds[step]
    return Turns(effects, np.tril(effects[:, list(coordinates)].T, -1) + np.diag(sds))
