"""Curves, scatters, named bars and intervals, and histograms."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from markupsafe import Markup

from asknext.plots.shapes import Curves, Scatter, Stacks, Trail
from asknext.report.drawing import Axis, PageFigure, across_ticks, dot, names_at, path, plot
from asknext.report.markup import element
from asknext.support.arrays import Floats, Ints
from asknext.support.display import amount

MOST_BARS = 20
_ROW, _BINS = 36, 20
_ROLES = {"own": "own", "forecast": "own forecast", "random": "random"}


def curves(picture: Curves, stops: Ints | None = None) -> PageFigure:
    """At each stop of the slider a marker stands at that point of the last trail, and what lies beyond is veiled."""
    own, rivals = picture.trails[-1], cycle(("rival", "rival other"))
    across = Axis.over([0, *own.x], *picture.across)
    up = Axis.over(picture.heights, *picture.up, upward=True, margin=0.1)
    roles = [next(rivals) if each.role == "rival" else _ROLES[each.role] for each in picture.trails]
    looks = [
        f"{'line' if each.high is None else 'band'} {role}" for each, role in zip(picture.trails, roles, strict=True)
    ]
    marks = [_trail(each, look, across, up) for each, look in zip(picture.trails, looks, strict=True)]
    for remark, x, y in zip(own.remarks, own.x, own.y, strict=False):
        marks.append(element("text", remark, x=across.at(x), y=up.at(y), dy=18, class_="tick end"))
    if stops is not None:
        marks += _cursor(across, up, np.asarray(own.x)[stops], np.asarray(own.y, float)[stops])
    legend = [(look, each.name) for each, look in zip(picture.trails, looks, strict=True)][::-1] * (len(looks) > 1)
    return plot(picture.title, picture.note, across, up, marks, legend)


def _trail(trail: Trail, look: str, across: Axis, up: Axis) -> Markup:
    x, y = across(trail.x), up(trail.y)
    if trail.high is None:
        return path([(x, np.where(np.greater(trail.y, up.high), np.nan, y))], look)
    return path([(np.r_[x, x[::-1]], np.r_[y, up(trail.high)[::-1]])], look)


def _cursor(across: Axis, up: Axis, x: Floats, y: Floats) -> list[Markup]:
    left, top = [across.at(each) for each in x], [up.at(np.nan_to_num(each)) for each in y]
    rest, radius = [f"{100 - each:.2f}%" for each in across(x)], ["0" if np.isnan(each) else "5" for each in y]
    sides = [f"value {'end' if each > 85 else 'start' if each < 15 else 'middle'}" for each in across(x)]
    return [
        element("rect", x=left, width=rest, y=0, height="100%", class_="veil"),
        element("line", x1=left, x2=left, y1=0, y2="100%", class_="cursor"),
        element("circle", cx=left, cy=top, r=radius, class_="marker"),
        element("text", [amount(each, up.form) for each in y], x=left, y=top, dy=-11, class_=sides),
    ]


def scatter(picture: Scatter) -> PageFigure:
    points = picture.points
    across = Axis.over(points.x, *picture.across, margin=0.06)
    up = Axis.over(points.filter(["y", "low", "high"]).to_numpy(), *picture.up, upward=True, margin=0.08)
    ends = zip(across(points[["x", "x"]]), up(points[["low", "high"]]), strict=True) if "low" in points else ()
    placed = zip(across(points.x), up(points.y), (2 + 5 * points["size"]).round(1), points.index, strict=True)
    marks = [dot(left, top, radius, "first faint", str(name)) for left, top, radius, name in placed]
    return plot(picture.title, picture.note, across, up, [path(ends, "edge faint"), *marks])


def bars(picture: Stacks, since: Ints | None = None) -> PageFigure:
    """Each bar is under its name, and is faded before its stop of the slider."""
    title, note, names, parts, labels = picture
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
