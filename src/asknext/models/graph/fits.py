"""Classes and numbers on a graph, shaped alike so that the model need not know which it holds."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Forecast, Proposal
from asknext.inference.gaussian_process.regression import ClassRegression, NumberRegression
from asknext.models.graph.forecast import replay, share_wrong
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Classes, Numbers
from asknext.support.errors import warn


class ClassFit:
    def __init__(self, kernel: Covariance, known: Known, classes: pd.Index) -> None:
        self._regression, self._known, self._classes = ClassRegression(kernel, known, len(classes)), known, classes

    @cached_property
    def belief(self) -> Belief:
        fit = self._regression
        return Belief.over_items(fit.posterior.covariance if len(self._known) else fit.kernel, fit.nugget)

    def table(self, items: pd.Index) -> pd.DataFrame:
        return Classes(self._classes).table(items, self._regression.probabilities, self._known)

    def adjusted(self, design: Design) -> Design:
        return design

    def forecast(self, proposal: Proposal) -> Forecast:
        classes, anchor = max(2, len(self._classes)), np.ones(self.belief.covariance.size)
        if len(self._classes) > 1:
            # Start each node from its calibrated chance of being wrong.
            now = share_wrong(1 - self.belief.covariance.variances(), classes)
            anchor = (1 - self._regression.probabilities.max(axis=1)) / np.maximum(now, 1e-9)
        return replay(self.belief, proposal, lambda variances: anchor * share_wrong(1 - variances, classes))

    def warn_of_limits(self) -> None:
        if len(self._classes) < 2:
            warn(
                "until labels of two classes are known, the forecast is the share wrong if there were two equal "
                "classes that follow the edges; it ranks plans, but the real error depends on the real classes"
            )


class NumberFit:
    def __init__(self, kernel: Covariance, known: Known, classes: pd.Index) -> None:
        self._regression, self._known = NumberRegression(kernel, known), known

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
        fit = self._regression
        found = replay(self.belief, proposal, lambda variances: variances + fit.nugget)
        gain, own_gain, risk = (fit.variance * part for part in (found.gain, found.own_gain, found.error))
        return replace(found, gain=gain, own_gain=own_gain, error=np.sqrt(risk))

    def warn_of_limits(self) -> None:
        if len(np.unique(self._known.value)) < 2:
            warn(
                "until two different values are known, errors and noise are in units of the values' standard deviation"
            )
