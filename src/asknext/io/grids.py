"""A file as a grid of text cells, before anything is known of its header. Empty cells are missing."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from asknext.io.cells import restored
from asknext.io.files import FileError, parsing, read_text
from asknext.support.errors import warn
from asknext.support.runtime import require_memory

TEXT = pd.StringDtype("pyarrow")
_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 1 << 22


class Grid(NamedTuple):
    """Rows are labelled from 0 in the file's order. `place` turns a label into words that a user can look up."""

    cells: pd.DataFrame
    place: Callable[[int], str]
    decimal: str | None


def delimited_grid(path: Path) -> Grid:
    text = read_text(path)
    # Excel's hint names the delimiter. Blanking its line keeps the numbering of the others.
    hint = re.match(r"sep=(.)(?=[\r\n])", text)
    return text_grid(path, text[hint.end() :], hint[1]) if hint else text_grid(path, text, delimiter_of(text))


def text_grid(path: Path, text: str, delimiter: str) -> Grid:
    def place(row: int) -> str:
        reader = _records(text, delimiter)
        for _ in islice(reader, row):
            pass
        return f"line {reader.line_num + 1}"

    with parsing(path, "a delimited table"):
        width = max(map(len, _records(text, delimiter)), default=0)
        if not width:
            raise FileError(path, "the file is empty")
        require_memory(16 * width * text.count("\n"), f"a table {width:,} columns wide", "check its longest line")
        try:
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=delimiter,
                names=range(width),
                dtype=TEXT,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            if not (row := re.search(r"EOF inside string starting at row (\d+)", str(error))):
                raise
            raise FileError(path, "a quotation mark is opened and never closed", place(int(row[1]))) from error
    return Grid(tidied(cells, restored), place, {",": ".", " ": ".", ";": ","}.get(delimiter))


def _records(text: str, delimiter: str) -> Any:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def delimiter_of(text: str) -> str:
    """The delimiter that cuts the most rows into one number of cells. A comma loses ties: it may be a decimal mark."""

    def regular_rows(delimiter: str) -> int:
        rows = islice(_records(text[:_SAMPLE_CHARACTERS], delimiter), _SAMPLE_ROWS)
        widths = [len(row) for row in rows if len(row) > 1 and not row[0].startswith("#")]
        return len(widths) + max(Counter(widths).values(), default=0)

    best = max(_DELIMITERS, key=regular_rows)
    return best if regular_rows(best) else ","


def workbook_grid(path: Path) -> Grid:
    import openpyxl

    with parsing(path, "an Excel workbook"), warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        require_memory(10 * unpacked, "this workbook", "save it as CSV")
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        filled = []
        for sheet in sheets:
            # The size that a sheet declares can be wrong in either direction.
            sheet.reset_dimensions()
            if sheet.sheet_state == "visible" and any(cell is not None for row in sheet.values for cell in row):
                filled.append(sheet)
        if not filled:
            raise FileError(path, "the workbook is empty")
        cells = pd.DataFrame([[_cell_text(cell) for cell in row] for row in filled[0].values], dtype=TEXT)
    if len(filled) > 1:
        warn(f"{path}: only the first of its {len(filled)} sheets, {filled[0].title!r}, was read")
    return Grid(tidied(cells), lambda row: f"row {row + 1}", ".")


def _cell_text(cell: object) -> str | None:
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return None if cell is None else str(cell)


def tidied(cells: pd.DataFrame, then: Callable[[pd.Series], pd.Series] = lambda cells: cells) -> pd.DataFrame:
    """Strip the cells, and drop the rows that are blank."""
    flat = then(flattened(cells).str.strip())
    flat, height = flat.mask(flat == "").array, len(cells)
    columns = {position: flat[position * height : (position + 1) * height] for position in range(cells.shape[1])}
    return pd.DataFrame(columns, cells.index)[~flat.isna().reshape(cells.shape[::-1]).all(axis=0)]


def flattened(cells: pd.DataFrame) -> pd.Series:
    """One column after another, so that a wide table costs one call and not one for each column."""
    return pd.concat([column for _, column in cells.items()], ignore_index=True)
