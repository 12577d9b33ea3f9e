"""The few rows of a long table that settle how all of it is read.

Whether a column names the rows, holds numbers or has a code for gaps depends on all its cells. These rows show the same
as all would, so any chunk that is read together with them is read as the whole table would be.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from asknext.data.fill_values import is_code
from asknext.data.keys import could_be_names, keys_of
from asknext.io.cells import GAPS, looks_numeric, parse_numbers
from asknext.io.files import scratch_folder
from asknext.io.grids import TEXT
from asknext.io.item_rows import SIGNS
from asknext.io.margins import may_be_summaries
from asknext.io.tables import Table
from asknext.support.arrays import Ints
from asknext.support.errors import InputError

# The readers go by so many first rows, by so many first cells of a column that they parse, and by a few of any other.
FIRST_ROWS, _FIRST_CELLS, _FEW = 2000, 1000, 20
_BUCKETS, _LONGEST_NUMBER = 64, 40


def telling_rows(head: Table, frames: Iterable[pd.DataFrame], is_parsed: Callable[[Hashable], bool]) -> Ints:
    """Their numbers in order. The `frames` are the whole table, whose rows are numbered from 0."""
    # The first row may hold units.
    keys, found, size = keys_of(head.frame[1:], head.labels), _Examples(head.decimal), 0
    with scratch_folder() as folder:
        repeats = {name: _Repeats(Path(folder, str(number))) for number, name in enumerate(keys)}
        for frame in frames:
            size += len(frame)
            found.add_summaries(frame.iloc[:, 0])
            for name, cells in frame.items():
                found.add(cells, "given", cells.notna(), _FIRST_CELLS if is_parsed(name) else _FEW)
                if is_parsed(name) and cells.dtype == TEXT:
                    found.add_numbers(cells)
            for name, own in repeats.items():
                cells = frame[name] if name in frame else pd.Series(index=frame.index, name=name)
                found.add(cells, "blank", cells.isna(), _FEW)
                own.add(cells := cells.dropna().astype(str))
                found.add(cells, "no name", ~could_be_names(cells))
        twice = [row for own in repeats.values() for row in own.first()]
    rows = np.unique([*range(FIRST_ROWS), *range(size - _FEW, size), *found.rows(), *twice])
    return rows[(rows >= 0) & (rows < size)]


class _Examples:
    """For each column, the first rows with each kind of cell, and those with its least and greatest number."""

    def __init__(self, decimal: str | None) -> None:
        self._decimal, self._rows, self._counts = decimal, set[int](), Counter[Hashable]()
        self._ends: dict[Hashable, tuple[float, int]] = {}

    def rows(self) -> list[int]:
        return [*self._rows, *(row for _, row in self._ends.values())]

    def add(self, cells: pd.Series, kind: Hashable, which: np.ndarray | pd.Series, most: int = 1) -> None:
        if room := most - self._counts[cells.name, kind]:
            self._rows.update(rows := cells.index[np.asarray(which, bool)][:room])
            self._counts[cells.name, kind] += len(rows)

    def add_summaries(self, labels: pd.Series) -> None:
        """A label such as Total is a category if it comes twice."""
        if labels.dtype.kind == "O":
            labels = labels.astype(TEXT).loc[may_be_summaries]
            for label in labels.unique():
                self.add(labels, ("summary", label), labels == label, 2)

    def add_numbers(self, cells: pd.Series) -> None:
        self.add(cells, "blank", cells.isna())
        cells = cells.dropna().str[:_LONGEST_NUMBER].str.strip(f"{SIGNS} ")
        numeric, gap = looks_numeric(cells), cells.str.lower().isin(GAPS).to_numpy(bool)
        self.add(cells, "gap", gap)
        self.add(cells, "word", ~numeric & ~gap)
        if (cells := cells[numeric]).empty:
            return
        # Only a mark that has not three digits after it is sure to be the decimal one.
        for mark in r"\.\d{3}$", r",\d{3}$", r"\.(?:\d{0,2}|\d{4,})$", r",(?:\d{0,2}|\d{4,})$":
            self.add(cells, mark, cells.str.contains(mark))
        # What cannot be parsed is refused later, with its line.
        with suppress(InputError):
            self._add_values(pd.Series(parse_numbers(cells, self._decimal), cells.index, name=cells.name))

    def _add_values(self, values: pd.Series) -> None:
        self.add(values, "fraction", values % 1 > 0)
        for code in np.unique(values[coded := is_code(values.to_numpy())]):
            self.add(values, float(code), values == code)
        for sign in () if coded.all() else (1, -1):
            own = sign * values[~coded]
            end = own.min(), own.idxmin()
            self._ends[values.name, sign] = min(self._ends.get((values.name, sign), end), end)


class _Repeats:
    """Finds equal cells by their hashes. Those are spread over files, of which one at a time is in memory."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder

    def add(self, cells: pd.Series) -> None:
        hashes = pd.util.hash_array(cells.to_numpy(object), categorize=False)
        pairs, buckets = np.c_[hashes, cells.index.to_numpy(np.uint64)], hashes % _BUCKETS
        for bucket in np.unique(buckets):
            with (self._folder / str(bucket)).open("ab") as file:
                file.write(pairs[buckets == bucket].tobytes())

    def first(self) -> list[int]:
        """The rows of the first few repeats, and of the cells that they repeat."""
        found = []
        for file in self._folder.iterdir():
            hashes, rows = np.fromfile(file, np.uint64).reshape(-1, 2).T
            for at in np.flatnonzero(pd.Index(hashes).duplicated())[:_FEW]:
                found.append((int(rows[at]), int(rows[np.argmax(hashes == hashes[at])])))
        return [row for pair in sorted(found)[:_FEW] for row in pair]
