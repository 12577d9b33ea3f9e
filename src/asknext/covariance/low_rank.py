"""A diagonal covariance plus a few shared causes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.tracking import Entries, whitener
from asknext.support.arrays import Floats, Ints, ratio, rounding_of, times, transposed_times

_CHUNK_CELLS = 1 << 21
_WORTH_COMPILING = 5e8
_OWED = 32


@dataclass(frozen=True, eq=False)
class LowRank:
    """Σ = diag(a) + F M Fᵀ, with a basis F (n × r, dense or sparse) and a core M (r × r).

    A pick costs O(nnz(F) + r²), and nothing of size n × n, or n × r if F is sparse, is ever formed. Products with F
    are in its own precision.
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
        causes = transposed_times(self.basis, vectors)
        mixed = causes if self._is_white else transposed_times(self.core, causes)
        return (vectors.T * self.diagonal).T + times(self.basis, mixed)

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
        # Woodbury's identity takes time that is linear in the measurements, but none of them may be exact.
        solve = _by_causes if len(own) > len(self.core) and np.all(own + noise > 0) else _by_measurements
        core, weighed = solve(rows, self.core, own + noise)
        # A measured coordinate leans on its measurement, and keeps this share of its tie to the causes.
        kept = np.ones(self.size)
        kept[coordinates] = ratio(noise, own + noise)

        def shift(surprise: Floats) -> Floats:
            causes, weights = weighed(surprise)
            moved = self.basis @ causes
            moved[coordinates] += (weights.T * own).T
            return moved

        return Conditioned(LowRank(self.diagonal * kept, _scaled_rows(self.basis, kept), core), shift)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        rooted = _scaled_rows(self.basis, np.sqrt(weights / (unit := np.float64(weights.max(initial=0) or 1))))
        gram, weighted = unit * _dense(rooted.T @ rooted), weights * self.diagonal
        squared = gram if self._is_white else self.core @ gram @ self.core
        del rooted
        reach = weighted * (self.diagonal + 2 * self._shared_variances) + self._diagonal(squared)
        rows, columns, shared = pairs.rows, pairs.columns, self._across(self.core, pairs)
        own = (rows == columns) * self.diagonal[rows]
        spread = weighted[rows] * (own + shared) + weighted[columns] * shared + self._across(squared, pairs)
        return _LowRankTracker(
            self, weights, gram, Entries(self.variances(), reach, pairs, np.array([own + shared, spread]))
        )

    @cached_property
    def _shared_variances(self) -> Floats:
        if self._is_white:
            return np.vecdot(self.basis, self.basis).astype(float)
        return np.maximum(self._diagonal(self.core), 0)

    @cached_property
    def _is_white(self) -> bool:
        """Whether F is dense and M the identity, which spares the dearest products."""
        return not sp.issparse(self.basis) and np.array_equal(self.core, np.eye(len(self.core)))

    def _diagonal(self, middle: Floats) -> Floats:
        """Of F middle Fᵀ, a chunk at a time."""
        middle, step = np.ascontiguousarray(middle), max(1, _CHUNK_CELLS // max(1, len(middle)))
        if sp.issparse(self.basis) and self.basis.nnz * len(middle) > _WORTH_COMPILING:
            from asknext.covariance.quadratic import sparse_diagonal

            basis = self.basis.tocsr()
            return sparse_diagonal(basis.indptr, basis.indices, basis.data, middle)
        chunks = (self.basis[start : start + step] for start in range(0, self.size, step))
        return np.concatenate([np.empty(0), *(np.vecdot(_dense(rows), times(rows, middle)) for rows in chunks)])

    def _across(self, middle: Floats, pairs: Pairs) -> Floats:
        return pairs.products(lambda rows: (self.basis[rows] @ middle, _dense(self.basis[rows])))


# The core after some measurements, and a map from their surprises to the causes' means and the measurements' weights.
_Solved = tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]


def _by_measurements(rows: Any, core: Floats, noise: Floats) -> _Solved:
    root = whitener(rows @ (cross := rows @ core).T + np.diag(noise))
    explained = root @ cross
    return core - explained.T @ explained, lambda surprise: (explained.T @ (z := root @ surprise), root.T @ z)


def _by_causes(rows: Any, core: Floats, noise: Floats) -> _Solved:
    pull = _dense(rows).T / noise
    left = np.linalg.solve(np.eye(len(core)) + core @ (pull @ rows), core)
    return left, lambda surprise: (mean := left @ (pull @ surprise), ((surprise - rows @ mean).T / noise).T)


class _LowRankTracker(Entries):
    """Measurements keep the form diag(a) + K F M Fᵀ K, with K diagonal. So a pick costs no more than the first did."""

    def __init__(self, prior: LowRank, weights: Floats, gram: Floats, start: Entries) -> None:
        super().__init__(start.variance, start.reach, start.pairs, start.across(), rounding_of(prior.basis))
        self._basis, self._weights = prior.basis, weights
        self._core, self._gram = _Downdated(prior.core), _Downdated(gram)
        self._own, self._kept = prior.diagonal.copy(), np.ones(prior.size)

    def observe(self, coordinate: int, noise: float) -> Floats:
        own, weight = self._own[coordinate], self._weights[coordinate]
        tie = self._kept[coordinate] * _dense(self._basis[coordinate : coordinate + 1])[0]
        causes = self._core @ tie
        scale = np.sqrt(ratio(1, own + tie @ causes + noise))
        causes *= scale
        # The Gram matrix FᵀKWKF gives FᵀKWu with no pass over the basis.
        echo = self._core @ (self._gram @ causes + own * scale * weight * tie)
        # BLAS takes two products with a vector in half the time of one with two columns.
        u, spread = (self._kept * times(self._basis, each) for each in (causes, echo))
        u[coordinate] += own * scale
        weighted = self._weights * u
        self.downdate(u, self._own * weighted + spread - 0.5 * (weighted @ u) * u)
        share = float(ratio(noise, own + noise))
        self._core.remove(causes)
        self._gram.remove(np.sqrt((1 - share**2) * weight) * tie)
        self._own[coordinate], self._kept[coordinate] = own * share, self._kept[coordinate] * share
        return u


class _Downdated:
    """A matrix less some outer products, which are taken off in lots: writing it costs far more than reading it."""

    def __init__(self, matrix: Floats) -> None:
        self._matrix, self._owed = matrix, np.empty((0, len(matrix)))

    def __matmul__(self, vector: Floats) -> Floats:
        return self._matrix @ vector - (self._owed @ vector) @ self._owed

    def remove(self, vector: Floats) -> None:
        self._owed = owed = np.vstack([self._owed, vector])
        if len(owed) == _OWED:
            self._matrix, self._owed = self._matrix - owed.T @ owed, owed[:0]


def _scaled_rows(matrix: Any, scale: Floats) -> Any:
    if sp.issparse(matrix):
        return sp.diags_array(scale) @ matrix
    return matrix * scale.astype(np.result_type(matrix.dtype, np.float32))[:, None]


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)
