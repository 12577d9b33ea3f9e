"""Criteria that minimise tr(W Q[−C]⁻¹), and differ only in the matrix that they take for Q."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.random import Generator

from asknext.contracts.capabilities import (
    HasCovariance,
    HasExpectedInformation,
    HasFullConditionals,
    HasInformationAtMode,
)
from asknext.contracts.covariances import Belief
from asknext.contracts.criteria import Objective
from asknext.engine.trace import TraceObjective
from asknext.inference.discrete.factor_graph import HasFactorGraph
from asknext.problem.design import TERMS, Design


@dataclass(frozen=True)
class Trace:
    """`belief` gets Q⁻¹ from a model that has the capability."""

    needs: tuple[type, ...]
    belief: Callable[[Any], Belief]
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: Any, design: Design, rng: Generator) -> Objective:
        return TraceObjective(self.belief(model), design)


# Q is the inverse of the posterior covariance. The objective is a ceiling on the Bayes risk.
BEST_LINEAR = Trace((HasCovariance,), lambda model: model.covariance())
# Q is the Bayesian Fisher information. The objective is a floor (Wang et al., Proposition 1).
CRAMER_RAO = Trace((HasExpectedInformation,), lambda model: model.expected_information())
# Q is the Hessian at the posterior's mode. The objective is neither a floor nor a ceiling.
LAPLACE = Trace((HasInformationAtMode,), lambda model: model.information_at_mode())
# The paper's floor on the risk of a discrete field (Proposition 3). It loosens quickly as couplings grow.
DISCRETE_BOUND = Trace((HasFullConditionals,), lambda model: model.score_information())
# A tighter floor with the same sparsity, which also holds for unordered classes and zero probabilities.
RESIDUAL_BOUND = Trace((HasFullConditionals,), lambda model: model.residual_information())
# The paper's MinCondVar: treat the states as continuous, and ignore the fields.
GAUSSIAN_RELAXATION = Trace((HasFactorGraph,), lambda model: model.gaussian_relaxation())
