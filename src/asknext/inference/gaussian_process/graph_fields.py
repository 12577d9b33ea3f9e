"""The Gaussian fields on a graph. None depends on any label."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from asknext.contracts.covariances import Covariance
from asknext.covariance.choice import SMALL, Precision, choose
from asknext.inference.gaussian_process import constants
from asknext.support.arrays import Floats, Ints, ratio, unit_columns
from asknext.support.caching import Recomputed
from asknext.support.runtime import progress

_PROBES, _BATCH = 64, 16


@dataclass(frozen=True, eq=False)
class Fields(Recomputed):
    """With N = D^-½ A D^-½, a kernel is ((1 + shift) I − N)⁻², scaled to unit variances. Its strongest mode is √d."""

    adjacency: sp.csr_array
    solver: str | None

    @cached_property
    def laplacian(self) -> Covariance:
        """(L + δI)⁻¹. Its variances are low at hubs, which is what makes Σ-optimal picks well connected."""
        weights = self.adjacency / (self.adjacency.data.mean() if self.adjacency.nnz else 1)
        return choose(Precision(sp.diags_array(weights.sum(axis=1) + constants.RIDGE) - weights), self.solver)

    @cached_property
    def parts(self) -> Ints:
        return np.asarray(connected_components(self.adjacency, directed=False)[1])

    @cached_property
    def kernel(self) -> Covariance:
        """For numbers, which may share a level."""
        return self._kernel(0.0)

    @cached_property
    def contrast_kernel(self) -> Covariance:
        """For classes, which differ between communities."""
        return self._kernel(constants.DEFLATION)

    @cached_property
    def territories(self) -> Callable[[Ints], Floats]:
        """Rows of a far-reaching kernel without that mode. On a large graph they are rough, as are the variances."""
        shift, mode = constants.TERRITORY_SHIFT, self._mode
        if self._is_small:
            return self._dense(shift, 1.0).__getitem__
        from asknext.covariance.randomized import polynomial

        twice = polynomial.power(self._shifted(shift), -2, shift, 2 + shift, 1e-3)
        scale = np.sqrt(ratio(1, self._probed_variances(shift, 1e-3, _PROBES)))
        return lambda nodes: twice(self._contrasts(unit_columns(len(mode), nodes))).T * scale * scale[nodes, None]

    def _kernel(self, deflation: float) -> Covariance:
        if self._is_small:
            return choose(self._dense(constants.SHIFT, deflation))
        from asknext.covariance.randomized.kernel import SquaredInverse
        from asknext.covariance.randomized.probes import random_probes

        shift = constants.SHIFT
        matrix, mode = self._shifted(shift), self._mode / shift
        if self.laplacian.solver == "randomized":
            rest = self._probed_variances(shift, 1e-2, random_probes(len(mode)))
        else:
            # With unit weights, ΣWΣ is the square of the inverse.
            rest = choose(Precision(matrix), self.solver).track(np.ones(len(mode))).reach - mode**2
        # Probes may put a variance below the least that the spectrum allows.
        left = (1 - deflation) * mode**2 + np.maximum(rest, (1 - self._mode**2) / (2 + shift) ** 2)
        removed = np.sqrt(deflation / left) * mode
        return SquaredInverse(
            matrix, (shift, 2 + shift), left**-0.5, removed[None][: bool(deflation)], np.ones(len(mode))
        )

    def _probed_variances(self, shift: float, tolerance: float, count: int) -> Floats:
        """Of the unscaled kernel without its strongest mode."""
        from asknext.covariance.randomized import polynomial, probes

        once = polynomial.power(self._shifted(shift), -1, shift, 2 + shift, tolerance)
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (len(self._mode), count))
        batches = progress(np.split(signs, count // _BATCH, axis=1), "Probing")
        return np.sum([probes.squares(once(self._contrasts(1.0 * batch))) for batch in batches], axis=0) / count

    def _contrasts(self, vectors: Floats) -> Floats:
        vectors -= np.outer(self._mode, self._mode @ vectors)
        return vectors

    def _dense(self, shift: float, deflation: float) -> Floats:
        half = choose(Precision(self._shifted(shift)), "dense").multiply(np.eye(len(self._mode)))
        half -= (1 - np.sqrt(1 - deflation)) / shift * np.outer(self._mode, self._mode)
        half /= np.linalg.norm(half, axis=1, keepdims=True)
        return half @ half.T

    def _shifted(self, shift: float) -> sp.csr_array:
        root = sp.diags_array(np.sqrt(ratio(1, self.adjacency.sum(axis=1))))
        return ((1 + shift) * sp.eye_array(len(self._mode)) - root @ self.adjacency @ root).tocsr()

    @cached_property
    def _mode(self) -> Floats:
        return np.sqrt(ratio(self.adjacency.sum(axis=1), self.adjacency.sum()))

    @property
    def _is_small(self) -> bool:
        return self.solver == "dense" or (len(self._mode) <= SMALL and self.solver != "randomized")
