"""Improving a greedy set by swaps."""

import numpy as np

from asknext.contracts.criteria import Reversible
from asknext.engine.greedy import Limits, best
from asknext.problem.design import Design
from asknext.support.runtime import progress

_PASSES = 4
_WORTHWHILE = 1e-7


def exchanged(state: Reversible, design: Design, lots: list[int], limits: Limits) -> list[int]:
    """Take out each lot in turn, and refill the room that it leaves if that gains more. Required lots stay."""
    cost, required = design.per_lot(design.cost), design.per_lot(design.required) > 0
    forbidden, chosen = design.per_lot(~design.allowed) > 0, list(lots)
    for _ in range(_PASSES if len(lots) * state.size < 1e6 else 1):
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
