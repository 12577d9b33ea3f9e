"""Solves with a sparse symmetric matrix, on several vectors at once.

Eight doubles fill a cache line, so a product with eight vectors fetches no more lines than a product with one.
Each group of eight is one block-diagonal system, and its result does not depend on the number of threads.
"""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg

from asknext.covariance.precision import definiteness_error
from asknext.covariance.randomized.lanes import Lanes
from asknext.covariance.tracking import whitener
from asknext.support.arrays import Floats, Singles, ratio
from asknext.support.compiled import LANES
from asknext.support.errors import warn
from asknext.support.runtime import in_parallel

Preconditioner = Callable[[Floats], Floats]
_GROUP, _MOST_STEPS, _PARTS = 8, 5000, 128


def two_level(matrix: sp.csr_array, slow: Floats) -> Preconditioner:
    """I + Z(ZᵀMZ)⁻¹Zᵀ, where each column of Z holds the first of the `slow` modes on one part of the variables.

    Loosely linked communities each have a slow mode, and this solves for all of them at every step.
    Variables share a part if the modes move them alike.
    """
    seeds = slow[np.linspace(0, len(slow) - 1, min(_PARTS, -(-len(slow) // 16))).astype(int)]
    seeds *= ratio(1, np.linalg.norm(seeds, axis=1, keepdims=True))
    part = np.concatenate([(rows @ seeds.T).argmax(axis=1) for rows in np.array_split(slow, 32)])
    coarse = sp.csr_array((slow[:, 0].copy(), part, np.arange(len(part) + 1)))
    root = whitener((coarse.T @ matrix @ coarse).toarray())
    maps = {np.dtype(each): coarse.astype(each) for each in (float, np.float32)}

    def guess(residual: Floats) -> Floats:
        coarse = maps[residual.dtype]
        found = coarse @ (root.T @ (root @ (coarse.T @ residual))).astype(residual.dtype)
        return np.add(found, residual, out=found)

    return guess


def solve(
    matrix: sp.csr_array, targets: Floats, tolerance: float, guess: Preconditioner | None = None, *, gram: bool = False
) -> Floats:
    """Conjugate gradients, to that relative residual, on the matrix M or on MᵀM. That should have unit diagonal."""

    def product(direction: Floats) -> Floats:
        image = matrix.T @ (matrix @ direction) if gram else matrix @ direction
        if (curvature := np.vdot(direction, image) / np.vdot(direction, direction)) < 1e-15:
            raise definiteness_error(curvature)
        return image

    return _by_groups(product, targets, tolerance, guess, _GROUP, float)


def solve_roughly(matrix: Lanes, targets: Floats, tolerance: float, guess: Preconditioner) -> Singles:
    """In single precision, several times as fast. The matrix must be known to be well conditioned."""
    return _by_groups(matrix.__matmul__, targets, tolerance, guess, LANES, np.float32)


def _by_groups(
    product: Callable[[Floats], Floats],
    targets: Floats,
    tolerance: float,
    guess: Preconditioner | None,
    width: int,
    precision: type,
) -> Floats:
    columns = targets.reshape(len(targets), -1)
    solution: Floats = np.empty(columns.shape, precision)

    def run(start: int) -> int:
        # At unit length, the columns can share one tolerance.
        group = columns[:, start : start + width]
        peaks = np.maximum(group.max(axis=0), -group.min(axis=0))
        target: Floats = (group / np.where(peaks > 0, peaks, 1)).astype(precision, copy=False)
        target *= ratio(1, norms := np.sqrt(np.einsum("ij,ij->j", target, target))).astype(precision)

        def flat(apply: Callable[[Floats], Floats]) -> LinearOperator:
            return LinearOperator((group.size,) * 2, lambda x: apply(x.reshape(group.shape)).ravel(), dtype=precision)

        preconditioner = flat(guess) if guess else None
        x, failed = cg(flat(product), target.ravel(), rtol=tolerance, maxiter=_MOST_STEPS, M=preconditioner)
        np.multiply(x.reshape(group.shape), peaks * norms, out=solution[:, start : start + width])
        return failed

    if any(in_parallel(run, range(0, columns.shape[1], width))):
        warn(
            f"the iterative solver has not converged in {_MOST_STEPS:,} steps, so the picks and their forecast may be "
            "wrong; the precision is ill-conditioned: use the solver sparse-exact, or add to its diagonal"
        )
    return solution.reshape(targets.shape)
