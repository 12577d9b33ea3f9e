"""A table of features, whole."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from asknext.data.chunks import feature_columns
from asknext.data.features import is_identifier
from asknext.data.naming import ITEM_NAMES, plain, reject
from asknext.io.files import FileError, about
from asknext.io.grids import TEXT
from asknext.io.matrices import read_matrix
from asknext.io.tables import Table, read_table


class Features(NamedTuple):
    """The numbers to model, and the other columns as text. Both are indexed by the rows' names."""

    numbers: pd.DataFrame
    others: pd.DataFrame


def read_features(path: Path, columns: Sequence[str] | None = None, *, gaps: bool = True) -> Features:
    """Rows are named by a column called item, node or id, or by a first column of distinct text, or by position."""
    table = read_table(path).as_features()
    key, first = table.find(*ITEM_NAMES, "id"), table.columns[0]
    if key is None and (not first or (first not in table.numeric_columns() and table.text(first).is_unique)):
        key = first
    with table.blame():
        used = [name for name in feature_columns(table, columns) if name != key]
        if key is not None:
            reject(names := table.text(key), (names.duplicated() | names.isna()).to_numpy(), "is blank or listed twice")
    values = table.matrix(used)
    if not gaps and np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise FileError(path, f"column {used[column]!r} is blank", table.place(int(table.frame.index[row])))
    numbers = pd.DataFrame(values, None if key is None else pd.Index(names.to_list()), used)
    return Features(numbers, table.others([key, *used]).set_axis(numbers.index))


@contextmanager
def read_feature_table(path: Path, missing: tuple[str, ...]) -> Iterator[Any]:
    """Every column in its own type, or a matrix. An error about one of its rows names the line."""
    if path.suffix.lower() in (".npy", ".npz", ".mtx"):
        with about(path):
            yield read_matrix(path)
        return
    table = read_table(path).as_features()
    key = _naming_column(table)
    numeric, rest = table.numeric_columns(), table.blanking([name for name in table.columns if name != key], missing)
    typed = [name for name in rest.columns if name in numeric and rest.frame[name].dtype == TEXT]
    frame = rest.frame.assign(**{name: _with_gaps(rest.frame[name]) for name in rest.columns if name not in numeric})
    if typed:
        numbers = pd.DataFrame(rest.matrix(typed), frame.index, typed)
        frame = pd.concat([frame.drop(columns=typed), numbers], axis=1)[rest.columns]
    with table.blame():
        yield frame.assign(item=range(len(frame)) if key is None else table.text(key))


def _naming_column(table: Table) -> Hashable | None:
    """One called item, or an identifier, or a first column of short and distinct text."""
    if (key := table.find("item")) is not None:
        return key
    cells = table.frame.loc[:, table.frame.dtypes != "object"]
    for name, column in cells.items():
        if is_identifier(column) or (plain(name) in ITEM_NAMES and column.is_unique and not column.hasnans):
            return name
    if cells.empty or (first := cells.columns[0]) in table.numeric_columns() or cells[first].dtype.kind in "mM":
        return None
    names = table.text(first)
    return first if names.is_unique and names.str.fullmatch(r"(?!\d{4}-\d\d-\d\d).{1,40}").fillna(False).all() else None


def _with_gaps(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.isin(["NA", "N/A", "#N/A", "NaN", "null", "?"])) if cells.dtype == TEXT else cells
