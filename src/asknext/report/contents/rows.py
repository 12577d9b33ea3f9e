"""The page of `rows`."""

from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from asknext.io import workbook
from asknext.report import maps
from asknext.report.budgets import stops_up_to
from asknext.report.page import NEXT, SURE, Answer, Page, download
from asknext.report.tables import Column, PageTable, own_column
from asknext.rows.selection import RowSelection, picture_of
from asknext.support.display import formatted
from asknext.support.errors import counted

_OWN_COLUMNS, _MOST_CELLS, _LONGEST_NUMBER = 5, 100_000, 1e15
_ASSUMPTIONS = (
    "The rows come from a few bell-shaped clusters in the numeric columns, and will be used to fit such clusters. "
    "Other columns are carried along and play no part in the choice."
)


def of_rows(chosen: RowSelection) -> Page:
    table, stops = chosen.to_frame(), stops_up_to(len(chosen))
    for name in table.columns[2:].intersection(chosen.columns):
        table[name] = _numbers(table[name])
    since, whole = np.searchsorted(stops, table["rank"]), len(chosen)
    sizes, pool = [counted(count, "row") for count in stops], f"of the {counted(chosen.pool_rows, 'row')} in the pool."
    shares = [f"That is {100 * count / chosen.pool_rows:.3g}% {pool}" for count in stops]
    findings = [
        Answer("What do I get?", sizes, shares),
        Answer("What does it buy?", "A small table to work on", f"At the full budget: {chosen.summary()}"),
    ]
    check = "To check, fit your model to these and to more, and compare."
    sureness = Answer(SURE, "There is no forecast for rows", check)
    own = list(table.iloc[:, 2:].items())
    columns = [
        Column("Pick", formatted(table["rank"]), "rank"),
        Column("Row", formatted(table.row), "name", "Its position in the pool, from 0."),
        *(own_column(*each) for each in own[:_OWN_COLUMNS]),
    ]
    cut = f" Only {_OWN_COLUMNS} of the pool's {len(own):,} columns are shown." * (len(own) > _OWN_COLUMNS)
    counts = [f"{'All' if count == whole else f'The first {count:,} of'} {sizes[-1]}.{cut}" for count in stops]
    saved, holds = table[["rank", "row"]], "The workbook has their positions, and -o every column."
    if table.size <= _MOST_CELLS:
        saved = table.astype(object).apply(lambda cells: pd.Series(map(_cell, cells), dtype=object))
        holds = "The workbook has every column."
    return Page(
        "The rows to keep",
        findings,
        sureness,
        [maps.plane(picture_of(chosen), np.arange(whole) + 1, since, stops)] if whole else [],
        PageTable("The rows, in order", counts, columns, since),
        _ASSUMPTIONS,
        sizes,
        Answer(NEXT, "Take the rows away", holds),
        download=download("rows.xlsx", partial(workbook.write_plain, saved), since) if whole else None,
    )


def _numbers(cells: pd.Series) -> pd.Series:
    """A pool's cells are kept as the text that was typed, and a workbook should hold numbers."""
    numbers = pd.to_numeric(cells, errors="coerce")
    return numbers if numbers.dtype.kind == "f" and numbers.count() == cells.count() else cells


def _cell(value: object) -> object:
    """Text for what a worksheet would round or refuse: long identifiers, infinities, lists and zoned times."""
    if pd.isna(value) is True:
        return None
    exact = isinstance(value, int | float) and abs(value) < _LONGEST_NUMBER
    return value if exact or (isinstance(value, date) and not getattr(value, "tzinfo", None)) else str(value)
