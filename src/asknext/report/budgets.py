"""A plan at each stop of the slider."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from asknext.engine.sampler import audit_chance
from asknext.problem import stamps
from asknext.problem.picks import Reason
from asknext.selection.pictures import Pictures
from asknext.selection.plan import Plan, pictures_behind, table_behind
from asknext.selection.stamping import draw_of, rows_of
from asknext.support.arrays import Floats, Ints

_MOST_STOPS = 500


def stops_up_to(count: int) -> Ints:
    """From 0. Of a long list, only the round numbers and the end.

    >>> stops_up_to(1203)[[0, 1, -2, -1]].tolist()
    [0, 5, 1200, 1203]
    """
    steps = (each * 10**power for power in range(12) for each in (1, 2, 5))
    step = next(each for each in steps if each * _MOST_STOPS >= count)
    return np.r_[np.arange(0, count, step), count]


@dataclass(frozen=True, eq=False)
class Budgets:
    plan: Plan

    @property
    def pictures(self) -> Pictures:
        return pictures_behind(self.plan)

    @cached_property
    def table(self) -> pd.DataFrame:
        return table_behind(self.plan)

    @cached_property
    def ranks(self) -> Ints:
        """The number of picks at each stop. A group is one pick."""
        return stops_up_to(int(self.table["rank"].to_numpy().max(initial=0)))

    @cached_property
    def counts(self) -> Ints:
        """The number of rows at each stop."""
        return np.searchsorted(self.table["rank"], self.ranks, "right")

    @cached_property
    def since(self) -> Ints:
        """For each row, the first stop that has it."""
        return np.searchsorted(self.ranks, self.table["rank"])

    @cached_property
    def priced(self) -> bool:
        return not np.allclose(self.after("spent", 0), self.ranks)

    @property
    def has_range(self) -> bool:
        return "error_low" in self.table and self.plan.forecast_type != "exact"

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The ends of the error's range at each stop."""
        low, high = self.pictures.range_before
        return self.after("error_low", low), self.after("error_high", high)

    @cached_property
    def is_sample(self) -> bool:
        return bool((self.table.reason == Reason.SAMPLED).any())

    def after(self, column: str, start: float = np.nan) -> Floats:
        """At each stop, the column's entry in the last row. It is `start` with no pick."""
        return np.r_[start, self.table.get(column, np.full(len(self.table), np.nan))][self.counts]

    @cached_property
    def audit_until(self) -> Ints:
        """For each row, the last stop at which it is part of the audit. Up to its first stop, that means never."""
        if (until := self.pictures.proposal.audit_until) is None:
            until = np.where(self.table.reason == Reason.AUDIT, np.inf, 0)
        return np.searchsorted(self.ranks, until, "right") - 1

    @cached_property
    def audited(self) -> Ints:
        """The number of picks in the audit at each stop."""
        first, stops = ~self.table["rank"].duplicated().to_numpy(), np.arange(len(self.ranks))[:, None]
        return ((self.since <= stops) & (stops <= self.audit_until) & first).sum(axis=1)

    @cached_property
    def audit_chances(self) -> list[float]:
        candidates = int(self.pictures.proposal.design.open_lots.sum())
        stops = zip(self.audited.tolist(), self.ranks.tolist(), strict=True)
        return [audit_chance(*each, candidates) for each in stops]

    def stamps(self) -> tuple[list[str], list[list[tuple[int, str]]]]:
        """Each stop is a plan of its own. These are its stamps' head, and each row's tails by their first stops."""
        model, whole = self.pictures.model, self.pictures.proposal
        heads: list[str] = []
        tails: list[list[tuple[int, str]]] = [[] for _ in range(len(self.table))]
        rows, places = rows_of(model, whole), np.full(len(self.table), -1)
        for stop, count in enumerate(self.counts.tolist()):
            drawn = stop <= self.audit_until[:count]
            picks = replace(whole.picks[:count], reason=np.where(drawn, Reason.AUDIT, Reason.CHOSEN))
            heads.append(stamps.head(draw := draw_of(model, replace(whole, picks=picks), model.known.asked)))
            for at in np.flatnonzero((now := np.cumsum(drawn) * drawn) != places[:count]):
                tails[at].append((stop, stamps.tail(rows[at]._replace(place=now[at]), stamps.width_of(draw))))
            places[:count] = now
        return heads, tails
