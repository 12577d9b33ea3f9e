"""A covariance whose precision is given by a sparse root, so that a measurement adds one row to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.randomized import iterative
from asknext.covariance.randomized.probes import DEFLATED, Operator, random_probes, signs, squares
from asknext.covariance.randomized.tracker import ProbingTracker
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.runtime import progress

_TIGHT, _LOOSE = 1e-6, 1e-4
# An exact measurement stands as one with this much noise. The kernels have unit variances.
LEAST_NOISE = 1e-3


@dataclass(frozen=True, eq=False)
class GramInverse:
    """Σ = diag(s) (BᵀB)⁻¹ diag(s), where the `root` B has columns of unit length. Its `diagonal` is an estimate."""

    root: sp.csr_array
    scale: Floats
    diagonal: Floats
    solver: ClassVar[str] = "randomized"
    submodular: ClassVar[bool] = False

    @classmethod
    def of(cls, root: sp.csr_array, scale: Floats, diagonal: Floats) -> Self:
        shrink = (root**2).sum(axis=0) ** -0.5
        return cls((root @ sp.diags_array(shrink)).tocsr(), scale * shrink, diagonal)

    @property
    def size(self) -> int:
        return len(self.scale)

    def variances(self) -> Floats:
        return self.diagonal.copy()

    def multiply(self, vectors: Floats, tolerance: float = _TIGHT) -> Floats:
        return (iterative.solve(self.root, (vectors.T * self.scale).T, tolerance, gram=True).T * self.scale).T

    def scaled(self, scale: Floats) -> Self:
        return replace(self, scale=self.scale * scale, diagonal=self.diagonal * scale**2)

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        return self.given(coordinates, noise, self._sampler())

    def given(self, coordinates: Ints, noise: Floats, draw: Callable[[Floats], Floats]) -> Conditioned:
        """Each draw from Σ splits into what the measurements explain and what they leave.

        The share that is left gives the variances, and is as accurate near 1 as near 0.
        """
        count, noise = len(coordinates), np.maximum(noise, LEAST_NOISE)
        picked = sp.csr_array((noise**-0.5, (np.arange(count), coordinates)), (count, self.size))
        posterior = self.of(sp.vstack([self.root, picked * self.scale], "csr"), self.scale, self.diagonal)

        def shift(surprise: Floats, tolerance: float = _TIGHT) -> Floats:
            return posterior.multiply(picked.T @ (surprise.T * noise**-0.5).T, tolerance)

        rng, (explained, left) = np.random.default_rng(0), np.zeros((2, self.size))
        for _ in progress(range(random_probes(self.size) // DEFLATED), "Taking in the known values"):
            fields = draw(signs(rng, self.size, DEFLATED))
            estimates = shift(fields[coordinates] + np.sqrt(noise)[:, None] * signs(rng, count, DEFLATED), _LOOSE)
            explained += squares(estimates)
            left += squares(fields - estimates)
        return Conditioned(replace(posterior, diagonal=self.diagonal * ratio(left, explained + left)), shift)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        operator = Operator(lambda vectors, _: self.multiply(vectors), self._sampler(), lambda _: self.variances())
        return ProbingTracker(operator, weights, pairs)

    def _sampler(self) -> Callable[[Floats], Floats]:
        rng = np.random.default_rng(1)

        def draw(normal: Floats) -> Floats:
            normal = np.vstack([normal, signs(rng, self.root.shape[0] - self.size, normal.shape[1])])
            return self.scale[:, None] * iterative.solve(self.root, self.root.T @ normal, _LOOSE, gram=True)

        return draw
