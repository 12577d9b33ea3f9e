"""The result of a selection."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import HasWorkers, MeasuresFigure
from asknext.contracts.models import Forecast, Model, Proposal
from asknext.criteria.goals.goal import Goal
from asknext.plots import axes, descriptions
from asknext.problem.design import described
from asknext.problem.stamps import STAMP
from asknext.selection.pictures import Pictures
from asknext.selection.sheet import random_order, sheet_of
from asknext.selection.stamping import provenance, stamped
from asknext.support.display import amount, as_html, at_least
from asknext.support.errors import InputError, counted, listing


@dataclass(frozen=True, eq=False)
class Plan:
    """Which true values to get, in order, and what they are expected to buy.

    Attributes
    ----------
    items
        The picks, by the user's own names.
    criterion, solver
        What ordered the items, and which covariance solver made the forecast.
    error_before, error_after
        The forecast error of the unrevealed items, without the picks and with all of them. With `find` it is the
        goal's own score: the number found among the picks, the best mean, or the share on the wrong side.
    forecast_type
        "exact" under the model, a "bound" (a ceiling), or an "estimate".
    share_of_best
        Where it can be proved: the picks bring at least this share of the gain of the best possible set.
    notes
        Remarks that are worth showing beside the picks.
    """

    items: list[Any]
    criterion: str
    solver: str | None
    error_before: float
    error_after: float
    forecast_type: str
    share_of_best: float | None
    notes: tuple[str, ...]
    _table: pd.DataFrame = field(repr=False)
    _pictures: Pictures = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        """One row for each pick. With a column `value` added, it can be given to `condition`."""
        return self._pictures.words.headed(self._table).copy()

    def sheet(self, show: Iterable[Hashable] | None = None) -> pd.DataFrame:
        """The expert's version: each item with the user's own columns, and an empty `value` to fill in.

        It holds no forecast, no prediction and no existing label. Filled in, it can be given to `condition`.
        `show` names the own columns to keep, and may name any. Runs toward the best setting come in random order, so
        that a drift over time is not taken for a setting's effect.
        """
        model, picks = self._pictures.model, self._pictures.proposal.picks
        sheet = sheet_of(self._table, picks.item, described(model.catalogue, self._pictures.terms), model, show)
        goal = self._pictures.goal
        return sheet.iloc[random_order(picks)] if goal and goal.runs_in_random_order else sheet

    def summary(self) -> str:
        """The answer in a sentence or two."""
        if goal := self._pictures.goal:
            return " ".join(filter(None, [self._pictures.reason, self._promise(goal)]))
        words = self._pictures.words
        subject, shown = words.subject, partial(amount, form=words.form)
        if not self.items:
            return f"Nothing is picked, and the error stays at {shown(self.error_before)} ({self.forecast_type})."
        getting, last = f"Getting {counted(len(self.items), 'true value')}", self._table.iloc[-1]
        change = f"from {shown(self.error_before)} to {shown(self.error_after)} ({self.forecast_type})."
        if np.isnan(self.error_after) and np.isnan(last.chance):
            sentence = f"{getting} is too few to forecast {subject}."
        elif np.isnan(self.error_after):
            sentence = f"{getting} will show how much they vary. Until then {subject} cannot be forecast."
        elif np.isnan(self.error_before):
            sentence = f"{getting} leaves {subject} at {shown(self.error_after)} ({self.forecast_type})."
        elif self._pictures.is_prior and last.error_high > 0:
            sentence = (
                f"{getting} should leave {subject} between {shown(last.error_low)} and {shown(last.error_high)}, "
                f"nine times in ten. No true value has tested this yet. The best guess is that it goes {change}"
            )
        else:
            sentence = f"{getting} takes {subject} {change}"
        if words.money:
            sentence += f" Knowing that is worth {shown(self.error_before - self.error_after)}."
        if self.share_of_best is not None:
            sentence += f" That is {at_least(self.share_of_best)} of what the best possible set would gain."
        return sentence

    def _promise(self, goal: Goal) -> str:
        if not self.items:
            return "Nothing is picked." * (not self._pictures.reason)
        ends = (self._table.iloc[-1].get(end, np.nan) for end in ("error_low", "error_high"))
        untested = " No true value has tested this yet." * self._pictures.is_prior
        return goal.promise(len(self.items), self.error_before, self.error_after, *ends) + untested

    def plot(self, ax: Any = None, what: str = "error") -> Any:
        """Draw on Matplotlib axes, and return them.

        `what` is "error" (against the budget, beside random picks), "gains" (of the first ten picks, on themselves and
        on the others), "picks" (on the map or the graph, shaded by the doubt that remains) or, for a crowd, "workers".
        """
        pictures, model = self._pictures, self._pictures.model
        if what not in pictures.kinds:
            raise InputError(f"this plan can draw {listing(pictures.kinds)}, not {what!r}")
        if what == "error":
            return axes.curves(pictures.forecast(self._table, self.error_before), ax)
        if what == "workers" and isinstance(model, HasWorkers):
            return axes.scatter(descriptions.workers(model.worker_stats()), ax)
        return (
            axes.stacks(descriptions.gains(self._table, pictures.words), ax) if what == "gains" else pictures.where(ax)
        )

    def _repr_html_(self) -> str:
        return as_html(self.summary(), self.to_frame().drop(columns=STAMP))

    def __len__(self) -> int:
        return len(self.items)


def pictures_behind(plan: Plan) -> Pictures:
    """For the report, and no part of the public class."""
    return plan._pictures  # noqa: SLF001


def table_behind(plan: Plan) -> pd.DataFrame:
    """Whatever its score, that is headed as an error."""
    return plan._table  # noqa: SLF001


def plan_of(
    model: Model,
    proposal: Proposal,
    forecast: Forecast,
    terms: pd.DataFrame | None,
    criterion: str,
    share: float | None,
    notes: list[str],
    goal: Goal | None = None,
    reason: str = "",
) -> Plan:
    design, picks = proposal.design, stamped(model, proposal, model.known.asked)
    # A fall from an error that has no figure would only reflect a vague prior.
    gain = np.where(np.isnan(forecast.error[:-1]) & ~picks.sampled, np.nan, forecast.gain)
    columns = {
        "rank": np.cumsum(np.diff(design.lot[picks.item], prepend=-1) != 0),
        "item": model.items[picks.item],
        "reason": picks.reason,
        "cost": design.cost[picks.item],
        "spent": np.cumsum(design.cost[picks.item]),
        "gain": gain,
        # Where a pick teaches nothing of the others, the two sums may differ in their last digit.
        "own_gain": np.minimum(forecast.own_gain, gain),
        "error_before": forecast.error[:-1],
        "error_after": forecast.error[1:],
    }
    span = np.nan, np.nan
    if forecast.low is not None and forecast.high is not None:
        columns |= {"error_low": forecast.low[1:], "error_high": forecast.high[1:]}
        # A figure's margin before any draw is not forecast: it is known.
        span = span if isinstance(model, MeasuresFigure) else (forecast.low[0], forecast.high[0])
    table = pd.DataFrame(columns).assign(forecast_type=forecast.type)
    table = table.join(provenance(picks, model.items, design.grouped))
    before, after = map(float, forecast.error[[0, -1]])
    # A record can hold a factor of gigabytes, which a plan must not keep alive.
    kept = Proposal(picks, design, audit_until=proposal.audit_until)
    terms = terms if terms is None else terms.copy()
    pictures = Pictures(model, kept, terms, forecast.is_prior, goal, reason, forecast.unit, span)
    facts = criterion, forecast.solver, before, after, forecast.type, share, tuple(notes)
    return Plan(model.items[picks.item].tolist(), *facts, table, pictures)
