"""What all solvers share that start from a precision matrix Q = Σ⁻¹."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.caching import Recomputed
from asknext.support.errors import MatrixError

# Rounding leaves a singular matrix with unit diagonal a last pivot of up to this much for each of its rows.
SINGULAR_PIVOT = 4 * np.finfo(float).eps


def definiteness_error(pivot: float) -> MatrixError:
    """The error for a Cholesky pivot that is not safely positive, on a matrix with unit diagonal."""
    if pivot < -1e-7:
        return MatrixError(
            "the precision matrix is indefinite: some combination of its rows has negative precision; "
            "check the signs, and that it is not an adjacency matrix"
        )
    return MatrixError(
        "the precision matrix is singular, like a bare Laplacian, so some variance is infinite; "
        "add a prior precision to its diagonal, or give a known value in each connected part"
    )


@dataclass(frozen=True, eq=False)
class PrecisionForm(Recomputed, ABC):
    """Σ = Q[free]⁻¹, and 0 elsewhere.

    Conditioning edits Q and never subtracts, so it stays accurate however near to singular Q was.
    """

    precision: sp.csr_array
    free: Mask
    solver: ClassVar[str]

    @property
    def size(self) -> int:
        return len(self.free)

    @cached_property
    def submodular(self) -> bool:
        return bool(np.count_nonzero(self.precision.data > 0) == np.count_nonzero(self.precision.diagonal() > 0))

    @property
    def standardized(self) -> tuple[sp.csr_array, Floats]:
        """A matrix S with unit diagonal and Q's pattern, and a vector s, such that Σ = diag(s) S⁻¹ diag(s)."""
        diagonal = self.precision.diagonal()
        if (least := diagonal.min(where=self.free, initial=1)) <= 0:
            raise definiteness_error(-1 if least < 0 else 0)
        scale = self.free / np.sqrt(np.where(self.free, diagonal, 1))
        indices, indptr = self.precision.indices, self.precision.indptr
        rows = np.repeat(np.arange(self.size, dtype=indices.dtype), np.diff(indptr))
        data = np.where(rows == indices, 1, self.precision.data * scale[rows] * scale[indices])
        return sp.csr_array((data, indices, indptr), shape=self.precision.shape), scale

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        exact = noise == 0
        added, free = np.zeros(self.size), self.free.copy()
        added[coordinates[~exact]], free[coordinates[exact]] = 1 / noise[~exact], False
        precision = self.precision.copy()
        precision.setdiag(precision.diagonal() + added)
        posterior = replace(self, precision=precision, free=free)

        def shift(surprise: Floats) -> Floats:
            placed = np.zeros((self.size, *surprise.shape[1:]))
            placed[coordinates] = surprise
            pinned = (placed.T * (self.free & ~free)).T
            return pinned + posterior.multiply((placed.T * added).T - self.precision @ pinned)

        return Conditioned(posterior, shift)

    @abstractmethod
    def variances(self) -> Floats: ...

    @abstractmethod
    def multiply(self, vectors: Floats) -> Floats: ...

    @abstractmethod
    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker: ...
