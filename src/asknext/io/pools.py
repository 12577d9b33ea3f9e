"""The files of a pool, a chunk at a time."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from asknext.data.chunks import CHUNK_ROWS, Part
from asknext.io.files import FileError, parsing
from asknext.io.grids import TEXT, Grid, delimiter_of, text_grid, tidied
from asknext.io.tables import Table, read_table, under_header

_WHOLE_BYTES, _HEAD_BYTES = 1 << 24, 1 << 20
_PARQUET, _DELIMITED = (".parquet", ".pq"), (".csv", ".tsv", ".txt")


def file_parts(paths: Iterable[Path]) -> list[Part]:
    """A folder stands for its CSV and Parquet files, in order of name."""
    files = []
    for path in paths:
        inside = sorted(each for each in path.rglob("*") if each.suffix.lower() in (*_PARQUET, ".csv", ".tsv"))
        if path.is_dir() and not inside:
            raise FileError(path, "this folder holds no CSV or Parquet file")
        files += inside or [path]
    # Workers of a cluster may run in another folder.
    return [partial(_chunks, path, path.resolve()) for path in files]


def _chunks(name: Path, path: Path) -> Iterator[Table]:
    path = name if name.resolve() == path else path
    if path.suffix.lower() in _PARQUET:
        yield from _parquet_chunks(path)
    elif path.suffix.lower() in _DELIMITED and path.stat().st_size > _WHOLE_BYTES:
        yield from _delimited_chunks(path)
    else:
        yield read_table(path).as_features()


def _parquet_chunks(path: Path) -> Iterator[Table]:
    import pyarrow.parquet as pq

    start = 0
    with parsing(path, "Parquet"), pq.ParquetFile(path, buffer_size=1 << 20) as file:
        for batch in file.iter_batches(CHUNK_ROWS):
            frame = batch.to_pandas(ignore_metadata=True).drop(columns="__index_level_0__", errors="ignore")
            yield Table(path, frame.set_axis(range(start, start := start + len(frame))), lambda row: f"row {row + 1}")


def _delimited_chunks(path: Path) -> Iterator[Table]:
    """The head of the file settles the delimiter and the header for all of it."""
    with parsing(path, "UTF-8 text"):
        with path.open("rb") as file:
            head = codecs.getincrementaldecoder("utf-8-sig")().decode(file.read(_HEAD_BYTES))
        # The cut may fall inside a quoted cell.
        while (head := head[: head.rfind("\n")]).count('"') % 2:
            pass
        grid = text_grid(path, head, delimiter := delimiter_of(head))
        first, width = under_header(path, grid, ()).as_features(), grid.cells.shape[1]
        options = {"dtype": TEXT, "na_filter": False, "skip_blank_lines": False, "encoding": "utf-8-sig"}
        header = (
            grid.cells.loc[[first.header_row]]
            if first.header_row is not None
            else pd.DataFrame([first.columns], [-1], dtype=TEXT)
        )
        with pd.read_csv(path, sep=delimiter, names=range(width), chunksize=CHUNK_ROWS, **options) as chunks:
            for cells in chunks:
                body = tidied(cells[cells.index >= first.frame.index[0]])
                rows = Grid(pd.concat([header, body]), lambda row: f"row {row + 1}", grid.decimal)
                yield under_header(path, rows, list(header.iloc[0].dropna()))
