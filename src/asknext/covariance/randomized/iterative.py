"""Solves with a sparse symmetric matrix, and functions of it, on several vectors at once.

Eight doubles fill a cache line, so a product with eight vectors fetches no more lines than a product with one.
Each group of eight is a task of its own, and its result does not depend on the number of threads.
"""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from numpy.polynomial.chebyshev import Chebyshev

from asknext.covariance.precision import definiteness_error
from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import at, helper, kernel, prefetch
from asknext.support.errors import warn
from asknext.support.runtime import in_parallel

LANES = 8
_MOST_STEPS = 5000
# Rows are too short for the processor to look past them, so it is told what it will need this many entries on.
_AHEAD = 64


def solve(matrix: sp.csr_array, targets: Floats, tolerance: float) -> Floats:
    """Conjugate gradients, to that relative residual. The matrix should be scaled to unit diagonal."""
    arrays, failures = _arrays(matrix), []

    def run(residual: Floats, x: Floats, spare: Floats, product: Floats) -> Floats:
        # Any direction serves if the product uses the same one. In single precision, twice as many stay in the cache.
        direction, peaks = spare.view(np.float32)[: len(x)], np.abs(residual.reshape(-1, LANES)).max(axis=0)
        residual.reshape(-1, LANES)[:] /= np.where(peaks > 0, peaks, 1)
        direction[:] = residual
        failures.append(_conjugate_gradients(*arrays, x, residual, direction, product, tolerance, _MOST_STEPS))
        x.reshape(-1, LANES)[:] *= peaks
        return x

    solution = _by_groups(run, targets)
    if (curvature := min(failures)) < 1e-15:
        raise definiteness_error(curvature)
    if min(failures) < np.inf:
        warn(
            f"the iterative solver has not converged in {_MOST_STEPS:,} steps, so the picks and their forecast may be "
            "wrong; the precision is ill-conditioned: use the solver sparse-exact, or add to its diagonal"
        )
    return solution


def power(
    matrix: sp.csr_array, exponent: float, low: float, high: float, tolerance: float
) -> Callable[[Floats], Floats]:
    """Multiplication by a negative power of a matrix with eigenvalues in [low, high], as a Chebyshev series."""
    degree = int(min(_MOST_STEPS, 2 + np.sqrt(high / low) * np.log(2 / tolerance) / 2))
    series = Chebyshev.interpolate(lambda x: x**exponent, degree, [low, high]).coef.astype(float)
    doubled = ((4 * matrix - 2 * (high + low) * sp.eye_array(matrix.shape[0])) / (high - low)).tocsr()
    arrays = _arrays(doubled)

    def run(vectors: Floats, later: Floats, last: Floats, product: Floats) -> Floats:
        _clenshaw(*arrays, series, vectors, later, last, product)
        return product

    def apply(vectors: Floats) -> Floats:
        if vectors.ndim > 1:
            return _by_groups(run, vectors)
        # A lone vector would leave seven lanes idle.
        later = last = np.zeros(len(vectors))
        for coefficient in series[:0:-1]:
            later, last = doubled @ later + (coefficient * vectors - last), later
        return 0.5 * (doubled @ later) + series[0] * vectors - last

    return apply


def _arrays(matrix: sp.csr_array) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


def _by_groups(run: Callable[[Floats, Floats, Floats, Floats], Floats], vectors: Floats) -> Floats:
    """`run` takes a group's entries, and three arrays of zeros to work in."""
    columns = vectors.reshape(len(vectors), -1)
    result = np.empty_like(columns)

    def task(start: int) -> None:
        part, work = columns[:, start : start + LANES], _aligned_zeros(4 * len(columns) * LANES).reshape(4, -1)
        work[0].reshape(-1, LANES)[:, : part.shape[1]] = part
        result[:, start : start + LANES] = run(*work).reshape(-1, LANES)[:, : part.shape[1]]

    in_parallel(task, range(0, columns.shape[1], LANES))
    return result.reshape(vectors.shape)


def _aligned_zeros(count: int) -> Floats:
    """NumPy's arrays start in the middle of a cache line, which would spread each row over two."""
    room = np.zeros(count + LANES)
    return room[-room.ctypes.data // room.itemsize % LANES :][:count]


@helper
def _multiply(indptr: Ints, indices: Ints, data: Floats, x: Floats, out: Floats) -> None:
    # Named sums stay in registers. An array of eight would be stored and reloaded for each entry.
    for row in range(len(indptr) - 1):
        a = b = c = d = e = f = g = h = 0.0
        for position in range(indptr[row], indptr[row + 1]):
            prefetch(x, LANES * indices[at(min(position + _AHEAD, len(indices) - 1))])
            w, j = data[at(position)], LANES * indices[at(position)]
            a, b, c, d = a + w * x[at(j)], b + w * x[at(j + 1)], c + w * x[at(j + 2)], d + w * x[at(j + 3)]
            e, f, g, h = e + w * x[at(j + 4)], f + w * x[at(j + 5)], g + w * x[at(j + 6)], h + w * x[at(j + 7)]
        i = LANES * row
        out[at(i)], out[at(i + 1)], out[at(i + 2)], out[at(i + 3)] = a, b, c, d
        out[at(i + 4)], out[at(i + 5)], out[at(i + 6)], out[at(i + 7)] = e, f, g, h


# Vector updates run over this many entries at a time, a multiple of LANES that is long enough to vectorise.
_STRIP = 32 * LANES


@helper
def _dots(x: Floats, y: Floats, out: Floats) -> None:
    """Each lane's inner product, repeated along `out`."""
    for k in range(_STRIP):
        out[k] = 0
    for start in range(0, len(x), _STRIP):
        for k in range(min(_STRIP, len(x) - start)):
            out[k] += x[at(start + k)] * y[at(start + k)]
    for k in range(LANES, _STRIP):
        out[k % LANES] += out[k]
    for k in range(LANES, _STRIP):
        out[k] = out[k % LANES]


@kernel
def _conjugate_gradients(
    indptr: Ints,
    indices: Ints,
    data: Floats,
    x: Floats,
    residual: Floats,
    direction: np.ndarray,
    product: Floats,
    tolerance: float,
    most_steps: int,
) -> float:
    """Returns infinity on convergence, a curvature that is not positive, or 1 if out of steps."""
    goal, size, before, step = np.zeros(_STRIP), np.zeros(_STRIP), np.zeros(_STRIP), np.zeros(_STRIP)
    _dots(residual, residual, size)
    for k in range(_STRIP):
        goal[k] = tolerance * tolerance * size[k]
    for _ in range(most_steps):
        _multiply(indptr, indices, data, direction, product)
        _dots(direction, product, step)
        active = False
        for k in range(_STRIP):
            if size[k] > goal[k] and step[k] < 1e-15 * size[k]:
                return step[k] / size[k]
            active |= size[k] > goal[k]
            step[k], before[k] = size[k] / step[k] if size[k] > goal[k] else 0.0, size[k]
        if not active:
            return np.inf
        for start in range(0, len(x), _STRIP):
            for k in range(min(_STRIP, len(x) - start)):
                residual[at(start + k)] -= step[k] * product[at(start + k)]
        _dots(residual, residual, size)
        for k in range(_STRIP):
            before[k] = size[k] / before[k] if size[k] > goal[k] else 0.0
        for start in range(0, len(x), _STRIP):
            for k in range(min(_STRIP, len(x) - start)):
                i = at(start + k)
                x[i] += step[k] * direction[i]
                direction[i] = residual[i] + before[k] * direction[i]
    return 1.0


@kernel
def _clenshaw(
    indptr: Ints, indices: Ints, data: Floats, series: Floats, x: Floats, later: Floats, last: Floats, out: Floats
) -> None:
    for degree in range(len(series) - 1, 0, -1):
        _multiply(indptr, indices, data, later, out)
        for i in range(len(x)):
            last[i] = out[i] + series[degree] * x[i] - last[i]
        later, last = last, later
    _multiply(indptr, indices, data, later, out)
    for i in range(len(x)):
        out[i] = 0.5 * out[i] + series[0] * x[i] - last[i]


@kernel
def subtract_outer(rows: np.ndarray, left: Floats, right: np.ndarray, weights: np.ndarray, squares: Floats) -> None:
    """rows −= left ⊗ right, and then the weighted sum of squares of each row, in one pass over memory."""
    for i in range(rows.shape[0]):
        factor, total = np.float32(left[i]), np.float32(0)
        for j in range(rows.shape[1]):
            rows[i, j] -= factor * right[j]
            total += weights[j] * rows[i, j] * rows[i, j]
        squares[i] = total
