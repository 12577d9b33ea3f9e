"""The covariance of a sparse precision, exact to rounding."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy.sparse as sp
from scipy.linalg.blas import ztpsv

from asknext.contracts.covariances import Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.precision import PrecisionForm
from asknext.covariance.sparse import kernels
from asknext.covariance.sparse.factor import Factor
from asknext.covariance.sparse.ordering import minimum_fill
from asknext.covariance.sparse.symbolic import Structure, analyse
from asknext.covariance.tracking import Entries
from asknext.support.arrays import Complexes, Floats
from asknext.support.errors import InputError
from asknext.support.runtime import free_memory, serial_blas, thread_count

# Variances change by the square of a pick's effect, so an effect this faint is below their rounding.
_FADED = 1e-10


@dataclass(frozen=True, eq=False)
class SparseExact(PrecisionForm):
    """One factorisation and one selected inversion, then a single backward solve for each pick.

    Attributes
    ----------
    structure
        The analysis of the precision's pattern. Conditioning keeps the pattern.
    """

    structure: Structure
    solver: ClassVar[str] = "sparse-exact"

    def variances(self) -> Floats:
        factor, scale = self._plain
        return factor.inverse_entries(factor.structure.place, factor.structure.place).real * scale**2

    def multiply(self, vectors: Floats) -> Floats:
        if vectors.ndim > 1:
            return np.stack([self.multiply(vector) for vector in vectors.T], axis=1)
        factor, scale = self._plain
        scaled = (vectors * scale)[factor.structure.order]
        # The solves flush tiny numbers, which is harmless only on a scale near 1.
        largest = np.abs(scaled).max() or 1
        x = (scaled / largest).astype(complex)
        with serial_blas():
            factor.forward(x)
            factor.backward(x)
        return x.real[factor.structure.place] * scale * largest

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        return _SparseTracker(*self._factor(weights, pairs), pairs)

    @cached_property
    def _plain(self) -> tuple[Factor, Floats]:
        return self._factor(np.zeros(self.size), NO_PAIRS)

    def _factor(self, weights: Floats, pairs: Pairs) -> tuple[Factor, Floats]:
        structure = self.structure
        if pairs:
            # Selected inversion yields only entries in the pattern, so the wanted pairs join it.
            links = sp.csr_array((np.ones(len(pairs)), (pairs.rows, pairs.columns)), shape=self.precision.shape)
            stored = sp.csr_array(
                (np.ones(self.precision.nnz), self.precision.indices, self.precision.indptr), links.shape
            )
            structure = required_structure(stored + links)
        scaled, scale = self.standardized
        return Factor(scaled, weights * scale**2, structure), scale


def affordable_structure(pattern: sp.csr_array, most_flops: float = np.inf) -> Structure | None:
    """The factor's shape, or None if it would take more than `most_flops` or the memory that is free."""
    # A front of h rows takes h³/3 operations and, with its workspace, 48h² bytes.
    elimination = minimum_fill(pattern.indptr, pattern.indices, min(most_flops, (free_memory() / 48) ** 1.5))
    structure = None if elimination is None else analyse(pattern, elimination, thread_count())
    return structure if structure and structure.memory < 0.8 * free_memory() else None


def required_structure(pattern: sp.csr_array) -> Structure:
    if (structure := affordable_structure(pattern)) is None:
        raise InputError(
            f"the factor of this precision fills in beyond the {free_memory() / 1e9:.1f} GB of memory that is free; "
            "use the solver randomized"
        )
    return structure


class _SparseTracker(Entries):
    """Keeps Σ = L⁻ᵀ(I − V G⁻¹ Vᵀ)L⁻¹, where V is L⁻¹ of the picks' unit vectors and G = VᵀV + noise.

    V is sparse, so nothing of size n × k is stored.
    """

    def __init__(self, factor: Factor, scale: Floats, pairs: Pairs) -> None:
        everything, place = np.arange(len(scale)), factor.structure.place
        rows, columns = np.r_[everything, pairs.rows], np.r_[everything, pairs.columns]
        entries = factor.inverse_entries(place[rows], place[columns]) * (scale[rows] * scale[columns])
        (variance, reach), across = np.hsplit(np.array([entries.real, entries.imag / -factor.step]), [len(scale)])
        super().__init__(variance, reach, pairs, across)
        self._factor, self._scale = factor, scale
        # V's columns end to end, as the bare arrays of a sparse matrix: SciPy's checks would outlast a small solve.
        self._starts, self._rows, self._entries = [0], np.empty(0, int), np.empty(0, complex)
        # G's upper Cholesky factor, packed by columns.
        self._gram_root, self._scratch = np.empty(0, complex), np.zeros(len(scale), complex)

    def observe(self, coordinate: int, noise: float) -> Floats:
        factor, x = self._factor, self._scratch
        position = factor.structure.place[coordinate]
        path, support = factor.path(position)
        x[position] = 1
        with serial_blas():
            factor.forward(x, path)
            pick = x[support]
            overlap = self._project(x)
            idle = factor.backward(x, _FADED * complex(np.abs(pick.real).max(), np.abs(pick.imag).max()))
        root = np.sqrt(x[position] + noise / self._scale[coordinate] ** 2)
        self._rows, self._entries = np.concatenate([self._rows, support]), np.concatenate([self._entries, pick])
        self._starts.append(len(self._rows))
        self._gram_root = np.concatenate([self._gram_root, overlap, [root]])

        u, v = np.zeros((2, len(x)))
        kernels.spread(
            factor.structure.fronts, idle, factor.structure.order, x, 1 / root, factor.step, self._scale, u, v
        )
        self.downdate(u, v)
        return u

    def _project(self, x: Complexes) -> Complexes:
        """Subtract V G⁻¹Vᵀx in place, and return the next column of G's factor, above its diagonal."""
        if not (count := len(self._starts) - 1):
            return np.empty(0, complex)
        overlap = ztpsv(
            count, self._gram_root, np.add.reduceat(self._entries * x[self._rows], self._starts[:-1]), trans=1
        )
        mix = ztpsv(count, self._gram_root, overlap)
        np.subtract.at(x, self._rows, self._entries * np.repeat(mix, np.diff(self._starts)))
        return overlap
