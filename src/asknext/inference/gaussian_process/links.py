"""Kernels from a graph's links. None depends on any label."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Covariance, Scalable
from asknext.covariance.choice import SMALL, Precision, choose
from asknext.covariance.dense import Dense
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.kernels import KernelPart, KernelSum, Scales
from asknext.support.arrays import Floats, Ints, ratio, unit_columns
from asknext.support.caching import Recomputed
from asknext.support.runtime import progress

_PROBES, _BATCH = 64, 16
# A column takes about a hundred sparse products, and each of their operations is ten times as slow as a dense one.
_COST_OF_A_LINK = 1000


@dataclass(frozen=True, eq=False)
class Links:
    """A `Kernel` that is so many times a covariance with `unit` variances. Each of its columns costs a solve."""

    unit: Scalable
    cost: float
    variance: float = 1.0
    fades: ClassVar[bool] = True

    def covariance(self) -> Scalable:
        return self.unit.scaled(np.full(self.unit.size, self.variance**0.5))

    def among(self, rows: Ints) -> KernelSum:
        gram = np.empty((len(rows), len(rows)))
        for start in progress(range(0, len(rows), 2 * _BATCH), "Comparing the known nodes"):
            part = slice(start, start + 2 * _BATCH)
            gram[part] = self.unit.multiply(unit_columns(self.unit.size, rows[part]))[rows].T
        variances, axes = np.linalg.eigh(gram)
        return KernelSum([KernelPart(axes * np.sqrt(np.maximum(variances, 0)), self.variance)], np.empty(0))

    def rescaled(self, factors: Scales) -> Self:
        return replace(self, variance=self.variance * factors.variance[0])


@dataclass(frozen=True, eq=False)
class Fields(Recomputed):
    """With N = D^-½ A D^-½, a kernel is ((1 + shift) I − N)⁻², scaled to unit variances. Its strongest mode is √d."""

    adjacency: sp.csr_array
    solver: str | None

    @cached_property
    def laplacian(self) -> Covariance:
        """(L + δI)⁻¹. Its variances are low at hubs, which is what makes Σ-optimal picks well connected."""
        weights = self.adjacency / (self.adjacency.data.mean() if self.adjacency.nnz else 1)
        return choose(Precision(sp.diags_array(weights.sum(axis=1) + constants.PICK_SHIFT) - weights), self.solver)

    @cached_property
    def kernel(self) -> Links:
        """For numbers, which may share a level."""
        return Links(self._kernel(0.0), _COST_OF_A_LINK * self.size)

    @cached_property
    def contrast_kernel(self) -> Links:
        """For classes, which differ between communities."""
        return Links(self._kernel(constants.DEFLATION), _COST_OF_A_LINK * self.size)

    @property
    def size(self) -> int:
        """How many numbers a product reads."""
        return int(self.adjacency.nnz + self.adjacency.shape[0])

    @cached_property
    def territories(self) -> Callable[[Ints], Floats]:
        """Rows of a far-reaching kernel without that mode. On a large graph they are rough, as are the variances."""
        shift, mode = constants.PICK_SHIFT, self._mode
        if self._is_small:
            return self._dense(shift, 1.0).__getitem__
        from asknext.covariance.randomized import polynomial

        twice = polynomial.power(self._shifted(shift), -2, shift, 2 + shift, 1e-3)
        scale = np.sqrt(ratio(1, self._probed_variances(shift, 1e-3, _PROBES)))
        return lambda nodes: twice(self._contrasts(unit_columns(len(mode), nodes))).T * scale * scale[nodes, None]

    def _kernel(self, deflation: float) -> Scalable:
        if self._is_small:
            return Dense(self._dense(constants.SHIFT, deflation))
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
