"""Greedy on what a smooth regression of the draws explains."""

from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from asknext.contracts.criteria import Objective
from asknext.inference.smooth.search import Search
from asknext.inference.smooth.study import HasRegression
from asknext.problem.design import TERMS, Design


@dataclass(frozen=True)
class SmoothRegression:
    """It sees curves and interactions that a covariance cannot. For a decision, it scores the value of information."""

    needs: ClassVar[tuple[type, ...]] = (HasRegression,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasRegression, design: Design, rng: Generator) -> Objective:
        return Search(model.study(design), design)
