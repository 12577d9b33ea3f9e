"""The smooth kernel of a graph: a scaled square of a well-conditioned sparse inverse."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.randomized import iterative
from asknext.covariance.randomized.probes import Operator
from asknext.covariance.randomized.tracker import ProbingTracker
from asknext.covariance.tracking import whitener
from asknext.support.arrays import Floats, Ints, unit_columns
from asknext.support.caching import Recomputed
from asknext.support.runtime import require_memory


@dataclass(frozen=True, eq=False)
class SquaredInverse(Recomputed):
    """Σ = diag(s) A⁻² diag(s) − RᵀR, where R holds what has been removed, by measurements or otherwise.

    Attributes
    ----------
    spectrum
        Limits on the eigenvalues of A. With these a fixed polynomial does the work of two solves.
    diagonal
        Of Σ. It rests on the variances that gave s, which may be estimates.
    """

    matrix: sp.csr_array
    spectrum: tuple[float, float]
    scale: Floats
    removed: Floats
    diagonal: Floats
    solver: ClassVar[str] = "randomized"
    submodular: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return len(self.scale)

    def variances(self) -> Floats:
        return self.diagonal.copy()

    def multiply(self, vectors: Floats) -> Floats:
        prior = (self._squared((vectors.T * self.scale).T).T * self.scale).T
        return prior - self.removed.T @ (self.removed @ vectors) if len(self.removed) else prior

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        require_memory(32 * self.size * len(coordinates), f"{len(coordinates):,} measurements", "use fewer of them")
        columns = self.multiply(unit_columns(self.size, coordinates))
        root = whitener(columns[coordinates] + np.diag(noise))
        explained = root @ columns.T
        left = np.maximum(self.diagonal - np.einsum("ki,ki->i", explained, explained), 0)
        posterior = replace(self, removed=np.vstack([self.removed, explained]), diagonal=left)
        return Conditioned(posterior, lambda surprise: explained.T @ (root @ surprise))

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        inverse = iterative.power(self.matrix, -1, *self.spectrum, 1e-2)
        # Σ₀ = BBᵀ with B = diag(s)A⁻¹, and Σ = B(I − PᵀP)Bᵀ with P = R B⁻ᵀ. Draws need that middle factor's root.
        _, share, axes = np.linalg.svd((self.matrix @ (self.removed / self.scale).T).T, full_matrices=False)
        lost = (1 - np.sqrt(np.maximum(1 - share**2, 0)))[:, None]

        def draw(normal: Floats) -> Floats:
            return self.scale[:, None] * inverse(normal - axes.T @ (lost * (axes @ normal)))

        operator = Operator(lambda vectors, _: self.multiply(vectors), draw, lambda _: self.variances())
        return ProbingTracker(operator, weights, pairs)

    @cached_property
    def _squared(self) -> Callable[[Floats], Floats]:
        return iterative.power(self.matrix, -2, *self.spectrum, 1e-6)
