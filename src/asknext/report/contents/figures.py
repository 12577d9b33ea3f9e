"""The page of `estimate`."""

import pandas as pd

from asknext.inference.survey.summary import Summary, figure_of, name_of, subject_of
from asknext.inference.survey.table import limited
from asknext.plots.shapes import Stacks
from asknext.report import charts
from asknext.report.charts import MOST_BARS
from asknext.report.page import SURE, Answer, Page
from asknext.report.tables import MOST_ROWS, Column, PageTable, amounts, how_many, spans
from asknext.support.display import amount, formatted
from asknext.support.errors import counted

_TITLE, _QUESTION = "What the true values show", "What did I find?"


def of_figures(table: pd.DataFrame, level: float, scant: str, assumptions: str) -> Page:
    """`scant` says that the sample is too small, if it is."""
    if "chance_best" in table:
        return _of_contest(table, assumptions)
    table = limited(table)
    form, summary, shown = table.attrs["form"], Summary.of(table), table.head(MOST_ROWS)
    often = "nine times in ten" if level == 0.9 else f"{100 * level:g} times in 100"
    estimates, lows, highs = (amounts(shown[end], form) for end in ("estimate", "low", "high"))
    findings = [Answer(_QUESTION, _headline(summary, form, often), table.attrs["summary"])]
    if pd.notna((widest := summary.widest).worth) and not scant:
        worth = f"As much as {widest.worth:,.0f} plain random values"
        source = f"That many would give an interval as narrow as your {counted(widest.labels, 'sampled value')} did"
        source += f", for {widest.of}. The table has the others." if len(summary.wholes) > 1 else "."
        findings.append(Answer("What did the labels buy?", worth, source))
    basis = "The interval rests on how the items were drawn, not on a model being right. It is still approximate."
    sureness = ("It is too early to say", f"{scant}.") if scant else ("It is measured on a sample", basis)
    names = _names(shown)
    columns = [
        Column("Of", names, "name"),
        Column("Estimate", estimates, "main"),
        Column(often.capitalize(), spans(lows, highs), meaning="Where the real figure should lie."),
        Column("Values used", formatted(shown.labels.astype(float))),
        Column("Worth", formatted(shown.worth.round()), meaning="How many plain random values would do as well."),
        Column("To halve", formatted(shown.to_halve), meaning="About how many more values would halve the margin."),
    ]
    note = f"The real figure should lie on its line {often}.{_rest(table)}"
    label = {"f1": "F1", "rmse": "Typical error (RMSE)"}.get(widest.figure, widest.figure.capitalize())
    figure = charts.intervals("The estimates", note, names[:MOST_BARS], table.head(MOST_BARS), estimates, label, form)
    listed = PageTable("The figures", how_many(len(shown), len(table), "figures"), columns)
    return Page(_TITLE, findings, Answer(SURE, *sureness), [figure], listed, assumptions)


def _headline(summary: Summary, form: str, often: str) -> str:
    if pd.isna((row := summary.widest).estimate):
        return "Too little to say"
    if summary.ends:
        low, high = (f"{amount(each.estimate, form)} for {name_of(each)}" for each in summary.ends)
        return f"The {figure_of(row)} runs from {low} to {high}"
    within = f", and {often} between {amount(row.low, form)} and {amount(row.high, form)}"
    overall = " over all the groups" * (not summary.parts.empty)
    return f"{subject_of(row)} is {amount(row.estimate, form)}{overall}{within * bool(row.high > row.low)}"


def _of_contest(table: pd.DataFrame, assumptions: str) -> Page:
    names, chances = list(map(str, table.of)), amounts(table.chance_best, ".1%")
    finding = Answer(_QUESTION, f"{names[0]} leads, with a chance of {chances[0]}", table.attrs["summary"])
    basis = "The items were chosen to tell the models apart, so they do not measure any model's accuracy."
    note, first = f"Each model's chance of being the most accurate.{_rest(table)}", table.chance_best[:MOST_BARS]
    figure = charts.bars(Stacks("Which is the best", note, names[:MOST_BARS], {"": first}, chances))
    columns = [Column("Model", names, "name"), Column("Chance of being best", chances, "main")]
    listed = PageTable("The models", how_many(len(table), len(table), "models"), columns)
    return Page(_TITLE, [finding], Answer(SURE, "It is a model's belief", basis), [figure], listed, assumptions)


def _names(table: pd.DataFrame) -> list[str]:
    """What tells the rows apart."""
    varying = ["of"] * bool(table.of.nunique() > 1 or table.group.isna().all()) + ["group"]
    return [", ".join(str(part) for part in row if not pd.isna(part)) or "All items" for row in table[varying].values]


def _rest(table: pd.DataFrame) -> str:
    return f" These are the first {MOST_BARS} of {len(table):,}." * (len(table) > MOST_BARS)
