"""A product of tables over discrete variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Belief
from asknext.support.arrays import Floats, Ints


class Factors(NamedTuple):
    """Factors of one shape. `scopes` is (factors, arity), and `logs` is (factors, *shape), with −∞ for zero."""

    scopes: Ints
    logs: Floats


@dataclass(frozen=True, eq=False)
class FactorGraph:
    """Variable i has `states[i]` states. `evidence[i]` is its known state, or -1."""

    states: Ints
    factors: tuple[Factors, ...]
    evidence: Ints

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def free(self) -> Ints:
        return np.flatnonzero((self.evidence < 0) & (self.states > 1))

    @property
    def positive(self) -> bool:
        return all(np.isfinite(batch.logs).all() for batch in self.factors)

    def log_totals(self) -> Floats:
        """For each variable, the sum of the finite entries of the factors that it is in."""
        totals = np.zeros(self.size)
        for batch in self.factors:
            sums = batch.logs.sum(axis=tuple(range(1, batch.logs.ndim)), where=np.isfinite(batch.logs))
            np.add.at(totals, batch.scopes, sums[:, None])
        return totals

    def links(self) -> Iterator[tuple[Factors, int, int]]:
        """Each batch, with each pair of its axes."""
        for batch in self.factors:
            for second in range(batch.scopes.shape[1]):
                for first in range(second):
                    yield batch, first, second

    @cached_property
    def neighbours(self) -> sp.csr_array:
        """The symmetric pattern of variables that share a factor."""
        ends = np.concatenate([np.empty((0, 2), int), *(batch.scopes[:, [a, b]] for batch, a, b in self.links())])
        pattern = sp.csr_array((np.ones(len(ends), bool), tuple(ends.T)), shape=(self.size, self.size))
        return pattern + pattern.T

    @cached_property
    def coupling(self) -> float:
        """How far a change of one variable carries, in Dobrushin's sense. Below about 1, Gibbs chains mix quickly."""
        rows, columns, pulls = [np.empty(0, int)], [np.empty(0, int)], [np.empty(0)]
        for batch, a, b in self.links():
            logs = np.moveaxis(np.maximum(batch.logs, -1e3), (a + 1, b + 1), (1, 2))
            centred = logs - logs.mean(axis=1, keepdims=True)
            centred -= centred.mean(axis=2, keepdims=True)
            strength = np.abs(centred).reshape(len(logs), -1).max(axis=1) / (max(logs.shape[1:3]) - 1 or 1)
            rows.append(batch.scopes[:, a])
            columns.append(batch.scopes[:, b])
            pulls.append(strength)
        pull = sp.csr_array((np.concatenate(pulls), (np.concatenate(rows), np.concatenate(columns))), (self.size,) * 2)
        pull, vector, growth = pull + pull.T, np.isin(np.arange(self.size), self.free) * 1.0, 0.0
        for _ in range(12):
            vector = pull @ (vector / (np.linalg.norm(vector) or 1)) * (self.evidence < 0)
            growth = float(np.linalg.norm(vector))
        return growth

    def log_density(self, states: Ints) -> Floats:
        """Unnormalised, for each row of states."""
        total = np.zeros(len(states))
        for scopes, logs in self.factors:
            total += logs[(np.arange(len(scopes)), *np.moveaxis(states[:, scopes], 2, 0))].sum(axis=1)
        return total


@runtime_checkable
class HasFactorGraph(Protocol):
    def factor_graph(self) -> FactorGraph:
        """The distribution, with the known values as evidence."""

    def sample(self, count: int, rng: np.random.Generator) -> Ints:
        """States of all variables, one draw to a row."""

    def gaussian_relaxation(self) -> Belief:
        """The Gaussian that has the model's pairwise couplings."""
