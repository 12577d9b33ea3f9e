"""Items as dots: on a map, on a network, or in the plane of their features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

import numpy as np
import pandas as pd
from markupsafe import Markup

from asknext.contracts.capabilities import Scene
from asknext.plots.descriptions import MOST_DOTS
from asknext.plots.shapes import Plane
from asknext.report.drawing import SHADES, Axis, PageFigure, Shading, dot, path, plot
from asknext.report.markup import element
from asknext.report.placing import TALLEST, names_beside
from asknext.support.arrays import Floats, Ints, Mask, spread_over
from asknext.support.display import shortened

_MOST_EDGES, _MOST_NUMBERED, _MOST_NAMED = 4000, 30, 40
_RANKS = [(f"shade s{level}", name) for level, name in enumerate(["Surest", *[""] * (SHADES - 2), "Least sure"])]


@dataclass(frozen=True, eq=False)
class Map:
    """Of many items it draws an even sample, and always those that are `kept`."""

    scene: Scene
    names: pd.Index
    kept: Ints = field(default_factory=lambda: np.empty(0, int))

    @cached_property
    def shown(self) -> Ints:
        wanted = np.union1d(self._located[spread_over(len(self._located), MOST_DOTS)], self.kept)
        return np.intersect1d(wanted, self._located).astype(int)

    def dots(self, classes: Iterable[str], falls: Iterable[str | None] = repeat(None)) -> list[Markup]:
        """The arguments go with `shown`."""
        radius = round(float(np.clip(130 / np.sqrt(max(len(self.shown), 1)), 2.5, 7)), 1)
        dots = zip(self._at[self.shown], self.names[self.shown], classes, falls, strict=False)
        return [dot(x, y, radius, class_, str(name), data_falls=stops) for (x, y), name, class_, stops in dots]

    def plain(self) -> list[Markup]:
        return self.dots(repeat("plain"))

    def shaded(self, values: Floats, chances: bool = False) -> tuple[list[Markup], list[tuple[str, str]]]:
        """With their legend."""
        values = values[self.shown]
        shading = Shading.of_chances() if chances else Shading.of(values)
        return self.dots("plain" if np.isnan(each) else f"shade s{shading(each)}" for each in values), shading.legend()

    def falling(self, levels: Ints) -> list[Markup]:
        """`levels` has a row for each stop, and only falls. So a dot needs just the stops at which it does."""
        falls = np.array([(levels > level).sum(axis=0) for level in range(SHADES - 1)]).T
        stops = [" ".join(map(str, each[each > 0])) for each in falls]
        return self.dots([f"shade s{level}" for level in levels[-1]], stops)

    def picks(self, ranks: Ints, since: Ints) -> list[Markup]:
        """The kept items. Those at one spot share a marker, which bears the first one's rank."""
        spots = pd.DataFrame(self._at[self.kept]).dropna().groupby([0, 1], sort=False).groups
        numbered, marks = len(spots) <= _MOST_NUMBERED, []
        for (x, y), (row, *more) in sorted(spots.items(), key=lambda spot: spot[1][0]):
            place = {"x": f"{x:g}%", "y": f"{y:g}%"}
            parts = [dot(x, y, 10 if numbered else 4.5, "pick", f"{ranks[row]}. {self.names[self.kept[row]]}")]
            parts += [element("text", str(ranks[row]), dy=4, class_="rank", **place)] * numbered
            if numbered and (again := since[more][ranks[more] > ranks[row]]).size:
                times = 1 + np.searchsorted(again, np.arange(since.max() + 1), "right")
                labels = [f"×{n}" * int(n > 1) for n in times]
                parts.append(element("text", labels, dx=8, dy=-9, class_="label", **place))
            marks.append(element("g", *parts, class_="picked", data_from=since[row]))
        return marks[::-1]

    def outlined(self, rings: Floats, look: str) -> Markup:
        across, up, _ = self._frame
        return path(((across(ring[:, 0]), up(ring[:, 1])) for ring in rings), look)

    def rings(self, which: Mask) -> list[Markup]:
        return [dot(x, y, 8, "ring") for x, y in self._at[which & np.isfinite(self._at).all(axis=1)][:MOST_DOTS]]

    def figure(
        self,
        title: str,
        note: str,
        marks: Sequence[Markup],
        legend: Sequence[tuple[str, str]],
        over: Sequence[Markup] = (),
    ) -> PageFigure:
        """Names are written above the `marks`, and below those that are `over` them."""
        across, up, ratio = self._frame
        if (unplaced := len(self.names) - len(self._located)) > 0:
            note += f" There are no coordinates for {unplaced:,} of the items."
        if len(self.shown) < len(self._located):
            note += f" It shows {len(self.shown):,} of {len(self._located):,} items."
        if not across.label:
            note += " Items that are linked or alike lie close together; the directions mean nothing."
        size = f"aspect-ratio:{ratio:.3f};max-width:{TALLEST * ratio:.0f}px"
        return plot(title, note, across, up, [*self._edges(), *marks, *self._labels(), *over], legend, size)

    @cached_property
    def _located(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.scene.points).all(axis=1))

    @cached_property
    def _frame(self) -> tuple[Axis, Axis, float]:
        """The axes, widened so that distances are true in a frame of a comfortable shape, and that shape."""
        points, scene = self.scene.points[self._located], self.scene
        x, y = (Axis.over(points[:, n], scene.labels[n], upward=bool(n), margin=0.07) for n in (0, 1))
        if scene.aspect == "auto" or not any(scene.labels):
            return x, y, 1.25
        natural = (x.high - x.low) / (y.high - y.low) / scene.aspect
        ratio = float(np.clip(natural, 1, 2))

        def widened(axis: Axis, factor: float) -> Axis:
            more = (axis.high - axis.low) * (max(factor, 1) - 1) / 2
            return axis._replace(low=axis.low - more, high=axis.high + more)

        return widened(x, ratio / natural), widened(y, natural / ratio), ratio

    @cached_property
    def _at(self) -> Floats:
        return np.c_[self._frame[0](self.scene.points[:, 0]), self._frame[1](self.scene.points[:, 1])]

    def _edges(self) -> list[Markup]:
        if (edges := self.scene.edges) is None:
            return []
        edges = edges[np.isin(edges, self.shown).all(axis=1)]
        ends = self._at[edges[spread_over(len(edges), _MOST_EDGES)]].round(1)
        return [path(((each[:, 0], each[:, 1]) for each in ends), "edge" if len(ends) < 500 else "edge faint")]

    def _labels(self) -> list[Markup]:
        """The names of a few items, the kept ones first."""
        if len(self.shown) > _MOST_NAMED:
            return []
        order = list(dict.fromkeys([*self.kept[np.isin(self.kept, self.shown)].tolist(), *self.shown.tolist()]))
        return names_beside(
            shortened(self.names[order], 16), self._at[order], np.isin(order, self.kept), self._frame[2]
        )


def of_values(
    title: str, note: str, drawn: Map, values: Floats, ringed: Mask, rings: str, chances: bool = False
) -> PageFigure:
    dots, legend = drawn.shaded(values, chances)
    return drawn.figure(title, note, [*dots, *drawn.rings(ringed)], legend + [("ring", rings)] * bool(ringed.any()))


def plane(picture: Plane, ranks: Ints, since: Ints, counts: Ints, judged: Mask | None = None) -> PageFigure:
    """Each pick has a rank and a first stop. Each stop has a count of picks, and may be `judged` by a forecast."""
    drawn, shade = Map(picture.scene, picture.names, picture.picks), picture.shade
    dots, legend, note = drawn.plain(), list[tuple[str, str]](), picture.note
    if shade and not shade.steps:
        dots, legend = drawn.shaded(shade.last(), shade.are_chances)
    elif shade and shade.steps and (doubts := shade.steps(drawn.shown, counts)) is not None:
        # The picks' own doubt, or a vague prior's, would leave few shades for the rest.
        telling = doubts[judged if judged is not None and judged.any() else slice(None)]
        shading = Shading.of(telling[:, ~np.isin(drawn.shown, drawn.kept)])
        dots = drawn.falling(shading(np.minimum.accumulate(doubts)))
        legend = _RANKS if shade.only_ranks else shading.legend()
    elif shade:
        note = "Each dot is an item."
    for (name, rings), look in zip(picture.outlines, ("line own", "line rival", "line rival other"), strict=False):
        dots.append(drawn.outlined(rings, look))
        legend.append((look, name))
    return drawn.figure(picture.title, note, dots, [("pick", "Picked"), *legend], drawn.picks(ranks, since))
