"""A covariance whose entries are worked out when they are wanted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance import patches
from asknext.covariance.dense import Dense
from asknext.covariance.low_rank import LowRank
from asknext.covariance.tracking import EXHAUSTED, whitener
from asknext.support.arrays import Floats, Ints, Rows
from asknext.support.runtime import free_memory, in_parallel, require_memory

DENSE_ROWS = 3000
# A low-rank stand-in fills about so many cells, within these ranks.
_BASIS_CELLS, _LEAST_RANK, _MOST_RANK = 4e7, 128, 1000
_CELLS_AT_ONCE = 1 << 20
# Under noise of this share of the largest variance, the rounding of single precision is lost.
_NOISE_FOR_SINGLES = 1e-3
# What measurements explain is kept up to this many cells, or four times as many if each has so many bytes of free
# memory, since several fits may be alive. Beyond that it is worked out each time.
_KEPT_CELLS, _BYTES_A_CELL = 2.5e7, 128


@dataclass(frozen=True, eq=False)
class Evaluated:
    """`block` gives the entries of some rows and columns, and `diagonal` some variances.

    A column costs O(n), and a product with a full vector O(n²). Everything is exact, unless there are thousands of
    measurements and `points` gives coordinates in which like items are near. Then they are taken in `Patches`.
    Rows are worked out in that `order`.
    """

    block: Callable[[Rows, Ints], Floats]
    diagonal: Callable[[Rows], Floats]
    size: int
    points: Callable[[], np.ndarray] | None = None
    order: Ints | None = None
    solver: ClassVar[str] = "dense"
    submodular: ClassVar[bool] = False

    def variances(self) -> Floats:
        return self._variances.copy()

    def columns(self, coordinates: Ints, precision: type = float) -> Floats:
        require_memory(24 * self.size * len(coordinates), f"a kernel over {self.size:,} items", "use fewer of them")
        return self._stacked(lambda rows: self.block(rows, coordinates), len(coordinates), precision)

    def multiply(self, vectors: Floats) -> Floats:
        used = np.flatnonzero(vectors.reshape(self.size, -1).any(axis=1))
        return self._stacked(lambda rows: self.block(rows, used) @ vectors[used], len(used))

    def scaled(self, scale: Floats) -> "Evaluated":
        def block(rows: Rows, columns: Ints) -> Floats:
            found = self.block(rows, columns) * scale[rows, None]
            found *= scale[columns]
            return found

        return Evaluated(block, lambda rows: self._variances[rows] * scale[rows] ** 2, self.size, order=self.order)

    def plus(self, vector: Floats) -> "Evaluated":
        """Σ + vvᵀ."""
        return Evaluated(
            lambda rows, columns: self.block(rows, columns) + np.outer(vector[rows], vector[columns]),
            lambda rows: self._variances[rows] + vector[rows] ** 2,
            self.size,
            order=self.order,
        )

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        if (count := len(coordinates)) > patches.EXACT and self.points and noise.all():
            return self._in_patches(patches.patches_of(self.points(), coordinates), coordinates, noise)
        require_memory(40 * count**2, f"a kernel over {count:,} known values", "give fewer of them")
        root = whitener(self.block(coordinates, coordinates) + np.diag(noise), definite=bool(noise.all()))

        def explained(rows: Rows) -> Floats:
            return self.block(rows, coordinates) @ root.T if kept is None else kept[rows]

        kept: Floats | None = None
        if (cells := self.size * count) <= _KEPT_CELLS or cells <= min(4 * _KEPT_CELLS, free_memory() / _BYTES_A_CELL):
            kept = self._stacked(explained, count)

        def left(rows: Rows) -> Floats:
            prior = self.diagonal(rows)
            variances = prior - np.square(explained(rows)).sum(axis=1)
            return variances * (variances > EXHAUSTED * prior)

        def shift(surprise: Floats) -> Floats:
            whitened = root @ surprise
            return self._stacked(lambda rows: explained(rows) @ whitened, count)

        def block(rows: Rows, columns: Ints) -> Floats:
            return self.block(rows, columns) - explained(rows) @ explained(columns).T

        posterior = Evaluated(block, left, self.size)
        if noise.all():
            return Conditioned(posterior, shift)
        unsettled = posterior.variances() > 0
        unsettled[coordinates[noise == 0]] = False
        return Conditioned(posterior.scaled(unsettled.astype(float)), shift)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        return self.dense().track(weights, pairs)

    def dense(self, precision: type = float) -> Dense:
        return Dense(self.columns(np.arange(self.size), precision))

    def for_picks(self, noise: float, rng: np.random.Generator) -> Dense | LowRank:
        rank = int(np.clip(_BASIS_CELLS / self.size, _LEAST_RANK, _MOST_RANK))
        large_and_noisy = self.size > _MOST_RANK and noise > _NOISE_FOR_SINGLES * self._variances.max()
        precision = np.float32 if large_and_noisy else float
        return self.dense(precision) if self.size <= DENSE_ROWS else self.nystrom(rank, noise, rng, precision)

    def nystrom(self, rank: int, noise: float, rng: np.random.Generator, precision: type = float) -> LowRank:
        """Nyström's approximation with an exact diagonal, on landmarks that are drawn by their variances.

        The `noise` keeps near twins among the landmarks apart, and a landmark from looking better than its neighbours.
        """
        landmarks = np.sort(np.argsort(-self._variances / rng.exponential(size=self.size))[:rank])
        basis = self.columns(landmarks, precision)
        root: Floats = whitener(basis[landmarks] + noise * np.eye(len(landmarks)), definite=True).astype(precision)
        for rows in self._chunks(len(root)):
            basis[rows] = basis[rows] @ root.T
        return LowRank(np.maximum(self._variances - np.vecdot(basis, basis), 0), basis, np.eye(len(root)))

    def _in_patches(self, patch: Ints, coordinates: Ints, noise: Floats) -> Conditioned:
        fit, every = patches.Patches.of(self.block, patch, coordinates, noise), np.arange(self.size)
        posterior = Evaluated(
            lambda rows, columns: fit.block(every[rows], columns),
            lambda rows: np.maximum(self.diagonal(rows) - fit.fall(every[rows]), 0),
            self.size,
            order=np.argsort(patch, kind="stable"),
        )

        def shift(surprise: Floats) -> Floats:
            shifted = fit.shifting(surprise)
            return posterior._stacked(lambda rows: shifted(every[rows]), patches.EXACT)

        return Conditioned(posterior, shift)

    @cached_property
    def _variances(self) -> Floats:
        return self._stacked(self.diagonal, 0 if self.order is None else patches.EXACT)

    def _stacked(self, part: Callable[[Rows], Floats], width: int, precision: type = float) -> Floats:
        # The empty part also fills the caches that the threads share.
        whole: Floats = np.empty((self.size, *part(slice(0)).shape[1:]), precision)

        def fill(rows: slice) -> None:
            at = rows if self.order is None else self.order[rows]
            whole[at] = part(at)

        in_parallel(fill, list(self._chunks(width)), "Comparing the items")
        return whole

    def _chunks(self, width: int) -> Iterator[slice]:
        step = max(_CELLS_AT_ONCE // max(width, 128), 512)
        return (slice(start, start + step) for start in range(0, self.size, step))
