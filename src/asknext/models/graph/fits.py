"""Classes and numbers on a graph, shaped alike so that the model need not know which it holds."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.classification import Classification
from asknext.inference.gaussian_process.graph_fields import Fields
from asknext.inference.gaussian_process.regression import NumberRegression
from asknext.models.graph.forecast import (
    CLASS_COUNTS,
    blindness,
    class_forecast,
    number_forecast,
    prior_errors,
    prior_forecast,
    standard_information,
)
from asknext.problem.classes import Classes
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Numbers, Outcome
from asknext.support.arrays import Floats
from asknext.support.errors import warn


class ClassFit:
    def __init__(self, fields: Fields, known: Known, outcome: Classes) -> None:
        self._fields, self._known, self._outcome, self._count = fields, known, outcome, outcome.declared_count
        self._seen, label = np.unique(known.value.astype(int), return_inverse=True)
        self._fit = Classification(fields.contrast_kernel, known.index, label)

    @cached_property
    def belief(self) -> Belief:
        return Belief.over_items(
            self._fit.posterior.covariance if len(self._known) else self._fit.kernel, constants.LABEL_NOISE
        )

    def table(self, items: pd.Index) -> pd.DataFrame:
        return self._outcome.table_with_unseen(items, self._probabilities, self._unseen, self._known)

    def adjusted(self, design: Design) -> Design:
        return design

    def forecast(self, proposal: Proposal) -> Forecast:
        if len(self._seen) < 2:
            return prior_forecast(self.belief, proposal, self._guesses, self._standard, len(self._seen))
        guess = 1 - 1 / (self._count or len(self._seen) + np.count_nonzero(self._fit.counts == 1) / 2)
        return class_forecast(self.belief, proposal, 1 - self._probabilities.max(axis=1), guess, len(self._known))

    def warn_of_limits(self) -> None:
        if len(self._seen) < 2:
            warn(
                "until labels of two classes are known, nothing shows how well the links predict the classes; the "
                "figures are what other graphs would suggest" + ("" if self._count else ", and assume 2 to 30 classes")
            )
        elif self._fit.leaning:
            warn(
                "the links do not predict the known labels as well as the classes' plain frequencies do, so the "
                "estimates lean on those; chosen nodes are untypical, and the criterion random would serve better"
            )

    @cached_property
    def _probabilities(self) -> Floats:
        reached = np.isin(self._fields.parts, self._fields.parts[self._known.index])
        return self._outcome.with_unseen(self._fit.probabilities(reached), self._seen, self._unseen)

    @cached_property
    def _unseen(self) -> Floats:
        """Each node's chance of a class that no label has shown."""
        labels, missing = len(self._known), (self._count or np.inf) - len(self._seen)
        if len(self._seen) == 1:
            knots = np.linspace(0, 1, 201)
            chances = prior_errors(knots, self._guesses, self._standard).mean(axis=(0, 1)) * (knots > 0)
            return np.interp(blindness(1 - self._fit.explained), knots, chances)
        # Good and Turing's estimate, unless the user's count says more.
        share = (int(np.sum(self._fit.counts == 1)) + 0.5) / (labels + 1)
        share = max(share, missing / (labels + self._count)) * bool(missing) if self._count else share
        return share * (1 - np.sqrt(self._fit.explained)) ** constants.NOVELTY_POWER

    @property
    def _guesses(self) -> Floats:
        """The error of a blind guess. Many labels of one class suggest that it is by far the commonest."""
        return (1 - 1 / (np.array([self._count]) if self._count else CLASS_COUNTS)) * min(1, 3 / (len(self._known) + 2))

    @cached_property
    def _standard(self) -> float:
        return standard_information(
            Belief.over_items(self._fit.kernel, constants.LABEL_NOISE), self._fields.adjacency.sum(axis=1)
        )


class NumberFit:
    def __init__(self, fields: Fields, known: Known, outcome: Outcome) -> None:
        self._regression, self._known = NumberRegression(fields.kernel, known), known

    @cached_property
    def belief(self) -> Belief:
        fit = self._regression
        return Belief.over_items(fit.posterior.covariance if len(self._known) else fit.kernel, fit.nugget)

    def table(self, items: pd.Index) -> pd.DataFrame:
        return Numbers().table(items, *self._regression.moments(), self._known)

    def adjusted(self, design: Design) -> Design:
        """The fields have no units, so neither may the noise that a criterion adds to them."""
        return replace(design, noise=design.noise / self._regression.variance)

    def forecast(self, proposal: Proposal) -> Forecast:
        values = len(self._known) if self._known.varies else 0
        return number_forecast(self.belief, proposal, self._regression.variance, values)

    def warn_of_limits(self) -> None:
        if not self._known.varies:
            warn(
                "until two different values are known, errors and noise are in units of the values' standard deviation"
            )
