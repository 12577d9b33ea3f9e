"""Rows that arrive after the pool."""

import pickle
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from asknext.data.features import SPARSE, FeatureTable, is_texts, wanted_by
from asknext.data.naming import require_columns
from asknext.models.features.designs import Terms
from asknext.models.features.given import GivenLabels
from asknext.models.features.space import RowSpace
from asknext.models.process.space import NewItems
from asknext.support.caching import pickled_with_caches
from asknext.support.errors import InputError, counted
from asknext.support.remarks import Once
from asknext.support.runtime import progress

# Sums are rounded differently in a chunk of another size, so whoever wants the very same digits cuts rows so.
CHUNK = 5000
_LACKING = "the new rows have no column {name}, which the model uses; they have {columns}"


def _later_rows(table: Any, needed: list[Hashable], width: int, missing: tuple[object, ...]) -> FeatureTable:
    """With the `needed` columns alone, under the headings that they have among the pool's `width`."""
    if is_texts(table) and len(needed) == 1:
        table = pd.Series(table, name=needed[0], dtype=object)
    elif needed == [SPARSE] and not isinstance(table, pd.DataFrame):
        table = sp.csr_array(table)
    elif sp.issparse(table):
        table = table.toarray()
    rows = FeatureTable.of(table, missing, wanted_by(needed))
    if not len(rows.items):
        raise InputError("there are no new rows")
    if rows.naming is None and needed != [SPARSE]:
        if not all(isinstance(name, int) for name in needed):
            raise InputError("the model's columns have names, so give the new rows as a table with the same ones")
        if len(rows.columns) != width:
            raise InputError(f"the new rows have {counted(len(rows.columns), 'column')}, and the model's have {width}")
    found = [require_columns(rows.columns, [name], _LACKING)[0] for name in needed]
    rows, own = rows.only(found), dict(zip(found, needed, strict=True))
    embeddings = {str(own[name]): values for name, values in rows.embeddings.items()}
    return rows._replace(plain=rows.plain.rename(columns=own), embeddings=embeddings)


def rows_at(rows: FeatureTable, some: slice) -> FeatureTable:
    embeddings = {name: values[some] for name, values in rows.embeddings.items()}
    return FeatureTable(rows.items[some], rows.plain.iloc[some], embeddings)


def chunks_of(rows: FeatureTable) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, len(rows.items), CHUNK)]


@dataclass(frozen=True, eq=False)
class RowPredictor:
    """A fitted model, as new rows need it. Unlike the model, it keeps its fit in a pickle.

    It reads the `needed` columns of the pool's `width`. Those that held vectors have their `lengths`.
    """

    needed: list[Hashable]
    width: int
    lengths: dict[str, int]
    missing: tuple[object, ...]
    seen: Callable[[FeatureTable], NewItems]
    tabled: Callable[[NewItems], pd.DataFrame]

    def table(self, table: Any) -> pd.DataFrame:
        chunks = chunks_of(rows := self.rows_of(table))
        found = (self(rows_at(rows, some)) for some in progress(chunks, "Predicting the new rows"))
        return pd.concat(Once(len(chunks) > 1).over(found))

    def rows_of(self, table: Any) -> FeatureTable:
        rows = _later_rows(table, self.needed, self.width, self.missing)
        # Blank cells do not show that they stand for vectors.
        blank = [name for name, cells in rows.plain.items() if str(name) in self.lengths and not cells.count()]
        gaps = {str(name): np.full((len(rows.items), self.lengths[str(name)]), np.nan, np.float32) for name in blank}
        return rows._replace(plain=rows.plain.drop(columns=blank), embeddings=rows.embeddings | gaps)

    def __call__(self, chunk: FeatureTable) -> pd.DataFrame:
        """The estimates, and whether each row is `unfamiliar`."""
        table = self.tabled(new := self.seen(chunk))
        table.insert(table.columns.get_loc("known") + 1, "unfamiliar", new.doubt > 0.5)
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (pickled_with_caches(vars(self), (RowSpace, Terms, GivenLabels)),)


def _unpickled(fields: bytes) -> RowPredictor:
    return RowPredictor(**pickle.loads(fields))
