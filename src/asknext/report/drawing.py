"""Vector pictures that fit any width. Marks are placed in percentages, so text and strokes keep their size."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from markupsafe import Markup
from rich.cells import cell_len

from asknext.report.markup import Stepped, element
from asknext.support.arrays import Floats
from asknext.support.display import shortened

SHADES = 6
# Character cells for a name, on a phone and on a wider page.
_WIDTHS = 28, 64


class PageFigure(NamedTuple):
    """`legend` pairs the class of a mark with its meaning. `style` sizes the frame."""

    title: str
    note: Stepped
    marks: Sequence[Markup]
    style: str
    legend: Sequence[tuple[str, str]] = ()
    across: str = ""
    up: str = ""


class Axis(NamedTuple):
    low: float
    high: float
    label: str = ""
    form: str = "g"
    upward: bool = False

    @classmethod
    def over(cls, values: Any, label: str = "", form: str = "g", *, upward: bool = False, margin: float = 0) -> Self:
        """`form` is "d" for counts, or ends in % for shares."""
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
        room = margin * (high - low) if high > low else (abs(low) or 1) / 2
        return cls(low - room * (low != 0), high + room, label, form, upward)

    def __call__(self, values: Any) -> Floats:
        """In percent of the frame, from its left or its top."""
        share = (np.clip(np.asarray(values, float), self.low, self.high) - self.low) / (self.high - self.low)
        return np.round(100 * (1 - share if self.upward else share), 2)

    def at(self, value: float) -> str:
        return f"{self(value):g}%"

    def ticks(self, most: int = 5) -> list[tuple[float, str]]:
        """Round values, with their labels.

        >>> [label for _, label in Axis(0.01, 0.11, form=".1%").ticks()]
        ['2%', '4%', '6%', '8%', '10%']
        """
        least = max((self.high - self.low) / most, float(self.form == "d"))
        step = next(each for each in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least)) if each >= least * 0.999)
        values = step * np.arange(np.ceil(self.low / step - 1e-9), np.floor(self.high / step + 1e-9) + 1)
        form = _form(step, max(-self.low, self.high), percent=self.form.endswith("%"))
        return [(value, format(value, form)) for value in values]


def _form(step: float, largest: float, *, percent: bool = False) -> str:
    """One that tells apart numbers a `step` from each other."""
    last, first = (int(np.floor(np.log10(each) + 1e-9)) for each in (step, largest))
    if not percent and (first < -4 or last > 6):
        return f"z.{max(first - last, 0) + 1}g"
    return f"z,.{max(0, -last - 2 * percent)}{'%' if percent else 'f'}"


def path(runs: Iterable[tuple[Floats, Floats]], class_: str) -> Markup:
    """Through points in percent. A path takes no percentages, so it lies in a frame that is stretched to fit."""
    steps = (" ".join(f"{x:g},{y:g}" for x, y in zip(*run, strict=True) if np.isfinite(x + y)) for run in runs)
    shape = element("path", d="".join(f"M{each}" for each in steps if each), class_=class_)
    return element("svg", shape, viewBox="0 0 100 100", preserveAspectRatio="none")


def dot(x: float, y: float, radius: float, class_: str, title: str = "", **more: Any) -> Markup:
    tip = [element("title", title)] if title else []
    return element("circle", *tip, cx=f"{x:g}%", cy=f"{y:g}%", r=radius, class_=class_, **more)


def names_at(
    names: Sequence[object], x: Any, heights: Iterable[float], widths: tuple[int, int] = _WIDTHS, **more: Any
) -> list[Markup]:
    """Each name twice, cut for a phone and for a wider page. Pointing at it shows the whole."""
    narrow, wide = (shortened(names, width) for width in widths)

    def text(name: object, shown: str, y: float, class_: str | None) -> Markup:
        tip = [element("title", str(name))] if shown != str(name) else []
        return element("text", *tip, shown, x=x, y=y, class_=class_, **more)

    return [
        text(name, long, y, None) if short == long else text(name, short, y, "narrow") + text(name, long, y, "wide")
        for name, short, long, y in zip(names, narrow, wide, heights, strict=True)
    ]


def across_ticks(axis: Axis) -> list[Markup]:
    ticks = axis.ticks()
    ticks = ticks if sum(len(label) + 2 for _, label in ticks) < 34 else axis.ticks(3)
    lines = [element("line", x1=axis.at(v), x2=axis.at(v), y1=0, y2="100%", class_="grid") for v, _ in ticks]
    return lines + [element("text", label, x=axis.at(v), y="100%", dy=18, class_="tick middle") for v, label in ticks]


def plot(
    title: str,
    note: Stepped,
    across: Axis,
    up: Axis,
    marks: Sequence[Markup],
    legend: Sequence[tuple[str, str]] = (),
    size: str = "height:15rem",
) -> PageFigure:
    """With ticks on each axis that has a label."""
    grid, ticks = across_ticks(across) if across.label else [], up.ticks() if up.label else []
    for value, label in ticks:
        grid.append(element("line", x1=0, x2="100%", y1=up.at(value), y2=up.at(value), class_="grid"))
        grid.append(element("text", label, x=0, dx=-7, y=up.at(value), dy=4, class_="tick end"))
    margin = 1 + max((cell_len(label) for _, label in ticks), default=0)
    return PageFigure(title, note, [*grid, *marks], f"--margin:{margin}ch;{size}", legend, across.label, up.label)


class Shading(NamedTuple):
    """Steps from the least to the greatest of some values."""

    edges: Floats
    form: str = ""

    @classmethod
    def of(cls, values: Any) -> Self:
        """The steps are equal, unless one would hold most of the values. Then each holds about as many."""
        axis, finite = Axis.over(values), np.asarray(values, float)[np.isfinite(values)]
        edges = np.linspace(axis.low, axis.high, SHADES + 1)
        counts = np.bincount(cls(edges)(finite), minlength=1)
        # Values that differ only by rounding must not get shades of their own.
        distinct = finite[np.unique(((finite - axis.low) / (axis.high - axis.low)).round(6), return_index=True)[1]]
        if counts.max() > finite.size / 2 and len(distinct) > SHADES:
            edges = np.quantile(distinct, np.linspace(0, 1, SHADES + 1))
        return cls(edges)

    @classmethod
    def of_chances(cls) -> Self:
        """Finer toward the ends, where a few points matter most."""
        return cls(np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]), ".0%")

    def __call__(self, values: Any) -> np.ndarray:
        return np.digitize(values, self.edges[1:-1])

    def legend(self) -> list[tuple[str, str]]:
        steps, largest = np.diff(self.edges), np.abs(self.edges).max()
        nearest = np.minimum(np.r_[steps, np.inf], np.r_[np.inf, steps])
        ends = [
            format(each, self.form or _form(step / 10, largest)) for each, step in zip(self.edges, nearest, strict=True)
        ]
        return [(f"shade s{level}", f"{ends[level]} to {ends[level + 1]}") for level in range(SHADES)]
