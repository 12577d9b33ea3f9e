"""A table of numeric features, whole."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.data.chunks import feature_columns
from asknext.data.features import as_frame, stacked
from asknext.data.fill_values import without_fill_values
from asknext.data.identifiers import is_identifier, named_as_identifier
from asknext.data.naming import ITEM_NAMES, reject
from asknext.io.files import FileError, about
from asknext.io.formats import form_of
from asknext.io.margins import without_margins
from asknext.io.matrices import MATRICES, read_matrix
from asknext.io.mixed import number_lists
from asknext.io.tables import Table, read_table
from asknext.support.errors import counted, listing, warn


class Features(NamedTuple):
    """The numbers to model, and the other columns as text. Both are indexed by the rows' names."""

    numbers: pd.DataFrame
    others: pd.DataFrame
    summary: str


def read_features(
    path: Path, columns: Sequence[str] | None = None, *, gaps: bool = True, matched: bool = False
) -> Features:
    """A column of lists, such as an embedding, is as many features as the lists are long.

    If known values are to be `matched` to the rows, names that could be taken for positions get a warning.
    """
    if form_of(path) in MATRICES:
        if columns:
            raise FileError(path, "a matrix has no named columns to choose from")
        with about(path):
            numbers = as_frame(read_matrix(path))
        return Features(
            numbers, numbers[[]], f"{counted(len(numbers), 'row')} of {counted(numbers.shape[1], 'feature')}"
        )
    table = without_margins(read_table(path).as_features())
    key, numeric = _naming_column(table, not columns), table.numeric_columns()
    with table.blame():
        lists = {
            name: each for name in table.columns.drop(numeric) if (each := number_lists(table.frame[name])) is not None
        }
        plain = columns or not lists or set(numeric) - {key}
        used = [name for name in feature_columns(table, columns) if name != key] if plain else []
        used += [] if columns else list(lists)
        if key is not None:
            reject(names := table.text(key), (names.duplicated() | names.isna()).to_numpy(), "is blank or listed twice")
        single = [name for name in used if name not in lists]
        parts = [pd.DataFrame(table.matrix(single), columns=single)]
        parts += [
            pd.DataFrame(stacked(lists[name]), dtype=float).add_prefix(f"{name} ") for name in used if name in lists
        ]
    numbers = without_fill_values(pd.concat(parts, axis=1))
    if (matched and key in numeric and key and not table.find(*ITEM_NAMES, "id")) and names.isin(
        list(map(str, range(len(names))))
    ).any():
        warn(
            f"{path}: the items are the values of {str(key)!r}; "
            "if yours count the rows from 0, name the features with --columns"
        )
    if not gaps and (blank := numbers.isna().to_numpy()).any():
        row, column = np.argwhere(blank)[0]
        raise FileError(path, f"column {numbers.columns[column]!r} is blank", table.place(int(table.frame.index[row])))
    numbers = numbers if key is None else numbers.set_axis(pd.Index(names.to_list()))
    others = table.others([key, *used]).set_axis(numbers.index)
    summary = counted(len(numbers), "row") + ("" if key is None else f", named by {str(key)!r}")
    summary += f". Features: {listing(used, 8)}" + (f". Left out: {listing(others, 6)}" if others.shape[1] else "")
    return Features(numbers, others, summary)


def _naming_column(table: Table, by_number: bool) -> Hashable | None:
    """One called item, node or id; a stored index; a first column of distinct text; or an identifier.

    Where the features are named, saved plans count such rows from 0, so a number does not name them `by_number`.
    """
    if (key := table.find(*ITEM_NAMES, "id")) is not None:
        return key
    cells = table.frame.loc[:, table.frame.dtypes != "object"]
    first, numeric = table.columns[0], table.numeric_columns()
    if not first or (
        first in cells and (first not in numeric or (by_number and first in table.labels)) and cells[first].is_unique
    ):
        return None if first and number_lists(cells[first]) is not None else first
    return next(
        (name for name in numeric if by_number and named_as_identifier(name) and is_identifier(cells[name])), None
    )
