"""One kernel given some values: exact means and variances, and a covariance that grows only linearly with the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from asknext.contracts.covariances import Covariance
from asknext.covariance.choice import choose
from asknext.covariance.low_rank import LowRank
from asknext.covariance.tracking import whitener
from asknext.inference.learnt_kernel.kernel import Kernel, Rows
from asknext.inference.learnt_kernel.scales import LEVEL
from asknext.support.arrays import Floats, Ints
from asknext.support.runtime import progress, require_memory

DENSE_ROWS = 3000
_CELLS = 1 << 21
# A low-rank covariance fills about so many cells, within these ranks.
_BASIS_CELLS, _LEAST_RANK, _MOST_RANK = 4e7, 128, 1000


@dataclass(frozen=True, eq=False)
class Posterior:
    """The rows at `index` are measured with these variances beyond the nugget. Their mean is unknown."""

    kernel: Kernel
    index: Ints
    noise: Floats

    def means(self, values: Floats, rows: Rows) -> Floats:
        return (self.kernel.between(rows, self.index) + LEVEL) @ (self._whitener.T @ (self._whitener @ values))

    def moments(self, values: Floats) -> tuple[Floats, Floats]:
        """Of the smooth part at every row, with a mean for each column of `values`."""
        means, variances = np.empty((self.kernel.size, values.shape[1])), np.empty(self.kernel.size)
        whitened = self._whitener @ values
        for rows in self._chunks(len(self.index)):
            explained = self._explained(rows)
            means[rows], variances[rows] = explained @ whitened, self._variances(rows, explained)
        return means, variances

    def level(self, values: Floats) -> tuple[float, float]:
        """The unknown mean of one column of values, and its standard deviation."""
        ones = self._whitener.sum(axis=1) * LEVEL
        return float(ones @ self._whitener @ values[:, 0]), float(np.sqrt(max(LEVEL - ones @ ones, 0)))

    def left_out(self, values: Floats) -> tuple[Floats, Floats]:
        """Each known row's mean, and its variance with the nugget, from all the others."""
        precision = np.einsum("ij,ij->j", self._whitener, self._whitener)
        return values - self._whitener.T @ (self._whitener @ values) / precision[:, None], 1 / precision

    def covariance(self, emphasis: Floats, seed: int) -> Covariance:
        """Of the smooth part times `emphasis`.

        A large table gets Nyström's approximation on landmarks, which are drawn by emphasis. Its diagonal is exact.
        """
        size = self.kernel.size
        if size <= DENSE_ROWS:
            everything = slice(None)
            explained = self._explained(everything)
            matrix = self.kernel.between(everything, everything) + self._level - explained @ explained.T
            return choose(matrix * emphasis * emphasis[:, None])
        rank = int(np.clip(_BASIS_CELLS / size, _LEAST_RANK, min(_MOST_RANK, size - 1)))
        require_memory(24 * size * rank, "the rows' covariance", "choose rows first, to thin the table")
        marks = np.sort(np.argsort(np.random.default_rng(seed).exponential(size=size) / emphasis**2)[:rank])
        at_marks = self._explained(marks)
        among = self.kernel.between(marks, marks) + self._level - at_marks @ at_marks.T
        # The nugget keeps near twins among the landmarks apart, and a landmark from looking better than its neighbours.
        root = whitener(among + self.kernel.scales.nugget * np.eye(rank)).T
        basis, rest = np.empty((size, root.shape[1])), np.empty(size)
        for rows in progress(list(self._chunks(rank)), "Comparing the rows"):
            explained = self._explained(rows)
            part = (self.kernel.between(rows, marks) + self._level - explained @ at_marks.T) @ root
            rest[rows] = np.maximum(self._variances(rows, explained) - np.einsum("ij,ij->i", part, part), 0)
            basis[rows] = part * emphasis[rows, None]
        return choose(LowRank(rest * emphasis**2, basis, np.eye(basis.shape[1])))

    @property
    def _level(self) -> float:
        """Before any value, a flat prior on the mean would make every row look alike."""
        return LEVEL * bool(len(self.index))

    @cached_property
    def _whitener(self) -> Floats:
        count = len(self.index)
        require_memory(40 * count**2, f"a kernel over {count:,} known values", "give fewer of them")
        among = self.kernel.between(self.index, self.index) + LEVEL + np.diag(self.noise + self.kernel.scales.nugget)
        return np.asarray(solve_triangular(cholesky(among, lower=True), np.eye(count), lower=True))

    def _explained(self, rows: Rows) -> Floats:
        return (self.kernel.between(rows, self.index) + LEVEL) @ self._whitener.T

    def _variances(self, rows: Rows, explained: Floats) -> Floats:
        return np.maximum(self.kernel.diagonal(rows) + self._level - np.einsum("ij,ij->i", explained, explained), 0)

    def _chunks(self, width: int) -> Iterator[slice]:
        step = _CELLS // max(width, 512)
        return (slice(start, start + step) for start in range(0, self.kernel.size, step))
