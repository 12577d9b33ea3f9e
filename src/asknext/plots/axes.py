"""Pictures on Matplotlib axes. Each function takes the axes, or None for new ones, and returns them."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from asknext.plots.shapes import Curves, Measure, Plane, Scatter, Stacks
from asknext.plots.style import COLOURS, GREY, MARKERS, MOST_NAMES, axes, dot_size, legend_above, literal, literals
from asknext.support.arrays import Floats, Ints

_MOST_EDGES, _MOST_MARKED = 20_000, 41
_LOOKS = {"own": (COLOURS[0], "o", "-"), "forecast": (COLOURS[0], "", ":"), "random": (GREY, "", "--")}


def curves(picture: Curves, ax: Any = None) -> Any:
    ax = _measured(ax, picture.title, picture.across, picture.up)
    first = any(trail.role == "own" for trail in picture.trails)
    rivals = dict.fromkeys(trail.name for trail in picture.trails if trail.role == "rival")
    looks = dict(zip(rivals, zip(cycle(COLOURS[first:]), cycle(MARKERS[first:]), cycle("-")), strict=False))
    lines = {trail.name for trail in picture.trails if trail.high is None}
    for name, role, x, y, high, remarks in picture.trails:
        colour, marker, dash = looks[name] if role == "rival" else _LOOKS[role]
        if high is None:
            ax.plot(
                x, y, color=colour, marker=marker * (len(x) <= _MOST_MARKED), ms=4, ls=dash, label=literal(name, 60)
            )
        else:
            ax.fill_between(x, y, high, color=colour, alpha=0.14, lw=0, label=None if name in lines else name)
        for remark, *point in zip(remarks, x, y, strict=False):
            ax.annotate(remark, point, xytext=(0, -14), textcoords="offset points", ha="center", color=colour)
    ax.set_ylim(picture.floor, min(picture.ceiling, ax.get_ylim()[1]))
    ax.legend(frameon=False, reverse=first)
    return ax


def stacks(picture: Stacks, ax: Any = None) -> Any:
    ax, rows, start = axes(ax, picture.title), -np.arange(len(picture.names)), np.zeros(len(picture.names))
    for (name, part), colour in zip(picture.parts.items(), COLOURS[::4], strict=False):
        bars = ax.barh(rows, np.nan_to_num(part), 0.7, start, color=colour, label=name)
        start = start + np.nan_to_num(part)
    ax.bar_label(bars, picture.labels, padding=3)
    ax.set_yticks(rows, literals(picture.names))
    ax.set_xticks([])
    ax.margins(x=0.1)
    if len(picture.parts) > 1:
        legend_above(ax)
    return ax


def scatter(picture: Scatter, ax: Any = None) -> Any:
    ax, points = _measured(ax, picture.title, picture.across, picture.up), picture.points
    if "low" in points:
        ax.vlines(points.x, points.low, points.high, COLOURS[0], alpha=0.25, lw=0.8, rasterized=True)
    sizes = dot_size(len(points)) * (0.3 + 2 * points["size"])
    ax.scatter(points.x, points.y, s=sizes, color=COLOURS[0], alpha=0.55, lw=0, rasterized=True)
    for name in picture.named:
        point = points.x[name], points.y[name]
        ax.annotate(literal(name), point, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=8)
    ax.margins(0.12)
    return ax


def plane(picture: Plane, ax: Any = None) -> Any:
    from matplotlib.collections import LineCollection

    ax, points = axes(ax, picture.title, *(scene := picture.scene).labels), scene.points
    if scene.edges is not None:
        edges = scene.edges[:: -(-len(scene.edges) // _MOST_EDGES) or 1]
        alpha = min(0.5, 0.05 + 200 / (len(edges) + 1))
        ax.add_collection(LineCollection(list(points[edges]), colors=GREY, lw=0.4, alpha=alpha, zorder=0))
    rest, usual = np.setdiff1d(np.arange(len(points)), picture.picks), {"s": dot_size(len(points)), "rasterized": True}
    if picture.shade:
        dots = ax.scatter(*points[rest].T, c=picture.shade.last()[rest], cmap="cividis", lw=0, **usual)
        bar = ax.figure.colorbar(dots, ax=ax, label=literal(picture.shade.meaning, 60), shrink=0.8)
        if picture.shade.only_ranks:
            bar.set_ticks([bar.vmin, bar.vmax], labels=["Least", "Most"])
    else:
        ax.scatter(*points[rest].T, color="#c4c4c4", lw=0, **usual)
    _mark(ax, points[picture.picks])
    for name, point in zip(literals(picture.names), points, strict=True) if len(points) <= MOST_NAMES else []:
        ax.annotate(name, point, xytext=(0, -15), textcoords="offset points", ha="center", fontsize=8)
    for (name, rings), colour, dash in zip(picture.outlines, COLOURS[::2], ("-", "--", ":"), strict=False):
        ax.add_collection(LineCollection(list(rings), colors=colour, linestyles=dash, lw=1.2, label=name))
        ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    if any(scene.labels):
        ax.set_aspect(scene.aspect, "datalim")
        # A national grid's coordinates are long.
        ax.locator_params(nbins=5)
    else:
        ax.set_axis_off()
    return ax


def doubts(items: pd.Index, before: Floats, after: Floats, chosen: Ints, unit: str, ax: Any = None) -> Any:
    ax = axes(ax, "Each item's doubt", "" if len(items) <= MOST_NAMES else "Items, from the most doubtful", unit)
    order = np.argsort(-before, kind="stable")
    place, size = np.argsort(order), min(25, dot_size(len(items)))
    ax.scatter(place, before, s=size, color=GREY, lw=0, label="now", rasterized=True)
    ax.scatter(place, after, s=size, color=COLOURS[0], marker="s", lw=0, label="after the picks", rasterized=True)
    ax.scatter(place[chosen], before[chosen], s=40, color=COLOURS[1], marker="D", edgecolor="white", label="picked")
    if len(items) <= MOST_NAMES:
        ax.set_xticks(range(len(items)), literals(items[order]), rotation=40, ha="right", rotation_mode="anchor")
    legend_above(ax)
    return ax


def _mark(ax: Any, picks: Floats) -> None:
    """A few picks are numbered. Those at one spot share the first one's number."""
    few, ranks = len(picks) <= MOST_NAMES, dict[tuple[float, ...], list[int]]()
    ax.scatter(*picks.T, s=150 if few else 30, color=COLOURS[1], edgecolor="white", marker="o" if few else "D")
    for rank, point in enumerate(picks if few else [], 1):
        ranks.setdefault(tuple(point), []).append(rank)
    for point, (first, *more) in ranks.items():
        ax.annotate(first, point, ha="center", va="center", color="white", fontsize=8, weight="bold")
        if more:
            ax.annotate(f"×{len(more) + 1}", point, xytext=(8, 4), textcoords="offset points", fontsize=8)


def _measured(ax: Any, title: str, across: Measure, up: Measure) -> Any:
    from matplotlib.ticker import PercentFormatter

    ax = axes(ax, title, across.label, up.label)
    for axis, measure in (ax.xaxis, across), (ax.yaxis, up):
        axis.get_major_locator().set_params(integer=measure.form == "d")
        if measure.form.endswith("%"):
            axis.set_major_formatter(PercentFormatter(1))
    return ax
