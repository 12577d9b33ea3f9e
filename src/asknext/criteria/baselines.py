"""What a user would do without this library."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from asknext.contracts.capabilities import HasCovariance
from asknext.contracts.criteria import Allocation, Objective
from asknext.contracts.models import Model
from asknext.engine.greedy import FixedScores
from asknext.problem.design import TERMS, Design
from asknext.problem.picks import Reason
from asknext.support.arrays import Floats, Ints, ratio


@dataclass(frozen=True)
class MaxVariance:
    """The most uncertain items, with no regard for what one says about another."""

    needs: ClassVar[tuple[type, ...]] = (HasCovariance,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasCovariance, design: Design, rng: Generator) -> Objective:
        belief = model.covariance()
        owned = belief.owner >= 0
        owner, variance = belief.owner[owned], belief.covariance.variances()[owned]
        learnt = ratio(variance**2, variance + design.noise[owner])
        return FixedScores(design.per_lot(design.weight * np.bincount(owner, learnt, len(design.weight))))


@dataclass(frozen=True)
class Random:
    """Every affordable lot is equally likely to come next."""

    needs: ClassVar[tuple[type, ...]] = ()
    honours: ClassVar[frozenset[str]] = TERMS
    reason: ClassVar[Reason] = Reason.AUDIT

    def start(self, model: Model, design: Design, rng: Generator) -> Objective:
        # The loop divides by the price, which would favour cheap lots.
        return FixedScores(rng.random(len(design.lots.sizes)) * (1 if design.price is None else design.price))

    def sizes(self, wanted: Allocation, design: Design) -> Floats:
        return np.ones(len(design.lots.sizes))

    def draw(self, wanted: Allocation, design: Design, chances: Floats, rng: Generator) -> Ints:
        return rng.choice(np.flatnonzero(chances), round(chances.sum()), replace=False)
