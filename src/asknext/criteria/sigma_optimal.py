"""Σ-optimality (Ma, Garnett and Schneider, 2013): minimise the variance of the weighted sum of all items."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from asknext.contracts.capabilities import HasCovariance, HasLaplacianField
from asknext.contracts.covariances import Belief
from asknext.contracts.criteria import Objective
from asknext.engine.trace import TraceObjective
from asknext.problem.design import TERMS, Design
from asknext.support.arrays import Floats, ratio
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
        return _SigmaObjective(belief, design)


class _SigmaObjective(TraceObjective):
    """Gains (Σw)ᵢ² / (Σᵢᵢ + τ²). A group scores the sum over its members."""

    def __init__(self, belief: Belief, design: Design) -> None:
        super().__init__(belief, design)
        self._pull = belief.covariance.multiply(self.weights)

    def gains(self) -> Floats:
        if self.blocks.plain and self._estimating:
            return self._estimating.rescored(self.noise, self._appeal, self._pull**2)
        doubt = np.where(self.variances > self._floor, self.variances + self.noise, 0)
        return self.design.per_lot(ratio(self._pull**2, doubt))

    def observe(self, coordinate: int) -> tuple[Floats, float]:
        u, gain = super().observe(coordinate)
        self._pull -= u * np.einsum("i,i", u, self.weights)
        return u, gain
