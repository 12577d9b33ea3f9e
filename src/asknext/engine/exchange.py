"""Improving a greedy set by swaps."""

import numpy as np

from asknext.contracts.covariances import Estimating
from asknext.covariance.tracking import Entries
from asknext.engine.greedy import Limits, best
from asknext.engine.trace import TraceObjective
from asknext.support.arrays import Floats, Ints, unit_columns
from asknext.support.errors import InputError
from asknext.support.runtime import progress, require_memory

_PASSES = 4
_WORTHWHILE = 1e-7
_RIDGE = 1e-11


def exchanged(objective: TraceObjective, lots: list[int], limits: Limits) -> list[int]:
    """Take out each lot in turn, and refill the room that it leaves if that gains more. Required lots stay."""
    design, state = objective.design, _Reversible(objective)
    cost, required = design.per_lot(design.cost), design.per_lot(design.required) > 0
    forbidden, chosen = design.per_lot(~design.allowed) > 0, list(lots)
    for _ in range(_PASSES if len(lots) * objective.belief.covariance.size < 1e6 else 1):
        before = set(chosen)
        for lot in progress([lot for lot in chosen if not required[lot]], "Exchanging"):
            for price in (1, design.price) if design.price is not None else (1,):
                trial, rest = state.copy(), [other for other in chosen if other != lot]
                owed = trial.forget(lot) * (1 + _WORTHWHILE)
                while len(rest) < limits.lots:
                    out = forbidden | (cost > limits.spendable - cost[rest].sum())
                    out[[lot, *rest]] = True
                    if out.all():
                        break
                    gains = trial.gains()
                    rest.append(best(np.where(out, -np.inf, gains / price)))
                    owed -= gains[rest[-1]]
                    if owed < 0 or len(rest) < limits.lots:
                        trial.learn(rest[-1])
                if owed < 0:
                    state, chosen = trial, rest
                    break
        if set(chosen) == before:
            break
    return chosen


class _Reversible:
    """The trace objective with measurements that can be taken back, at O(nk) and with no product with Σ.

    For each measured coordinate c it keeps Σ₀e_c and Σ₀WΣ₀e_c, where Σ₀ is the covariance before any measurement.
    """

    def __init__(self, objective: TraceObjective) -> None:
        if isinstance(tracker := objective.tracker, Estimating):
            raise InputError("the exchange pass needs exact variances, which the solver randomized does not give")
        self._objective, self._weights = objective, objective.weights
        self._entries = Entries(tracker.variance.copy(), tracker.reach.copy(), objective.blocks.pairs)
        self._floor = 100 * _RIDGE * objective.first_variances
        self._measured = np.concatenate([np.empty(0, int), *(objective.coordinates[item] for item in objective.added)])
        require_memory(64 * len(self._measured) * len(self._weights), "the exchange pass", "turn it off")
        self._columns, self._spread = self._prior_columns(self._measured)
        self._active = self._floor[self._measured] > 0

    def copy(self) -> "_Reversible":
        """The columns are never written in place, so copies share them."""
        other, entries = object.__new__(_Reversible), self._entries
        vars(other).update(vars(self), _active=self._active.copy())
        other._entries = Entries(entries.variance.copy(), entries.reach.copy(), entries.pairs)
        return other

    def gains(self) -> Floats:
        return self._objective.blocks.gains(
            self._entries.variance, self._entries.reach, self._objective.noise, self._floor
        )

    def forget(self, lot: int) -> float:
        """Returns the rise in risk."""
        loss = 0.0
        for slot in np.flatnonzero(np.isin(self._measured, self._coordinates(lot)) & self._active):
            u, v = self._direction(int(slot))
            self._entries.downdate(u, v, sign=-1)
            self._active[slot], loss = False, loss + float(self._weights @ u**2)
        return loss

    def learn(self, lot: int) -> None:
        new = self._coordinates(lot)
        columns, spread = self._prior_columns(new)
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
            among + np.diag(self._objective.noise[measured] + _RIDGE * among.diagonal())
        )
        mix = inverse[slot] / np.sqrt(inverse[slot, slot])
        u = mix @ self._columns
        weighted = self._weights * u
        return u, mix @ self._spread - (inverse @ (self._columns @ weighted)) @ self._columns + 0.5 * (weighted @ u) * u

    def _coordinates(self, lot: int) -> Ints:
        return np.concatenate([self._objective.coordinates[item] for item in self._objective.design.lots[lot]])

    def _prior_columns(self, coordinates: Ints) -> tuple[Floats, Floats]:
        covariance = self._objective.belief.covariance
        columns = covariance.multiply(unit_columns(covariance.size, coordinates))
        return np.ascontiguousarray(columns.T), np.ascontiguousarray(
            covariance.multiply(self._weights[:, None] * columns).T
        )
