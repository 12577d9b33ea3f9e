"""What orders the items."""

from typing import Any, ClassVar, Protocol

import numpy as np

from asknext.problem.design import Design
from asknext.support.arrays import Floats


class Objective(Protocol):
    """All that the greedy loop knows of a criterion."""

    def gains(self) -> Floats:
        """A score for buying each of the design's lots next. Higher is better."""

    def add(self, item: int) -> None: ...


class Criterion(Protocol):
    """Frozen settings that order the items of any model with the capability that they need."""

    needs: ClassVar[tuple[type, ...]]
    """The model must offer one of these, if any is listed."""

    honours: ClassVar[frozenset[str]]
    """The terms of a design that it takes into account."""

    def start(self, model: Any, design: Design, rng: np.random.Generator) -> Objective: ...
