"""Tables as text for people to read."""

import html
import re
from collections.abc import Iterable
from itertools import takewhile

import numpy as np
import pandas as pd
from rich.cells import cell_len, chop_cells

from asknext.support.errors import printable

# Enough digits for a price as it was typed, and too few to show the rounding in a sum.
COST = ",.10g"


def formatted(column: pd.Series) -> list[str]:
    """Floats share a number of decimals, enough for three digits of a typical one."""
    if column.dtype.kind == "b":
        return ["yes" if value else "" for value in column]
    if column.dtype.kind != "f":
        return ["" if blank else printable(value) for value, blank in zip(column, column.isna(), strict=True)]
    sizes = column.abs()[np.isfinite(column) & (column != 0)]
    whole = sizes.empty or (sizes % 1 == 0).all()
    decimals = 0 if whole else int(max(0, 2 - np.floor(np.log10(max(sizes.median(), sizes.max() / 100)))))
    form = ".2e" if decimals > 7 or sizes.max() > 1e12 else f"z.{decimals}f"
    return ["" if np.isnan(value) else format(value, form) for value in column]


def verbatim(column: pd.Series) -> list[str]:
    """The user's own cells, with every digit that was typed.

    >>> verbatim(pd.Series([-87.63089, 41.0, np.nan]))
    ['-87.63089', '41', '']
    """
    if column.dtype.kind != "f":
        return formatted(column)
    # By way of its text, since a single-precision 0.1 has more digits as a double.
    return ["" if np.isnan(value) else f"{float(str(value)):.15g}" for value in column.to_numpy(na_value=np.nan)]


def amount(value: float, form: str = ".3g") -> str:
    """People read 4,030 more easily than 4.03e+03.

    >>> amount(4032.4), amount(7.5), amount(0.0842, ".1%"), amount(np.nan)
    ('4,030', '7.50', '8.4%', '')
    """
    text = "" if np.isnan(value) else format(value, form.replace(".3g", "#.3g")).removesuffix(".")
    return f"{float(text):,.0f}" if "e+" in text and abs(value) < 1e12 else text


def to_width(values: Iterable[float], width: float) -> list[str]:
    """To two digits of an interval's width, which may be far smaller than they are.

    >>> to_width([5000.123, 5000.08], 0.086), to_width([2.5], 0)
    (['5,000.123', '5,000.080'], ['2.5'])
    """
    numbers = list(values)
    decimals = max(0, 1 - int(np.floor(np.log10(width)))) if 0 < width < np.inf else None
    usual = decimals is not None and decimals < 12 and max(numbers) < 1e15
    return [amount(each, "z,.10g" if decimals is None else f"z,.{decimals}f" if usual else "z.4g") for each in numbers]


def at_least(share: float) -> str:
    """A floor is rounded down.

    >>> at_least(0.639), at_least(0.57)
    ('at least 63%', 'at least 57%')
    """
    return f"at least {np.floor(100 * share + 1e-6):.0f}%"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the users' names as they are."""
    return text[:1].upper() + text[1:]


def shortened(names: Iterable[object], width: int) -> list[str]:
    """Names cut to that many character cells. Each keeps its start, and the part that tells it from the others.

    >>> shortened(["shop/items/17/photo.jpg", "shop/items/23/photo.jpg", "cat"], 12)
    ['sho…17/phot…', 'sho…23/phot…', 'cat']
    """
    whole = [" ".join(printable(name).split()) for name in names]

    def cut(name: str, width: int) -> str:
        return name if cell_len(name) <= width else chop_cells(name, width - 1)[0] + "…"

    def telling(name: str) -> str:
        if cell_len(name) <= width:
            return name
        shared = max((_shared_start(name, other) for other in whole if other != name), key=len, default="")
        if cell_len(shared) < width - 4:
            return cut(name, width)
        head = cut(name, width // 3)
        room = width - cell_len(head)
        # From the start of the word or number in which they part, or as much of the end as fits.
        start = max(len(re.sub(r"[^\W_]*$", "", shared)), len(shared) - room // 4)
        return head + cut(name[min(start, len(name) - len(chop_cells(name[::-1], room)[0])) :], room)

    short = pd.Series([telling(name) for name in whole], dtype=object)
    alike = pd.Series(whole).groupby(short).transform("nunique") > 1
    return [f"{cut(name, width - 5)} #{at + 1}" if alike[at] else name for at, name in enumerate(short)]


def _shared_start(one: str, other: str) -> str:
    return one[: sum(takewhile(bool, map(str.__eq__, one, other)))]


def as_html(sentence: str, table: pd.DataFrame) -> str:
    """A result as a notebook shows it."""
    rows = table.to_html(index=False, max_rows=30, float_format="{:.3g}".format, na_rep="")
    return f"<p>{html.escape(sentence)}</p>{rows}"
