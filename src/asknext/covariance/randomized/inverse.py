"""The covariance of a sparse precision, with no factor."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.precision import PrecisionForm
from asknext.covariance.randomized import iterative, polynomial
from asknext.covariance.randomized.core import reduced
from asknext.covariance.randomized.iterative import Preconditioner, two_level
from asknext.covariance.randomized.lanes import Lanes
from asknext.covariance.randomized.probes import DEFLATED, LOOSE, TIGHT, Operator, probe, squares
from asknext.covariance.randomized.tracker import ProbingTracker
from asknext.support.arrays import Floats, Singles, ratio
from asknext.support.compiled import LANES
from asknext.support.limits import require_moderate

# The probes hold a weight times a variance squared, in single precision, which ends at 3e38.
_LARGEST_VARIANCE, _LARGEST_WEIGHT = 1e11, 1e12
# With no eigenvalue below this, single precision leaves a solution four digits.
_LEAST_FOR_SINGLES = 1e-3


class _Maps(NamedTuple):
    """Σ = `lift` core⁻¹ `lower` + `local` `gather`, in one precision. The second and fourth are transposes."""

    lift: Any
    lower: Any
    local: Any
    gather: Any
    solve: Callable[[Floats, float], Floats]


@dataclass(frozen=True, eq=False)
class Randomized(PrecisionForm):
    """Products are exact to the solver's tolerance. Variances are estimates, each within about 18%."""

    solver: ClassVar[str] = "randomized"

    def variances(self) -> Floats:
        return self._operator.diagonal(probe(self._operator, np.ones(self.size), np.random.default_rng(0))[0])

    def multiply(self, vectors: Floats) -> Floats:
        return self._operator.multiply(vectors, 1e-9)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        require_moderate(weights.max(), "for the solver randomized, the largest weight", largest=_LARGEST_WEIGHT)
        return ProbingTracker(self._operator, weights, pairs)

    @cached_property
    def _operator(self) -> Operator:
        scaled, scale = self.standardized
        typical = np.median(scale[self.free]) ** 2 if self.free.any() else 0
        require_moderate(typical, "for the solver randomized, a typical variance", largest=_LARGEST_VARIANCE)
        core, *maps = reduced(scaled)
        lift, local = (sp.diags_array(scale) @ each for each in maps)
        starts = np.random.default_rng(0).standard_normal((core.shape[0], DEFLATED))
        starts[:, 0] = 1  # Near a Laplacian's slowest mode.
        slow = _slower(core, starts)
        least = np.linalg.eigvalsh(slow.T @ (core @ slow))[-1] / 6
        coarse = two_level(core, slow := _slower(core, slow, two_level(core, slow)))
        is_mild = np.linalg.eigvalsh(slow.T @ (core @ slow))[0] > _LEAST_FOR_SINGLES
        # The inverse square root, on most of the spectrum. Deflation carries the few modes below that exactly.
        root = cache(lambda: polynomial.power(core, -0.5, least, _ceiling(core), 0.02))
        exactly = _Maps(lift, lift.T, local, local.T, partial(iterative.solve, core, guess=coarse))
        roughly = exactly
        if is_mild:
            solve = partial(iterative.solve_roughly, Lanes(core), guess=coarse)
            roughly = _Maps._make([*(Lanes(each.tocsr()) for each in exactly[:4]), solve])

        def multiply(vectors: Floats, tolerance: float) -> Floats:
            maps = roughly if tolerance >= TIGHT and 2 < vectors[0].size <= LANES else exactly
            # A few columns of Σ need only their own rows of the maps.
            used = np.flatnonzero(vectors.reshape(self.size, -1).any(axis=1))
            if 20 * len(used) > self.size:
                product = maps.lift @ maps.solve(maps.lower @ vectors, tolerance)
                return np.add(product, maps.local @ (maps.gather @ vectors), out=product)
            product = maps.lift @ maps.solve(lift[used].T @ vectors[used], tolerance)
            near = local @ local[used].T
            touched = np.flatnonzero(np.diff(near.indptr))
            product[touched] += near[touched] @ vectors[used]
            return product

        def draw(normal: Floats) -> Floats:
            return roughly.lift @ root()(normal[: core.shape[0]]) + roughly.local @ normal[core.shape[0] :]

        def diagonal(factor: Singles) -> Floats:
            # A variable is its mean given the others, plus noise of known variance. Only the mean needs the draws.
            means = scaled - sp.eye_array(self.size)
            means = sp.diags_array(scale) @ means @ sp.diags_array(ratio(1, scale))
            parts = np.split(factor, factor.shape[1] // LANES, axis=1)
            return scale**2 + sum(map(squares, map(Lanes(means.tocsr()).__matmul__, parts)))

        return Operator(multiply, draw, diagonal)


def _slower(matrix: sp.csr_array, modes: Floats, coarse: Preconditioner | None = None) -> Floats:
    """A step of inverse iteration."""
    return np.linalg.qr(iterative.solve(matrix, modes, LOOSE, coarse))[0]


def _ceiling(matrix: sp.csr_array) -> float:
    """A bound on the eigenvalues (Collatz and Wielandt). Gershgorin's is its first step, and is loose at hubs."""
    sizes, vector = abs(matrix), np.ones(matrix.shape[0])
    for _ in range(8):
        vector = sizes @ vector
    return float((sizes @ vector / vector).max())
