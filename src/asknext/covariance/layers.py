"""Independent covariances of one size, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from asknext.contracts.covariances import NO_PAIRS, Conditioned, Covariance, Pairs, Tracker
from asknext.covariance.tracking import Entries
from asknext.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Layers:
    """A block-diagonal Σ. A measurement costs what it does in its own layer."""

    parts: Sequence[Covariance]
    solver: ClassVar[str] = "low-rank"
    submodular: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return len(self.parts) * self.parts[0].size

    def variances(self) -> Floats:
        return np.concatenate([part.variances() for part in self.parts])

    def multiply(self, vectors: Floats) -> Floats:
        pieces = np.split(vectors, len(self.parts))
        return np.concatenate([part.multiply(piece) for part, piece in zip(self.parts, pieces, strict=True)])

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        layer, within = np.divmod(coordinates, self.parts[0].size)
        each = [part.condition(within[layer == at], noise[layer == at]) for at, part in enumerate(self.parts)]

        def shift(surprise: Floats) -> Floats:
            return np.concatenate([part.shift(surprise[layer == at]) for at, part in enumerate(each)])

        return Conditioned(Layers([part.covariance for part in each]), shift)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        return _Tracker(self.parts, weights, pairs)


class _Tracker(Entries):
    def __init__(self, parts: Sequence[Covariance], weights: Floats, pairs: Pairs) -> None:
        super().__init__(np.zeros(stored := len(weights) + len(pairs.rows)), np.zeros(stored), pairs)
        self._height, self._trackers, self._slots = parts[0].size, [], []
        (layer, rows), (other, columns) = (np.divmod(each, self._height) for each in pairs)
        for at, part in enumerate(parts):
            own, inside = at * self._height + np.arange(self._height), np.flatnonzero((layer == at) & (other == at))
            self._trackers.append(part.track(weights[own], Pairs(rows[inside], columns[inside])))
            self._slots.append(np.r_[own, len(weights) + inside])
            self._copy(at)

    def observe(self, coordinate: int, noise: float) -> Floats:
        (at, within), u = divmod(coordinate, self._height), np.zeros((len(self._trackers), self._height))
        u[at] = self._trackers[at].observe(within, noise)
        self._copy(at)
        return u.ravel()

    def _copy(self, at: int) -> None:
        slots, tracker = self._slots[at], self._trackers[at]
        self.variance[slots], self.reach[slots] = tracker.variance, tracker.reach
