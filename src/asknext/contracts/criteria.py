"""What orders the items."""

from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from asknext.contracts.covariances import Belief
from asknext.problem.design import Design
from asknext.problem.picks import Reason
from asknext.support.arrays import Floats, Ints, Mask


class Objective(Protocol):
    """All that the greedy loop knows of a criterion."""

    def gains(self) -> Floats:
        """A score for buying each of the design's lots next. Higher is better."""

    def add(self, item: int) -> None: ...


class Step(NamedTuple):
    """One measured item: the fall in total risk, its own part of that, and the risk of the unrevealed items after."""

    item: int
    gain: float
    own_gain: float
    open_risk: float


class Record(NamedTuple):
    """What measuring some items did to a belief.

    Attributes
    ----------
    first_risk, first_variances
        Of the unrevealed items, and of each coordinate, before any step.
    risk_error
        The standard error of the risks, where probes stood in for exact variances.
    submodular_gains
        Where gains can only shrink: every lot's gain before the steps, and after them.
    """

    belief: Belief
    steps: tuple[Step, ...]
    first_risk: float
    first_variances: Floats
    risk_error: float | None
    submodular_gains: tuple[Floats, Floats] | None


@runtime_checkable
class KeepsRecord(Protocol):
    """An objective whose work a forecast need not repeat."""

    def record(self) -> Record: ...


@runtime_checkable
class LooksAhead(Protocol):
    def gains_with_room(self, affordable: Mask, money: float) -> Floats:
        """In place of `gains`, when another of those lots could follow this one."""


@runtime_checkable
class HasRisk(Protocol):
    """An objective whose gains are falls in a total risk."""

    def risk(self) -> float: ...


class Reversible(Protocol):
    """An objective's state, from which lots can be taken out again."""

    @property
    def size(self) -> int:
        """How many numbers each step updates."""

    def copy(self) -> Self: ...

    def gains(self) -> Floats: ...

    def learn(self, lot: int) -> None: ...

    def forget(self, lot: int) -> float:
        """Returns the rise in risk."""


@runtime_checkable
class Exchangeable(Objective, Protocol):
    """An objective whose picks can be improved by swaps."""

    def total_gain(self) -> float: ...

    def reversible(self) -> Reversible: ...


class Criterion(Protocol):
    """Frozen settings that order the items of any model with the capability that they need."""

    honours: ClassVar[frozenset[str]]
    """The terms of a design that it takes into account."""

    @property
    def needs(self) -> tuple[type, ...]:
        """The model must offer one of these, if any is listed."""

    def start(self, model: Any, design: Design, rng: np.random.Generator) -> Objective: ...


class Allocation(NamedTuple):
    """An item's chance is in proportion to its `size`, and the draws are spread along the `order`.

    `rule` and `spread` are their tags in the record of the draw.
    """

    size: Floats
    order: Floats
    rule: int = 0
    spread: int = 0


@runtime_checkable
class Sampler(Protocol):
    """A criterion that can draw a sample for a figure."""

    reason: ClassVar[Reason]

    def sizes(self, wanted: Allocation, design: Design) -> Floats:
        """Each lot's chance is in proportion to this."""

    def draw(self, wanted: Allocation, design: Design, chances: Floats, rng: np.random.Generator) -> Ints:
        """Lots, in any order."""
