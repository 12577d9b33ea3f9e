"""Which item each row of a returned sheet is about. A value follows its row, or the sheet is refused."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.data.fingerprints import Fingerprints, Marks, Origin, Part
from asknext.data.items import Items
from asknext.data.naming import find_column, locate
from asknext.problem import stamps
from asknext.problem.picks import Picks
from asknext.problem.readings import positions_among
from asknext.problem.shared_columns import ColumnComparison, compared
from asknext.problem.stamps import STAMP, Stamp
from asknext.support.arrays import Ints, Mask
from asknext.support.errors import InputError, counted


def followed(items: Items, table: pd.DataFrame) -> Picks:
    """A pick for each row of a table of known values."""
    found = _stamps(table)
    positions = _positions(items.names, table["item"])
    shared = compared(items, table, positions)
    vouched = np.zeros(len(table), bool) if shared is None else shared.vouches
    origins, confirmed = [each and each.draw.origin for each in found], np.zeros(len(table), bool)
    for origin in filter(None, dict.fromkeys(origins)):
        rows = np.flatnonzero([each == origin for each in origins])
        own = [each for each in found if each and each.draw.origin == origin]
        search = _Search(items.fingerprints, origin, table["item"].iloc[rows], own, positions[rows], vouched[rows])
        positions[rows], confirmed[rows], part = search.found()
        draws = {draw: replace(draw, rows=part) for draw in {each.draw for each in own}}
        for row, each in zip(rows, own, strict=True):
            found[row] = each._replace(draw=draws[each.draw])
    if (positions < 0).any():
        locate(items.names, table["item"][positions < 0])
    if shared is not None and (shared.differs & ~confirmed).any():
        _check(shared, table["item"], ~confirmed, items.fingerprints.numbered)
    return Picks.read(positions, table, found)


def _stamps(table: pd.DataFrame) -> list[Stamp | None]:
    if (name := find_column(table.columns, [STAMP])) is None:
        return [None] * len(table)
    found: list[Stamp | None] = []
    for row, word in table[name].items():
        try:
            found.append(None if pd.isna(word) or word == "" else stamps.read(str(word)))
        except ValueError:
            complaint = f"{str(word)!r} in column {STAMP!r} is damaged, or from a later release; restore the plan's own"
            raise InputError(complaint, row=row) from None
    return found


def _positions(items: pd.Index, names: pd.Series) -> Ints:
    """-1 for a name that is not there, since its row may be, under another."""
    try:
        return locate(items, names)
    except InputError:
        return positions_among(items, names)


def _check(shared: ColumnComparison, names: pd.Series, doubted: Mask, numbered: bool) -> None:
    """A few edited cells are no matter, unless they are other rows' cells and the rows may have moved."""
    differ = shared.differs & doubted
    if differ.sum() > max(2, doubted.sum() / (10 if numbered else 3)) or (numbered and shared.has_moved(differ)):
        first = int(differ.argmax())
        raise InputError(
            f"column {str(shared.name)!r} differs from the table's in {counted(int(differ.sum()), 'row')}, as for "
            f"item {str(names.iloc[first])!r}, so these values are from another table, or its rows have moved. Give "
            "the table that they were made for, or delete that column of theirs if the items are the same",
            row=names.index[first],
        )


class _Followed(NamedTuple):
    """`confirmed` marks rows that are known by their cells. See `Draw.rows`."""

    positions: Ints
    confirmed: Mask
    part: Part | None


@dataclass(frozen=True, eq=False)
class _Search:
    """For the rows of a sheet that have one origin. `vouched` rows show, by a column of theirs, that they stayed."""

    table: Fingerprints
    origin: Origin
    names: pd.Series
    stamps: list[Stamp]
    positions: Ints
    vouched: Mask

    def found(self) -> _Followed:
        table, origin, positions = self.table, self.origin, self.positions
        numbered = origin.by_position or table.numbered
        if not (origin.witnesses and table.has(origin.witnesses)):
            return self._by_name()
        marks, own = table.marks(origin.witnesses), np.array([each.row.mark for each in self.stamps], np.uint64)
        agrees = (positions >= 0) & (marks.rows[positions] == own)
        named, whole, intact = self._parts(marks)
        if intact is not None:
            self._refuse_strays(~agrees)
            return _Followed(positions, agrees, intact)
        place = np.r_[np.flatnonzero(alone := marks.alone), -1][pd.Index(marks.rows[alone]).get_indexer(own)]
        found = (place >= 0) & [each.row.alone for each in self.stamps]
        moved = found & (place != positions) & ~self.vouched & numbered & (not table.derived or whole is not None)
        unsure = ~(found & (moved | agrees)) & ~self.vouched
        if unsure.any() and not self._may_stay(unsure, agrees, moved, numbered and whole is not None, marks):
            raise self._changed(unsure & ~agrees if (unsure & ~agrees).any() else unsure, whole is not None)
        part = whole if moved.any() or (whole is not None and (numbered or named is None)) else named
        return _Followed(np.where(moved, place, positions), moved | agrees, part)

    def _may_stay(self, unsure: Mask, agrees: Mask, moved: Mask, reordered: bool, marks: Marks) -> bool:
        """Whether rows that have a twin, or that have changed, can be taken to be where they were."""
        # A cell may be blank only because a code has since been declared missing.
        blank = marks.blank[self.positions] & (self.positions >= 0)
        changed, shrunk = unsure & ~agrees & ~blank, len(self.table.names) < self.origin.size
        if moved.any() or (reordered and changed.any()):
            return False
        if self.table.by_position and not self.table.derived:
            return not changed.any() and unsure.mean() < 0.5
        if self.table.numbered and shrunk and changed.any():
            return False
        changed &= self.positions >= 0
        # In an unrelated table a row would differ as often as other rows lack its mark. Corrections are far rarer.
        shares = pd.Series(marks.rows).value_counts(normalize=True)
        differ = 1 - shares.reindex([each.row.mark for each in self.stamps], fill_value=0).to_numpy()
        if self.table.numbered and not self.table.derived:
            # A shift of the last rows changes few, and shows only in rows that can be found again.
            differ *= [each.row.alone for each in self.stamps]
        return bool(changed.sum() <= max(1, differ.sum() / (2 if self.table.derived else 4)))

    def _by_name(self) -> _Followed:
        """The rows had no cells to be known by, or the table has lost those columns."""
        table, origin = self.table, self.origin
        if table.by_position and len(table.names) < origin.size:
            raise self._changed(~self.vouched, False)
        if table.by_position and origin.witnesses and self.vouched.mean() < 0.5:
            raise InputError(
                f"the rows go by position, and the table lacks a column that the sheet knows them by. {self._way_out}"
            )
        return _Followed(self.positions, np.zeros(len(self.positions), bool), self._parts(table.marks(()))[0])

    def _parts(self, marks: Marks) -> list[Part | None]:
        """Where the origin's names are found, its rows, and its rows under their names."""
        now = [(part, marks.digests(part)) for part in self.table.parts(self.origin.size)]
        then = self.origin.names, self.origin.content, self.origin.layout
        return [next((part for part, digests in now if digests[each] == then[each]), None) for each in range(3)]

    def _refuse_strays(self, stray: Mask) -> None:
        if (stray := stray & (self.positions >= 0)).any():
            first = int(stray.argmax())
            raise InputError(
                f"the stamp beside item {str(self.names.iloc[first])!r} is another row's; was the item edited, or only "
                "some of the sheet's columns sorted? Put each stamp back beside its item",
                row=self.names.index[first],
            )

    @property
    def _way_out(self) -> str:
        # Without stamps, whole numbers under `item` may be taken for positions.
        key = self.table.names.name
        heading = f" and head its column 'item' {str(key)!r}" * (key not in (None, "item", "id"))
        return (
            "Give the table that the plan was made from. If this one has the same items under the same names or "
            f"positions, delete the sheet's column {STAMP!r}{heading}"
        )

    def _changed(self, lost: Mask, reordered: bool) -> InputError:
        then, now, first = self.origin.size, len(self.table.names), int(lost.argmax())
        change = "its rows are in another order" if reordered else "its rows are not the same"
        change = change if then == now else f"it had {counted(then, 'row')}, and has {now:,}"
        return InputError(
            f"the table has changed since this sheet was drawn: {change}, and the row of item "
            f"{str(self.names.iloc[first])!r} cannot be found again. {self._way_out}",
            row=self.names.index[first],
        )
