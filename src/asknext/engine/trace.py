"""The trace objective: the fall in tr(WΣ) that a measurement brings (Wang et al., Proposition 2)."""

from typing import NamedTuple

import numpy as np

from asknext.contracts.covariances import Belief, Estimating, Pairs
from asknext.covariance.tracking import EXHAUSTED
from asknext.problem.design import Design
from asknext.support.arrays import Floats, Ints, Partition, ratio

# ΣWΣ is updated by subtraction. Once it has fallen this far, too few digits are left to rank by.
_CANCELLATION = 1e-5
_DISAGREEMENT = 1e-6


class Step(NamedTuple):
    """One measured item: the fall in total risk, its own part of that, and the risk of the unrevealed items after."""

    item: int
    gain: float
    own_gain: float
    open_risk: float


class TraceObjective:
    """Gains under a Gaussian belief, with weights, noise, nuisance coordinates and lots of several coordinates.

    Attributes
    ----------
    open_risk
        The weighted variance of the items not yet revealed.
    steps
        A record of every item added.
    """

    def __init__(self, belief: Belief, design: Design) -> None:
        self.belief, self.design = belief, design
        owned = belief.owner >= 0
        self.weights = np.where(owned, design.weight[belief.owner], 0)
        self.noise = design.noise[belief.owner] + belief.noise
        self.coordinates = Partition(belief.owner, len(design.weight))
        self.blocks = _Blocks(np.where(owned, design.lot[belief.owner], -1), len(design.lots.sizes))
        self._open_weights = self.weights * ~design.revealed[belief.owner]
        self._covariance, self._largest_gain, self._candidates = belief.covariance, 0.0, design.allowed.copy()
        self._start_tracking()
        self.steps: list[Step] = []
        self.first_open_risk, self.first_variances = self.open_risk, self.variances.copy()
        self.first_gains = TraceObjective.gains(self) if belief.covariance.submodular and not self._estimating else None

    @property
    def variances(self) -> Floats:
        return self.tracker.marginal

    @property
    def added(self) -> list[int]:
        return [step.item for step in self.steps]

    @property
    def gain(self) -> float:
        return sum(step.gain for step in self.steps)

    @property
    def open_risk(self) -> float:
        # Not BLAS, whose threads would go on spinning while the next solve wants the cores.
        return max(float(np.einsum("i,i", self._open_weights, self.variances)), 0.0)

    @property
    def _appeal(self) -> Floats:
        """What the greedy loop will multiply each gain by, so that exact work goes to items that it might pick."""
        return self._candidates / (1.0 if self.design.price is None else self.design.price)

    def gains(self) -> Floats:
        if self.blocks.plain and self._estimating:
            return self._estimating.rescored(self.noise, self._appeal)
        return self.blocks.gains(self.tracker.variance, self.tracker.reach, self.noise, self._floor)

    def add(self, item: int) -> None:
        gain = own_gain = 0.0
        own = self.coordinates[item]
        for coordinate in own:
            u, fall = self.observe(int(coordinate))
            gain, own_gain = gain + fall, own_gain + float(self.weights[own] @ u[own] ** 2)
        self._open_weights[own], self._candidates[item] = 0, False
        self.steps.append(Step(item, gain, own_gain, self.open_risk))

    def observe(self, coordinate: int) -> tuple[Floats, float]:
        """Measure one coordinate. Returns the u for which Σ falls by uuᵀ, and the gain."""
        tracker, noise = self.tracker, self.noise[coordinate]
        if tracker.variance[coordinate] <= self._floor[coordinate]:
            return np.zeros(len(self.weights)), 0.0
        claimed = tracker.reach[coordinate] / (tracker.variance[coordinate] + noise)
        u = tracker.observe(coordinate, noise)
        self._measured.append(coordinate)
        gain = float(np.einsum("i,i,i", self.weights, u, u))
        margin = np.inf if self._estimating else _DISAGREEMENT * max(gain, self._largest_gain * _CANCELLATION)
        self._largest_gain = max(self._largest_gain, gain)
        if abs(claimed - gain) > margin or tracker.reach.max() < _CANCELLATION * self._first_reach:
            measured = np.array(self._measured)
            self._covariance = self._covariance.condition(measured, self.noise[measured]).covariance
            del tracker, self.tracker, self._estimating
            self._largest_gain = 0.0
            self._start_tracking()
        return u, gain

    def _start_tracking(self) -> None:
        self.tracker = self._covariance.track(self.weights, self.blocks.pairs)
        self._estimating = self.tracker if isinstance(self.tracker, Estimating) else None
        self._floor = EXHAUSTED * self.variances
        self._first_reach = self.tracker.reach.max()
        self._measured: list[int] = []


class _Blocks:
    """The coordinates of each lot, with lots of equal size side by side so that their gains vectorise."""

    def __init__(self, lot: Ints, count: int) -> None:
        self.count, self.plain = count, np.array_equal(lot, np.arange(count))
        self.batches: list[tuple[Ints, Ints, Ints]] = []
        rows, columns, stored = [np.empty(0, int)], [np.empty(0, int)], len(lot)
        partition = Partition(lot, count)
        for size in [] if self.plain else np.unique(partition.sizes[partition.sizes > 0]):
            lots, members = partition.of_size(size)
            i, j = np.triu_indices(size, 1)
            # Where the tracker keeps entry (i, j) of each lot.
            entry = np.empty((size, size, len(lots)), int)
            entry[np.diag_indices(size)] = members
            entry[i, j] = entry[j, i] = stored + np.arange(len(i) * len(lots)).reshape(len(i), len(lots))
            stored += len(i) * len(lots)
            rows.append(members[i].ravel())
            columns.append(members[j].ravel())
            self.batches.append((lots, members, entry))
        self.pairs = Pairs(np.concatenate(rows), np.concatenate(columns))

    def gains(self, variance: Floats, reach: Floats, noise: Floats, floor: Floats) -> Floats:
        """tr[(Σ_BB + T)⁺ (ΣWΣ)_BB] for each lot B, by measuring its coordinates one after another."""
        if self.plain:
            return np.divide(reach, variance + noise, out=np.zeros(self.count), where=(variance > floor) & (reach > 0))
        gains = np.zeros(self.count)
        for lots, members, entry in self.batches:
            d, g = variance[entry], reach[entry]
            for coordinate in members:
                inverse = ratio(d[0, 0] > floor[coordinate], d[0, 0] + noise[coordinate])
                gains[lots] += np.maximum(g[0, 0], 0) * inverse
                slope = d[0, 1:] * inverse
                cross = slope[:, None] * (g[0, 1:] - 0.5 * g[0, 0] * slope)
                d, g = d[1:, 1:] - slope[:, None] * d[0, 1:], g[1:, 1:] - cross - cross.swapaxes(0, 1)
        return gains
