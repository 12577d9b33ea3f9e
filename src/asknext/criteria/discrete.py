"""Criteria for discrete fields that run the trace objective on a sparse matrix."""

from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from asknext.contracts.capabilities import HasFullConditionals
from asknext.contracts.criteria import Objective
from asknext.engine.trace import TraceObjective
from asknext.inference.discrete.factor_graph import HasFactorGraph
from asknext.problem.design import TERMS, Design


@dataclass(frozen=True)
class DiscreteBound:
    """The paper's floor on the risk (Proposition 3). It loosens quickly as couplings grow."""

    needs: ClassVar[tuple[type, ...]] = (HasFullConditionals,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasFullConditionals, design: Design, rng: Generator) -> Objective:
        return TraceObjective(model.score_information(), design)


@dataclass(frozen=True)
class ResidualBound:
    """A tighter floor with the same sparsity, which also holds for unordered classes and zero probabilities."""

    needs: ClassVar[tuple[type, ...]] = (HasFullConditionals,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasFullConditionals, design: Design, rng: Generator) -> Objective:
        return TraceObjective(model.residual_information(), design)


@dataclass(frozen=True)
class GaussianRelaxation:
    """The paper's MinCondVar: treat the states as continuous, and ignore the fields."""

    needs: ClassVar[tuple[type, ...]] = (HasFactorGraph,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasFactorGraph, design: Design, rng: Generator) -> Objective:
        return TraceObjective(model.gaussian_relaxation(), design)
