"""What a sheet's own columns, such as a text, say of whether its rows are the table's."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.data.items import Items
from asknext.data.naming import plain
from asknext.problem.picks import PROVENANCE
from asknext.support.arrays import Ints, Mask

# A plan has columns by these names, and so may the user's table.
_OURS = ("item", "value", "rank", "cost", "spent", "gain", "own_gain", *PROVENANCE)


class ColumnComparison(NamedTuple):
    """One column in the table and on the sheet. Blank or rounded cells neither agree nor differ."""

    name: Hashable
    column: pd.Series
    cells: pd.Series
    agrees: Mask
    differs: Mask
    words: bool

    @property
    def distinct(self) -> int:
        return int(self.cells[self.agrees | self.differs].nunique())

    @property
    def vouches(self) -> Mask:
        """The rows that agree on a cell which no other row of the sheet has, if most cells are such."""
        return self.agrees & ~self.cells.duplicated(keep=False).to_numpy() & (self.distinct > 0.8 * len(self.cells))

    def has_moved(self, rows: Mask) -> bool:
        """Whether one of those rows has the words of just one row of the table."""
        if not (self.words and rows.any()):
            return False
        return bool(self.cells[rows].isin(_spelt(self.column).drop_duplicates(keep=False)).any())


def compared(items: Items, sheet: pd.DataFrame, positions: Ints) -> ColumnComparison | None:
    """The shared column that tells the rows apart best. Others, such as a status, are free to change."""
    tables = (table for table in (items.cells, items.columns) if table is not None)
    ours = {name: column for table in tables for name, column in table.items() if name not in _OURS}
    names = [name for name in sheet.columns[~sheet.columns.duplicated(keep=False)] if name in ours]
    found = [_comparison(name, ours[name], sheet[name], positions) for name in names]
    return max(found, key=lambda each: (each.distinct, each.words, each.differs.sum()), default=None)


def _comparison(name: Hashable, column: pd.Series, theirs: pd.Series, positions: Ints) -> ColumnComparison:
    ours, theirs = column.reindex(positions).reset_index(drop=True), theirs.reset_index(drop=True)
    # A spreadsheet may reformat dates and round numbers, but leaves words alone.
    worded = ours.astype(str).str.contains(r"[^\W\d_]{3}", na=False) & ours.notna() & theirs.notna()
    if ours.dtype.kind == "O" and worded.any() and not ours.map(pd.api.types.is_list_like).any():
        same, given = (_spelt(ours) == (cells := _spelt(theirs))).to_numpy(), worded.to_numpy()
        return ColumnComparison(name, column, cells, same & given, ~same & given, True)
    a, b = (_numbers(each) for each in (ours, theirs))
    given = np.isfinite(a) & np.isfinite(b)
    same = np.isclose(a, b, rtol=1e-6, atol=0)
    near = np.abs(np.subtract(a, b, where=given, out=np.zeros(len(a)))) <= 0.1 * (a[given].std() if given.any() else 0)
    if (near := near & given & ~same).any():
        # In a sorted table the next row is near too, and then the sheet's number is still there, elsewhere.
        near &= ~np.isin(b, _numbers(column))
    return ColumnComparison(name, column, pd.Series(b), same & given, given & ~same & ~near, False)


def _spelt(cells: pd.Series) -> pd.Series:
    return cells.astype(str).map(plain, na_action="ignore")


def _numbers(cells: pd.Series) -> np.ndarray:
    text = cells if cells.dtype.kind in "iufb" else cells.astype(str)
    return np.asarray(pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan))
