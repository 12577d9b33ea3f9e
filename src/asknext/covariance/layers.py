"""Independent covariances, each over some of the coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from asknext.contracts.covariances import Conditioned, Covariance, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.support.arrays import Floats, Ints, Partition


@dataclass(frozen=True, eq=False)
class Layers:
    """A block-diagonal Σ, where coordinate i belongs to `parts[layer[i]]`. A measurement costs what it does there."""

    parts: Sequence[Covariance]
    layer: Ints
    solver: ClassVar[str] = "low-rank"
    submodular: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return len(self.layer)

    @cached_property
    def members(self) -> Partition:
        return Partition(self.layer, len(self.parts))

    @cached_property
    def within(self) -> Ints:
        """Each coordinate's position in its part."""
        return np.asarray(np.argsort(self.members.members) - self.members.starts[self.layer])

    def variances(self) -> Floats:
        return self._joined([part.variances() for part in self.parts])

    def multiply(self, vectors: Floats) -> Floats:
        return self._joined([part.multiply(vectors[self.members[at]]) for at, part in enumerate(self.parts)])

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        layer, within = self.layer[coordinates], self.within[coordinates]
        each = [part.condition(within[layer == at], noise[layer == at]) for at, part in enumerate(self.parts)]

        def shift(surprise: Floats) -> Floats:
            return self._joined([part.shift(surprise[layer == at]) for at, part in enumerate(each)])

        return Conditioned(replace(self, parts=[part.covariance for part in each]), shift)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        return _LayeredTracker(self, weights, pairs)

    def _joined(self, pieces: list[Floats]) -> Floats:
        return np.concatenate(pieces)[self.members.starts[self.layer] + self.within]


class _LayeredTracker:
    """Each block of the pairs must lie in one layer."""

    def __init__(self, layers: Layers, weights: Floats, pairs: Pairs) -> None:
        self._layers, self._trackers, self._slots = layers, [], []
        self.variance, self.reach = np.empty((2, layers.size))
        self.marginal, self._across, self._changed = self.variance, np.empty((2, len(pairs))), set[int]()
        for at, part in enumerate(layers.parts):
            inside = (layers.within[members[:, layers.layer[members[0]] == at]] for members in pairs.batches)
            self._trackers.append(part.track(weights[layers.members[at]], Pairs(tuple(filter(np.size, inside)))))
            self._slots.append(np.flatnonzero(layers.layer[pairs.rows] == at))
            self._copy(at)

    def observe(self, coordinate: int, noise: float) -> Floats:
        at, u = self._layers.layer[coordinate], np.zeros(self._layers.size)
        u[self._layers.members[at]] = self._trackers[at].observe(self._layers.within[coordinate], noise)
        self._copy(at)
        return u

    def across(self) -> Floats:
        while self._changed:
            at = self._changed.pop()
            self._across[:, self._slots[at]] = self._trackers[at].across()
        return self._across

    def _copy(self, at: int) -> None:
        own, tracker = self._layers.members[at], self._trackers[at]
        self.variance[own], self.reach[own] = tracker.variance, tracker.reach
        self._changed.add(at)
