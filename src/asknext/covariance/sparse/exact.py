"""The covariance of a sparse precision, exact to rounding."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.precision import PrecisionForm
from asknext.covariance.sparse import kernels
from asknext.covariance.sparse.factor import Factor
from asknext.covariance.sparse.measured import Measured
from asknext.covariance.sparse.ordering import minimum_fill
from asknext.covariance.sparse.symbolic import Structure, analyse
from asknext.covariance.tracking import Entries
from asknext.support.arrays import Floats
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
        factor, scale = self._factor(weights, self._joining(pairs) if pairs else self.structure)
        everything, place = np.arange(self.size), factor.structure.place
        rows, columns = np.r_[everything, pairs.rows], np.r_[everything, pairs.columns]
        entries = factor.inverse_entries(place[rows], place[columns]) * (scale[rows] * scale[columns])
        (variance, reach), across = np.hsplit(np.array([entries.real, entries.imag / -factor.step]), [self.size])
        # The factor that holds the pairs is fuller, and each pick's solve would pay for that.
        factor = self._factor(weights, self.structure)[0] if pairs else factor
        return _SparseTracker(factor, scale, Entries(variance, reach, pairs, across))

    @cached_property
    def _plain(self) -> tuple[Factor, Floats]:
        return self._factor(np.zeros(self.size), self.structure)

    def _joining(self, pairs: Pairs) -> Structure:
        """Selected inversion yields only entries in the pattern, so the wanted pairs join it."""
        links = sp.csr_array((np.ones(len(pairs)), (pairs.rows, pairs.columns)), shape=self.precision.shape)
        stored = sp.csr_array((np.ones(self.precision.nnz), self.precision.indices, self.precision.indptr), links.shape)
        return required_structure(stored + links)

    def _factor(self, weights: Floats, structure: Structure) -> tuple[Factor, Floats]:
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

    def __init__(self, factor: Factor, scale: Floats, start: Entries) -> None:
        super().__init__(start.variance, start.reach, start.pairs, start.across())
        self._factor, self._scale = factor, scale
        self._measured, self._scratch = Measured(), np.zeros(len(scale), complex)

    def observe(self, coordinate: int, noise: float) -> Floats:
        factor, x = self._factor, self._scratch
        position = factor.structure.place[coordinate]
        path, support = factor.path(position)
        x[position] = 1
        with serial_blas():
            factor.forward(x, path)
            pick = x[support]
            overlap = self._measured.project(x)
            idle = factor.backward(x, _FADED * complex(np.abs(pick.real).max(), np.abs(pick.imag).max()))
        root = np.sqrt(x[position] + noise / self._scale[coordinate] ** 2)
        self._measured.append(support, pick, np.append(overlap, root))

        u, v = np.zeros((2, len(x)))
        kernels.spread(
            factor.structure.fronts, idle, factor.structure.order, x, 1 / root, factor.step, self._scale, u, v
        )
        self.downdate(u, v)
        return u
