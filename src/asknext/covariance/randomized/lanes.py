"""Products of a sparse matrix with sixteen vectors of singles, which fill a cache line for each row."""

from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from asknext.support.arrays import Ints, Singles
from asknext.support.compiled import LANES, add_line, aligned_zeros, at, kernel, prefetch
from asknext.support.runtime import in_parallel

_WORTH_A_THREAD = 500_000
# Rows are too short for the processor to look past them, so it is told what it will need this many entries on.
_AHEAD = 64


class Lanes:
    def __init__(self, matrix: sp.csr_array) -> None:
        # All are copies, since SciPy sorts a matrix's entries in place when it pleases.
        self._entries = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32)
        # Where a single group would leave threads idle, they share its rows.
        shares = np.linspace(0, matrix.nnz, 2 + min(matrix.nnz // _WORTH_A_THREAD, 15))
        self._stretches = list(pairwise([0, *np.searchsorted(matrix.indptr, shares[1:-1]).tolist(), matrix.shape[0]]))

    def __matmul__(self, vectors: np.ndarray) -> Singles:
        """For up to LANES vectors of any kind."""
        count, image = vectors.shape[1], aligned_zeros(len(self._entries[0]) - 1, LANES)
        if vectors.dtype != np.float32 or count < LANES or vectors.ctypes.data % 64 or not vectors.flags.c_contiguous:
            vectors, given = aligned_zeros(len(vectors), LANES), vectors
            vectors[:, :count] = given
        self.step(0, image, vectors, image)
        return image[:, :count]

    def step(self, coefficient: float, x: Singles, later: Singles, last: Singles) -> None:
        """last ← matrix · later + coefficient · x − last. Each has LANES columns, and starts at a cache line."""
        in_parallel(lambda rows: _step(*self._entries, rows, np.float32(coefficient), x, later, last), self._stretches)


@kernel
def _step(
    indptr: Ints,
    indices: Ints,
    data: Singles,
    rows: tuple[int, int],
    coefficient: np.float32,
    x: Singles,
    later: Singles,
    last: Singles,
) -> None:
    for row in range(rows[0], rows[1]):
        add_line(last, LANES * row, np.float32(-2), last, LANES * row)
        add_line(last, LANES * row, coefficient, x, LANES * row)
        for position in range(indptr[row], indptr[row + 1]):
            prefetch(later, LANES * indices[at(min(position + _AHEAD, len(indices) - 1))])
            add_line(last, LANES * row, data[at(position)], later, LANES * indices[at(position)])
