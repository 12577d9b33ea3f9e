"""A table that arrives in chunks, and which of its columns are features."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, Protocol

import pandas as pd

from asknext.data.naming import find_column, number_matrix, plain
from asknext.support.arrays import Floats
from asknext.support.errors import InputError, listing

CHUNK_ROWS = 1 << 17
_IDENTIFIERS = ("", "id", "item", "row", "index", "unnamed0")


class Chunk(Protocol):
    @property
    def frame(self) -> pd.DataFrame: ...

    def numeric_columns(self) -> list[Hashable]: ...

    def matrix(self, columns: Sequence[Hashable]) -> Floats: ...


Part = Callable[[], Iterator[Chunk]]


class FrameChunk(NamedTuple):
    frame: pd.DataFrame

    def numeric_columns(self) -> list[Hashable]:
        return [name for name, dtype in self.frame.dtypes.items() if dtype.kind in "iufb"]

    def matrix(self, columns: Sequence[Hashable]) -> Floats:
        return number_matrix(self.frame[list(columns)])


def frame_chunks(frame: pd.DataFrame) -> Iterator[Chunk]:
    for start in range(0, len(frame), CHUNK_ROWS):
        yield FrameChunk(frame.iloc[start : start + CHUNK_ROWS])


def feature_columns(chunk: Chunk, wanted: Sequence[Hashable] | None) -> list[Hashable]:
    """The columns named, or else the numeric ones that are not called id or the like."""
    if not wanted:
        if not (found := [name for name in chunk.numeric_columns() if plain(name) not in _IDENTIFIERS]):
            raise InputError(f"none of the columns {listing(chunk.frame.columns)} holds numbers")
        return found
    found = [name if name in chunk.frame.columns else find_column(chunk.frame.columns, [str(name)]) for name in wanted]
    if None in found:
        raise InputError(
            f"no column is named {wanted[found.index(None)]!r}; the columns are {listing(chunk.frame.columns)}"
        )
    return list(dict.fromkeys(found))
