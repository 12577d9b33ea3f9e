"""The page of `backtest`."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from asknext.problem.outcomes import Words
from asknext.report import charts
from asknext.report.page import NEXT, SURE, Answer, Page, advised, explained
from asknext.report.tables import Column, PageTable, amounts, spans
from asknext.selection.backtest import Backtest, comparison_of
from asknext.support.display import COST, amount, capitalised
from asknext.support.errors import counted

_ONE_REPLAY = (
    "It is one replay, on one set of true values",
    "Each true value was hidden until it was picked. A gap counts only if luck would give it less than one time in "
    "twenty. Each budget is tested by itself, so go by the one that you had in mind. Other data may give another "
    "result.",
)
_MANY_REPLAYS = (
    "It is an average over many samples",
    "Each sample was drawn afresh from your true values. An honest 90% interval holds about nine times in ten.",
)


def of_backtest(words: Words, result: Backtest, steps: Sequence[tuple[str, str] | None], assumptions: str) -> Page:
    """`steps` has the advice and the command that follow from each budget, if it buys anything."""
    comparison = comparison_of(result)
    verdicts, sampled = comparison.verdicts, "coverage" in comparison.tables["random"]
    own = next(iter((found := comparison.scores).values()))
    headlines = [each.finding or "Nothing to compare" for each in verdicts]
    errors = [f"{capitalised(words.noun)}: {amount(each, words.form) or 'unknown'}" for each in own.error]
    records = [each.record + f" {explained(words)}" * (not sampled and not words.score) for each in verdicts]
    helped = Answer("Did choosing help?", headlines, [each.evidence for each in verdicts])
    findings = [helped, Answer("What did it buy?", errors, records)]
    stops = [
        f"A cost of {amount(each, COST)}" if comparison.by_cost else counted(round(each), "pick")
        for each in comparison.budgets
    ]
    sureness = Answer(SURE, *(_MANY_REPLAYS if sampled else _ONE_REPLAY))
    figures, listed = (
        [charts.curves(comparison.picture(words), np.arange(len(stops)))],
        _table(found, stops, words, sampled),
    )
    advice = [advised(each[0]) if each else ("Choose a budget", "Move the slider.") for each in steps]
    step = Answer(NEXT, [headline for headline, _ in advice], [detail for _, detail in advice])
    commands = [each[1] if each else "" for each in steps]
    return Page("What the picks really bought", findings, sureness, figures, listed, assumptions, stops, step, commands)


def _table(found: dict[str, pd.DataFrame], stops: list[str], words: Words, sampled: bool) -> PageTable:
    (name, own), *rivals = found.items()
    cells = partial(amounts, form=words.form)
    columns = [
        Column("Budget", stops, "name"),
        Column(f"Real {words.short}", cells(own.error), "main", f"After the picks by {name}."),
    ]
    if own.forecast.notna().any():
        columns.append(Column("Forecast", cells(own.forecast), meaning="Made before those picks were revealed."))
    for rival, rows in rivals:
        meaning = "The average over random plans." if rival == "random" else "The same for that rule's picks."
        columns.append(Column(f"By {rival}", cells(rows.error), meaning=meaning))
    if sampled:
        meaning = "The share of replays whose interval held the real figure."
        columns.append(Column("Interval held", amounts(own.coverage, ".0%"), meaning=meaning))
    else:
        rows = found["random"]
        ends = (cells((rows.error + side * rows.error_sd).clip(lower=words.floor)) for side in (-1, 1))
        columns.append(Column("Usual for random", spans(*ends), meaning="About two random plans in three end here."))
    return PageTable("At each budget", "", columns, np.arange(len(own)))
