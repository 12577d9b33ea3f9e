"""A table that arrives in chunks, and which of its columns are features."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, Protocol

import pandas as pd

from asknext.data.identifiers import counts_rows, named_as_counter, named_as_identifier
from asknext.data.naming import number_matrix, plain, require_columns
from asknext.support.arrays import Floats
from asknext.support.errors import InputError, listing

CHUNK_ROWS = 1 << 17


class Chunk(Protocol):
    @property
    def frame(self) -> pd.DataFrame: ...

    @property
    def labels(self) -> Sequence[Hashable]: ...

    def numeric_columns(self) -> list[Hashable]: ...

    def matrix(self, columns: Sequence[Hashable]) -> Floats: ...


Part = Callable[[], Iterator[Chunk]]


class FrameChunk(NamedTuple):
    frame: pd.DataFrame
    labels: Sequence[Hashable] = ()

    def numeric_columns(self) -> list[Hashable]:
        return [name for name, dtype in self.frame.dtypes.items() if dtype.kind in "iufb"]

    def matrix(self, columns: Sequence[Hashable]) -> Floats:
        return number_matrix(self.frame[list(columns)])


def frame_chunks(frame: pd.DataFrame) -> Iterator[Chunk]:
    for start in range(0, len(frame), CHUNK_ROWS):
        yield FrameChunk(frame.iloc[start : start + CHUNK_ROWS])


def _labels_rows(chunk: Chunk, name: Hashable, others: bool) -> bool:
    if name in chunk.labels or named_as_counter(name) or plain(name) in ("id", "item"):
        return True
    if not named_as_identifier(name) and not {*map(str, chunk.frame[name].array[:1])} & {"0", "1", "0.0", "1.0"}:
        return False
    head = pd.to_numeric(chunk.frame[name].iloc[:2000], errors="coerce").dropna()
    return (named_as_identifier(name) and bool((head % 1 == 0).all())) or (others and counts_rows(head))


def feature_columns(chunk: Chunk, wanted: Sequence[Hashable] | None) -> list[Hashable]:
    """The columns named, or else the numeric ones that neither name nor count the rows."""
    if wanted:
        return require_columns(chunk.frame.columns, wanted)
    numeric = chunk.numeric_columns()
    if not (found := [name for name in numeric if not _labels_rows(chunk, name, len(numeric) > 1)]):
        raise InputError(f"none of the columns {listing(chunk.frame.columns)} holds numbers")
    return found
