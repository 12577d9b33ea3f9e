"""The rules that order the items. The table here is the source of every list of criteria."""

from asknext.contracts.criteria import Criterion
from asknext.criteria import trace
from asknext.criteria.baselines import MaxVariance, Random
from asknext.criteria.bayes_optimal import BayesOptimal
from asknext.criteria.contest import BestModel
from asknext.criteria.coverage import Coverage
from asknext.criteria.information import Entropy, MutualInformation
from asknext.criteria.sigma_optimal import SigmaOptimal
from asknext.criteria.smooth import SmoothRegression
from asknext.criteria.stratified import Stratified
from asknext.support.errors import InputError, listing

CRITERIA: dict[str, Criterion] = {
    "best-linear": trace.BEST_LINEAR,
    "smooth-regression": SmoothRegression(),
    "cramer-rao": trace.CRAMER_RAO,
    "laplace": trace.LAPLACE,
    "discrete-bound": trace.DISCRETE_BOUND,
    "residual-bound": trace.RESIDUAL_BOUND,
    "sigma-optimal": SigmaOptimal(),
    "coverage": Coverage(),
    "entropy": Entropy(),
    "mutual-information": MutualInformation(),
    "gaussian-relaxation": trace.GAUSSIAN_RELAXATION,
    "bayes-optimal": BayesOptimal(),
    "stratified": Stratified(),
    "best-model": BestModel(),
    "max-variance": MaxVariance(),
    "random": Random(),
}


def fits(criterion: Criterion, model_class: type) -> bool:
    return issubclass(model_class, criterion.needs or object)


def fitting(model_class: type) -> list[str]:
    """The names of the criteria that a class of model can serve."""
    return [name for name, criterion in CRITERIA.items() if fits(criterion, model_class)]


def named(name: str, model_class: type) -> Criterion:
    if name not in (names := fitting(model_class)):
        problem = f"does not fit {model_class.__name__}" if name in CRITERIA else "does not exist"
        raise InputError(f"the criterion {name!r} {problem}; choose from {listing(names)}")
    return CRITERIA[name]
