"""Gaussian-process regression on the known nodes, with its scales set by leaving each one out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from asknext.contracts.covariances import Conditioned, Covariance
from asknext.problem.known import Known
from asknext.support.arrays import Floats, ratio, unit_columns

LABEL_NOISE = 0.1
_SHARPNESS = 4 * np.exp(np.linspace(-3, 3, 25))
_SHARPNESS_PRIOR = -0.5 * (np.linspace(-3, 3, 25) / 0.7) ** 2
_NUGGETS = np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10])


class Scores(NamedTuple):
    """A posterior mean for each node and column, and the share of each node's variance that is explained."""

    mean: Floats
    explained: Floats


def among(kernel: Covariance, index: np.ndarray) -> Floats:
    """The kernel between the given nodes, a few columns at a time."""
    block = np.empty((len(index), len(index)))
    for start in range(0, len(index), 64):
        units = unit_columns(kernel.size, index[start : start + 64])
        block[:, start : start + 64] = kernel.multiply(units)[index]
    return block


@dataclass(frozen=True, eq=False)
class ClassRegression:
    """Regression on centred one-hot labels, turned into probabilities."""

    kernel: Covariance
    known: Known
    classes: int

    @cached_property
    def posterior(self) -> Conditioned:
        return self.kernel.condition(self.known.index, np.full(len(self.known), LABEL_NOISE))

    @property
    def nugget(self) -> float:
        return LABEL_NOISE

    @cached_property
    def probabilities(self) -> Floats:
        labels = np.eye(self.classes)[self.known.value.astype(int)]
        targets, counts = labels - labels.mean(axis=0), labels.sum(axis=0)
        everywhere = Scores(self.posterior.shift(targets), 1 - self.posterior.covariance.variances())
        # A class whose labels sit at hubs would take more of the graph than its share.
        tilt = ratio(everywhere.mean.sum(axis=0), np.abs(everywhere.mean).sum())

        def margins(scores: Scores) -> Floats:
            level = scores.mean - tilt * np.abs(scores.mean).sum(axis=1, keepdims=True)
            # Far from every label the scores fade much faster than their accuracy does.
            return ratio(level, np.maximum(scores.explained, 1e-12)[:, None] ** 0.35)

        inverse = np.linalg.inv(among(self.kernel, self.known.index) + LABEL_NOISE * np.eye(len(labels)))
        doubt = 1 / inverse.diagonal()
        left_out = margins(Scores(targets - (inverse @ targets) * doubt[:, None], 1 + LABEL_NOISE - doubt))
        # The only label of a class cannot be predicted from the others.
        testable = labels * (counts > 1)
        fits = [(testable * log_softmax(sharpness * left_out, axis=1)).sum() for sharpness in _SHARPNESS]
        sharpness = np.exp(softmax(_SHARPNESS_PRIOR + fits) @ np.log(_SHARPNESS))
        reached = np.abs(everywhere.mean).any(axis=1, keepdims=True)
        p = softmax(np.where(reached, sharpness * margins(everywhere), np.log(counts + 1)), axis=1)
        return np.asarray(0.99 * p + 0.01 / self.classes)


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
        centred = self.known.value - self.mean
        if not centred.any():
            return LABEL_NOISE, 1 / (1 + LABEL_NOISE)
        block, fits = among(self.kernel, self.known.index), []
        for nugget in _NUGGETS:
            matrix = block + np.diag(nugget + self.known.noise * (1 + nugget) / centred.var())
            variance = centred @ np.linalg.solve(matrix, centred) / (len(centred) - 1)
            misfit = (
                (len(centred) - 1) * np.log(variance) + np.linalg.slogdet(matrix)[1] + (np.log(nugget / 0.3) / 1.5) ** 2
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
