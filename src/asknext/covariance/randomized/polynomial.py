"""Negative powers of a sparse symmetric matrix, as Chebyshev series.

Sixteen singles fill a cache line, so vectors go through in groups of sixteen. Rounding costs about 10⁻⁷ times the
matrix's condition number.
"""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from numpy.polynomial.chebyshev import Chebyshev

from asknext.covariance.randomized.lanes import Lanes
from asknext.support.arrays import Floats
from asknext.support.compiled import LANES, aligned_zeros
from asknext.support.runtime import in_parallel

_MOST_DEGREE = 5000
# Added to every entry, or far from a unit vector's one the entries would sink to subnormal numbers, which are slow.
_FLOOR = 1e-20


def power(
    matrix: sp.csr_array, exponent: float, low: float, high: float, tolerance: float
) -> Callable[[Floats], Floats]:
    """Multiplication by that power of a matrix with eigenvalues in [low, high]."""
    degree = int(min(_MOST_DEGREE, 2 + np.sqrt(high / low) * np.log(2 / tolerance) / 2))
    series = Chebyshev.interpolate(lambda x: x**exponent, degree, [low, high]).coef.astype(float)
    doubled = ((4 * matrix - 2 * (high + low) * sp.eye_array(matrix.shape[0])) / (high - low)).tocsr()
    step = Lanes(doubled).step

    def of_group(group: Floats, out: Floats) -> None:
        x, later, last = aligned_zeros(3 * len(group), LANES).reshape(3, -1, LANES)
        # Over its peak, any column fits single precision.
        peaks = np.maximum(group.max(axis=0), -group.min(axis=0))
        np.divide(group, np.where(peaks > 0, peaks, 1), out=x[:, : len(peaks)])
        x += _FLOOR
        for coefficient in series[:0:-1]:
            step(coefficient, x, later, last)
            later, last = last, later
        # The last step takes half the product, so it gives twice the sum.
        last *= 2
        step(2 * series[0], x, later, last)
        np.multiply(last[:, : len(peaks)], peaks / 2, out=out)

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
