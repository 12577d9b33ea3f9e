"""Rows that people add round a table of numbers: units under the header, and totals at the foot."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asknext.data.classes import blanked
from asknext.io.cells import GAPS, looks_numeric
from asknext.io.grids import TEXT
from asknext.io.tables import Table
from asknext.support.errors import InputError, listing, warn

_TOTAL = r"(?i)(((grand|sub|column)[ -]?)?totals?|totale|totaal|sum|summe|somme|suma|gesamt|合計|合计|总计)[.:]?"
_MEAN, _OTHER = r"(?i)(mean|average|avg)[.:]?", r"(?i)(median|min|max|minimum|maximum|count|n|sd|std|stdev)[.:]?"
_MOST_AT_FOOT, _SAMPLE_COLUMNS = 6, 50


def without_margins(table: Table, missing: tuple[object, ...] = (), *, units: bool = True) -> Table:
    """A table of classes has no row of `units`. A row of `missing` codes is not one either."""
    if len(table.frame) < 4:
        return table
    # Some columns are enough to tell, and a table can have thousands.
    cells = table.frame.iloc[:, :_SAMPLE_COLUMNS]
    sample = replace(table, frame=cells.loc[:, cells.dtypes != "object"])
    numeric = replace(sample, frame=sample.frame[1:]).numeric_columns()
    if not numeric:
        return table
    first = blanked(sample.frame[:1], missing).iloc[0].astype(TEXT)
    rows = {"a row of units": [sample.frame.index[0]] * (units and _holds_units(first, numeric))}
    rows["a summary"] = _summaries(replace(sample, frame=sample.frame[len(rows["a row of units"]) :]), numeric)
    for what, found in rows.items():
        for row in found[:10]:
            shown = ", ".join(sample.frame.loc[row][:3].dropna().astype(str))
            warn(f"{table.path}, {table.place(int(row))}: left out as {what} ({shown}, ...)")
        if len(found) > 10:
            warn(f"{table.path}: left out {len(found) - 10:,} more such rows")
    dropped = [row for found in rows.values() for row in found]
    return replace(table, frame=table.frame.drop(dropped)) if dropped else table


def without_totals(ratings: Table) -> Table:
    """Of items, workers and answers. A crowd may rate the word "total", so such rows must also add up the others."""
    frame = ratings.frame
    if not (named := frame.item.str.fullmatch(_TOTAL, na=False)).any():
        return ratings
    totals, rest = frame[named], frame[~named]
    sums = totals.worker.map(rest.groupby("worker").answer.sum()).fillna(rest.answer.sum())
    if not np.allclose(totals.answer, sums, rtol=1e-3, atol=0):
        return ratings
    warn(f"{ratings.path}: left out {listing(totals.item.unique())}, which adds up the other answers")
    return replace(ratings, frame=rest)


def may_be_summaries(labels: pd.Series) -> np.ndarray:
    """By their first cells alone."""
    return np.any([labels.str.fullmatch(each, na=False).to_numpy(bool) for each in (_TOTAL, _MEAN, _OTHER)], axis=0)


def _holds_units(row: pd.Series, numeric: list) -> bool:
    if (cells := row[numeric].dropna()).empty or cells.str.match(r"[-+−.,<>$€£ ]*\d(?:$|[^/]|/$|/\d)").any():
        return False
    words = ~cells.str.lower().isin(GAPS)
    return bool((row.dropna() == "-").all() or (words.any() and (len(cells) > 1 or row.count() == 1)))


def _summaries(table: Table, numeric: list) -> list[int]:
    """Rows with such a label in their first cell and then only numbers; or a last row that adds up the others."""
    if table.frame.dtypes.iloc[0].kind != "O":
        return [int(table.frame.index[-1])] * _adds_up(table, numeric)
    labels = table.frame.iloc[:, 0].astype(TEXT).fillna("")
    totals = labels[labels.str.fullmatch(_TOTAL)]
    # A label that many rows have is a category.
    found = totals.index[~totals.duplicated(keep=False) | totals.str.lower().str.startswith("sub")].tolist()
    foot = labels[-_MOST_AT_FOOT:][::-1]
    means, others = (foot.str.fullmatch(each) & ~labels.duplicated(keep=False)[foot.index] for each in (_MEAN, _OTHER))
    block = (means | others | foot.index.isin(found)).cummin()
    # Max and SD are names too, unless they stand among other summaries.
    found += foot.index[block & (means | (others & (block.sum() > 1)))].tolist()

    def only_numbers(row: int) -> bool:
        cells = table.frame.loc[row][1:].dropna().astype(TEXT)
        return bool(len(cells) and (looks_numeric(cells) | cells.str.lower().isin(GAPS)).all())

    return sorted(filter(only_numbers, found)) or [int(table.frame.index[-1])] * _adds_up(table, numeric)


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
