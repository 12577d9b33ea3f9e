"""A factor of Q + ihW, which carries both Σ and ΣWΣ.

The derivative of (Q + tW)⁻¹ at t = 0 is −ΣWΣ. With a tiny imaginary step t = ih, the real part of anything
computed from the factor belongs to Σ, and its imaginary part is h times the derivative, with no cancellation.
"""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from asknext.covariance.precision import SINGULAR_PIVOT, definiteness_error
from asknext.covariance.sparse import kernels
from asknext.covariance.sparse.symbolic import Structure
from asknext.support.arrays import Complexes, Floats, Ints, Mask
from asknext.support.runtime import in_parallel, require_memory

_STEP = 1e-30


class Factor:
    """The factor of a matrix with unit diagonal. Vectors are in the factor's own order.

    Attributes
    ----------
    step
        Imaginary parts are this multiple of the derivative.
    """

    def __init__(self, matrix: sp.csr_array, weights: Floats, structure: Structure) -> None:
        require_memory(structure.memory, "the sparse factorisation", "use the solver randomized")
        self.structure, self.size = structure, len(weights)
        self.step = _STEP / (weights.max() or 1)
        self._panels = np.empty(structure.entries, complex)
        self._tallest = int(structure.fronts["height"].max())

        entries = matrix.tocoo()
        rows, columns = structure.place[entries.row], structure.place[entries.col]
        kept = rows > columns
        lower = sp.csc_array((entries.data[kept], (rows[kept], columns[kept])), shape=matrix.shape)
        del entries, rows, columns, kept
        diagonal = 1 + 1j * self.step * weights[structure.order]
        # Indices have fixed types, so that each kernel is compiled once.
        pattern = lower.indptr.astype(np.int64), lower.indices.astype(np.int32, copy=False)
        run = self._sweeper(kernels.factor, *pattern, lower.data, diagonal, SINGULAR_PIVOT * self.size)
        # The trunk reads what the lanes leave, so it must not start after one has failed.
        if (pivot := min(in_parallel(run, structure.lanes), default=np.inf)) < np.inf:
            raise definiteness_error(pivot)
        if (pivot := run(structure.trunk)) != np.inf:
            raise definiteness_error(pivot)

    def inverse_entries(self, rows: Ints, columns: Ints) -> Complexes:
        """Entries of the inverse that lie in the matrix's pattern, at about twice the cost of the factorisation."""
        left, right = np.minimum(rows, columns), np.maximum(rows, columns)
        order = np.argsort(left, kind="stable")
        indptr = np.r_[0, np.cumsum(np.bincount(left, minlength=self.size))]
        found, entries = np.empty(len(rows), complex), np.empty(len(rows), complex)
        run = self._sweeper(kernels.invert, indptr, right[order].astype(np.int32), found)
        run(self.structure.trunk)
        in_parallel(run, self.structure.lanes)
        entries[order] = found
        return entries

    def path(self, position: int) -> tuple[Ints, Ints]:
        """The fronts from a position's own to the root, and their pivots: all that L⁻¹ of its unit vector touches."""
        fronts = self.structure.fronts
        parent, path = fronts["parent"], [bisect_right(fronts["first"], position) - 1]
        while (above := parent[path[-1]]) >= 0:
            path.append(above)
        first, width = fronts["first"][path], fronts["width"][path]
        return np.array(path), np.repeat(first - np.cumsum(width) + width, width) + np.arange(width.sum())

    def forward(self, x: Complexes, path: Ints | None = None) -> None:
        self._solve(kernels.forward, np.arange(len(self.structure.fronts)) if path is None else path, x)

    def backward(self, x: Complexes, least: complex = 0j) -> Mask:
        """Returns the fronts that were skipped, since nothing above `least` reached them."""
        idle = np.zeros(len(self.structure.fronts), bool)
        self._solve(kernels.backward, self.structure.trunk, x, idle, least)
        in_parallel(lambda lane: self._solve(kernels.backward, lane, x, idle, least), self.structure.lanes)
        return idle

    def _solve(self, sweep: Callable[..., None], lane: Ints, x: Complexes, *more: object) -> None:
        work = np.empty(self._tallest, complex)
        sweep(lane, self.structure.fronts, self.structure.rows, self._panels, x, work, *more)

    def _sweeper(self, sweep: Callable[..., Any], *arguments: object) -> Callable[[Ints], Any]:
        """A function that runs a pass on one lane. All lanes share the slots, and each has its own scratch space."""
        structure, slots = self.structure, np.empty(self.structure.workspace, complex)

        def run(lane: Ints) -> Any:
            local, work = np.empty(self.size, np.int32), np.empty(structure.largest(lane), complex)
            return sweep(lane, structure.fronts, structure.rows, local, work, slots, self._panels, *arguments)

        return run
