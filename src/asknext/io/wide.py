"""A crowd's answers with a row for each item and a column for each worker."""

import re
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from asknext.data.exports import USUAL_NAMES
from asknext.data.fill_values import without_fill_values
from asknext.data.keys import HEADING
from asknext.data.naming import plain
from asknext.data.structures import joined_ticks, unpacked
from asknext.io.grids import TEXT, flattened
from asknext.io.margins import without_margins
from asknext.io.tables import Table, read_table
from asknext.support.errors import FileError, listing, note, warn

_NO_WORKER = re.compile(r"truth|gold|groundtruth|truelabel|goldlabel|total|sum|mean|average|majority|comments?|notes?")


def read_wide(path: Path, form: str, item: str | None, missing: tuple[object, ...]) -> tuple[Table, str]:
    """The columns item, worker and answer, then the user's own; and how they were found."""
    (table := read_table(path)).distinct_columns()
    table = without_margins(table, missing, units=False)
    key = table.require(item) if item else _items_column(table, form)
    items = pd.Series(range(len(table.frame)), table.frame.index).astype(TEXT) if key is None else table.text(key)
    rest = replace(table, frame=table.frame.loc[:, table.columns != key])
    unlike = rest.wordy_columns() if form == "number" else _unlike_the_others(rest.frame)
    own = [name for name in rest.columns if name in unlike or _NO_WORKER.fullmatch(plain(name))]
    if (workers := rest.columns.drop(own)).empty:
        raise FileError(path, "a wide table needs a column for each worker, after the items")
    if own:
        note(f"{path}: {listing(own)} is not taken as a worker's answers")
    if form == "number":
        numbers = pd.DataFrame({"the answers": table.blanking(workers, missing).matrix(workers).ravel("F")})
        cells = without_fill_values(numbers).iloc[:, 0]
    else:
        cells = _classes(table, workers, form == "tags")
    worker, row = np.divmod(np.flatnonzero(cells.notna()), len(items))
    answers = {"item": items.array[row], "worker": workers[worker], "answer": cells.dropna().array}
    # A row of gaps is still an item.
    long, unanswered = pd.DataFrame(answers, items.index[row]), items.drop(items.index[row]).to_frame("item")
    long = pd.concat([long, unanswered]) if len(unanswered) else long
    long = long.join(table.frame[[name for name in own if name not in long]].astype(TEXT)) if own else long
    long.attrs[HEADING] = key
    named = "counted from 0" if key is None else f"named by {str(key)!r}"
    return replace(table, frame=long), f"a column for each worker, with items {named}"


def _classes(table: Table, workers: pd.Index, tags: bool) -> pd.Series:
    given = table.frame[workers]
    given = given.astype({name: TEXT for name, kind in given.dtypes.items() if kind not in (TEXT, object)})
    with table.blame():
        cells = unpacked(flattened(given).set_axis(np.tile(given.index, len(workers))).rename("answer"))
    return cells if tags or cells.dtype != object else cells.map(joined_ticks).astype(TEXT)


def _spelt(cells: pd.DataFrame) -> pd.Series:
    """One column after another, with 1.0 as 1."""
    return flattened(cells).astype(TEXT).str.lower().str.removesuffix(".0")


def _items_column(table: Table, form: str) -> Hashable | None:
    """One with a usual name, or else the first, unless that holds answers like the others'."""
    if (key := table.find(*USUAL_NAMES["item"], "id")) is not None or len(table.columns) < 2:
        return table.columns[0] if key is None else key
    first, rest = (_spelt(table.frame.iloc[:, part]).dropna() for part in (slice(1), slice(1, 50)))
    repeats = first.nunique() <= len(table.frame) / 2 and first.isin(rest).sum() > 0.9 * len(first)
    fractional = (each.str.fullmatch(r"-?\d+[.,]\d+").sum() > len(each) / 2 for each in (first, rest))
    fractions = form == "number" and all(fractional)
    if (repeats or fractions) and table.columns[0] and not table.labels:
        warn(f"{table.path}: {str(table.columns[0])!r} holds answers and not names, so the items are counted from 0")
        return None
    return table.columns[0]


def _unlike_the_others(cells: pd.DataFrame) -> list[Hashable]:
    """Columns such as a text or a length, most of whose cells no other column has, where most columns do agree."""
    if cells.shape[1] < 3 or cells.empty:
        return []
    head = cells[:500]
    seen = pd.DataFrame({"cell": _spelt(head), "column": np.repeat(np.arange(head.shape[1]), len(head))}).dropna()
    # Probabilities are answers of a wrong kind, and are refused later.
    shared = (seen.groupby("cell").column.transform("nunique") > 1) | seen.cell.str.match(r"0?[.,]\d")
    shares, varied = shared.groupby(seen.column).mean(), seen.groupby("column").cell.nunique() > 1
    return list(cells.columns[shares.index[(shares < 0.25) & varied]]) if len(seen) and shares.median() > 0.75 else []
