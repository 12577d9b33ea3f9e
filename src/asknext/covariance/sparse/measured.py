"""The measurements made on a sparse factor, as a projection in the factor's own space."""

import numpy as np
from scipy.linalg.blas import ztpsv

from asknext.support.arrays import Complexes, Ints
from asknext.support.compiled import at, kernel


class Measured:
    """The sparse columns V end to end, and the upper Cholesky factor of G = VᵀV + noise, packed by columns."""

    def __init__(self) -> None:
        self._starts, self._gram_root = np.zeros(1, np.int64), np.empty(0, complex)
        self._rows, self._entries = np.empty(0, np.int32), np.empty(0, complex)

    def project(self, x: Complexes) -> Complexes:
        """Subtract V G⁻¹Vᵀx in place, and return the next column of G's factor, above its diagonal."""
        if not (count := len(self._starts) - 1):
            return np.empty(0, complex)
        overlap = ztpsv(count, self._gram_root, _gather(self._starts, self._rows, self._entries, x), trans=1)
        _subtract(self._starts, self._rows, self._entries, ztpsv(count, self._gram_root, overlap), x)
        return overlap

    def append(self, rows: Ints, entries: Complexes, gram_column: Complexes) -> None:
        start, end = self._starts[-1], self._starts[-1] + len(rows)
        if end > len(self._rows):
            self._rows, self._entries = (
                np.pad(each[:start], (0, end + len(rows))) for each in (self._rows, self._entries)
            )
        self._rows[start:end], self._entries[start:end] = rows, entries
        self._starts, self._gram_root = np.append(self._starts, end), np.concatenate([self._gram_root, gram_column])


@kernel
def _gather(starts: Ints, rows: Ints, entries: Complexes, x: Complexes) -> Complexes:
    sums = np.empty(len(starts) - 1, np.complex128)
    for column in range(len(sums)):
        total = 0j
        for t in range(starts[column], starts[column + 1]):
            total += entries[at(t)] * x[at(rows[at(t)])]
        sums[column] = total
    return sums


@kernel
def _subtract(starts: Ints, rows: Ints, entries: Complexes, mix: Complexes, x: Complexes) -> None:
    for column, share in enumerate(mix):
        for t in range(starts[column], starts[column + 1]):
            x[at(rows[at(t)])] -= entries[at(t)] * share
