"""A diagonal covariance plus a few shared causes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from asknext.contracts.covariances import NO_PAIRS, Conditioned, Pairs, Tracker
from asknext.covariance.tracking import ProductTracker, whitener
from asknext.support.arrays import Floats, Ints, ratio

_CHUNK_CELLS = 1 << 21
_WORTH_COMPILING = 5e8


@dataclass(frozen=True, eq=False)
class LowRank:
    """Σ = diag(a) + F M Fᵀ, with a basis F (n × r, dense or sparse) and a core M (r × r).

    A pick costs O(nnz(F) + r²), and nothing of size n × n, or n × r if F is sparse, is ever formed.
    """

    diagonal: Floats
    basis: Any
    core: Floats
    solver: ClassVar[str] = "low-rank"
    submodular: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return len(self.diagonal)

    def variances(self) -> Floats:
        return self.diagonal + self._shared_variances

    def multiply(self, vectors: Floats) -> Floats:
        # A few columns of Σ need only their own rows of F.
        used = np.flatnonzero(vectors.reshape(self.size, -1).any(axis=1))
        causes = self.basis[used].T @ vectors[used] if 20 * len(used) < self.size else self.basis.T @ vectors
        used = np.flatnonzero(causes.reshape(len(causes), vectors[0].size).any(axis=1))
        mixed = self.core[used].T @ causes[used] if 20 * len(used) < len(causes) else self.core @ causes
        return (vectors.T * self.diagonal).T + self.basis @ mixed

    def to_array(self) -> Floats:
        return np.diag(self.diagonal) + self.basis @ (self.basis @ self.core).T

    def shared_draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws from N(0, F M Fᵀ), one to a row."""
        # On a unit diagonal, rounding would choose among equal pivots, and a seed would differ between processors.
        scale = np.sqrt(np.maximum(self.core.diagonal(), 0)) * np.linspace(1, 1.1, len(self.core))
        root, order, rank, _ = lapack.dpstrf(ratio(self.core, np.outer(scale, scale)), lower=True)
        causes = np.tril(root)[np.argsort(order), :rank] @ rng.standard_normal((len(scale), count))[:rank]
        return np.ascontiguousarray((self.basis @ (causes * scale[:, None])).T)

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        rows, own = self.basis[coordinates], self.diagonal[coordinates]
        cross = rows @ self.core
        root = whitener(rows @ cross.T + np.diag(own + noise))
        explained = root @ cross
        # A measured coordinate leans on its measurement, and keeps this share of its tie to the causes.
        kept = np.ones(self.size)
        kept[coordinates] = ratio(noise, own + noise)

        def shift(surprise: Floats) -> Floats:
            whitened = root @ surprise
            moved = self.basis @ (explained.T @ whitened)
            moved[coordinates] += ((root.T @ whitened).T * own).T
            return moved

        core = self.core - explained.T @ explained
        return Conditioned(LowRank(self.diagonal * kept, sp.diags_array(kept) @ self.basis, core), shift)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        everything, (rows, columns) = np.arange(self.size), pairs
        gram = self.basis.T @ (sp.diags_array(weights) @ self.basis)
        squared = self.core @ (gram.toarray() if sp.issparse(gram) else gram) @ self.core
        weighted, across = weights * self.diagonal, self._entries(self.core, rows, columns)
        local = np.r_[
            weighted * (self.diagonal + 2 * self._shared_variances), (weighted[rows] + weighted[columns]) * across
        ]
        reach = local + self._entries(squared, np.r_[everything, rows], np.r_[everything, columns])
        return ProductTracker(self.multiply, weights, np.r_[self.variances(), across], reach, pairs)

    @cached_property
    def _shared_variances(self) -> Floats:
        everything = np.arange(self.size)
        return np.maximum(self._entries(self.core, everything, everything), 0)

    def _entries(self, middle: Floats, rows: Ints, columns: Ints) -> Floats:
        """(F middle Fᵀ)[rows, columns], a chunk at a time."""
        entries, step = np.empty(len(rows)), max(1, _CHUNK_CELLS // max(1, len(middle)))
        middle = np.ascontiguousarray(middle)
        if len(rows) and sp.issparse(self.basis) and self.basis.nnz * len(middle) > _WORTH_COMPILING:
            from asknext.covariance.quadratic import sparse_entries

            basis = self.basis.tocsr()
            return sparse_entries(basis.indptr, basis.indices, basis.data, middle, rows, columns)
        for start in range(0, len(rows), step):
            chunk = slice(start, start + step)
            entries[chunk] = (self.basis[columns[chunk]] * (self.basis[rows[chunk]] @ middle)).sum(axis=1)
        return entries
