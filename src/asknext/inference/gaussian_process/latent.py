"""The smooth part of a regression, with the doubt about its kernel folded into one normal law."""

from typing import NamedTuple, Self

import numpy as np

from asknext.covariance.evaluated import Evaluated
from asknext.inference.gaussian_process.regression import RegressorAverage
from asknext.support.arrays import Floats, Ints, Rows

# Each posterior keeps a number for every item and known value. Beyond so many, the likeliest scales stand alone.
_MOST_CELLS = 2e6


class Latent(NamedTuple):
    """It has the mean and covariance of the mixture. A measurement adds the `nugget`."""

    mean: Floats
    covariance: Evaluated
    nugget: float

    @classmethod
    def of(cls, process: RegressorAverage) -> Self:
        size = len(process.leader.posterior.exposure)
        parts = [(1.0, process.leader.posterior, process.leader.nugget)]
        if size * len(process.observed.index) <= _MOST_CELLS:
            rivals = [(w, list(fit.posteriors())) for w, fit in zip(process.weights, process.fits, strict=True) if w]
            parts = [(weight / len(draws), *draw) for weight, draws in rivals for draw in draws]
        weights, posteriors, nuggets = zip(*parts, strict=True)
        mean = np.array(weights) @ (means := np.array([each.means()[:, 0] for each in posteriors]))
        levels = np.array([each.exposure * each.level.variance**0.5 for each in posteriors])
        spread = (np.r_[means - mean, levels] * np.sqrt(np.tile(weights, 2))[:, None]).T
        within = [(weight, each.covariance) for weight, each in zip(weights, posteriors, strict=True)]

        def block(rows: Rows, columns: Ints) -> Floats:
            return np.asarray(
                sum(w * each.block(rows, columns) for w, each in within) + spread[rows] @ spread[columns].T
            )

        variances = sum(w * each.variances() for w, each in within) + np.vecdot(spread, spread)
        return cls(mean, Evaluated(block, variances.__getitem__, size), float(np.dot(weights, nuggets)))
