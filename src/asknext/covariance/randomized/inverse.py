"""The covariance of a sparse precision, with no factor."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.precision import PrecisionForm
from asknext.covariance.randomized import iterative
from asknext.covariance.randomized.core import reduced
from asknext.covariance.randomized.probes import DEFLATED, LOOSE, Operator, Singles, probe, squares
from asknext.covariance.randomized.tracker import ProbingTracker
from asknext.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Randomized(PrecisionForm):
    """Products are exact to the solver's tolerance. Variances are estimates, each within about 18%."""

    solver: ClassVar[str] = "randomized"

    def variances(self) -> Floats:
        return self._operator.diagonal(probe(self._operator, np.ones(self.size), np.random.default_rng(0))[0])

    def multiply(self, vectors: Floats) -> Floats:
        return self._operator.multiply(vectors, 1e-9)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        return ProbingTracker(self._operator, weights, pairs)

    @cached_property
    def _operator(self) -> Operator:
        scaled, scale = self.standardized
        core, *maps = reduced(scaled)
        lift, local = (sp.diags_array(scale) @ each for each in maps)
        root = cache(lambda: _inverse_root(core))

        def multiply(vectors: Floats, tolerance: float) -> Floats:
            # A few columns of Σ need only their own rows of the maps.
            used = np.flatnonzero(vectors.reshape(self.size, -1).any(axis=1))
            if 20 * len(used) > self.size:
                return lift @ iterative.solve(core, lift.T @ vectors, tolerance) + local @ (local.T @ vectors)
            product, near = lift @ iterative.solve(core, lift[used].T @ vectors[used], tolerance), local @ local[used].T
            touched = np.flatnonzero(np.diff(near.indptr))
            product[touched] += near[touched] @ vectors[used]
            return product

        def draw(normal: Floats) -> Floats:
            return lift @ root()(normal[: core.shape[0]]) + local @ normal[core.shape[0] :]

        def diagonal(factor: Singles) -> Floats:
            # A variable is its mean given the others, plus noise of known variance. Only the mean needs the draws.
            means = scaled.copy()
            means.setdiag(0)
            means = (means * scale[:, None]).multiply(1 / np.where(scale > 0, scale, 1)).astype(np.float32).tocsr()
            return scale**2 + sum(
                squares(means @ part) for part in np.split(factor, factor.shape[1] // DEFLATED, axis=1)
            )

        return Operator(multiply, draw, diagonal)


def _inverse_root(matrix: sp.csr_array) -> Callable[[Floats], Floats]:
    """The inverse square root, on most of the spectrum. Deflation carries the few modes below that exactly."""
    normal = np.random.default_rng(0).standard_normal((matrix.shape[0], DEFLATED))
    basis = np.linalg.qr(iterative.solve(matrix, normal, LOOSE))[0]
    low = np.linalg.eigvalsh(basis.T @ (matrix @ basis))[-1] / 6
    return iterative.power(matrix, -0.5, low, _ceiling(matrix), 0.02)


def _ceiling(matrix: sp.csr_array) -> float:
    """A bound on the eigenvalues (Collatz and Wielandt). Gershgorin's is its first step, and is loose at hubs."""
    sizes, vector = abs(matrix), np.ones(matrix.shape[0])
    for _ in range(8):
        vector = sizes @ vector
    return float((sizes @ vector / vector).max())
