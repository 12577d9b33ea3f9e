"""The page's table. Where it is too wide, a row keeps its name and main figure on one line, and the rest wraps."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from asknext.report.markup import Stepped, element
from asknext.support.arrays import Ints
from asknext.support.display import amount, to_width, verbatim

MOST_ROWS = 2000
_OWN_COLUMNS, _LONGEST_TEXT, _LONGEST_WORD, _LONGEST_NAME = 2, 300, 8, 18
# In rem: a character of a heading and of a cell, the page on a phone, and the most room that any page has.
_BOLD, _PLAIN, _PHONE, _ROOM = 0.65, 0.6, 44, 52


class Column(NamedTuple):
    heading: str
    cells: Sequence[Stepped]
    role: Literal["rank", "name", "main", "number", "text"] = "number"
    meaning: str = ""

    @property
    def least_width(self) -> float:
        """In rem, with its padding: enough that no number and no ordinary word is broken."""
        cells = " ".join(each if isinstance(each, str) else each[-1] for each in self.cells)
        heading, cell = (max(map(len, text.split()), default=0) for text in (self.heading, cells))
        cell = min(cell, _LONGEST_NAME) if self.role in ("name", "text") else cell
        return round(1 + max(_BOLD * min(heading, _LONGEST_WORD), _PLAIN * cell), 1)


class PageTable(NamedTuple):
    """`extent` says how many rows there are, and whether any is left out. `since` is the stop at which each appears."""

    heading: str
    extent: Stepped
    columns: Sequence[Column]
    since: Ints | None = None

    @property
    def stacking(self) -> str:
        """The media query under which the columns would not fit side by side."""
        width = sum(column.least_width for column in self.columns)
        return "all" if width > _ROOM else f"screen and (max-width: {max(width + 3, _PHONE):.0f}rem)"

    def rows(self) -> Iterator[Markup]:
        for row, cells in enumerate(zip(*(column.cells for column in self.columns), strict=True)):
            tags = (
                element("td", cell, class_=column.role, data_label=column.heading)
                for column, cell in zip(self.columns, cells, strict=True)
            )
            yield element("tr", *tags, data_from=None if self.since is None else self.since[row])


def how_many(shown: int, total: int, rows: str) -> str:
    if shown == total:
        return f"All {total:,} {rows} are listed." if total > 1 else ""
    return f"The first {shown:,} of {total:,} {rows}. The command's own output has them all."


def amounts(values: pd.Series, form: str) -> list[str]:
    return [amount(each, form) for each in values]


def with_range(estimates: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Each estimate and its interval, to two digits of the interval's width.

    >>> with_range(pd.DataFrame({"estimate": [5000.123], "low": [5000.08], "high": [5000.166]}))
    (['5,000.123'], ['5,000.080 to 5,000.166'])
    """
    values, ranges = [], []
    for estimate, low, high in estimates[["estimate", "low", "high"]].to_numpy(float):
        value, start, end = to_width([estimate, low, high], high - low)
        values.append(value)
        ranges.append(f"{start} to {end}" if 0 < high - low < np.inf else "")
    return values, ranges


def spans(low: Sequence[str], high: Sequence[str]) -> list[str]:
    return [f"{start} to {end}" if start and end else "" for start, end in zip(low, high, strict=True)]


def own_column(name: Hashable, values: pd.Series) -> Column:
    cells = [each if len(each) <= _LONGEST_TEXT else each[:_LONGEST_TEXT] + "…" for each in verbatim(values)]
    return Column(str(name), cells, "number" if values.dtype.kind in "iuf" else "text")


def telling_columns(details: pd.DataFrame) -> list[Column]:
    """Some of the user's own columns that tell the rows apart: texts, with any name first, and then numbers."""
    varying = [each for each in details.items() if len(details) < 2 or each[1].astype(str).nunique() > 1]
    numbers = [each for each in varying if each[1].dtype.kind in "iuf"]
    texts = [each for each in varying if each[1].dtype.kind not in "iuf"]
    texts.sort(key=lambda each: "name" not in str(each[0]).lower())
    return [own_column(*each) for each in texts[:_OWN_COLUMNS] + numbers[:_OWN_COLUMNS]]
