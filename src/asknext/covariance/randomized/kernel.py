"""The smooth kernel of a graph: a scaled square of a well-conditioned sparse inverse."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cholesky, lapack

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.randomized import polynomial
from asknext.covariance.randomized.gram import LEAST_NOISE, GramInverse
from asknext.covariance.randomized.probes import Operator, squares
from asknext.covariance.randomized.tracker import ProbingTracker
from asknext.support.arrays import Floats, Ints, Singles, unit_columns
from asknext.support.caching import Recomputed
from asknext.support.runtime import progress

# Each measurement takes a row as long as the graph. Beyond this many, or this many cells, they join the precision.
MANY, _MOST_CELLS = 3000, 1e8
_AT_ONCE = 32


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
    removed: Singles
    diagonal: Floats
    solver: ClassVar[str] = "randomized"
    submodular: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return len(self.scale)

    def variances(self) -> Floats:
        return self.diagonal.copy()

    def multiply(self, vectors: Floats) -> Floats:
        scale = self.scale.reshape(-1, *[1] * (vectors.ndim - 1))
        product = self._squared(vectors * scale)
        product *= scale
        product -= self.removed.T @ (self.removed @ vectors.astype(self.removed.dtype))
        return product

    def scaled(self, scale: Floats) -> Self:
        removed = self.removed * scale.astype(self.removed.dtype)
        return replace(self, scale=self.scale * scale, removed=removed, diagonal=self.diagonal * scale**2)

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        count, before = len(coordinates), len(self.removed)
        if count > MANY or count * self.size > _MOST_CELLS:
            return self._factored().given(coordinates, noise, self._draw)
        removed = np.empty((before + count, self.size), np.float32)
        removed[:before], explained = self.removed, removed[before:]
        for start in progress(range(0, count, _AT_ONCE), "Taking in the known values"):
            part = slice(start, start + _AT_ONCE)
            explained[part] = self.multiply(unit_columns(self.size, coordinates[part])).T
        root = _inverse_root(explained[:, coordinates], np.maximum(noise, LEAST_NOISE))
        for stretch in np.array_split(explained, -(-self.size // 4096), axis=1):
            stretch[:] = root @ stretch
        left = np.maximum(self.diagonal - squares(explained.T), 0)

        def shift(surprise: Floats) -> Floats:
            unit = np.abs(surprise).max(initial=0) or 1.0
            return unit * (explained.T @ (root @ (surprise / unit).astype(np.float32))).astype(float)

        return Conditioned(replace(self, removed=removed, diagonal=left), shift)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        operator = Operator(lambda vectors, _: self.multiply(vectors), self._draw, lambda _: self.variances())
        return ProbingTracker(operator, weights, pairs)

    def _draw(self, normal: Floats) -> Floats:
        share, axes = self._lost
        lost = (1 - np.sqrt(np.maximum(1 - share**2, 0)))[:, None]
        return self.scale[:, None] * self._inverse(normal - axes.T @ (lost * (axes @ normal)))

    def _factored(self) -> GramInverse:
        share, axes = self._lost
        added = sp.csr_array((share / np.sqrt(1 - share**2))[:, None] * axes @ self.matrix)
        return GramInverse.of(sp.vstack([self.matrix, added], "csr"), self.scale, self.diagonal)

    @cached_property
    def _lost(self) -> tuple[Floats, Floats]:
        """Σ₀ = BBᵀ with B = diag(s)A⁻¹, and Σ = B(I − PᵀP)Bᵀ. These are the singular values and axes of P = R B⁻ᵀ."""
        _, share, axes = np.linalg.svd((self.matrix @ (self.removed / self.scale).T).T, full_matrices=False)
        return share, axes

    @cached_property
    def _inverse(self) -> Callable[[Floats], Floats]:
        return polynomial.power(self.matrix, -1, *self.spectrum, 1e-2)

    @cached_property
    def _squared(self) -> Callable[[Floats], Floats]:
        return polynomial.power(self.matrix, -2, *self.spectrum, 1e-6)


def _inverse_root(block: Singles, noise: Floats) -> Singles:
    """Of the measurements' covariance, in place, since there may be thousands."""
    total = np.asfortranarray(block, float)
    total[np.diag_indices(len(noise))] += noise
    factor = cholesky(total, lower=True, overwrite_a=True)
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0], np.float32)
