"""Curves against the budget, named bars and intervals, and histograms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from asknext.report.drawing import Axis, PageFigure, across_ticks, names_at, path, plot
from asknext.report.markup import Stepped, element
from asknext.support.arrays import Floats, Ints
from asknext.support.display import amount

MOST_BARS = 20
_ROW, _BINS = 36, 20


class Polyline(NamedTuple):
    """With `high`, it is a band that reaches up from `y`."""

    name: str
    class_: str
    x: Any
    y: Any
    high: Any = None

    def drawn(self, across: Axis, up: Axis) -> Markup:
        x, y = across(self.x), up(self.y)
        if self.high is None:
            return path([(x, np.where(np.greater(self.y, up.high), np.nan, y))], self.class_)
        return path([(np.r_[x, x[::-1]], np.r_[y, up(self.high)[::-1]])], self.class_)


def heights(curves: Sequence[Polyline], floor: float | None) -> Floats:
    """What an axis must reach to hold them, from a `floor` if it has one."""
    ends = [floor, *(end for curve in curves for end in (curve.y, curve.high))]
    return np.hstack([end for end in ends if end is not None])


def against_budget(
    title: str, note: str, across: Axis, up: Axis, curves: Sequence[Polyline], x: Floats, y: Floats
) -> PageFigure:
    """A marker stands at `x` and `y`, which have an entry for each stop, and what lies beyond it is veiled."""
    left, top = [across.at(each) for each in x], [up.at(np.nan_to_num(each)) for each in y]
    rest, radius = [f"{100 - each:.2f}%" for each in across(x)], ["0" if np.isnan(each) else "5" for each in y]
    sides = [f"value {'end' if each > 85 else 'start' if each < 15 else 'middle'}" for each in across(x)]
    marks = [
        *(curve.drawn(across, up) for curve in curves),
        element("rect", x=left, width=rest, y=0, height="100%", class_="veil"),
        element("line", x1=left, x2=left, y1=0, y2="100%", class_="cursor"),
        element("circle", cx=left, cy=top, r=radius, class_="marker"),
        element("text", [amount(each, up.form) for each in y], x=left, y=top, dy=-11, class_=sides),
    ]
    return plot(title, note, across, up, marks, [(curve.class_, curve.name) for curve in curves[::-1]])


def bars(
    title: str,
    note: Stepped,
    names: Sequence[object],
    parts: dict[str, Floats],
    labels: Sequence[str],
    since: Ints | None = None,
) -> PageFigure:
    """A bar under each name, in stacked `parts`."""
    ends = np.cumsum([np.zeros(len(names)), *(np.nan_to_num(each).clip(0) for each in parts.values())], axis=0)
    axis, tops, rows = Axis.over(ends), _ROW * np.arange(len(names)), []
    for row, name in enumerate(names_at(names, 0, tops + 13)):
        pieces = [
            element("rect", x=axis.at(start), width=axis.at(end - start), y=tops[row] + 18, height=10, class_=class_)
            for start, end, class_ in zip(ends[:-1, row], ends[1:, row], ("first", "second"), strict=False)
        ]
        value = element("text", labels[row], x="100%", y=tops[row] + 13, class_="end")
        rows.append(element("g", name, value, *pieces, data_from=None if since is None else since[row]))
    legend = list(zip(("first", "second"), parts, strict=True)) if len(parts) > 1 else []
    return PageFigure(title, note, rows, f"height:{_ROW * len(names)}px", legend)


def intervals(
    title: str,
    note: str,
    names: Sequence[object],
    table: pd.DataFrame,
    values: Sequence[str],
    label: str,
    form: str = "g",
) -> PageFigure:
    """`table` has the columns estimate, low and high, and `values` are the estimates as text."""
    axis = Axis.over(table[["estimate", "low", "high"]].to_numpy(float), label, form, margin=0.08)
    tops, marks = _ROW * np.arange(len(names)), across_ticks(axis)
    for name, top, value, row in zip(names_at(names, 0, tops + 13), tops, values, table.itertuples(), strict=False):
        marks += [name, element("text", value or "unknown", x="100%", y=top + 13, class_="end")]
        if np.isfinite(row.low + row.high):
            ends = {"x1": axis.at(row.low), "x2": axis.at(row.high), "y1": top + 24, "y2": top + 24}
            marks.append(element("line", class_="interval", **ends))
        if np.isfinite(row.estimate):
            marks.append(element("circle", cx=axis.at(row.estimate), cy=top + 24, r=5, class_="marker"))
    return PageFigure(title, note, marks, f"--margin:1ch;height:{_ROW * len(names)}px", across=label)


def histogram(title: str, note: str, values: pd.Series, across: Axis) -> PageFigure:
    counts, edges = np.histogram(values.dropna().clip(across.low, across.high), _BINS, (across.low, across.high))
    up = Axis.over(np.r_[0, counts], "Items", "d", upward=True, margin=0.05)
    width = f"{90 / _BINS:g}%"
    marks = [
        element("rect", x=across.at(edge), y=f"{top:g}%", width=width, height=f"{100 - top:.2f}%", class_="first")
        for edge, top in zip(edges, up(counts), strict=False)
    ]
    return plot(title, note, across, up, marks, size="height:11rem")
