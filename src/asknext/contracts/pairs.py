"""The entries of a matrix that tie together the coordinates which are bought together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asknext.support.arrays import Floats, Ints

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each batch holds blocks of coordinates of one size, a block to a column.

    A flat array of entries holds each batch in turn, with the shape (size, size, blocks).

    >>> pairs = Pairs((np.array([[0], [2]]),))
    >>> pairs.rows, pairs.columns
    (array([0, 0, 2, 2]), array([0, 2, 0, 2]))
    """

    batches: tuple[Ints, ...] = ()

    def __len__(self) -> int:
        return sum(len(members) * members.size for members in self.batches)

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([np.empty(0, int), *(each.repeat(len(each), axis=0).ravel() for each in self.batches)])

    @cached_property
    def columns(self) -> Ints:
        return np.concatenate([np.empty(0, int), *(np.tile(each.ravel(), len(each)) for each in self.batches)])

    def squares(self, entries: np.ndarray) -> Iterator[np.ndarray]:
        """A view of each batch's part of the entries."""
        for members in self.batches:
            part, entries = np.split(entries, [len(members) * members.size])
            yield part.reshape(len(members), *members.shape)

    def products(self, factors: Callable[[Ints], tuple[np.ndarray, np.ndarray]]) -> Floats:
        """The entries of ABᵀ, where `factors` gives some rows of A and of B."""
        entries = np.empty(len(self))
        for members, square in zip(self.batches, self.squares(entries), strict=True):
            for start in range(0, members.shape[1], step := max(1, _ROWS_AT_ONCE // len(members))):
                blocks = members[:, start : start + step].T
                left, right = (rows.reshape(*blocks.shape, rows.shape[1]) for rows in factors(blocks.ravel()))
                square[..., start : start + step] = (left @ right.swapaxes(1, 2)).transpose(1, 2, 0)
        return entries


NO_PAIRS = Pairs()
