"""Names beside the dots of a map, clear of the markers and of each other at any width of the page."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from markupsafe import Markup
from rich.cells import cell_len

from asknext.report.markup import element
from asknext.support.arrays import Floats, Mask

# All in pixels. A frame's height is bounded, and its width has a range on a phone and on a wider page.
TALLEST = 512
_WIDTHS = {"narrow": (210, 660), "wide": (590, 820)}
_CHARACTER, _LINE, _BASELINE, _MARKER, _DOT = 8.5, 16, 4.5, 11, 7
# Where a name may stand: its anchor, and the shift of that from the dot.
_SPOTS = [("middle", 0, 20), ("middle", 0, -20), ("start", 13, 0), ("end", -13, 0)]
_SPOTS += [(anchor, dx, dy) for dy in (20, -20) for anchor, dx in (("start", -8), ("end", 8))]
_SIDES = {"start": 1, "middle": 0, "end": -1}


def names_beside(names: Sequence[str], at: Floats, marked: Mask, ratio: float) -> list[Markup]:
    """`at` is in percent of a frame whose width is `ratio` times its height. A name that fits nowhere is left out."""
    marks = []
    for class_, (least, most) in _WIDTHS.items():
        frames = np.linspace(least, most, 24).clip(max=TALLEST * ratio)[:, None] * [1, 1 / ratio]
        for row, (anchor, dx, dy) in _placed(names, at, marked, frames):
            place = {"x": f"{at[row, 0]:g}%", "y": f"{at[row, 1]:g}%", "dx": dx, "dy": dy + _BASELINE}
            marks.append(element("text", names[row], class_=f"label {anchor} {class_}", **place))
    return marks


def _placed(
    names: Sequence[str], at: Floats, marked: Mask, frames: Floats
) -> Iterator[tuple[int, tuple[str, int, int]]]:
    """Each box has a centre in each of the frames, and half a size. The dots are the first boxes."""
    dots = at[:, None] / 100 * frames
    centres, halves = dots, np.where(marked, _MARKER, _DOT)[:, None] * np.ones(2)
    for row, name in enumerate(names):
        half, firm = (
            np.array([_CHARACTER * cell_len(name), _LINE]) / 2,
            np.r_[marked, np.ones(len(centres) - len(at), bool)],
        )
        # A marker's own name may lie over plain dots, if nothing else is free.
        for avoided, (anchor, dx, dy) in product([slice(None), *[firm] * bool(marked[row])], _SPOTS):
            centre = dots[row] + [dx + _SIDES[anchor] * half[0], dy]
            inside = (np.abs(centre - frames / 2) + half <= frames / 2 + _DOT).all()
            if inside and not (np.abs(centres - centre) < (halves + half)[:, None])[avoided].all(axis=2).any():
                centres, halves = np.r_[centres, [centre]], np.r_[halves, [half]]
                yield row, (anchor, dx, dy)
                break
