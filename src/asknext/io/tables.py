"""The one reader of tables: CSV and its relatives, Excel workbooks, Parquet, JSON records and RIS."""

import json
import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.classes import blanked
from asknext.data.keys import Named, named
from asknext.data.naming import find_column, number_matrix, plain
from asknext.data.places import LATITUDES, LONGITUDES
from asknext.data.structures import first_list, flattened_records
from asknext.io import parquet
from asknext.io.cells import GAPS, looks_numeric, parse_numbers
from asknext.io.files import parsing, read_text
from asknext.io.formats import JSON, PARQUET, RIS, WORKBOOKS, form_of
from asknext.io.grids import TEXT, CellGrid, delimited_grid, flattened
from asknext.io.references import read_references
from asknext.io.spreadsheets import workbook_grid
from asknext.support.arrays import Floats
from asknext.support.errors import FileError, InputError, counted, listing, note

_HEAD_ROWS = 50


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells under their column names. The frame's index leads back to the lines of the file.

    Attributes
    ----------
    header_row
        The index that the header would have as a row of data, or None if the format keeps its names apart.
    labels
        Columns that the file itself marks as no measurements, such as a stored index.
    """

    path: Path
    frame: pd.DataFrame
    place: Callable[[int], str]
    decimal: str | None = "."
    header_row: int | None = None
    labels: Sequence[Hashable] = ()

    @property
    def columns(self) -> pd.Index:
        return self.frame.columns

    @property
    def numeric_headings(self) -> np.ndarray:
        return looks_numeric(pd.Series(self.columns, dtype=TEXT))

    @contextmanager
    def blame(self, rows_only: bool = False) -> Iterator[None]:
        """Turn an error about a row of this table into one that names the file and the line."""
        try:
            yield
        except InputError as error:
            if isinstance(error, FileError) or (rows_only and error.row is None):
                raise
            place = self.place(int(error.row)) if isinstance(error.row, int | np.integer) else None
            raise FileError(self.path, error, place) from error

    def find(self, *names: str) -> Hashable | None:
        with self.blame():
            return find_column(self.columns, names)

    def require(self, *names: str) -> Hashable:
        if (found := self.find(*names)) is None:
            raise FileError(self.path, f"no column is named {names[0]!r}; the columns are {listing(self.columns)}")
        return found

    def named(self, **options: Any) -> Named:
        with self.blame():
            return named(self.frame, stored=self.labels, **options)

    def text(self, column: Hashable) -> pd.Series:
        return self.frame[column].astype(TEXT)

    def numbers(self, column: Hashable) -> pd.Series:
        return pd.Series(self.matrix([column])[:, 0], self.frame.index, name=column)

    def others(self, used: Collection[Hashable]) -> pd.DataFrame:
        """The remaining columns as text, for people to read. One that shares its name with a `used` one is left out."""
        return self.frame.loc[:, ~self.columns.isin(list(used)) & ~self.columns.duplicated()].astype(TEXT)

    def blanking(self, columns: Sequence[Hashable], codes: tuple[object, ...]) -> "Table":
        """Those columns alone, with gaps for the codes. It comes before parsing, since a code need not be a number."""
        return replace(self, frame=blanked(self.frame[list(columns)], codes))

    def matrix(self, columns: Sequence[Hashable]) -> Floats:
        """Numeric columns, with NaN for gaps. They share one decimal mark."""
        cells = self.frame[list(columns)]
        native = np.array([dtype.kind in "iufb" for dtype in cells.dtypes], bool)
        with self.blame():
            if native.all():
                return number_matrix(cells)
            values = np.empty(cells.shape)
            values[:, native] = number_matrix(cells.loc[:, native])
        typed = cells if (cells.dtypes == TEXT).all() else cells.loc[:, ~native].astype(TEXT)
        try:
            numbers = parse_numbers(flattened(typed).rename("\0"), self.decimal)
        except InputError as error:
            column, row = divmod(int(str(error.row)), len(typed))
            cause = str(error).replace(repr("\0"), repr(str(typed.columns[column])), 1)
            raise FileError(self.path, cause, self.place(int(typed.index[row]))) from error
        values[:, ~native] = numbers.reshape(typed.shape[::-1]).T
        return values

    def headless(self, names: Sequence[Hashable]) -> "Table":
        """The same file, when what was taken for its header is its first row of data."""
        if self.header_row is None:
            return replace(self, frame=self.frame.set_axis(list(names), axis=1))
        first = pd.DataFrame([[name or None for name in self.columns]], [self.header_row], list(names), TEXT)
        return replace(self, frame=pd.concat([first, self.frame.set_axis(list(names), axis=1)]), header_row=None)

    def numeric_columns(self) -> list[Hashable]:
        """Columns that are mostly numbers. A few words among them are mistakes, which `matrix` will name."""
        return list(self._numeric)

    @cached_property
    def _numeric(self) -> list[Hashable]:
        kinds = self.frame.dtypes
        found, text = np.array([kind.kind in "iufb" for kind in kinds], bool), np.flatnonzero(kinds == TEXT)
        if len(text) and len(self.frame):
            head = self.frame.iloc[:1000, text]
            found[text], given = _mostly_numbers(flattened(head), len(text))
            # A sparse column is judged by its first cells, wherever they are.
            for column in text[(given < 20) & (len(self.frame) > len(head))]:
                found[column] = _mostly_numbers(self.frame.iloc[:, column].dropna()[:1000], 1)[0][0]
        return list(self.columns[found])

    def wordy_columns(self) -> list[Hashable]:
        """Columns with words and not one number, such as remarks. Words among numbers are mistakes."""
        cells = self.frame.loc[:, [dtype.kind not in "iufb" for dtype in self.frame.dtypes]]
        if cells.empty:
            return []
        # Most columns show a number at once, and a table can have thousands.
        cells = cells.loc[:, ~looks_numeric(flattened(cells[:5].astype(TEXT))).reshape(cells.shape[1], -1).any(axis=1)]
        texts = ((name, column.dropna().astype(TEXT)) for name, column in cells.items())
        return [name for name, text in texts if not looks_numeric(text).any() and not text.str.lower().isin(GAPS).all()]

    def as_features(self, *, repeats: bool = False) -> "Table":
        """A first row of numbers is data, unless it counts the columns."""
        names, count = list(self.columns), len(self.columns)
        counting = any(names[1:] == [str(start + n) for n in range(count - 1)] for start in (0, 1))
        counting &= count > 1 or names == ["0"]
        if self.header_row is not None and not counting and (headings := self.numeric_headings).any():
            numeric = headings[np.isin(names, np.array(self.numeric_columns(), str))]
            if numeric.size and numeric.all():
                return self.headless([str(position) for position in range(count)])
        self.distinct_columns(repeats=repeats)
        return self

    def distinct_columns(self, *, repeats: bool = False) -> None:
        if "" in self.columns[1:]:
            raise FileError(self.path, f"column {list(self.columns).index('', 1) + 1} has values but no name")
        if self.columns.has_duplicates and not repeats:
            raise FileError(self.path, f"two columns are named {self.columns[self.columns.duplicated()][0]!r}")


def _mostly_numbers(cells: pd.Series, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of the columns that `cells` holds end to end: whether it is, and how many cells it has."""
    numbers, given = looks_numeric(cells), cells.notna().to_numpy(bool, copy=True)
    given[given & ~numbers] = ~cells[given & ~numbers].str.lower().isin(GAPS)
    # Leading zeros mark a code, such as a postcode.
    codes = cells.str.fullmatch(r"0\d+").fillna(False).to_numpy(bool)
    given, numbers, codes = np.reshape([given, numbers, codes], (3, columns, -1)).sum(axis=2)
    return (numbers > given / 2) & (codes == 0), given


def read_table(path: Path, expected: Sequence[str] = ()) -> Table:
    """Read by the file's extension. Column names that are `expected` help to tell the header from a title."""
    form = form_of(path)
    if form in PARQUET or path.is_dir():
        frame, index = parquet.whole(path)
        return Table(path, flattened_records(frame, fully=False), lambda row: f"row {row + 1}", labels=index)
    if form == RIS:
        return Table(path, read_references(path), lambda row: f"record {row + 1}")
    if form in JSON:
        return Table(path, _json_records(path), lambda row: f"row {row + 1}")
    return under_header(path, workbook_grid(path) if form in WORKBOOKS else delimited_grid(path), expected)


def read_json(path: Path) -> Any:
    """JSON Lines come as a list, under whichever name."""
    text = read_text(path)
    with parsing(path, "JSON"):
        if form_of(path) not in (".jsonl", ".ndjson") and not re.match(r"\s*\{.*\}\s*\n\s*\{", text):
            return json.loads(text)
        return json.loads("[" + re.sub(r"(?<=\S)(?=[ \t\r]*\n\s*\S)", ",", text) + "]")


def _json_records(path: Path) -> pd.DataFrame:
    records = read_json(path)
    if isinstance(records, dict) and records.get("type") == "FeatureCollection":
        with parsing(path, "GeoJSON"):
            records = _geojson_records(records)
    if not (lists := dict(_lists_of_records(records))):
        raise FileError(path, "a JSON table must hold a list of records, or have one record on each line")
    # A log keeps its settings and summaries in smaller lists beside its samples.
    key = max(lists, key=lambda key: sum(map(len, lists[key])))
    if twins := [other for other in lists if other != key and lists[other][0].keys() == lists[key][0].keys()]:
        raise FileError(path, f"it holds several tables, at {listing([key, *twins])}; save one of them by itself")
    if key:
        note(f"{path}: read the {counted(len(lists[key]), 'record')} at {key!r}, and left out the rest")
    frame = flattened_records(pd.DataFrame(lists[key], dtype=object), fully=False)
    return frame.astype({name: TEXT for name, cells in frame.items() if first_list(cells) is None})


def _lists_of_records(found: Any, key: str = "") -> Iterator[tuple[str, list[dict[str, Any]]]]:
    if isinstance(found, dict):
        for name, each in found.items():
            yield from _lists_of_records(each, f"{key}.{name}" if key else name)
    elif isinstance(found, list) and (found or not key) and all(isinstance(each, dict) for each in found):
        yield key, found


def _geojson_records(collection: Any) -> list[dict[str, Any]]:
    """Each point's properties, with lon and lat unless they give coordinates themselves."""
    rows = []
    for feature in collection["features"]:
        own, geometry = feature.get("properties") or {}, feature.get("geometry")
        if geometry and geometry["type"] != "Point":
            raise InputError(f"only points are read from GeoJSON, and this has a {geometry['type']}")
        placed = not geometry or {*map(plain, own)} & {"x", *LONGITUDES, *LATITUDES}
        rows.append(own if placed else own | dict(zip(("lon", "lat"), geometry["coordinates"], strict=False)))
    return rows


def under_header(path: Path, grid: CellGrid, expected: Sequence[str]) -> Table:
    if grid.cells.empty:
        raise FileError(path, "the file is empty")
    position = _header_position(grid.cells.iloc[:_HEAD_ROWS], expected)
    if position:
        first = str(grid.cells.iloc[0].dropna().iloc[0])[:40]
        note(f"{path}: left out {counted(position, 'line')} above the header, from {first!r}")
    header, body = grid.cells.iloc[position], grid.cells.iloc[position + 1 :]
    named, filled = header.notna().to_numpy(), body.notna().to_numpy()
    last = int(np.flatnonzero(named)[-1])
    if (spilt := filled[:, last + 1 :].any(axis=1)).any():
        cause = "this row has more cells than the header; put quotes round any cell that holds the delimiter"
        raise FileError(path, cause, grid.place(int(body.index[spilt.argmax()])))
    kept = named | filled.any(axis=0)
    frame = body.loc[:, kept].set_axis(pd.Index(header[kept].fillna(""), dtype=object), axis=1)
    return Table(path, frame, grid.place, grid.decimal, int(grid.cells.index[position]))


def _header_position(head: pd.DataFrame, expected: Sequence[str]) -> int:
    """The first row with expected names, or else the first that is about as wide as the rows below it."""
    filled, wanted = head.notna().to_numpy(), {plain(name) for name in expected}
    extent = filled.shape[1] - filled[:, ::-1].argmax(axis=1)
    remark = head.iloc[:, 0].fillna("").str.match(r"[#%]\s*\w|[#%]$").to_numpy(bool)
    usual = np.sort(extent)[len(extent) // 2]
    for position, row in enumerate(head.to_numpy(object, na_value="")):
        if wanted and sum(plain(cell) in wanted for cell in row) >= min(2, usual):
            return position
    wide = (extent >= usual) & (filled.sum(axis=1) >= max(min(2, usual - 1), usual / 2))
    return int((wide & ~remark if (wide & ~remark).any() else wide).argmax())
