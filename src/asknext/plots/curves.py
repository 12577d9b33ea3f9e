"""Error against budget, and what each pick gains."""

from typing import Any

import numpy as np
import pandas as pd

from asknext.plots.style import COLOURS, GREY, MARKERS, MOST_NAMES, axes, legend_above, literals
from asknext.problem.outcomes import Words


def _budget_label(spent: pd.Series, picks: pd.Series) -> str:
    return "True values" if np.allclose(spent, picks) else "Cost"


def _finished(ax: Any, **legend: Any) -> Any:
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend(frameon=False, **legend)
    return ax


def forecast(plan: pd.DataFrame, before: float, random: pd.DataFrame, words: Words, ax: Any = None) -> Any:
    """`random` has the columns spent and error."""
    ax = axes(ax, f"Forecast of {words.subject}", _budget_label(plan.spent, pd.Series(plan.index + 1)), words.axis)
    if "error_low" in plan:
        ax.fill_between(plan.spent, plan.error_low, plan.error_high, color=COLOURS[0], alpha=0.15, lw=0, label="range")
    marker = "o" if len(plan) <= 40 else None
    ax.plot([0, *plan.spent], [before, *plan.error_after], color=COLOURS[0], marker=marker, ms=4, label="these picks")
    ax.plot(random.spent, random.error, color=GREY, ls="--", label="random picks")
    if (plan.reason == "sampled").any() and 0 < 5 * plan.error_after.iloc[-1] < before:
        # The margin of the first few draws would flatten the rest.
        ax.set_ylim(0, 5 * plan.error_after.iloc[-1])
    return _finished(ax)


def gains(plan: pd.DataFrame, ax: Any = None) -> Any:
    ax = axes(ax, "What each pick buys", "" if len(plan) <= MOST_NAMES else "Pick", "Fall in total risk")
    at, width = np.arange(len(plan)) + 1, 0.8 if len(plan) <= 80 else 1
    ax.bar(at, plan.own_gain, width, color=COLOURS[0], label="its own error")
    others = plan.gain - plan.own_gain
    ax.bar(at, others, width, plan.own_gain, color=COLOURS[4], label="what it teaches about the others")
    if len(plan) <= MOST_NAMES:
        ax.set_xticks(at, literals(plan.item), rotation=40, ha="right", rotation_mode="anchor")
    legend_above(ax)
    return ax


def backtest(table: pd.DataFrame, words: Words, ax: Any = None) -> Any:
    ax = axes(ax, f"Replay of {words.subject}", _budget_label(table.spent, table.picks), words.axis)
    for number, (name, curve) in enumerate(table[table.criterion != "random"].groupby("criterion", sort=False)):
        colour = COLOURS[number % len(COLOURS)]
        ax.plot(curve.spent, curve.error, color=colour, marker=MARKERS[number % len(MARKERS)], ms=4, label=name)
        if number == 0:
            ax.plot(curve.spent, curve.forecast, color=colour, ls=":", label="its forecast")
    random = table[table.criterion == "random"]
    ax.plot(random.spent, random.error, color=GREY, ls="--", label="random picks ± one sd")
    low, high = (random.error - random.error_sd).clip(lower=words.floor), random.error + random.error_sd
    ax.fill_between(random.spent, low, high, color=GREY, alpha=0.18, lw=0)
    ax.set_ylim(bottom=words.floor)
    return _finished(ax)


def margins(table: pd.DataFrame, words: Words, ax: Any = None) -> Any:
    """Of a replayed sample. Each point is marked with the share of its intervals that held the real figure."""
    title = f"Replay of {words.subject}, and how often it held"
    ax = axes(ax, title, _budget_label(table.spent, table.picks), words.axis)
    for number, (name, curve) in enumerate(table.groupby("criterion", sort=False)):
        plain = name == "random"
        colour, label = (GREY, "random labels alone") if plain else (COLOURS[number], name)
        ax.plot(curve.spent, curve.width / 2, color=colour, ls="--" if plain else "-", marker="o", ms=4, label=label)
        if not plain:
            ax.plot(curve.spent, curve.forecast, color=colour, ls=":", label="its forecast")
        for row in curve.itertuples():
            place = {"xytext": (0, 7 if plain else -14), "textcoords": "offset points", "ha": "center"}
            ax.annotate(f"{row.coverage:.0%}", (row.spent, row.width / 2), color=colour, **place)
    ax.margins(y=0.1)
    ax.set_ylim(bottom=0)
    return _finished(ax)


def trials(table: pd.DataFrame, title: str, across: str, up: str, ax: Any = None) -> Any:
    """The mean of `value` against `x` for each `method`, with its standard deviation over trials."""
    ax = axes(ax, title, across, up)
    for number, (name, rows) in enumerate(table.groupby("method", sort=False)):
        found = rows.groupby("x").value.agg(["mean", "std"])
        colour = GREY if name == "random" else COLOURS[number % len(COLOURS)]
        ax.plot(found.index, found["mean"], color=colour, marker=MARKERS[number % len(MARKERS)], ms=4, label=name)
        low, high = (found["mean"] - found["std"]).clip(lower=0), found["mean"] + found["std"]
        ax.fill_between(found.index, low, high, color=colour, alpha=0.1, lw=0)
    return _finished(ax, fontsize=8)
