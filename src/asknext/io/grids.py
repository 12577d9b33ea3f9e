"""A file as a grid of text cells, before anything is known of its header. Empty cells are missing."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from asknext.io.cells import restored
from asknext.io.files import FileError, parsing, read_text
from asknext.io.formats import other_than_table
from asknext.support.errors import note
from asknext.support.runtime import require_memory

TEXT = pd.StringDtype("pyarrow")
_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 1 << 22
_WIDEST = 200_000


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


def text_grid(path: Path, text: str, delimiter: str, quoted: bool = True) -> Grid:
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE

    def place(row: int) -> str:
        reader = _records(text, delimiter, quoting=quoting)
        for _ in islice(reader, row):
            pass
        return f"line {reader.line_num + 1}"

    if name := other_than_table(text):
        raise FileError(
            path, f"this is {name}, and not a delimited table; give it the right extension, or save it as CSV"
        )
    with parsing(path, "a delimited table"):
        widths = Counter(map(len, reader := _records(text, delimiter, quoting=quoting)))
        if not (width := max(widths, default=0)):
            raise FileError(path, "the file is empty")
        if width > _WIDEST:
            raise FileError(
                path, f"a line has {width:,} cells, and at most {_WIDEST:,} are read; check its line breaks"
            )
        if reader.line_num > widths.total() and (start := _runaway_quote(text, delimiter)) is not None:
            if delimiter != "\t":
                cause = "a quotation mark opens here and swallows the rows below; double it, and quote its cell"
                raise FileError(path, cause, place(start))
            note(f"{path}, {place(start)}: a quotation mark is not closed in its row, so all of them are taken as text")
            return text_grid(path, text, delimiter, quoted=False)
        require_memory(16 * width * text.count("\n"), f"a table {width:,} columns wide", "check its longest line")
        try:
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=delimiter,
                quoting=quoting,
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


def _runaway_quote(text: str, delimiter: str) -> int | None:
    """The first row with a cell whose lines are whole rows of the table."""
    try:
        well_formed = all(True for _ in _records(text, delimiter, strict=True))
    except csv.Error:
        well_formed = False
    width = 0
    for number, row in enumerate(_records(text, delimiter)):
        width = max(width, len(row))
        for cell in row:
            if len(lines := cell.splitlines()) < 2:
                continue
            # Prose with commas can look like rows by chance, but hardly for long, and never with tabs.
            suspect = delimiter == "\t" or not well_formed or (len(lines) > 2 and width > 2)
            counts = [line.count(delimiter) for line in lines]
            if suspect and width > 1 and {*counts[1:-1], counts[0] + counts[-1]} == {width - 1}:
                return number
    return None


def _records(text: str, delimiter: str, **dialect: Any) -> Any:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, **dialect)


def delimiter_of(text: str) -> str:
    """The delimiter that cuts the most rows into one number of cells. A comma loses ties: it may be a decimal mark."""

    def regular_rows(delimiter: str) -> int:
        rows = islice(_records(text[:_SAMPLE_CHARACTERS], delimiter), _SAMPLE_ROWS)
        widths = [len(row) for row in rows if len(row) > 1 and not row[0].startswith("#")]
        return len(widths) + max(Counter(widths).values(), default=0)

    best = max(_DELIMITERS, key=regular_rows)
    return best if regular_rows(best) else ","


def tidied(cells: pd.DataFrame, then: Callable[[pd.Series], pd.Series] = lambda cells: cells) -> pd.DataFrame:
    """Strip the cells, and drop the rows that are blank."""
    flat = then(flattened(cells).str.strip())
    flat, height = flat.mask(flat == "").array, len(cells)
    columns = {position: flat[position * height : (position + 1) * height] for position in range(cells.shape[1])}
    return pd.DataFrame(columns, cells.index)[~flat.isna().reshape(cells.shape[::-1]).all(axis=0)]


def flattened(cells: pd.DataFrame) -> pd.Series:
    """One column after another, so that a wide table costs one call and not one for each column."""
    return pd.concat([column for _, column in cells.items()], ignore_index=True)
