"""A file, or a folder of parts, as one long table. Its rows are numbered through the parts."""

import pickle
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from asknext.data.naming import plain
from asknext.data.structures import flattened_records, numbered_headings
from asknext.io import parquet
from asknext.io.chunks import file_chunks, files_of
from asknext.io.formats import PARQUET, form_of
from asknext.io.grids import TEXT
from asknext.io.tables import Table
from asknext.support.arrays import Ints
from asknext.support.errors import FileError, InputError, listing, note
from asknext.support.remarks import silently

_CHUNK_ROWS = 20_000


class Span(NamedTuple):
    """The rows that one file holds."""

    file: Path
    start: int
    stop: int


class LongTable:
    """`survey` reads it for the first time, and learns what the other methods need: its size, columns and types.

    A column goes by its first spelling, and takes a type that holds its cells in every part.
    """

    def __init__(self, root: Path, needed: Collection[Hashable]) -> None:
        self.root, self.size, self._needed = root, 0, needed
        self.decimal: str | None = "."
        self.labels: list[Hashable] = []
        self._spans: list[Span] = []
        self._layouts: dict[tuple[Hashable, ...], Path] = {}
        self._blank_types: dict[Hashable, Any] = {}
        self._types: dict[Hashable, Any] = {}
        self._filled: dict[Hashable, int] = {}
        self._recent: deque[tuple[int, Table]] = deque(maxlen=2)

    def survey(self) -> Iterator[pd.DataFrame]:
        files = files_of(self.root)
        has_parquet = any(form_of(file) in PARQUET for file in files)
        for file in files:
            start, columns = self.size, dict[Hashable, None]()
            for table in self._tables(file):
                if file != self.root and _holds_estimates(table):
                    note(f"{self.root}: left out {listing([file.relative_to(self.root)])}, which holds estimates")
                    break
                if has_parquet and form_of(file) not in PARQUET and not self._has_a_feature(table):
                    note(f"{self.root}: left out {listing([file.relative_to(self.root)])}, which has no feature")
                    break
                if not self.size:
                    self.decimal, self.labels = table.decimal, list(table.labels)
                frame, self.size = self._numbered(table, self.size), self.size + len(table.frame)
                self._spans[len(self._spans) - bool(columns) :] = [Span(file, start, self.size)]
                self._learn(frame)
                columns |= dict.fromkeys(frame)
                yield frame
            if columns:
                self._layouts.setdefault(tuple(columns), file)

    def require(self, is_needed: Callable[[Hashable], bool]) -> None:
        """Each part must have those columns that any has. A record's fields are there if the record is."""
        for columns, file in self._layouts.items():
            for name in filter(is_needed, self._blank_types):
                if not any(name == own or is_field(name, own) or is_field(own, name) for own in columns):
                    having = f"which other parts have; its own are {listing(columns)}"
                    raise FileError(file, f"this part has no column {str(name)!r}, {having}")

    def again(self, rows: Ints | None = None) -> Iterator[pd.DataFrame]:
        """All the rows, or those whose numbers are listed in order."""
        for file, start, stop in self._spans:
            if rows is not None and not np.diff(rows.searchsorted([start, stop])):
                continue
            for table in silently(self._tables(file)):
                frame, start = self._numbered(table, start), start + len(table.frame)
                yield frame if rows is None else frame[frame.index.isin(rows)]
            if start != stop:
                raise FileError(file, "it changed while it was being read; try again once it is written")

    def joined(self, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """With every column, in its type."""
        types = self._blank_types | self._types
        types |= {name: _with_gaps(types[name]) for name in types if self._filled[name] < self.size}
        return pd.concat([_conformed(frame, types) for frame in frames if len(frame)])

    def table(self, frame: pd.DataFrame) -> Table:
        """Of some of the rows, under their numbers."""
        return Table(self.root, frame, self._place, self.decimal, labels=self.labels)

    def _has_a_feature(self, table: Table) -> bool:
        """A manifest beside Parquet files has none."""
        return any(plain(name) == plain(own) or is_field(name, own) for name in self._needed for own in table.columns)

    def _tables(self, file: Path) -> Iterator[Table]:
        try:
            for table in file_chunks(file, self.root, _CHUNK_ROWS, expected=self._needed, repeats=True):
                if len(table.frame):
                    yield _as_if_whole(table, self.root) if form_of(file) in PARQUET else table
        except OSError as error:
            # Whoever writes the results would take it for a fault of the output.
            raise FileError(file, error.strerror or error) from error

    def _numbered(self, table: Table, start: int) -> pd.DataFrame:
        self._recent.append((start, table))
        frame = numbered_headings(table.frame).set_axis(pd.RangeIndex(start, start + len(table.frame)))
        absent = {plain(name): name for name in self._blank_types if name not in frame}
        respelt = {name: absent.pop(plain(name), name) for name in frame if name not in self._blank_types}
        return frame.rename(columns=respelt)

    def _learn(self, frame: pd.DataFrame) -> None:
        """A column with no cells has whatever type its writer guessed."""
        for name, dtype, count in zip(frame, frame.dtypes, frame.count(), strict=True):
            self._blank_types.setdefault(name, dtype)
            self._filled[name] = self._filled.get(name, 0) + count
            if count:
                self._types[name] = _common(self._types.get(name, dtype), dtype)

    def _place(self, row: int) -> str:
        """To keep every row's line would take memory, so the file is read again if need be."""
        file, start, _ = self._spans[bisect_right(self._spans, row, key=lambda span: span.start) - 1]
        found = [(first, table) for first, table in self._recent if 0 <= row - first < len(table.frame)]
        for table in () if found else silently(self._tables(file)):
            if row < start + len(table.frame):
                found = [(start, table)]
                break
            start += len(table.frame)
        first, table = found[0]
        place = table.place(int(table.frame.index[row - first]))
        return place if file == self.root else f"{file.relative_to(self.root)}, {place}"


def is_field(name: Hashable, record: Hashable) -> bool:
    return str(name).casefold().startswith(f"{record}.".casefold())


def is_prediction(path: Path) -> bool:
    """Whether it is a table that `predict --new` wrote, and so no part of the folder that it lies in."""
    try:
        return any(map(_holds_estimates, islice(silently(file_chunks(path, path, 1)), 1)))
    except InputError:
        return False


def _holds_estimates(table: Table) -> bool:
    return {"item", "estimate", "unfamiliar"} <= set(table.columns)


def bytes_per_row(frame: pd.DataFrame) -> float:
    """Roughly. Pandas' own count overlooks the vectors in cells."""
    return len(pickle.dumps(head := frame.iloc[:200].copy())) / len(head)


def _as_if_whole(table: Table, root: Path) -> Table:
    """As `read_table` gives Parquet, where a partition is a column like any other."""
    frame = flattened_records(parquet.without_bytes(table.frame, root), fully=False)
    folders = table.path.relative_to(root).parts[:-1]
    labels = [name for name in table.labels if not any(each.startswith(f"{name}=") for each in folders)]
    return replace(table, frame=frame, labels=labels)


def _common(one: Any, other: Any) -> Any:
    if one == other:
        return one
    if (kinds := {one.kind, other.kind}) <= set("iuf") or kinds in ({"b"}, {"M"}, {"m"}):
        found = pd.concat([pd.Series(dtype=one), pd.Series(dtype=other)]).dtype
        return TEXT if found.kind == "O" else found
    # Only TEXT is searched for numbers, and only objects can be lists.
    has_objects = np.dtype(object) in (one, other)
    return np.dtype(object) if has_objects or (kinds == {"O"} and TEXT not in (one, other)) else TEXT


def _with_gaps(dtype: Any) -> Any:
    return pd.Series(dtype=dtype).convert_dtypes().dtype if dtype.kind in "iub" else dtype


def _conformed(frame: pd.DataFrame, types: dict[Hashable, Any]) -> pd.DataFrame:
    if list(frame.dtypes.items()) == list(types.items()):
        return frame
    given = frame.columns[frame.notna().any()]
    columns = {
        name: frame[name].astype(dtype) if name in given else pd.Series(index=frame.index, dtype=dtype)
        for name, dtype in types.items()
    }
    return pd.DataFrame(columns)
