"""The prior of a kernel's scales, and their posterior by the marginal likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import softmax

from asknext.inference.hamiltonian import Energy
from asknext.inference.learnt_kernel import constants
from asknext.inference.learnt_kernel.kernel import Kernel, Scales, Term
from asknext.support.arrays import Floats, Ints

# The prior variance of the mean, for values whose own is 1. It is as good as flat.
LEVEL = 100.0
_LEAST_NUGGET, _FURTHEST = 1e-6, 12


@dataclass(frozen=True, eq=False)
class Prior:
    """Log-normal. A point holds each scale's standard score, and first that of a factor which all variances share."""

    terms: Sequence[Term]
    nugget: float
    sources: int

    @property
    def size(self) -> int:
        return 2 + 2 * len(self.terms) + self.sources

    def kernel(self, point: Floats) -> Kernel:
        return Kernel(self.terms, self.scales(point))

    def scales(self, point: Floats) -> Scales:
        logs, count = self._sds * np.clip(point, -_FURTHEST, _FURTHEST), len(self.terms)
        variance, rate = np.exp(logs[2 : 2 + 2 * count].reshape(2, count)) * self._medians
        nugget, relevance = self.nugget * np.exp(logs[1]) + _LEAST_NUGGET, logs[2 + 2 * count :]
        shared = np.exp(logs[0])
        return Scales(shared * variance, rate, shared * nugget, softmax(relevance) if self.sources else relevance)

    def pulled_back(self, slope: Scales, point: Floats) -> Floats:
        """From a gradient in the logarithms of the scales to one in the point."""
        at, shared = self.scales(point), np.exp(self._sds[0] * np.clip(point[0], -_FURTHEST, _FURTHEST))
        own = slope.nugget * (1 - _LEAST_NUGGET * shared / at.nugget)
        relevance = slope.relevance - at.relevance * slope.relevance.sum()
        return self._sds * np.r_[slope.variance.sum() + slope.nugget, own, slope.variance, slope.rate, relevance]

    @cached_property
    def _medians(self) -> Floats:
        return np.array([(term.variance, term.rate or 1) for term in self.terms]).T

    @cached_property
    def _sds(self) -> Floats:
        variances, rates = (
            np.full(2 + len(self.terms), constants.SCALE_SD),
            [term.rate_sd or constants.SCALE_SD for term in self.terms],
        )
        return np.r_[variances, rates, np.full(self.sources, constants.RELEVANCE_SD)]


def energy(prior: Prior, index: Ints, values: Floats, noise: Floats, outputs: float) -> Energy:
    """The negative log posterior and its gradient. The columns of `values` are worth so many independent `outputs`."""
    terms = prior.kernel(np.zeros(prior.size)).only(index).terms

    def at(point: Floats) -> tuple[float, Floats]:
        scales = prior.scales(point)
        matrix, gradient = Kernel(terms, scales).differentiated()
        root, failed = lapack.dpotrf(matrix + LEVEL + np.diag(noise + scales.nugget), lower=True)
        if failed:
            return np.inf, point
        inverse = lapack.dpotri(root, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        weights = inverse @ values
        misfit = np.vdot(weights, values) / 2 + outputs * np.log(root.diagonal()).sum()
        slope = gradient((outputs * inverse - weights @ weights.T) / 2)
        return misfit + point @ point / 2, prior.pulled_back(slope, point) + point

    return at
