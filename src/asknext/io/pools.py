"""The files of a pool, a chunk at a time."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from asknext.data.chunks import CHUNK_ROWS, Part
from asknext.data.features import as_frame
from asknext.io import parquet
from asknext.io.files import parsing, stream
from asknext.io.formats import COMPRESSIONS, PARQUET, form_of
from asknext.io.grids import TEXT, CellGrid, delimiter_of, text_grid, tidied
from asknext.io.margins import without_margins
from asknext.io.matrices import MATRICES, read_matrix
from asknext.io.tables import Table, read_table, under_header

_WHOLE_BYTES, _HEAD_BYTES = 1 << 24, 1 << 20
_DELIMITED = (".csv", ".tsv", ".txt")


def file_parts(paths: Iterable[Path]) -> list[Part]:
    """A folder stands for its CSV, JSON Lines and Parquet files."""
    forms = (*PARQUET, ".csv", ".tsv", ".jsonl")
    found = [(file, root) for root in paths for file in (parquet.files_in(root, forms) if root.is_dir() else [root])]
    # Workers of a cluster may run in another folder.
    return [partial(_chunks, file, root, Path.cwd()) for file, root in found]


def _chunks(path: Path, root: Path, home: Path) -> Iterator[Table]:
    path, root = (path, root) if Path.cwd() == home else (home / path, home / root)
    packed = path.suffix.lower() in COMPRESSIONS
    if form_of(path) in PARQUET:
        start = 0
        for frame, labels in parquet.in_batches(path, root, CHUNK_ROWS):
            rows = range(start, start := start + len(frame))
            yield Table(path, frame.set_axis(rows), lambda row: f"row {row + 1}", labels=labels)
    elif form_of(path) in MATRICES:
        yield Table(path, as_frame(read_matrix(path)).rename(columns=str), lambda row: f"row {row + 1}")
    elif form_of(path) in _DELIMITED and path.stat().st_size * (8 if packed else 1) > _WHOLE_BYTES:
        yield from map(without_margins, _delimited_chunks(path))
    else:
        yield without_margins(read_table(path).as_features())


def _delimited_chunks(path: Path) -> Iterator[Table]:
    """The head of the file settles the delimiter and the header for all of it."""
    with parsing(path, "UTF-8 text"):
        with stream(path) as file:
            head = codecs.getincrementaldecoder("utf-8-sig")().decode(file.read(_HEAD_BYTES))
        # The cut may fall inside a quoted cell.
        while (head := head[: head.rfind("\n")]).count('"') % 2:
            pass
        grid = text_grid(path, head, delimiter := delimiter_of(head))
        first, width = under_header(path, grid, ()).as_features(), grid.cells.shape[1]
        options = {"dtype": TEXT, "na_filter": False, "skip_blank_lines": False, "encoding": "utf-8-sig"}
        numbered = pd.DataFrame([first.columns], [-1], dtype=TEXT)
        header = numbered if first.header_row is None else grid.cells.loc[[first.header_row]]
        with (
            stream(path) as file,
            pd.read_csv(file, sep=delimiter, names=range(width), chunksize=CHUNK_ROWS, **options) as chunks,
        ):
            for cells in chunks:
                body = tidied(cells[cells.index >= first.frame.index[0]])
                rows = CellGrid(pd.concat([header, body]), lambda row: f"row {row + 1}", grid.decimal)
                yield under_header(path, rows, list(header.iloc[0].dropna()))
