"""Rows that people add round a table of numbers: units under the header, and totals at the foot."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from asknext.io.cells import GAPS, looks_numeric
from asknext.io.grids import TEXT
from asknext.io.tables import Table
from asknext.support.errors import InputError, warn

_SUMMARY = re.compile(
    r"(?i)((grand|sub|column)[ -]?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt|mean|average|avg|median|min|max"
    r"|minimum|maximum|count|sd|std|stdev|合計|合计|总计)[.:]?"
)
_MOST_AT_FOOT, _SAMPLE_COLUMNS = 6, 50


def without_margins(table: Table) -> Table:
    if len(table.frame) < 4:
        return table
    # Some columns are enough to tell, and a table can have thousands.
    sample = replace(table, frame=table.frame.iloc[:, :_SAMPLE_COLUMNS])
    numeric = replace(sample, frame=sample.frame[1:]).numeric_columns()
    rows = {"a row of units": [sample.frame.index[0]] * _holds_units(sample.frame.iloc[0].astype(TEXT), numeric)}
    rows["a summary"] = _summaries(replace(sample, frame=sample.frame[len(rows["a row of units"]) :]), numeric)
    for what, found in rows.items():
        for row in found:
            cells = ", ".join(table.frame.loc[row][:3].dropna().astype(str))
            warn(f"{table.path}, {table.place(int(row))}: left out as {what} ({cells}, ...)")
    dropped = [row for found in rows.values() for row in found]
    return replace(table, frame=table.frame.drop(dropped)) if dropped else table


def _holds_units(row: pd.Series, numeric: list) -> bool:
    if (cells := row[numeric].dropna()).empty or cells.str.match(r"[-+−.<>$€£]?\d(?!/[^\d])").any():
        return False
    words = ~cells.str.lower().isin(GAPS)
    return bool((row.dropna() == "-").all() or (words.any() and (len(cells) > 1 or row.count() == 1)))


def _summaries(table: Table, numeric: list) -> list[int]:
    """Last rows that have such a label and then only numbers, or one that adds up the others."""
    found = []
    for row in table.frame.index[: -_MOST_AT_FOOT - 1 : -1]:
        cells = table.frame.loc[row].dropna().astype(TEXT)
        words = cells[~looks_numeric(cells) & ~cells.str.lower().isin(GAPS)]
        if len(words) != 1 or not _SUMMARY.fullmatch(words.iloc[0]) or len(cells) < 2:
            break
        # A label that other rows have too is a category.
        if (table.text(words.index[0]) == words.iloc[0]).sum() > 1:
            break
        found.append(int(row))
    return found or [int(table.frame.index[-1])] * _adds_up(table, numeric)


def _adds_up(table: Table, numeric: list) -> bool:
    last = table.frame.iloc[-1]
    summed = [name for name in numeric if pd.notna(last[name])]
    if len(table.frame) < 6 or len(summed) < 2 or len(table.frame) > 100_000:
        return False
    try:
        values = table.matrix(summed)
    except InputError:
        return False
    varied = (np.abs(values[:-1]) > 0).sum(axis=0) > 3
    return bool(varied.sum() > 1 and np.allclose(np.nansum(values[:-1], axis=0), values[-1], rtol=1e-3, atol=0))
