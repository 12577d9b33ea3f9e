"""A covariance whose entries are worked out when they are wanted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.dense import Dense
from asknext.covariance.tracking import EXHAUSTED, whitener
from asknext.support.arrays import Floats, Ints
from asknext.support.runtime import require_memory

_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Evaluated:
    """Σ = SCS + F diag(signs) Fᵀ, where `correlation` gives any block of C, and S is the diagonal of `scale`.

    A column costs O(n), and a product with a full vector O(n²). Everything is exact.
    """

    correlation: Callable[[Ints, Ints], Floats]
    scale: Floats
    factor: Floats
    signs: Floats
    solver: ClassVar[str] = "dense"
    submodular: ClassVar[bool] = False

    @classmethod
    def of(cls, correlation: Callable[[Ints, Ints], Floats], scale: Floats) -> Self:
        return cls(correlation, scale, np.empty((len(scale), 0)), np.empty(0))

    @property
    def size(self) -> int:
        return len(self.scale)

    def variances(self) -> Floats:
        return np.maximum(self.scale**2 + np.einsum("ir,ir,r->i", self.factor, self.factor, self.signs), 0)

    def block(self, rows: Ints, columns: Ints) -> Floats:
        block, right = np.empty((len(rows), len(columns))), (self.factor[columns] * self.signs).T
        for start in range(0, len(rows), step := max(1, _CELLS_AT_ONCE // max(1, len(columns)))):
            part = rows[start : start + step]
            prior = self.correlation(part, columns) * self.scale[part, None] * self.scale[columns]
            block[start : start + step] = prior + self.factor[part] @ right
        return block

    def columns(self, coordinates: Ints) -> Floats:
        require_memory(24 * self.size * len(coordinates), f"a kernel over {self.size:,} sites", "use fewer of them")
        return self.block(np.arange(self.size), coordinates)

    def multiply(self, vectors: Floats) -> Floats:
        used = np.flatnonzero(vectors.reshape(self.size, -1).any(axis=1))
        return self.columns(used) @ vectors[used]

    def plus(self, columns: Floats, sign: int = 1) -> Self:
        """Σ ± columns columnsᵀ."""
        signs = np.r_[self.signs, np.full(columns.shape[1], sign)]
        return replace(self, factor=np.hstack([self.factor, columns]), signs=signs)

    def given(self, coordinates: Ints, noise: Floats) -> tuple[Self, Callable[[Floats], Floats]]:
        explained = self.columns(coordinates)
        explained = explained @ (root := whitener(explained[coordinates] + np.diag(noise))).T
        left = self.plus(explained, -1)
        spent = left.variances() <= EXHAUSTED * self.variances()
        spent[coordinates[noise == 0]] = True
        left.factor[spent] = 0
        return replace(left, scale=self.scale * ~spent), lambda surprise: explained @ (root @ surprise)

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        return Conditioned(*self.given(coordinates, noise))

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        return self.dense().track(weights, pairs)

    def dense(self) -> Dense:
        return Dense(self.columns(np.arange(self.size)))
