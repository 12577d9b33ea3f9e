"""A table of numeric features, whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.data.chunks import feature_columns
from asknext.data.naming import ITEM_NAMES, reject
from asknext.io.files import FileError
from asknext.io.tables import read_table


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
