"""The page of `predict`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import HasImportance, HasMap, HasWorkers, MeasuresFigure, Scene
from asknext.contracts.models import Model, Proposal
from asknext.inference.survey.scant import too_few_known
from asknext.inference.survey.table import FEW_LOTS
from asknext.plots import descriptions
from asknext.plots.shapes import Stacks
from asknext.problem.design import Design, described
from asknext.problem.outcomes import Numbers
from asknext.problem.picks import Picks
from asknext.report import charts, maps
from asknext.report.charts import MOST_BARS
from asknext.report.drawing import Axis, PageFigure
from asknext.report.page import SURE, Answer, Page, error_in_words, explained
from asknext.report.tables import MOST_ROWS, Column, PageTable, amounts, how_many, telling_columns, with_range
from asknext.selection.pictures import places_for
from asknext.support.display import verbatim
from asknext.support.errors import counted

_LEAST_SURE, _HOW_GOOD = 10, "How good are they?"


def of_estimates(
    model: Model, terms: pd.DataFrame | None, table: pd.DataFrame, measured: str, assumptions: str
) -> Page:
    """`measured` is what a sample says of the table. It replaces the model's own claim."""
    rest, told = table[~table.known], int(table.known.sum())
    basis = f"They draw on your data and on {counted(told, 'true value')}." if told else "No true value is known yet."
    findings = [Answer("What do I get?", f"Estimates of {counted(len(rest), 'item')}", basis)]
    if len(rest) and measured:
        findings.append(Answer(_HOW_GOOD, measured.removesuffix(".")))
    elif len(rest) and not (isinstance(model, MeasuresFigure) or model.words.money):
        findings.append(_claim(model, terms))
    figures = [*_doubts(rest), *_others(model, terms, table)] if _in_one_unit(model) else []
    sureness, listed = _sureness(model, rest, measured), _table(model, terms, table)
    return Page("The estimates", findings, sureness, figures, listed, assumptions)


def _in_one_unit(model: Model) -> bool:
    """Otherwise no axis, ranking or shade can hold all the items."""
    units = model.outcome.units if isinstance(model.outcome, Numbers) else None
    return units is None or units.nunique() == 1


def _sureness(model: Model, rest: pd.DataFrame, measured: str) -> Answer:
    if not len(rest):
        return Answer(SURE, "Every item is known")
    if measured:
        return Answer(SURE, "It is measured", "The figure comes from true values that were drawn at random.")
    remedy = f"To measure it, have select draw at least {FEW_LOTS} true values at random, with --audit N."
    if scant := too_few_known(model.known, len(model.items)):
        remedy = f"{scant}. Have select draw more, with --audit N."
    if isinstance(model, MeasuresFigure):
        remedy = f"{scant}." if scant else "For a figure that rests on the sample alone, use the command estimate."
    return Answer(SURE, "It is the model's own claim", remedy)


def _claim(model: Model, terms: pd.DataFrame | None) -> Answer:
    """The forecast with no further pick, so that this page agrees with that of a plan."""
    design = model.adjusted(Design.of(model.catalogue, model.known, terms))
    forecast = model.forecast(Proposal(Picks.of(), replace(design, pending=design.pending[:0])))
    ends = (np.nan if end is None else end[0] for end in (forecast.low, forecast.high))
    words = model.words.in_unit(forecast.unit)
    return Answer(
        _HOW_GOOD, error_in_words(words, forecast.type, "should be", forecast.error[0], *ends), explained(words)
    )


def _doubts(rest: pd.DataFrame) -> Iterator[PageFigure]:
    title, numeric = "The least certain items", "sd" in rest
    if len(rest) > _LEAST_SURE:
        values = rest.sd if numeric else rest.probability
        label = "Typical miss (standard deviation)" if numeric else "Chance that the estimate is right"
        axis = Axis.over([0, *values], label) if numeric else Axis(0, 1, label, "%")
        yield charts.histogram("How sure the estimates are", "By the model's own account.", values, axis)
    if len(rest) and numeric:
        worst = rest.nlargest(_LEAST_SURE, "sd")
        note = "Each true value should lie on its line nine times in ten."
        yield charts.intervals(title, note, list(worst["item"]), worst, with_range(worst)[0], "Estimate")
    elif len(rest):
        wrong = 1 - (worst := rest.nsmallest(_LEAST_SURE, "probability")).probability
        note = "The chance that each estimate is wrong."
        yield charts.bars(Stacks(title, note, list(worst["item"]), {"": wrong}, amounts(wrong, ".0%")))


def _others(model: Model, terms: pd.DataFrame | None, table: pd.DataFrame) -> Iterator[PageFigure]:
    places = places_for(model, terms)
    scene = Scene.of_places(places) if places else model.map() if isinstance(model, HasMap) else None
    # Several quantities at one place have no one shade.
    if scene and "sd" in table and model.catalogue.families is None:
        plane, known = maps.Map(scene, model.items), table.known.to_numpy()
        values = table.estimate.to_numpy(float)
        note = "Each dot is an item, shaded by its estimate."
        yield maps.of_values("The estimates on a map", note, plane, values, known, "True value")
    if len(model.known) and isinstance(model, HasImportance) and len(shares := model.importance()) > 1 and shares.any():
        first = shares[shares >= 0.005].head(MOST_BARS)
        note = f"The leading {len(first)} of {len(shares):,} columns. With few true values these shares are rough."
        yield charts.bars(
            Stacks("What the estimates follow", note, list(first.index), {"": first}, amounts(first, ".0%"))
        )
    if isinstance(model, HasWorkers):
        yield charts.scatter(descriptions.workers(model.worker_stats()))


def _table(model: Model, terms: pd.DataFrame | None, table: pd.DataFrame) -> PageTable:
    shown = table.head(MOST_ROWS)
    details = described(model.catalogue, terms).details(np.arange(len(shown)))
    columns = [Column("Item", verbatim(shown["item"]), "name"), *telling_columns(details)]
    if "sd" in shown:
        values, ranges = with_range(shown)
        columns.append(Column("Estimate", values, "main"))
        columns.append(Column("Nine times in ten", ranges, meaning="Where the true value should lie."))
    else:
        columns.append(Column("Estimate", verbatim(shown.estimate), "main", "The likeliest answer."))
        columns.append(Column("Chance it is right", amounts(shown.probability, ".1%")))
    if table.known.any():
        columns.append(Column("Given by", np.where(shown.known, "expert", "model").tolist(), "text"))
    return PageTable("The items", how_many(len(shown), len(table), "items"), columns)
