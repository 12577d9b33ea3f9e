"""A table of numeric features, whole."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.data.chunks import feature_columns
from asknext.data.features import as_frame, stacked, wanted_by
from asknext.data.fill_values import without_fill_values
from asknext.data.keys import Named, Naming
from asknext.data.naming import ITEM_NAMES, plain
from asknext.io.files import FileError, about
from asknext.io.formats import form_of
from asknext.io.margins import without_margins
from asknext.io.matrices import MATRICES, read_matrix
from asknext.io.mixed import number_lists
from asknext.io.tables import Table, read_table
from asknext.support.errors import counted, listing


class FeatureFile(NamedTuple):
    """The numbers to model and the other columns as text, both by position; and the names of a table's rows."""

    numbers: pd.DataFrame
    others: pd.DataFrame
    naming: Naming | None
    summary: str

    def named(self, frame: pd.DataFrame) -> Named | np.ndarray:
        return frame.to_numpy() if self.naming is None else Named(frame, self.naming)


def read_features(path: Path, columns: Sequence[str] | None = None) -> FeatureFile:
    """A column of lists, such as an embedding, is as many features as the lists are long."""
    if form_of(path) in MATRICES:
        if columns:
            raise FileError(path, "a matrix has no named columns to choose from")
        with about(path):
            numbers = as_frame(read_matrix(path))
        return FeatureFile(
            numbers, numbers[[]], None, f"{counted(len(numbers), 'row')} of {counted(numbers.shape[1], 'feature')}"
        )
    table = without_margins(read_table(path).as_features())
    naming, numeric = _named(table, columns), table.numeric_columns()
    key = naming.key
    with table.blame():
        lists = {
            name: each for name in table.columns.drop(numeric) if (each := number_lists(table.frame[name])) is not None
        }
        singles = columns or not lists or set(numeric) - {key}
        used = [name for name in feature_columns(table, columns) if columns or name != key] if singles else []
        used += [] if columns else list(lists)
        single = [name for name in used if name not in lists]
        parts = [pd.DataFrame(table.matrix(single), columns=single)]
        parts += [
            pd.DataFrame(stacked(lists[name]), dtype=float).add_prefix(f"{name} ") for name in used if name in lists
        ]
    numbers = without_fill_values(pd.concat(parts, axis=1))
    others = table.others([key, *used]).set_axis(numbers.index)
    summary = counted(len(numbers), "row") + naming.phrase
    summary += f". Features: {listing(used, 8)}" + (f". Left out: {listing(others, 6)}" if others.shape[1] else "")
    return FeatureFile(numbers, others, naming, summary)


def _named(table: Table, columns: Sequence[str] | None) -> Naming:
    """Files without stamps name the rows by a numeric identifier or count them, as --columns then decided."""
    first, numeric = table.columns[0], table.numeric_columns()
    usual = [*ITEM_NAMES, "id", *([first] if not first or first not in numeric else [])]
    wanted = wanted_by(columns, None, None)
    naming = table.named(wanted=wanted, strict=("item", "id"), formerly=usual if columns else [*usual, *numeric]).naming
    if naming.key in numeric and plain(naming.key) not in map(plain, usual):
        return replace(naming, former=(*naming.former, pd.RangeIndex(len(naming.names))))
    return naming
