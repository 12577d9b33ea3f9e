"""Σ-optimality (Ma, Garnett and Schneider, 2013): minimise the variance of the weighted sum of all items."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from asknext.contracts.capabilities import HasCovariance, HasLaplacianField
from asknext.contracts.covariances import Belief
from asknext.contracts.criteria import Objective, Record
from asknext.engine.trace import TraceObjective
from asknext.problem.design import TERMS, Design
from asknext.support.arrays import Floats
from asknext.support.errors import InputError


@dataclass(frozen=True)
class SigmaOptimal:
    """Favours the centres of large clusters, where the trace is drawn to outliers. On a graph it uses the Laplacian."""

    needs: ClassVar[tuple[type, ...]] = (HasCovariance,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasCovariance, design: Design, rng: Generator) -> Objective:
        belief = model.laplacian_field() if isinstance(model, HasLaplacianField) else model.covariance()
        if not np.array_equal(belief.owner, np.arange(len(design.weight))):
            raise InputError(
                "sigma-optimal sums one number for each item, which unordered classes lack; use best-linear"
            )
        return SigmaObjective(belief, design)


class SigmaObjective:
    """Gains (Σw)ᵢ² / (Σᵢᵢ + τ²)."""

    def __init__(self, belief: Belief, design: Design) -> None:
        self._trace = TraceObjective(belief, design)
        self._pull = belief.covariance.multiply(self._trace.weights)

    def gains(self, favour: Floats | float = 1.0) -> Floats:
        return self._trace.gains_with(self._pull**2) * favour

    def add(self, item: int) -> None:
        for u in self._trace.measure(item):
            self._pull -= u * np.einsum("i,i", u, self._trace.weights)

    def record(self) -> Record:
        return self._trace.record()
