"""A file as a grid of text cells, before anything is known of its header. Empty cells are missing."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from asknext.io.cells import restored
from asknext.io.files import parsing, read_text
from asknext.io.formats import other_than_table
from asknext.support.errors import FileError, note, warn
from asknext.support.runtime import require_memory

TEXT = pd.StringDtype("pyarrow")
_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 1 << 22
_WIDEST = 200_000


class CellGrid(NamedTuple):
    """Rows are labelled from 0 in the file's order. `place` turns a label into words that a user can look up."""

    cells: pd.DataFrame
    place: Callable[[int], str]
    decimal: str | None


def delimited_grid(path: Path) -> CellGrid:
    text = read_text(path)
    # Excel's hint names the delimiter. Blanking its line keeps the numbering of the others.
    hint = re.match(r"sep=(.)(?=[\r\n])", text)
    return text_grid(path, text[hint.end() :], hint[1]) if hint else text_grid(path, text, delimiter_of(text))


def text_grid(path: Path, text: str, delimiter: str, quoted: bool = True) -> CellGrid:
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
        if reader.line_num > widths.total() and (runaway := _runaway_quote(text, delimiter)):
            start, certain = runaway
            if not certain:
                warn(
                    f"{path}, {place(start)}: a quoted cell holds what look like rows of the table; "
                    "is a quotation mark astray?"
                )
            elif delimiter == "\t":
                note(f"{path}, {place(start)}: a quotation mark is not closed in its row, so all are taken as text")
                return text_grid(path, text, delimiter, quoted=False)
            else:
                cause = "a quotation mark opens here and swallows the rows below; double it, and quote its cell"
                raise FileError(path, cause, place(start))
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
    return CellGrid(tidied(cells, restored), place, {",": ".", " ": ".", ";": ","}.get(delimiter))


def _runaway_quote(text: str, delimiter: str) -> tuple[int, bool] | None:
    """The first row with a cell whose lines are whole rows of the table, and whether that is beyond doubt."""
    width, well_formed = 0, cache(lambda: _well_formed(text, delimiter))
    for number, row in enumerate(_records(text, delimiter)):
        width = max(width, len(row))
        for column, cell in enumerate(row):
            if delimiter not in cell or len(lines := cell.splitlines()) < 2:
                continue
            counts = [line.count(delimiter) for line in lines]
            if counts != [width - 1 - column, *[width - 1] * (len(lines) - 2), column]:
                continue
            if not well_formed():
                return number, True
            # Prose with commas and indented code can look like rows by chance.
            indented = any(line[:1] == delimiter for line in lines[1:])
            if (delimiter == "\t" or min(len(lines), width) > 2) and not indented:
                return number, delimiter == "\t"
    return None


def _well_formed(text: str, delimiter: str) -> bool:
    try:
        return all(True for _ in _records(text, delimiter, strict=True))
    except csv.Error:
        return False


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
