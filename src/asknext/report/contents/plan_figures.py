"""The pictures on the page of `select`. Each follows the slider."""

from collections.abc import Iterator

import numpy as np

from asknext.contracts.capabilities import HasWorkers
from asknext.problem.outcomes import Words
from asknext.report import charts, maps
from asknext.report.budgets import Budgets
from asknext.report.charts import Polyline
from asknext.report.drawing import Axis, PageFigure, Shading
from asknext.support.display import amount

_MOST_GAINS = 10


def of(budgets: Budgets) -> Iterator[PageFigure]:
    model, drawn = budgets.pictures.model, budgets.pictures.kinds
    if budgets.table.error_after.notna().any():
        yield _forecast(budgets, budgets.pictures.words)
    if "picks" in drawn and budgets.pictures.scene:
        names = model.catalogue.family_names
        yield _map(budgets, maps.Map(budgets.pictures.scene, names, np.array(budgets.pictures.proposal.items)))
    if "gains" in drawn and budgets.table.gain.sum() > 0:
        yield _gains(budgets, model.words)
    if "workers" in drawn and isinstance(model, HasWorkers):
        yield maps.workers(model.worker_stats())


def range_name(words: Words) -> str:
    return "Bounds" if words.bounds else "Nine times in ten"


def _forecast(budgets: Budgets, words: Words) -> PageFigure:
    table, random, before = budgets.table, budgets.pictures.random, budgets.plan.error_before
    x = random.spent.to_numpy() if budgets.by_cost else np.arange(len(random), dtype=float)
    curves = [
        Polyline("Random picks", "line random", x, random.error),
        Polyline("These picks", "line own", x, np.r_[before, table.error_after]),
    ]
    if budgets.has_range:
        curves.insert(0, Polyline(range_name(words), "band own", x[1:], table.error_low, table.error_high))
    heights = charts.heights(curves, words.floor)
    if budgets.is_sample and table.error_after.iloc[-1] > 0:
        # The margin of the first few draws would flatten the rest.
        heights = heights.clip(max=5 * table.error_after.iloc[-1])
    across = Axis.over(x, "Cost", "g") if budgets.by_cost else Axis.over(x, "True values", "d")
    up = Axis.over(heights, words.axis, words.form, upward=True, margin=0.1)
    stops = x[budgets.counts], budgets.after("error_after", before)
    note = f"The forecast of {words.subject}. Where it flattens, more picks buy little."
    return charts.against_budget("What each budget buys", note, across, up, curves, *stops)


def _map(budgets: Budgets, plane: maps.Map) -> PageFigure:
    picks, legend = plane.picks(budgets.table["rank"].to_numpy(), budgets.since), [("pick", "Picked")]
    if (goal := budgets.pictures.goal) and (shades := goal.shades(budgets.pictures.model)):
        dots, steps = plane.shaded(shades.values, shades.are_chances)
        note = f"Each dot is an item, shaded by its {shades.meaning[0].lower()}{shades.meaning[1:]}, before the picks."
        return plane.figure("Where the picks lie", note, dots, legend + steps, picks)
    if (doubts := budgets.pictures.doubts(plane.shown, budgets.counts)) is None:
        return plane.figure("Where the picks lie", "Each dot is an item.", plane.plain(), legend, picks)
    # The picks' own doubt, or a vague prior's, would leave few shades for the rest.
    judged = np.isfinite(budgets.after("error_after", budgets.plan.error_before))
    telling = doubts[judged if judged.any() else slice(None)][:, ~np.isin(plane.shown, plane.kept)]
    shading, unit = Shading.of(telling), budgets.pictures.model.words.doubt
    note = f"Each dot is an item, and its shade is what remains unknown after the picks: the {unit.lower()}."
    dots = plane.falling(shading(np.minimum.accumulate(doubts)))
    return plane.figure("Where the picks lie", note, dots, legend + shading.legend(), picks)


def _gains(budgets: Budgets, words: Words) -> PageFigure:
    table, total = budgets.table.head(_MOST_GAINS), budgets.table.gain.sum()
    parts = {"On the item itself": table.own_gain, "On the others": table.gain - table.own_gain}
    labels = [amount(gain, words.form) if words.money else amount(gain / total, ".1%") for gain in table.gain]
    note = "What each pick adds in value." if words.money else "Each pick's share of all that the whole plan teaches."
    note += f" These are the first {len(table)} of {len(budgets.table):,}." * (len(table) < len(budgets.table))
    shown = parts if table.own_gain.any() else {"": table.gain}
    return charts.bars("What each pick contributes", note, list(table["item"]), shown, labels, budgets.since)
