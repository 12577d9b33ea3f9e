"""The next round toward a target recall."""

from numbers import Real
from typing import NamedTuple

import numpy as np

from asknext.contracts.models import Model
from asknext.criteria.goals.goal import Goal
from asknext.criteria.goals.hits import Hits
from asknext.criteria.goals.proof import LEVEL, cheapest
from asknext.engine.greedy import Limits
from asknext.inference.survey.recall import Audits
from asknext.problem.design import Design
from asknext.support.errors import InputError, counted

# The ranking learns between rounds, so with no limit a round reads no more than this, or than all before it did.
_FIRST_ROUND = 50


class NextRound(NamedTuple):
    limits: Limits
    audit: int
    reason: str


def counting(goal: Goal | None, recall: float, design: Design) -> Hits:
    """The goal, if a recall can be shown for it."""
    if not isinstance(goal, Hits):
        raise InputError("a target recall is a share of what is sought, so it needs a class or wrong labels to find")
    if not (isinstance(recall, Real) and 0 < recall <= 1):
        raise InputError(f"the target recall must be above 0 and at most 1, such as 0.95, not {recall!r}")
    if design.grouped:
        raise InputError("a recall is shown by drawing single items, so it does not go with groups")
    return goal


def standing(audits: Audits, recall: float) -> str:
    shown = audits.shows(recall, LEVEL)
    return f"A recall of {100 * recall:g}% is {'shown, so you can stop' if shown else 'not shown yet'}."


def next_round(model: Model, goal: Hits, audits: Audits, design: Design, limits: Limits, recall: float) -> NextRound:
    said, owed = standing(audits, recall), int(design.required.sum())
    if audits.shows(recall, LEVEL):
        return NextRound(Limits(0), 0, said)
    reading, audit = cheapest(audits, goal.chances(model), design, recall, whole=True)
    if not (reading or audit):
        cause = "Fill in the rows that are pending" if len(design.pending) else "No item is left that may be asked for"
        return NextRound(Limits(0), 0, f"{said} {cause}.")
    most = limits.lots if limits != Limits() else max(_FIRST_ROUND, model.known.asked, owed)
    if not audits.found:
        return NextRound(limits._replace(lots=most), 0, f"{said} The first step is to find some.")
    if reading:
        way = f"read about {reading:,} more" + f", and then audit about {audit:,}" * bool(audit)
        count = min(max(reading, owed, _FIRST_ROUND), most, int(design.allowed.sum()))
        return NextRound(limits._replace(lots=count), 0, f"{said} The cheapest way looks to be to {way}.")
    # Dropping a draw that is too dear would tilt the sample, so the budget must do for the dearest that could come.
    dearest = np.cumsum(np.sort(design.cost[design.allowed & ~design.required])[::-1])
    money = limits.spendable - design.cost[design.required].sum()
    count = int(max(min(audit, limits.lots - owed, np.searchsorted(dearest, money, "right")), 0))
    said += f" The cheapest way looks to be an audit of {counted(audit, 'item')}, drawn at random."
    if count < min(audit, limits.lots - owed):
        said += f" Any item may be drawn, so that needs a budget of {dearest[:audit][-1]:,g}."
    return NextRound(
        limits._replace(lots=count + owed), count, said + f" These are {count:,} of them." * (0 < count < audit)
    )
