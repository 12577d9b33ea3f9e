"""The trace objective: the fall in tr(WΣ) that a measurement brings (Wang et al., Proposition 2)."""

from typing import Any

import numpy as np

from asknext.contracts.covariances import Belief, Estimating
from asknext.contracts.criteria import Record, Step
from asknext.covariance.sequential import in_turn
from asknext.covariance.tracking import EXHAUSTED, Entries
from asknext.engine.blocks import Blocks
from asknext.engine.reversible import Problem, ReversibleTrace
from asknext.problem.design import Design
from asknext.support.arrays import Floats, Ints, Partition, ratio
from asknext.support.errors import InputError

# ΣWΣ is updated by subtraction. Once it has fallen this far, too few digits are left to rank by.
_CANCELLATION = 1e-5
# A gain may differ from its claim by this share, or by so many roundings of a tracker in single precision.
_DISAGREEMENT, _ROUNDINGS = 1e-6, 1e4
_TRACE_OF_NOISE = 1e-9


class TraceObjective:
    """Gains under a Gaussian belief, with weights, noise, nuisance coordinates and lots of several coordinates."""

    def __init__(self, belief: Belief, design: Design) -> None:
        self.belief, self.design = belief, design
        owned = belief.owner >= 0
        self.weights = np.where(owned, design.weight[belief.owner], 0)
        self.noise = design.noise[belief.owner] + belief.noise
        self.coordinates = Partition(belief.owner, len(design.weight))
        self.blocks = Blocks(np.where(owned, design.lot[belief.owner], -1), len(design.lots.sizes), belief.layer)
        self._open_weights = self.weights * ~design.revealed[belief.owner]
        self._covariance, self._largest_gain, self._candidates = belief.covariance, 0.0, design.allowed.copy()
        self._start_tracking()
        self._steps: list[Step] = []
        self._first_risk, self._first_variances = self.risk(), self.variances.copy()
        self._first_gains = self.gains() if belief.covariance.submodular and not self._estimating else None

    @property
    def variances(self) -> Floats:
        return self.tracker.marginal

    def total_gain(self) -> float:
        """Replayed with a trace of noise, since rounding alone can make much of two nearly equal measurements."""
        noise = (self.noise + _TRACE_OF_NOISE * self._first_variances)[measured := self._all_measured]
        effects = in_turn(self.belief.covariance, measured.tolist(), noise).effects
        return float(np.einsum("ki,ki,i->", effects, effects, self.weights))

    def risk(self) -> float:
        """The weighted variance of the items not yet revealed."""
        # Not BLAS, whose threads would go on spinning while the next solve wants the cores.
        return max(float(np.einsum("i,i", self._open_weights, self.variances)), 0.0)

    def record(self) -> Record:
        error = self._estimating.risk_error if self._estimating else None
        gains = None if self._first_gains is None else (self._first_gains, self.gains())
        return Record(self.belief, tuple(self._steps), self._first_risk, self._first_variances, error, gains)

    def reversible(self) -> ReversibleTrace:
        if self._estimating:
            raise InputError("the exchange pass needs exact variances, which the solver randomized does not give")
        problem = Problem(self.belief.covariance, self.weights, self.noise, self._first_variances, self.blocks)
        entries = Entries.copy_of(self.tracker, self.blocks.pairs)
        return ReversibleTrace.after(problem, self._all_measured, entries)

    @property
    def _all_measured(self) -> Ints:
        return np.concatenate([np.empty(0, int), *(self.coordinates[step.item] for step in self._steps)])

    @property
    def _appeal(self) -> Floats:
        """What the greedy loop will multiply each gain by, so that exact work goes to items that it might pick."""
        return self._candidates / (1.0 if self.design.price is None else self.design.price)

    def gains(self) -> Floats:
        if self.blocks.plain and self._estimating:
            return self._estimating.rescored(self.noise, self._appeal)
        return self.blocks.gains(self.tracker, self.noise, self._floor)

    def gains_with(self, numerator: Floats) -> Floats:
        """The gains if `numerator` took the place of diag(ΣWΣ). A lot scores the sum over its items."""
        if self.blocks.plain and self._estimating:
            return self._estimating.rescored(self.noise, self._appeal, numerator)
        doubt = np.where(self.variances > self._floor, self.variances + self.noise, 0)
        return self.design.per_lot(ratio(numerator, doubt))

    def add(self, item: int) -> None:
        self.measure(item)

    def measure(self, item: int) -> list[Floats]:
        """Add an item. Returns, for each of its coordinates, the u for which Σ falls by uuᵀ."""
        own = self.coordinates[item]
        found = [self._observe(int(coordinate)) for coordinate in own]
        own_gain = sum(float(self.weights[own] @ u[own] ** 2) for u, _ in found)
        self._open_weights[own], self._candidates[item] = 0, False
        self._steps.append(Step(item, sum(gain for _, gain in found), own_gain, self.risk()))
        return [u for u, _ in found]

    def _observe(self, coordinate: int) -> tuple[Floats, float]:
        tracker, noise = self.tracker, self.noise[coordinate]
        if tracker.variance[coordinate] <= self._floor[coordinate]:
            return np.zeros(len(self.weights)), 0.0
        claimed = tracker.reach[coordinate] / (tracker.variance[coordinate] + noise)
        u = tracker.observe(coordinate, noise)
        self._measured.append(coordinate)
        gain = float(np.einsum("i,i,i", self.weights, u, u))
        allowed = max(_DISAGREEMENT, _ROUNDINGS * tracker.rounding) if isinstance(tracker, Entries) else _DISAGREEMENT
        margin = np.inf if self._estimating else allowed * max(gain, self._largest_gain * _CANCELLATION)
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


class Afresh:
    """The guide of a model that has no slow part to keep."""

    def objective(self, model: Any, design: Design) -> TraceObjective:
        return TraceObjective(model.information_at_mode(), model.adjusted(design))
