"""The trace objective with measurements that can be taken back."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from asknext.contracts.covariances import Covariance
from asknext.covariance.tracking import Entries
from asknext.engine.blocks import Blocks
from asknext.support.arrays import Floats, Ints, Mask, unit_columns
from asknext.support.runtime import require_memory

_RIDGE = 1e-11


class Problem(NamedTuple):
    """Σ₀, the covariance before any measurement, and each coordinate's weight, noise and variance under it."""

    covariance: Covariance
    weights: Floats
    noise: Floats
    variances: Floats
    blocks: Blocks

    def columns(self, coordinates: Ints) -> tuple[Floats, Floats]:
        """Σ₀e_c and Σ₀WΣ₀e_c, one coordinate c to a row."""
        columns = self.covariance.multiply(unit_columns(self.covariance.size, coordinates))
        spread = self.covariance.multiply(self.weights[:, None] * columns)
        return np.ascontiguousarray(columns.T), np.ascontiguousarray(spread.T)


@dataclass(eq=False)
class ReversibleTrace:
    """Keeps the columns of every coordinate ever measured, so that forgetting costs O(nk) and no product with Σ."""

    _problem: Problem
    _floor: Floats
    _entries: Entries
    _measured: Ints
    _active: Mask
    _columns: Floats
    _spread: Floats

    @classmethod
    def after(cls, problem: Problem, measured: Ints, entries: Entries) -> Self:
        require_memory(64 * len(measured) * len(problem.weights), "the exchange pass", "turn it off")
        floor = 100 * _RIDGE * problem.variances
        return cls(problem, floor, entries, measured, floor[measured] > 0, *problem.columns(measured))

    @property
    def size(self) -> int:
        return len(self._floor)

    def copy(self) -> Self:
        """The columns are never written in place, so copies share them."""
        entries = Entries.copy_of(self._entries, self._entries.pairs)
        return replace(self, _entries=entries, _active=self._active.copy())

    def gains(self) -> Floats:
        return self._problem.blocks.gains(self._entries, self._problem.noise, self._floor)

    def forget(self, lot: int) -> float:
        loss = 0.0
        for slot in np.flatnonzero(np.isin(self._measured, self._problem.blocks.members[lot]) & self._active):
            u, v = self._direction(int(slot))
            self._entries.downdate(u, v, sign=-1)
            self._active[slot], loss = False, loss + float(self._problem.weights @ u**2)
        return loss

    def learn(self, lot: int) -> None:
        columns, spread = self._problem.columns(new := self._problem.blocks.members[lot])
        self._columns, self._spread = np.vstack([self._columns, columns]), np.vstack([self._spread, spread])
        self._measured, self._active = np.r_[self._measured, new], np.r_[self._active, np.zeros(len(new), bool)]
        for slot in range(len(self._measured) - len(new), len(self._measured)):
            if self._floor[self._measured[slot]] > 0:
                self._active[slot] = True
                self._entries.downdate(*self._direction(slot))

    def _direction(self, slot: int) -> tuple[Floats, Floats]:
        """The u and v by which that active measurement lowers Σ and ΣWΣ, given the other active ones."""
        active = np.flatnonzero(self._active)
        measured, inverse = self._measured[active], np.zeros((len(self._active),) * 2)
        among = self._columns[np.ix_(active, measured)]
        inverse[np.ix_(active, active)] = np.linalg.inv(
            among + np.diag(self._problem.noise[measured] + _RIDGE * among.diagonal())
        )
        mix = inverse[slot] / np.sqrt(inverse[slot, slot])
        u = mix @ self._columns
        weighted = self._problem.weights * u
        return u, mix @ self._spread - (inverse @ (self._columns @ weighted)) @ self._columns + 0.5 * (weighted @ u) * u
