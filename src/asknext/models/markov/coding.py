"""States as coordinates: their values if they are numbers, and orthonormal contrasts if they are classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from asknext.covariance.blocks import contrasts
from asknext.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Coding:
    """Every variable owns at least one coordinate. `values` holds the number for each state, or is None for classes."""

    states: Ints
    values: Floats | None

    @cached_property
    def owner(self) -> Ints:
        widths = np.maximum(self.states - 1, 1) if self.values is None else 1
        return np.repeat(np.arange(len(self.states)), widths)

    @cached_property
    def _row(self) -> Ints:
        """Each coordinate's row of `_table`."""
        within = np.arange(len(self.owner)) - np.searchsorted(self.owner, self.owner)
        return np.unique(self.states, return_inverse=True)[1][self.owner] * self.states.max() + within

    @cached_property
    def _table(self) -> Floats:
        most, sizes = self.states.max(), np.unique(self.states)
        table = np.zeros((len(sizes), most, most))
        for block, size in zip(table, sizes, strict=True):
            if self.values is None:
                block[: size - 1, :size] = contrasts(size).T
            else:
                block[0, :size] = self.values[:size]
        return table.reshape(-1, most)

    def encode(self, states: Ints) -> Floats:
        """From (draws, variables) to (draws, coordinates)."""
        return self._table.ravel()[self._row * self._table.shape[1] + states[:, self.owner]]

    @cached_property
    def matrix(self) -> sp.csr_array:
        """Takes probabilities, flattened from (variables, most states), to expected coordinates."""
        most, count = self._table.shape[1], len(self.owner)
        columns = (self.owner[:, None] * most + np.arange(most)).ravel()
        return sp.csr_array((self._table[self._row].ravel(), columns, np.arange(count + 1) * most))

    def expect(self, probabilities: Floats) -> Floats:
        """From (draws, variables, most states) to (draws, coordinates)."""
        return (self.matrix @ probabilities.reshape(len(probabilities), -1).T).T

    def risks(self, marginals: Floats) -> Floats:
        """Each variable's variance, or its Brier risk."""
        if self.values is None:
            return np.maximum(1 - (marginals**2).sum(axis=-1), 0)
        return (marginals * (self.values - (marginals @ self.values)[..., None]) ** 2).sum(axis=-1)

    def features(self, marginals: Floats) -> Floats:
        """What `risks` is the squared error of, along the last axis: the mean, or the probabilities themselves."""
        return marginals if self.values is None else marginals @ self.values[:, None]
