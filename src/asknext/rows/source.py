"""A pool as parts that each yield chunks, and the passes over it. Memory does not grow with the pool."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from asknext.data.naming import reject
from asknext.data.vectors import vectors_in
from asknext.io.pools import Chunk, Part
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import InputError, listing
from asknext.support.limits import require_moderate, size_of
from asknext.support.runtime import in_parallel, progress
from asknext.support.tasks import in_order, in_order_delayed

T = TypeVar("T")
Lengths = Mapping[Hashable, int]
"""For each column that is modelled, the length of its vectors, or 0 if it holds numbers."""
Draws = tuple[int, int]
"""Which stream of random numbers a part's rows take, and how far into it they start."""

_LARGEST = "the largest value of column {}"


class Reservoir(NamedTuple):
    """The rows with the least random keys, in order of key: any first few are a uniform sample too."""

    keys: Floats
    positions: Ints
    values: Floats
    frame: pd.DataFrame
    pool_rows: int

    def merged(self, other: "Reservoir", size: int) -> "Reservoir":
        """`other` follows these rows in the pool."""
        keys = np.r_[self.keys, other.keys]
        kept = np.argsort(keys, kind="stable")[:size]
        positions = np.r_[self.positions, other.positions + self.pool_rows]
        values = np.vstack([self.values, other.values])
        frame = pd.concat([part for part in (self.frame, other.frame) if len(part)] or [other.frame], ignore_index=True)
        return Reservoir(keys[kept], positions[kept], values[kept], frame.iloc[kept], self.pool_rows + other.pool_rows)


@dataclass(frozen=True, eq=False)
class Pool:
    """Each part is one task, and results are combined in the parts' order, so a Dask `client` changes nothing.

    The parts of a Dask frame are delayed, and have `starts`: how many rows come before each.
    """

    parts: Sequence[Part]
    lengths: Lengths
    client: Any = None
    starts: Sequence[int] | None = None

    @property
    def columns(self) -> list[Hashable]:
        return _coordinates(self.lengths)

    def sample(self, size: int, seed: int) -> Reservoir:
        sample = _nothing(self.columns)
        for found in self._each(partial(_sample_part, self.lengths, size, seed), "Reading the pool"):
            sample = sample.merged(found, size)
        require_moderate(size_of(sample.values), _LARGEST, self.columns)
        return sample

    def total(self, statistic: Callable[[Floats], Floats], description: str) -> Floats:
        """The sum of `statistic` over chunks of the feature columns."""
        return np.asarray(sum(self._each(partial(_total_part, self.lengths, statistic), description)))

    def _each(self, work: Callable[[Draws, Part], T], description: str) -> Iterable[T]:
        if self.starts is None:
            found = in_order(self.client, work, [((number, 0), part) for number, part in enumerate(self.parts)])
        else:
            draws = [(0, start) for start in self.starts]
            found = in_order_delayed(self.client, work, zip(draws, self.parts, strict=True))
        return progress(found, description, len(self.parts))


def _nothing(columns: Sequence[Hashable]) -> Reservoir:
    return Reservoir(np.empty(0), np.empty(0, int), np.empty((0, len(columns))), pd.DataFrame(), 0)


def _coordinates(lengths: Lengths) -> list[Hashable]:
    """The columns of numbers, and then each vector's entries, named like embedding[0]."""
    entries = (f"{name}[{at}]" for name, length in lengths.items() for at in range(length))
    return [*(name for name, length in lengths.items() if not length), *entries]


def _vectors(cells: pd.Series, length: int) -> np.ndarray:
    if (found := vectors_in(cells)) is None or found.shape[1] != length:
        complaint = f"is not a vector {length} long, as those of the first rows are"
        reject(cells.astype(str).str[:30], cells.notna().to_numpy() & (cells.astype(str) != "[]").to_numpy(), complaint)
        return np.full((len(cells), length), np.nan)
    return found


def _values(chunk: Chunk, lengths: Lengths) -> Floats:
    if absent := [name for name in lengths if name not in chunk.frame.columns]:
        raise InputError(f"{getattr(chunk, 'path', 'a part of the pool')} lacks the columns {listing(absent)}")
    values = chunk.matrix([name for name, length in lengths.items() if not length])
    with chunk.blame():
        if vectors := [_vectors(chunk.frame[name], length) for name, length in lengths.items() if length]:
            values = np.hstack([values, *vectors])
    # One chunk may hold nothing but tiny values, so those are judged on the sample.
    require_moderate(size_of(values).clip(1), _LARGEST, _coordinates(lengths))
    return values


def _sample_part(lengths: Lengths, size: int, seed: int, draws: Draws, part: Part) -> Reservoir:
    stream, start = draws
    sample, rng = _nothing(_coordinates(lengths)), np.random.Generator(np.random.PCG64([seed, stream]).advance(start))
    for chunk in part():
        values = _values(chunk, lengths)
        keys = rng.random(len(values))
        low = np.flatnonzero(keys < (sample.keys[-1] if len(sample.keys) == size else 1))
        sample = sample.merged(Reservoir(keys[low], low, values[low], chunk.frame.iloc[low], len(values)), size)
    return sample


def _total_part(lengths: Lengths, statistic: Callable[[Floats], Floats], _: Draws, part: Part) -> Any:
    total: Any = 0.0
    for chunk in part():
        values = _values(chunk, lengths)
        total += sum(in_parallel(statistic, [values[at : at + 8192] for at in range(0, len(values), 8192)]))
    return total
