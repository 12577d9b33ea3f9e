"""The two Gaussian fields on a graph. Neither depends on any label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Covariance
from asknext.covariance.choice import SMALL, Precision, choose
from asknext.support.arrays import ratio
from asknext.support.caching import Recomputed

_RIDGE = 0.007
_SHIFT = 0.05


@dataclass(frozen=True, eq=False)
class Fields(Recomputed):
    adjacency: sp.csr_array
    solver: str | None

    @cached_property
    def laplacian(self) -> Covariance:
        """(L + δI)⁻¹. Its variances are low at hubs, which is what makes Σ-optimal picks well connected."""
        weights = self.adjacency / (self.adjacency.data.mean() if self.adjacency.nnz else 1)
        return choose(Precision(sp.diags_array(weights.sum(axis=1) + _RIDGE) - weights), self.solver)

    @cached_property
    def kernel(self) -> Covariance:
        """(1.05 I − D^-½ A D^-½)⁻², scaled to unit variances. It is smoother, and predicts better."""
        size, root = self.adjacency.shape[0], sp.diags_array(np.sqrt(ratio(1, self.adjacency.sum(axis=1))))
        matrix = ((1 + _SHIFT) * sp.eye_array(size) - root @ self.adjacency @ root).tocsr()
        if self.solver == "dense" or (size <= SMALL and self.solver != "randomized"):
            half = choose(Precision(matrix), "dense").multiply(np.eye(size))
            half /= np.linalg.norm(half, axis=1, keepdims=True)
            return choose(half @ half.T)
        from asknext.covariance.randomized.kernel import SquaredInverse

        # With unit weights, ΣWΣ is the square of the inverse.
        variances = choose(Precision(matrix), self.solver).track(np.ones(size)).reach
        return SquaredInverse(matrix, (_SHIFT, 2 + _SHIFT), 1 / np.sqrt(variances), np.empty((0, size)))
