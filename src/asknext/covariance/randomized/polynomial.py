"""Negative powers of a sparse symmetric matrix, as Chebyshev series.

Sixteen singles fill a cache line, so vectors go through in groups of sixteen. Rounding costs about 10⁻⁷ times the
matrix's condition number.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from numpy.polynomial.chebyshev import Chebyshev

from asknext.support.arrays import Floats, Ints, Singles
from asknext.support.compiled import LANES, add_line, aligned_zeros, at, kernel, prefetch
from asknext.support.runtime import in_parallel

_MOST_DEGREE, _WORTH_A_THREAD = 5000, 500_000
# Added to every entry, or far from a unit vector's one the entries would sink to subnormal numbers, which are slow.
_FLOOR = 1e-20
# Rows are too short for the processor to look past them, so it is told what it will need this many entries on.
_AHEAD = 64


def power(
    matrix: sp.csr_array, exponent: float, low: float, high: float, tolerance: float
) -> Callable[[Floats], Floats]:
    """Multiplication by that power of a matrix with eigenvalues in [low, high]."""
    degree = int(min(_MOST_DEGREE, 2 + np.sqrt(high / low) * np.log(2 / tolerance) / 2))
    series = Chebyshev.interpolate(lambda x: x**exponent, degree, [low, high]).coef.astype(float)
    doubled = ((4 * matrix - 2 * (high + low) * sp.eye_array(matrix.shape[0])) / (high - low)).tocsr()
    indptr, indices, data = doubled.indptr.astype(np.int64), doubled.indices.astype(np.int32, copy=False), doubled.data
    entries, coefficients = data.astype(np.float32), series.astype(np.float32)

    # Where a single group would leave threads idle, they share its rows.
    stretches = list(pairwise(np.linspace(0, matrix.shape[0], 2 + min(len(data) // _WORTH_A_THREAD, 15)).astype(int)))

    def step(coefficient: np.float32, *vectors: Singles) -> None:
        in_parallel(lambda rows: _clenshaw_step(indptr, indices, entries, rows, coefficient, *vectors), stretches)

    def of_group(group: Floats, out: Floats) -> None:
        x, later, last = aligned_zeros(3, LANES * len(group))
        # Over its peak, any column fits single precision.
        peaks = np.maximum(group.max(axis=0), -group.min(axis=0))
        np.divide(group, np.where(peaks > 0, peaks, 1), out=x.reshape(-1, LANES)[:, : len(peaks)])
        x += _FLOOR
        for coefficient in coefficients[:0:-1]:
            step(coefficient, x, later, last)
            later, last = last, later
        # The last step takes half the product, so it gives twice the sum.
        last *= 2
        step(2 * coefficients[0], x, later, last)
        np.multiply(last.reshape(-1, LANES)[:, : len(peaks)], peaks / 2, out=out)

    def apply(vectors: Floats) -> Floats:
        if vectors.size != len(vectors):
            result, groups = np.empty(vectors.shape), [np.s_[:, j : j + LANES] for j in range(0, len(vectors.T), LANES)]
            in_parallel(lambda group: of_group(vectors[group], result[group]), groups)
            return result
        # A lone vector would leave the other lanes idle.
        later = last = np.zeros(vectors.shape)
        for coefficient in series[:0:-1]:
            later, last = doubled @ later + (coefficient * vectors - last), later
        return 0.5 * (doubled @ later) + series[0] * vectors - last

    return apply


@kernel
def _clenshaw_step(
    indptr: Ints,
    indices: Ints,
    data: Singles,
    rows: tuple[int, int],
    coefficient: np.float32,
    x: Singles,
    later: Singles,
    last: Singles,
) -> None:
    """last ← matrix · later + coefficient · x − last."""
    for row in range(rows[0], rows[1]):
        add_line(last, LANES * row, np.float32(-2), last, LANES * row)
        add_line(last, LANES * row, coefficient, x, LANES * row)
        for position in range(indptr[row], indptr[row + 1]):
            prefetch(later, LANES * indices[at(min(position + _AHEAD, len(indices) - 1))])
            add_line(last, LANES * row, data[at(position)], later, LANES * indices[at(position)])
