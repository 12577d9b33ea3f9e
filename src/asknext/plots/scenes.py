"""Where the picks lie: on a map, on a graph, among the rows of a pool, or simply along the list of items."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.plots.style import COLOURS, GREY, MOST_NAMES, axes, dot_size, legend_above, literal, literals
from asknext.support.arrays import Floats, Ints, main_plane

_MOST_EDGES = 20_000


def picks(
    scene: Scene, items: pd.Index, doubt: Floats, chosen: Ints, unit: str, ax: Any = None, title: str = ""
) -> Any:
    from matplotlib.collections import LineCollection

    ax, points = axes(ax, title or "The picks, and the doubt that remains", *scene.labels), scene.points
    if scene.edges is not None:
        edges = scene.edges[:: -(-len(scene.edges) // _MOST_EDGES) or 1]
        alpha = min(0.5, 0.05 + 200 / (len(edges) + 1))
        ax.add_collection(LineCollection(list(points[edges]), colors=GREY, lw=0.4, alpha=alpha, zorder=0))
    rest = np.setdiff1d(np.arange(len(points)), chosen)
    dots = ax.scatter(*points[rest].T, c=doubt[rest], s=dot_size(len(points)), cmap="cividis", lw=0, rasterized=True)
    ax.figure.colorbar(dots, ax=ax, label=literal(unit, 60), shrink=0.8)
    few = len(chosen) <= MOST_NAMES
    ax.scatter(*points[chosen].T, s=150 if few else 30, color=COLOURS[1], edgecolor="white", marker="o" if few else "D")
    ranks: dict[tuple[float, ...], list[int]] = {}
    for rank, point in enumerate(points[chosen] if few else [], 1):
        ranks.setdefault(tuple(point), []).append(rank)
    for (x, y), (first, *more) in ranks.items():
        ax.annotate(first, (x, y), ha="center", va="center", color="white", fontsize=8, weight="bold")
        if more:
            ax.annotate(f"×{len(more) + 1}", (x, y), xytext=(8, 4), textcoords="offset points", fontsize=8)
    for name, point in zip(literals(items), points, strict=True) if len(items) <= MOST_NAMES else []:
        ax.annotate(name, point, xytext=(0, -15), textcoords="offset points", ha="center", fontsize=8)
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


def workers(table: pd.DataFrame, ax: Any = None) -> Any:
    """Bias against noise for numbers, and accuracy against the number of answers for classes."""
    across, up = ("noise", "bias") if "bias" in table else ("answers", "accuracy")
    ax = axes(ax, "The workers (larger dots gave more answers)", across.capitalize(), up.capitalize())
    sizes = dot_size(len(table)) * (0.3 + 2 * np.sqrt(table.answers / table.answers.max()))
    if "accuracy_low" in table:
        ends = table.accuracy_low, table.accuracy_high
        ax.vlines(table[across], *ends, COLOURS[0], alpha=0.25, lw=0.8, rasterized=True)
        ax.set_ylabel("Accuracy, with a 90% interval")
    ax.scatter(table[across], table[up], s=sizes, color=COLOURS[0], alpha=0.55, lw=0, rasterized=True)
    for name in {table[across].idxmax(), table[up].idxmax(), table[up].idxmin()}:
        point = table[across][name], table[up][name]
        ax.annotate(literal(name), point, xytext=(0, 6), textcoords="offset points", ha="center", fontsize=8)
    if up == "bias":
        ax.axhline(0, color=GREY, lw=0.8)
    ax.margins(0.12)
    return ax


def pool(
    rows: Floats,
    chosen: Floats,
    columns: Sequence[object],
    models: Sequence[tuple[str, Floats, Floats]],
    ax: Any = None,
) -> Any:
    """Each model is a name, its means and its covariance matrices, drawn as ellipses of two standard deviations."""
    names = [*map(str, columns), ""][:2] if len(columns) <= 2 else ["First principal component", "Second"]
    ax, (centre, lens) = axes(ax, "The chosen rows among the pool", *names), main_plane(rows)
    among, kept = (np.nan_to_num(each - centre) @ lens for each in (rows, chosen))
    ax.scatter(*among.T, s=dot_size(len(rows)), color="#c4c4c4", lw=0, label="pool", rasterized=True)
    ax.scatter(*kept.T, s=min(25, dot_size(3 * len(chosen)) + 2), color=COLOURS[1], lw=0, label="chosen")
    angle = np.linspace(0, 2 * np.pi, 60)
    circle = np.c_[np.cos(angle), np.sin(angle)]
    for (name, means, covariances), colour, dash in zip(models, COLOURS[::2], ("-", "--", ":"), strict=False):
        for number, (mean, covariance) in enumerate(zip(means, covariances, strict=True)):
            values, directions = np.linalg.eigh(lens.T @ covariance @ lens)
            ring = (mean - centre) @ lens + 2 * circle * np.sqrt(np.abs(values)) @ directions.T
            ax.plot(*ring.T, color=colour, ls=dash, lw=1.2, label=None if number else name)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
