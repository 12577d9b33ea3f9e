"""The page of `predict` and of `estimate` for a search."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import HasMap, Scene
from asknext.criteria.goals.goal import Goal
from asknext.criteria.goals.limits import Limit
from asknext.plots import descriptions
from asknext.plots.shapes import Stacks
from asknext.problem.design import described
from asknext.problem.given import WRONG
from asknext.report import charts, maps
from asknext.report.charts import MOST_BARS
from asknext.report.drawing import PageFigure
from asknext.report.page import SURE, Answer, Page
from asknext.report.tables import MOST_ROWS, Column, PageTable, amounts, how_many, telling_columns, with_range
from asknext.selection.pictures import places_for
from asknext.support.display import capitalised, formatted, verbatim

_LEADING = 10


def of_search(model: Any, goal: Goal, terms: pd.DataFrame | None, figures: pd.DataFrame, assumptions: str) -> Page:
    table, shades = goal.predict(model), goal.shades(model)
    assert shades is not None
    first, *rest = figures.attrs["sentences"]
    if "p_best" not in table:
        table = table.assign(chance=shades.values).sort_values("chance", ascending=False, kind="stable")
    drawn = [*_map(model, goal, terms), *_progress(model, goal), *_leaders(table), *_confusions(model, table)]
    finding, sureness = (
        Answer("What did I find?", first.removesuffix("."), " ".join(rest)),
        Answer(SURE, *figures.attrs["basis"]),
    )
    listed = _table(model, terms, table, shades.meaning)
    return Page("What the search has found", [finding], sureness, drawn, listed, assumptions)


def _map(model: Any, goal: Goal, terms: pd.DataFrame | None) -> Iterator[PageFigure]:
    places = places_for(model, terms)
    scene = Scene.of_places(places) if places else model.map() if isinstance(model, HasMap) else None
    if scene and (shades := goal.shades(model)):
        known, plane = model.known.mask(len(model.items)), maps.Map(scene, model.items)
        note = "Each dot is an item." + " The limit runs through the middle shades." * isinstance(goal, Limit)
        yield maps.of_values(shades.meaning, note, plane, shades.values, known, "True value", shades.are_chances)


def _progress(model: Any, goal: Goal) -> Iterator[PageFigure]:
    if not goal.words.counts or len(checked := pd.unique(model.known.picks.item[_in_order(model)])) < 2:
        return
    yield charts.curves(descriptions.found(goal.truths(model)[checked]))


def _in_order(model: Any) -> np.ndarray:
    picks = model.known.picks
    order = np.argsort(picks.round, kind="stable")
    return np.asarray(order[~np.isin(picks.item[order], model.known.pending)])


def _leaders(table: pd.DataFrame) -> Iterator[PageFigure]:
    if "p_best" in table:
        best, note = table.head(_LEADING), "Each one's mean should lie on its line nine times in ten."
        yield charts.intervals("The best settings", note, list(best.index), best, with_range(best)[0], "Mean")


def _confusions(model: Any, table: pd.DataFrame) -> Iterator[PageFigure]:
    if WRONG in table and len(pairs := model.confusions().head(MOST_BARS // 2)):
        names = [f"{given} → {true}" for given, true in zip(pairs["given"], pairs["true"], strict=True)]
        parts = {"Checked": pairs.known, "Expected besides": pairs.expected - pairs.known}
        note = "How many items have the first label, and are really of the second class."
        yield charts.bars(Stacks("Which classes are confused", note, names, parts, amounts(pairs.expected, ",.0f")))


def _table(model: Any, terms: pd.DataFrame | None, table: pd.DataFrame, meaning: str) -> PageTable:
    shown = table.head(MOST_ROWS)
    details = described(model.catalogue, terms).details(model.items.get_indexer(shown.index))
    details = details.drop(columns=list(model.catalogue.hidden), errors="ignore")
    columns = [Column("Item", verbatim(shown.index.to_series()), "name"), *telling_columns(details)]
    if WRONG in shown:
        columns.append(Column("Label", formatted(shown["given"]), "text"))
    if "sd" in shown:
        values, ranges = with_range(shown)
        columns += [Column("Estimate", values), Column("Nine times in ten", ranges)]
    else:
        columns.append(Column("Estimate", formatted(shown.estimate), "text"))
    if "p_best" in shown:
        columns += [
            Column("Runs", formatted(shown.runs)),
            Column("Chance it is best", amounts(shown.p_best, ".1%"), "main"),
        ]
    else:
        columns.append(Column("Chance", amounts(shown.chance, ".1%"), "main", f"{capitalised(meaning)}."))
        columns.append(Column("Given by", np.where(shown.known, "expert", "model").tolist(), "text"))
    return PageTable("The items, the most promising first", how_many(len(shown), len(table), "items"), columns)
