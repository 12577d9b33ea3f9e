"""The files of a folder, and the rows of a file a chunk at a time."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Collection, Hashable, Iterator
from pathlib import Path
from typing import TextIO

import pandas as pd

from asknext.data.features import as_frame
from asknext.data.naming import plain
from asknext.io import parquet
from asknext.io.files import parsing, stream
from asknext.io.formats import COMPRESSIONS, PARQUET, form_of
from asknext.io.grids import CellGrid, delimiter_of, text_grid
from asknext.io.matrices import MATRICES, read_matrix
from asknext.io.tables import Table, read_table, under_header
from asknext.support.errors import FileError

_WHOLE_BYTES, _PIECE_CHARACTERS = 1 << 24, 1 << 22
# A row that is longer has a quotation mark astray, which the parser will then report.
_LONGEST_ROW = 1 << 26
_DELIMITED = (".csv", ".tsv", ".txt")


def files_of(root: Path) -> list[Path]:
    """A folder stands for its CSV, JSON Lines and Parquet files. One that was given no rows may lack even a header."""
    if not root.is_dir():
        return [root]
    return [file for file in parquet.files_in(root, (*PARQUET, ".csv", ".tsv", ".jsonl")) if not _is_blank(file)]


def file_chunks(
    path: Path, root: Path, rows: int, *, expected: Collection[Hashable] = (), repeats: bool = False
) -> Iterator[Table]:
    """One of the files of `root`. Parquet comes so many `rows` at a time, and a large CSV file in pieces.

    A first line that is just an `expected` name heads the only column. Headings may be the same if there are `repeats`.
    """
    if form_of(path) in PARQUET:
        for frame, labels in parquet.in_batches(path, root, rows):
            yield Table(path, frame, lambda row: f"row {row + 1}", labels=labels)
    elif form_of(path) in MATRICES:
        yield Table(path, as_frame(read_matrix(path)).rename(columns=str), lambda row: f"row {row + 1}")
    elif form_of(path) in _DELIMITED and ((alone := _has_one_column(path, expected)) or _is_large(path)):
        yield from _delimited_chunks(path, "," if alone else None, repeats)
    else:
        yield read_table(path).as_features(repeats=repeats)


def _is_large(path: Path) -> bool:
    return path.stat().st_size * (8 if path.suffix.lower() in COMPRESSIONS else 1) > _WHOLE_BYTES


def _start(path: Path) -> bytes:
    with parsing(path, f"a {path.suffix} file"), stream(path) as file:
        return bytes(file.read(1000))


def _is_blank(path: Path) -> bool:
    return not _start(path).removeprefix(codecs.BOM_UTF8).strip(b'\r\n"')


def _has_one_column(path: Path, expected: Collection[Hashable]) -> bool:
    """There, a semicolon in some text would pass for the delimiter. A pipe cannot be looked into and then read."""
    if len(expected) != 1 or not path.is_file():
        return False
    heading = re.match(r"([^,;|\t\r\n]+)[\r\n]", _start(path).decode(errors="replace"))
    return heading is not None and plain(heading[1]) in map(plain, expected)


def _delimited_chunks(path: Path, delimiter: str | None, repeats: bool) -> Iterator[Table]:
    """Each piece is read as a small file is. The first settles the delimiter and the header for all."""
    encoding = "utf-16" if _start(path).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    with parsing(path, "UTF-8 text"), io.TextIOWrapper(stream(path), encoding, newline="") as file:
        try:
            lines = file.readlines(_PIECE_CHARACTERS)
            if hint := re.match(r"sep=(.)[\r\n]", "".join(lines[:1])):
                delimiter, lines[0] = hint[1], "\n"
            delimiter = delimiter or delimiter_of("".join(lines))
            header, names, skipped = "", list[str](), 0
            for piece in _pieces(file, lines, delimiter):
                grid = text_grid(path, header + "".join(piece), delimiter, skipped=skipped)
                table, skipped = under_header(path, grid, names), skipped + len(piece)
                if not header:
                    names = _headings(grid, table := table.as_features(repeats=repeats))
                    header = pd.DataFrame([names]).to_csv(sep=delimiter, header=False, index=False)
                    skipped -= header.count("\n")
                yield table
        except UnicodeDecodeError as error:
            raise FileError(path, "the text is not UTF-8; save it as 'CSV UTF-8' or .xlsx") from error


def _headings(grid: CellGrid, first: Table) -> list[str]:
    """For each place in a line, since a column with no heading and no cells is not in the table."""
    if first.header_row is not None:
        return list(grid.cells.loc[first.header_row].fillna(""))
    filled = grid.cells.loc[first.frame.index].notna().any()
    return list(pd.Series(first.columns, filled.index[filled]).reindex(filled.index, fill_value=""))


def _pieces(file: TextIO, lines: list[str], delimiter: str) -> Iterator[list[str]]:
    """Those `lines` and the rest of the file, cut between rows. A quoted cell may span lines."""
    while more := file.readlines(_PIECE_CHARACTERS):
        cut = len(lines)
        if any('"' in line for line in lines) and sum(map(len, lines)) < _LONGEST_ROW:
            csv.field_size_limit(2**31 - 1)
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            # The last row may go on in the next lines.
            cut = deque([0, *(reader.line_num for _ in reader)], 2)[0]
        if cut:
            yield lines[:cut]
        lines = lines[cut:] + more
    yield lines
