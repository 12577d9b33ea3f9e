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
import pyarrow as pa
import pyarrow.csv as arrow_csv

from asknext.io.cells import restored
from asknext.io.files import parsing, read_text
from asknext.io.formats import other_than_table
from asknext.support.errors import FileError, note, warn
from asknext.support.runtime import require_memory

TEXT = pd.StringDtype("pyarrow")
_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 1 << 22
_WIDEST, _BLOCK = 200_000, 1 << 26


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


def text_grid(path: Path, text: str, delimiter: str, quoted: bool = True, skipped: int = 0) -> CellGrid:
    """If the text is a piece of the file, so many lines before it were `skipped`."""
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE

    def place(row: int) -> str:
        reader = _records(text, delimiter, quoting=quoting)
        for _ in islice(reader, row):
            pass
        return f"line {skipped + reader.line_num + 1}"

    if name := other_than_table(text):
        raise FileError(
            path, f"this is {name}, and not a delimited table; give it the right extension, or save it as CSV"
        )
    with parsing(path, "a delimited table"):
        if (cells := _regular(text, delimiter, quoted)) is None:
            cells = _irregular(path, text, delimiter, quoting, place)
    if cells is None:
        return text_grid(path, text, delimiter, quoted=False, skipped=skipped)
    return CellGrid(tidied(cells, restored), place, {",": ".", " ": ".", ";": ","}.get(delimiter))


def _regular(text: str, delimiter: str, quoted: bool) -> pd.DataFrame | None:
    """If each line is a row and all are equally wide, as programs write them. Arrow reads only those, far faster."""
    first = text[: text.find("\n") + 1]
    if not 0 < (width := len(next(_records(first, delimiter), []))) <= _WIDEST or delimiter == " ":
        return None
    if not delimiter.isascii() or ('"' in text and re.search(rf'(?:^|[\r\n{re.escape(delimiter)}]) +"', text)):
        return None
    # One more line shows that no quotation mark is left open.
    data, names = bytearray(text, "utf-8"), list(map(str, range(width)))
    while data.endswith((b"\r", b"\n")):
        data.pop()
    data += f"\n{delimiter * (width - 1)}.".encode()
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=min(len(data), _BLOCK), column_names=names),
            arrow_csv.ParseOptions(delimiter=delimiter, quote_char=quoted and '"', newlines_in_values=True),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())),
        )[:-1]
    except pa.ArrowInvalid:
        return None
    if len(cells) != data.count(b"\n") or (b"\r" in data and data.count(b"\r") > data.count(b"\r\n")):
        return None
    return pd.DataFrame({at: TEXT.__from_arrow__(column) for at, column in enumerate(cells.columns)})


def _irregular(path: Path, text: str, delimiter: str, quoting: Any, place: Callable[[int], str]) -> pd.DataFrame | None:
    """None if its quotation marks must be taken as text."""
    widths = Counter(map(len, reader := _records(text, delimiter, quoting=quoting)))
    if not (width := max(widths, default=0)):
        raise FileError(path, "the file is empty")
    if width > _WIDEST:
        raise FileError(path, f"a line has {width:,} cells, and at most {_WIDEST:,} are read; check its line breaks")
    if reader.line_num > widths.total() and (runaway := _runaway_quote(text, delimiter)):
        start, certain = runaway
        if not certain:
            warn(
                f"{path}, {place(start)}: a quoted cell holds what look like rows of the table; "
                "is a quotation mark astray?"
            )
        elif delimiter == "\t":
            note(f"{path}, {place(start)}: a quotation mark is not closed in its row, so all are taken as text")
            return None
        else:
            cause = "a quotation mark opens here and swallows the rows below; double it, and quote its cell"
            raise FileError(path, cause, place(start))
    require_memory(16 * width * text.count("\n"), f"a table {width:,} columns wide", "check its longest line")
    try:
        return pd.read_csv(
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
