"""What the answers have bought so far. That takes many fits, so it is worked out beside the questions.

It moves only at fixed counts of answers. A figure that moved with each random draw would give the draws away.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import MeasuresFigure
from asknext.criteria.goals import goal_of
from asknext.inference.survey.scant import too_few_known
from asknext.inference.survey.table import limited
from asknext.models.base import unconditioned
from asknext.plots import descriptions
from asknext.report import charts
from asknext.report.page import figure_html
from asknext.selection.loop import Loop
from asknext.selection.plan import pictures_behind
from asknext.selection.select import select
from asknext.support.arrays import spread_over
from asknext.support.display import amount, capitalised
from asknext.support.errors import InputError

_STEP, _MORE = 10, 50
# So many earlier points of the curve are worked out again when a sheet is resumed.
_RECALLED = 5
_TOO_SOON = "Some questions are drawn at random. The first figure comes once ten of those have answers."


def looks(count: int) -> Iterator[int]:
    """The counts of answers, up to this one, at which the figures are measured. Later they are a tenth apart.

    >>> list(looks(250))[-5:]
    [180, 190, 200, 220, 240]
    """
    at = 0
    while at <= count:
        yield at
        at += _STEP * max(at // _STEP // 10, 1)


class Reading(NamedTuple):
    """Of so many `answers`. The `figure` has an estimate with its interval, in that `form`."""

    answers: int
    headline: str
    details: list[str]
    figure: pd.Series | None = None
    form: str = "g"


class Gauge:
    """`find` and `items` are the loop's own."""

    def __init__(self, find: Any, items: pd.DataFrame | None) -> None:
        self._find, self._items = find, items
        self._curve: dict[int, pd.Series] = {}

    def read(self, loop: Loop, answers: int) -> Reading:
        try:
            found = self._measured(loop.model, answers)
        except InputError:
            found = Reading(answers, "Nothing is measured yet", [_TOO_SOON] * (self._find is None))
        self._curve = {count: figure for count, figure in self._curve.items() if count < answers}
        if found.figure is not None:
            self._curve[answers] = found.figure
        return found

    def outlook(self, loop: Loop) -> list[str]:
        """What some more answers should buy, in the model's opinion."""
        model = loop.model
        if not (more := min(_MORE, len(model.items) - model.known.asked)):
            return []
        try:
            # The loop spends a third of its questions on its audit, unless it is searching or draws them all.
            audit = 0 if self._find is not None else None if isinstance(model, MeasuresFigure) else more // 3
            plan = select(model, more, find=self._find, audit=audit, exchange=False, items=self._items)
        except InputError:
            return []
        words, untested = pictures_behind(plan).words, pictures_behind(plan).is_prior
        if untested or np.isnan(plan.error_before + plan.error_after) or not len(plan):
            return []
        before, after = (amount(each, words.form) for each in (plan.error_before, plan.error_after))
        change = f"find about {after} more" if words.counts else f"take {words.subject} from {before} to {after}"
        return [f"By the model's forecast, another {len(plan)} answers should {change}."]

    def recall(self, loop: Loop) -> Iterator[None]:
        """Fill in the start of the curve, one point at a time, from the first rows of the log."""
        log, prior = loop.log().dropna(subset="value"), unconditioned(loop.model)
        lacking = [count for count in looks(min(self._curve, default=0) - 1) if count >= 3 * _STEP]
        for count in reversed([lacking[at] for at in spread_over(len(lacking), _RECALLED)]):
            with suppress(InputError):
                if (figure := self._measured(prior.condition(log[:count]), count).figure) is not None:
                    self._curve[count] = figure
            yield

    def picture(self, reading: Reading, loop: Loop) -> str:
        """As HTML, or nothing."""
        if self._find is not None and (goal := goal_of(self._find, model := loop.model)).words.counts:
            order = pd.unique(model.known.picks.item[~np.isin(model.known.picks.item, model.known.pending)])
            return figure_html(charts.curves(descriptions.found(goal.truths(model)[order]))) if len(order) > 1 else ""
        if len(self._curve) < 2 or reading.figure is None:
            return ""
        figures = pd.DataFrame(self._curve).T.sort_index()[["estimate", "low", "high"]].astype(float)
        return figure_html(charts.curves(descriptions.measured(figures, _name(reading.figure), reading.form)))

    def _measured(self, model: Any, answers: int) -> Reading:
        if self._find is not None:
            first, *rest = model.estimate(find=self._find, items=self._items).attrs["sentences"]
            # The count of the draws would show which of the last items were drawn.
            return Reading(answers, first.removesuffix("."), [re.sub(r", from \S+ random draws?", "", s) for s in rest])
        if too_few_known(model.known, len(model.items)):
            raise InputError(_TOO_SOON)
        table = model.estimate(items=self._items)
        if "chance_best" in table:
            return Reading(answers, f"{table.of[0]} leads", [table.attrs["summary"]])
        figure, form = limited(table).iloc[0], table.attrs["form"]
        estimate, low, high = (amount(figure[end], form) for end in ("estimate", "low", "high"))
        if not (estimate and low and high):
            raise InputError(_TOO_SOON)
        subject = figure.of and repr(str(figure.of)) if isinstance(model, MeasuresFigure) else "the labelled table"
        details = [
            f"90% interval: {low} to {high}",
            "Measured" + f" for {subject}," * bool(subject) + " on questions drawn at random.",
        ]
        return Reading(answers, f"{_name(figure)} {estimate}", details, figure, form)


def _name(figure: pd.Series) -> str:
    return {"f1": "F1", "rmse": "Typical error (RMSE)"}.get(figure.figure, capitalised(figure.figure))
