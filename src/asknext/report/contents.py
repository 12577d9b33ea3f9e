"""What the page says for each kind of result, in words that need no statistics."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import HasMap, HasWorkers
from asknext.contracts.models import Model
from asknext.plots import curves, scenes
from asknext.plots.style import COLOURS, axes
from asknext.report.page import Page, Step
from asknext.rows.selection import RowSelection
from asknext.selection.backtest import Backtest
from asknext.selection.pictures import pictures_of
from asknext.selection.plan import Plan
from asknext.support.errors import counted

_OWN_COLUMNS = 2


def _bought(count: int, row: dict[Any, Any]) -> str:
    within = f", between {row['error_low']:.3g} and {row['error_high']:.3g}" if "error_low" in row else ""
    return (
        f"The first {counted(count, 'true value')} (cost {row['spent']:g}) leave a forecast error of "
        f"{row['error_after']:.3g}{within}."
    )


def of_plan(model: Model, plan: Plan, table: pd.DataFrame, assumptions: str) -> Page:
    last = plan.to_frame().drop_duplicates("rank", keep="last")
    steps = [Step(f"With no true value, the forecast error is {plan.error_before:.3g}.", 0)] + [
        Step(_bought(index + 1, row), index + 1) for index, row in zip(last.index, last.to_dict("records"), strict=True)
    ]
    details = plan.sheet().loc[:, :"value"].iloc[:, 1:-1]
    telling = [
        name for name in details if name not in table and (len(plan) < 2 or details[name].astype(str).nunique() > 1)
    ]
    after = table.columns.get_loc("item") + 1
    table = pd.concat([table.iloc[:, :after], details[telling[:_OWN_COLUMNS]], table.iloc[:, after:]], axis=1)
    advice = " ".join([model.words.meaning, *(f"Note: {note}." for note in plan.notes)])
    drawings = [partial(plan.plot, what=what) for what in pictures_of(model)] if len(plan) else []
    return Page(
        "Which true values to get",
        plan.summary(),
        advice,
        "Get these, in this order",
        table,
        drawings,
        assumptions,
        steps,
    )


def of_backtest(model: Model, result: Backtest, assumptions: str) -> Page:
    table = result.to_frame()
    if "coverage" in table:
        advice = "Error is the figure's typical miss, and gain is how many random labels each of these is worth."
        shown = table[["criterion", "picks", "error", "width", "coverage", "gain"]]
        return Page(
            "How the intervals held", result.summary(), advice, "At each budget", shown, [result.plot], assumptions
        )
    own, random = table[table.criterion == table.criterion[0]], table[table.criterion == "random"]
    steps = [
        Step(
            f"With {counted(round(row.picks), 'true value')}, the real error was {row.error:.3g}; random picks left "
            f"{np.interp(row.spent, random.spent, random.error):.3g}.",
            len(table),
        )
        for row in own.dropna(subset="error").itertuples()
    ]
    lead, spread = random.error.iloc[-1] - own.error.iloc[-1], random.error_sd.iloc[-1]
    if abs(lead) > spread:
        verdict = (
            "Choosing did clearly better than chance here." if lead > 0 else "Choosing did worse than chance here."
        )
    else:
        verdict = "The gap between chosen and random picks is within what luck gives."
    if len(steps) > 2:
        scored = own.dropna(subset="error")
        enough = scored[scored.error <= scored.error.min() + 0.1 * np.ptp(scored.error)].iloc[0]
        verdict += f" Nine tenths of the fall in error had come by {counted(round(enough.picks), 'true value')}."
    advice = f"{verdict} This is a replay: each true value was hidden until it was picked. "
    advice += model.words.meaning
    names = {
        "criterion": "picked by",
        "error": "real error",
        "error_sd": "give or take",
        "random_equivalent": "worth in random picks",
    }
    shown = table.drop(columns=["spent"] if np.allclose(table.spent, table.picks) else []).rename(columns=names)
    return Page(
        "What the picks really bought",
        result.summary(),
        advice,
        "At each budget",
        shown,
        [result.plot],
        assumptions,
        steps,
    )


def of_estimates(model: Any, table: pd.DataFrame, measured: str, assumptions: str) -> Page:
    """`measured` is what a sample says of the table. It replaces the model's own claim."""
    rest, drawings = (
        table[~table.known],
        [partial(scenes.workers, model.worker_stats())] if isinstance(model, HasWorkers) else [],
    )
    answer, doubt = (
        f"Estimated {counted(len(rest), 'item')} from {counted(int(table.known.sum()), 'true value')}.",
        rest.get("sd"),
    )
    if doubt is None:
        doubt, label = rest.probability, "Probability that the estimate is right"
        claim = f"About {doubt.mean():.0%} of the estimates should be right."
        advice = "Each item's estimate is its likeliest class, and the probability says how likely."
    else:
        label = "Expected size of the estimate's error"
        claim = f"A typical estimate should be off by about {np.sqrt((doubt**2).mean()):.3g}."
        if isinstance(model, HasMap) and (scene := model.map()):
            drawings.append(partial(scenes.estimates, scene, table.estimate, table.known.to_numpy()))
        advice = "Each true value should lie between low and high nine times out of ten."
    answer += f" {measured or claim}" if len(rest) else ""

    def histogram(ax: Any) -> Any:
        axes(ax, "How sure the estimates are", label, "Items").hist(doubt.dropna().round(9), 25, color=COLOURS[0])
        return ax

    return Page("Estimates", answer, advice, "Every item", table, [histogram, *drawings], assumptions)


def of_figures(table: pd.DataFrame, hidden: list[str], assumptions: str) -> Page:
    advice = (
        "The interval rests on how the items were drawn, not on a model being right. Its coverage is measured, not "
        "guaranteed. Worth is how many plain random values would give an interval as narrow."
    )
    drawings = [partial(curves.intervals, table)] if len(table) > 1 else []
    shown = table.drop(columns=hidden)
    return Page(
        "What the true values show",
        table.attrs["summary"],
        advice * ("worth" in shown),
        "The figures",
        shown,
        drawings,
        assumptions,
    )


def of_site_errors(table: pd.DataFrame, answer: str, assumptions: str) -> Page:
    advice = "Error is how far a site's estimate from the others typically misses. Spread is that miss with no sensor."
    return Page("What closing each site costs", answer, advice, "The costliest first", table, [], assumptions)


def of_readings(table: pd.DataFrame, sites: pd.Index, measured: int, assumptions: str) -> Page:
    answer = f"Rebuilt every site at {counted(len(table), 'time')} from {counted(measured, 'measured site')}."

    def heat(ax: Any) -> Any:
        image = axes(ax, "The rebuilt readings", "Row", "Site").imshow(
            table[sites].to_numpy(float).T, aspect="auto", cmap="cividis"
        )
        ax.figure.colorbar(image, ax=ax)
        return ax

    return Page("Estimates", answer, "", "The first sites", table.iloc[:, :29].reset_index(), [heat], assumptions)


def of_rows(chosen: RowSelection) -> Page:
    sizes = np.unique(np.linspace(0, len(chosen), 101).astype(int))
    steps = [Step(f"Keep the first {counted(int(size), 'row')}.", int(size)) for size in sizes]
    assumptions = (
        "The rows come from a few bell-shaped clusters in the numeric columns, and will be used to fit such clusters. "
        "Other columns are carried along and play no part in the choice."
    )
    return Page(
        "The rows to keep", chosen.summary(), "", "The rows", chosen.to_frame(), [chosen.plot], assumptions, steps
    )
