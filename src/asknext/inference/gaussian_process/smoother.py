"""Kernel ridge regression on nearly every item, with each one's own target left out in closed form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asknext.covariance.tracking import whitener
from asknext.inference.gaussian_process.kernels import KernelSum, Views
from asknext.support.arrays import Floats, Ints, Mask, Singles

# The basis fills about so many cells, within these ranks. Up to the greater rank it is exact.
_CELLS, _LEAST_RANK, _MOST_RANK = 6e7, 256, 2000
# In units of the kernel's variance, as is the level that all items share.
_RIDGES, _JITTER = np.logspace(-1.5, 1, 6), 1e-4


@dataclass(frozen=True, eq=False)
class Smoother:
    """The kernel is `basis` times its transpose. Over the `taught` items the columns are orthogonal.

    `axes` takes the `kernel`'s columns at its own items, the landmarks, to the basis.
    """

    kernel: KernelSum
    axes: Singles
    basis: Singles
    taught: Mask
    shrinkage: Singles

    @classmethod
    def best(cls, kernels: Sequence[KernelSum], index: Ints, targets: Singles) -> Self:
        """The kernel and the ridge that best predict each of the `targets` at `index`, which is in random order."""

        def misfit(each: Self) -> float:
            return float(np.square((each.left_out(targets) - targets)[index]).sum())

        return min((each for kernel in kernels for each in cls._of(kernel, index)), key=misfit)

    @classmethod
    def _of(cls, kernel: KernelSum, index: Ints) -> Iterator[Self]:
        """By Nyström's method, for each ridge. It costs O(items × rank²)."""
        covariance = kernel.covariance()
        kernel = kernel.with_variances(np.array([p.variance for p in kernel.parts]) / covariance.variances().mean())
        landmarks = index[: int(np.clip(_CELLS / covariance.size, _LEAST_RANK, _MOST_RANK))]
        columns, among = kernel.covariance().columns(landmarks) + 1, kernel.among(landmarks)
        root = whitener(among.gram() + 1 + _JITTER * np.eye(len(landmarks)), definite=True)
        columns = (columns @ root.T).astype(np.float32)
        taught = np.isin(np.arange(covariance.size), index)
        spectrum, turn = np.linalg.eigh(((some := columns[index]).T @ some).astype(float))
        axes, basis = (root.T @ turn).astype(np.float32), columns @ turn.astype(np.float32)
        for ridge in _RIDGES:
            yield cls(among, axes, basis, taught, (1 / (spectrum.clip(0) + ridge)).astype(np.float32))

    def left_out(self, targets: Singles) -> Singles:
        """The targets have a row for every item, of zeros where it is not taught."""
        own = self._leverage[:, None]
        return np.asarray((self.basis @ self._weights(targets) - own * targets) / (1 - own))

    def at(self, views: Views, targets: Singles) -> Floats:
        """For new items."""
        count = len(self.axes)
        columns = self.kernel.extended(views).block(slice(count, None), slice(count)) + 1
        return np.asarray(columns @ (self.axes @ self._weights(targets)))

    def _weights(self, targets: Singles) -> Singles:
        return np.asarray(self.shrinkage[:, None] * (self.basis.T @ targets))

    @cached_property
    def _leverage(self) -> Singles:
        return np.asarray(np.einsum("ij,ij,j->i", self.basis, self.basis, self.shrinkage) * self.taught)
