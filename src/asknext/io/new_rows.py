"""New rows for a model, a block at a time. Neither a row's cells nor its block depend on how the files are cut."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from asknext.data.features import wanted_by
from asknext.data.keys import Named
from asknext.data.naming import plain
from asknext.io.formats import form_of
from asknext.io.item_rows import read_features
from asknext.io.matrices import MATRICES, read_matrix
from asknext.io.parts import LongTable, bytes_per_row, is_field
from asknext.io.telling_rows import FIRST_ROWS, telling_rows
from asknext.support.arrays import Ints
from asknext.support.errors import FileError, about
from asknext.support.runtime import progress

# A table within both limits is held whole.
_HELD_ROWS, _HELD_BYTES = 100_000, 1 << 26
_MOST_STEPS, _BLOCK_BYTES = 8, 1 << 24


class NewBlock(NamedTuple):
    """The `table` is as `read_features` gives one. Only its `own` rows count, and the others helped to read them."""

    table: Any
    own: slice = slice(None)


class NewRows(NamedTuple):
    """The `size` counts any rows of units or totals too. Under `blame`, an error about a row names its line."""

    size: int
    blocks: Iterable[NewBlock]
    blame: Callable[[], AbstractContextManager[None]]


def read_new_rows(
    path: Path, missing: tuple[str, ...], needed: Collection[Hashable], shown: Collection[Hashable], step: int
) -> NewRows:
    """A long table is surveyed now, and read again for its blocks. Each has a multiple of `step` rows."""
    if form_of(path) in MATRICES:
        with about(path):
            matrix = read_matrix(path)
        return NewRows(matrix.shape[0], [NewBlock(matrix)], partial(about, path))
    parts, wanted = LongTable(path, needed), wanted_by(needed)
    frames = iter(progress(parts.survey(), "Reading the new rows"))
    held, is_whole = _held(frames)
    if not held:
        raise FileError(path, "there are no new rows")
    blame, per_row = parts.table(pd.DataFrame()).blame, bytes_per_row(held[0])
    if not is_whole:
        head = parts.table(parts.joined(each[each.index < FIRST_ROWS] for each in held))
        telling = telling_rows(head, chain(_emptied(held), frames), partial(_is_among, needed))
    parts.require(partial(_is_among, [*needed, *shown, "item", "id"]))

    def read(frame: pd.DataFrame) -> Named:
        with read_features(parts.table(frame), missing, wanted) as table:
            return Named(*table)

    if is_whole:
        return NewRows(parts.size, [NewBlock(read(parts.joined(held)))], blame)
    size = step * int(min(max(_BLOCK_BYTES / per_row / step, 1), _MOST_STEPS))
    return NewRows(parts.size, _blocks(parts, telling, size, read), blame)


def _is_among(names: Collection[Hashable], column: Hashable) -> bool:
    return any(plain(name) == plain(column) or is_field(name, column) for name in names)


def _held(frames: Iterator[pd.DataFrame]) -> tuple[list[pd.DataFrame], bool]:
    """The first frames, and whether they are all."""
    held, rows, size = list[pd.DataFrame](), 0, 0.0
    for frame in frames:
        held.append(frame)
        rows, size = rows + len(frame), size + len(frame) * bytes_per_row(frame)
        if len(held) > 1 and (rows > _HELD_ROWS or (size > _HELD_BYTES and rows > FIRST_ROWS)):
            return held, False
    return held, True


def _emptied(held: list[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    while held:
        yield held.pop(0)


def _blocks(parts: LongTable, rows: Ints, size: int, read: Callable[[pd.DataFrame], Named]) -> Iterator[NewBlock]:
    telling = parts.joined(parts.again(rows))
    model = read(telling)
    for block in map(parts.joined, _recut(parts.again(), size)):
        start, stop = block.index[0], block.index[-1] + 1
        frame, naming = read(pd.concat([telling[telling.index < start], block, telling[telling.index >= stop]]))
        if naming.key != model.naming.key:
            name = str(model.naming.key or naming.key)
            raise FileError(parts.root, f"column {name!r} tells only some of the rows apart; add a column 'item'")
        # A field of a record that no telling row has would be a column of some blocks alone.
        frame = frame.reindex(columns=model.frame.columns)
        yield NewBlock(Named(frame, naming), slice(*frame.index.searchsorted([start, stop])))


def _recut(frames: Iterable[pd.DataFrame], size: int) -> Iterator[list[pd.DataFrame]]:
    """In runs of so many rows, but for the last."""
    run: list[pd.DataFrame] = []
    for frame in frames:
        while len(frame) >= (room := size - frame.index[0] % size):
            yield [*run, frame.iloc[:room]]
            run, frame = [], frame.iloc[room:]
            if not len(frame):
                break
        run += [frame] if len(frame) else []
    if run:
        yield run
