"""A pool in files or in memory, a chunk at a time, and which of its columns are features."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from asknext.data.identifiers import counts_rows, named_as_counter, named_as_identifier
from asknext.data.naming import number_matrix, plain, require_columns
from asknext.data.vectors import vectors_in
from asknext.io.chunks import file_chunks, files_of
from asknext.io.formats import PARQUET, form_of
from asknext.io.margins import without_margins
from asknext.io.matrices import MATRICES
from asknext.io.tables import Table
from asknext.support.arrays import Floats
from asknext.support.errors import InputError, listing

CHUNK_ROWS = 1 << 17


class FrameChunk(NamedTuple):
    frame: pd.DataFrame
    labels: Sequence[Hashable] = ()
    blame: Callable[[], nullcontext[None]] = nullcontext

    def numeric_columns(self) -> list[Hashable]:
        return [name for name, dtype in self.frame.dtypes.items() if dtype.kind in "iufb"]

    def matrix(self, columns: Sequence[Hashable]) -> Floats:
        return number_matrix(self.frame[list(columns)])


Chunk = Table | FrameChunk
Part = Callable[[], Iterator[Chunk]]


def frame_part(frame: pd.DataFrame) -> Part:
    return partial(_frame_chunks, frame)


def _frame_chunks(frame: pd.DataFrame) -> Iterator[Chunk]:
    for start in range(0, len(frame), CHUNK_ROWS):
        yield FrameChunk(frame.iloc[start : start + CHUNK_ROWS])


def file_parts(paths: Iterable[Path]) -> list[Part]:
    # Workers of a cluster may run in another folder.
    return [partial(_chunks, file, root, Path.cwd()) for root in paths for file in files_of(root)]


def _chunks(path: Path, root: Path, home: Path) -> Iterator[Table]:
    path, root = (path, root) if Path.cwd() == home else (home / path, home / root)
    chunks = file_chunks(path, root, CHUNK_ROWS)
    return chunks if form_of(path) in (*PARQUET, *MATRICES) else map(without_margins, chunks)


def _labels_rows(chunk: Chunk, name: Hashable, others: bool) -> bool:
    if name in chunk.labels or named_as_counter(name) or plain(name) in ("id", "item"):
        return True
    if not named_as_identifier(name) and not {*map(str, chunk.frame[name].array[:1])} & {"0", "1", "0.0", "1.0"}:
        return False
    head = pd.to_numeric(chunk.frame[name].iloc[:2000], errors="coerce").dropna()
    return (named_as_identifier(name) and bool((head % 1 == 0).all())) or (others and counts_rows(head))


def feature_columns(chunk: Chunk, wanted: Sequence[Hashable] | None) -> dict[Hashable, int]:
    """The columns named, or else the vectors and the numbers that neither name nor count the rows.

    Each comes with the length of its vectors, or 0 if it holds numbers.
    """
    named, numeric = require_columns(chunk.frame.columns, wanted or ()), chunk.numeric_columns()
    offered = set(named or chunk.frame.columns) - set(numeric)
    others = {name: cells for name, cells in chunk.frame.items() if name in offered and cells.dtype.kind == "O"}
    with chunk.blame():
        lengths = {name: each.shape[1] for name in others if (each := vectors_in(others[name])) is not None}
    several = len(numeric) + len(lengths) > 1
    if not (found := named or [*(name for name in numeric if not _labels_rows(chunk, name, several)), *lengths]):
        raise InputError(f"none of the columns {listing(chunk.frame.columns)} holds numbers")
    return {name: lengths.get(name, 0) for name in found}
