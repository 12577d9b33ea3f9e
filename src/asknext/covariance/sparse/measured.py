"""The measurements made on a sparse factor, as a projection in the factor's own space."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg.blas import ztpsv

from asknext.support.arrays import Complexes, Ints


class Measured:
    """The sparse columns V end to end, and the upper Cholesky factor of G = VᵀV + noise, packed by columns."""

    def __init__(self) -> None:
        self._starts, self._gram_root = np.zeros(1, np.int32), np.empty(0, complex)
        self._rows, self._entries = np.empty(0, np.int32), np.empty(0, complex)

    def project(self, x: Complexes) -> Complexes:
        """Subtract V G⁻¹Vᵀx in place, and return the next column of G's factor, above its diagonal."""
        if not (count := len(self._starts) - 1):
            return np.empty(0, complex)
        columns = sp.csc_array((self._entries, self._rows, self._starts), shape=(len(x), count))
        overlap = ztpsv(count, self._gram_root, x @ columns, trans=1)
        x -= columns @ ztpsv(count, self._gram_root, overlap)
        return overlap

    def append(self, rows: Ints, entries: Complexes, gram_column: Complexes) -> None:
        start, end = self._starts[-1], self._starts[-1] + len(rows)
        if end > len(self._rows):
            self._rows, self._entries = np.resize(self._rows, 2 * end), np.resize(self._entries, 2 * end)
        self._rows[start:end], self._entries[start:end] = rows, entries
        self._starts, self._gram_root = (
            np.append(self._starts, np.int32(end)),
            np.concatenate([self._gram_root, gram_column]),
        )
