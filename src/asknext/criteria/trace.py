"""Criteria that minimise tr(W Q[−C]⁻¹), and differ only in the matrix that they take for Q."""

from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from asknext.contracts.capabilities import HasCovariance, HasExpectedInformation, HasInformationAtMode
from asknext.contracts.criteria import Objective
from asknext.engine.trace import TraceObjective
from asknext.problem.design import TERMS, Design


@dataclass(frozen=True)
class BestLinear:
    """Q is the inverse of the posterior covariance. The objective is a ceiling on the Bayes risk."""

    needs: ClassVar[tuple[type, ...]] = (HasCovariance,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasCovariance, design: Design, rng: Generator) -> Objective:
        return TraceObjective(model.covariance(), design)


@dataclass(frozen=True)
class CramerRao:
    """Q is the Bayesian Fisher information. The objective is a floor (Wang et al., Proposition 1)."""

    needs: ClassVar[tuple[type, ...]] = (HasExpectedInformation,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasExpectedInformation, design: Design, rng: Generator) -> Objective:
        return TraceObjective(model.expected_information(), design)


@dataclass(frozen=True)
class Laplace:
    """Q is the Hessian at the posterior's mode. The objective is neither a floor nor a ceiling."""

    needs: ClassVar[tuple[type, ...]] = (HasInformationAtMode,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasInformationAtMode, design: Design, rng: Generator) -> Objective:
        return TraceObjective(model.information_at_mode(), design)
