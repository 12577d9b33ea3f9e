"""Solves with a sparse symmetric matrix, on several vectors at once.

Eight doubles fill a cache line, so a product with eight vectors fetches no more lines than a product with one.
Each group of eight is a task of its own, and its result does not depend on the number of threads.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from asknext.covariance.precision import definiteness_error
from asknext.covariance.tracking import whitener
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.compiled import add_line, at, helper, kernel, prefetch
from asknext.support.errors import warn
from asknext.support.runtime import in_parallel

Parts = tuple[Ints, Ints, Floats]
LANES = 8
_MOST_STEPS, _PARTS = 5000, 128
# Rows are too short for the processor to look past them, so it is told what it will need this many entries on.
AHEAD = 64


class Coarse(NamedTuple):
    """The preconditioner I + Z `inverse` Zᵀ, where each column of Z holds `vector` on one `part` of the variables.

    Loosely linked communities each have a slow mode, and this solves for all of them at every step.
    """

    part: Ints = np.empty(0, int)
    vector: Floats = np.empty(0)
    inverse: Floats = np.empty((0, 0))

    @classmethod
    def of(cls, matrix: sp.csr_array, slow: Floats) -> "Coarse":
        """Variables share a part if the `slow` modes move them alike. The first of those should be the slowest."""
        seeds = slow[np.linspace(0, len(slow) - 1, min(_PARTS, -(-len(slow) // 16))).astype(int)]
        seeds *= ratio(1, np.linalg.norm(seeds, axis=1, keepdims=True))
        part = np.concatenate([(rows @ seeds.T).argmax(axis=1) for rows in np.array_split(slow, 32)])
        columns = sp.csr_array((vector := slow[:, 0].copy(), part, np.arange(len(part) + 1)))
        root = whitener((columns.T @ matrix @ columns).toarray())
        return cls(part, vector, root.T @ root)


def solve(
    matrix: sp.csr_array, targets: Floats, tolerance: float, coarse: Coarse | None = None, *, gram: bool = False
) -> Floats:
    """Conjugate gradients, to that relative residual, on the matrix M or on MᵀM. That should have unit diagonal."""
    factors = parts_of(matrix), parts_of(matrix.T.tocsr() if gram else matrix[:0])
    columns = targets.reshape(len(targets), -1)
    solution = np.empty_like(columns)

    def run(start: int) -> float:
        part, work = columns[:, start : start + LANES], aligned_zeros(4 * len(columns) * LANES).reshape(4, -1)
        residual, x, spare, product = work
        peaks = scaled_into(residual.reshape(-1, LANES), part)
        # Any direction serves if the product uses the same one. In single precision, twice as many stay in the cache.
        direction, half = spare.view(np.float32)[: len(x)], aligned_zeros(gram * matrix.shape[0] * LANES)
        outcome = _conjugate_gradients(
            *factors, coarse or Coarse(), x, residual, direction, half, product, tolerance, _MOST_STEPS
        )
        np.multiply(x.reshape(-1, LANES)[:, : len(peaks)], peaks, out=solution[:, start : start + LANES])
        return outcome

    failures = in_parallel(run, range(0, columns.shape[1], LANES))
    if (curvature := min(failures)) < 1e-15:
        raise definiteness_error(curvature)
    if min(failures) < np.inf:
        warn(
            f"the iterative solver has not converged in {_MOST_STEPS:,} steps, so the picks and their forecast may be "
            "wrong; the precision is ill-conditioned: use the solver sparse-exact, or add to its diagonal"
        )
    return solution.reshape(targets.shape)


def parts_of(matrix: sp.csr_array) -> Parts:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


def scaled_into(lanes: np.ndarray, columns: Floats) -> Floats:
    """Fill the first lanes with the columns over their peaks, which single precision can hold. Returns the peaks."""
    peaks = np.maximum(columns.max(axis=0), -columns.min(axis=0))
    np.divide(columns, np.where(peaks > 0, peaks, 1), out=lanes[:, : len(peaks)])
    return peaks


def aligned_zeros(count: int, dtype: type = float) -> np.ndarray:
    """NumPy's arrays start in the middle of a cache line, which would spread each row over two."""
    room: np.ndarray = np.zeros(count + 64, dtype)
    return room[-room.ctypes.data % 64 // room.itemsize :][:count]


@helper
def _multiply(matrix: Parts, x: Floats, out: Floats) -> None:
    indptr, indices, data = matrix
    for row in range(len(indptr) - 1):
        for k in range(LANES):
            out[at(LANES * row + k)] = 0
        for position in range(indptr[row], indptr[row + 1]):
            prefetch(x, LANES * indices[at(min(position + AHEAD, len(indices) - 1))])
            add_line(out, LANES * row, data[at(position)], x, LANES * indices[at(position)])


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


@helper
def _precondition(coarse: Coarse, residual: Floats, out: Floats) -> None:
    part, vector, inverse = coarse
    totals, shifts = np.zeros(LANES * len(inverse)), np.zeros(LANES * len(inverse))
    for row in range(len(part)):
        add_line(totals, LANES * part[row], vector[row], residual, LANES * row)
    for i in range(len(inverse)):
        for j in range(len(inverse)):
            add_line(shifts, LANES * i, inverse[i, j], totals, LANES * j)
    for row in range(len(part)):
        for k in range(LANES):
            out[at(LANES * row + k)] = residual[at(LANES * row + k)]
        add_line(out, LANES * row, vector[row], shifts, LANES * part[row])


@kernel
def _conjugate_gradients(
    first: Parts,
    second: Parts,
    coarse: Coarse,
    x: Floats,
    residual: Floats,
    direction: np.ndarray,
    half: Floats,
    product: Floats,
    tolerance: float,
    most_steps: int,
) -> float:
    """The matrix is `second` times `first`, or `first` alone if the other has no rows.

    Returns infinity on convergence, a curvature that is not positive, or 1 if out of steps.
    """
    goal, size, slope, before = np.zeros(_STRIP), np.zeros(_STRIP), np.zeros(_STRIP), np.zeros(_STRIP)
    step, turn, guess = np.zeros(_STRIP), np.zeros(_STRIP), product if len(coarse.part) else residual
    for count in range(most_steps):
        _precondition(coarse, residual, product)
        _dots(residual, residual, size)
        _dots(residual, guess, slope)
        active = False
        for k in range(_STRIP):
            goal[k] = goal[k] if count else tolerance * tolerance * size[k]
            turn[k], before[k] = slope[k] / before[k] if count and size[k] > goal[k] else 0.0, slope[k]
            active |= size[k] > goal[k]
        for start in range(0, len(x), _STRIP):
            for k in range(min(_STRIP, len(x) - start)):
                i = at(start + k)
                x[i] += step[k] * direction[i]
                direction[i] = guess[i] + turn[k] * direction[i]
        if not active:
            return np.inf
        _multiply(first, direction, half if len(half) else product)
        _multiply(second, half, product)
        _dots(direction, product, step)
        for k in range(_STRIP):
            if size[k] > goal[k] and step[k] < 1e-15 * slope[k]:
                return step[k] / slope[k]
            step[k] = slope[k] / step[k] if size[k] > goal[k] else 0.0
        for start in range(0, len(x), _STRIP):
            for k in range(min(_STRIP, len(x) - start)):
                residual[at(start + k)] -= step[k] * product[at(start + k)]
    return 1.0


@kernel
def subtract_outer(rows: np.ndarray, left: Floats, right: np.ndarray, weights: np.ndarray, squares: Floats) -> None:
    """rows −= left ⊗ right, and then the weighted sum of squares of each row, in one pass over memory."""
    for i in range(rows.shape[0]):
        factor, total = np.float32(left[i]), np.float32(0)
        for j in range(rows.shape[1]):
            rows[i, j] -= factor * right[j]
            total += weights[j] * rows[i, j] * rows[i, j]
        squares[i] = total
