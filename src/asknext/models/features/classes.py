"""Classes by Gaussian-process regression on one-hot labels. Picks go to what is still in doubt."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, log_softmax, logit, ndtri, softmax

from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.engine.forecast import open_count, open_means, replayed_losses
from asknext.inference.learnt_kernel import constants
from asknext.inference.learnt_kernel.posterior import Posterior
from asknext.models.features.space import Space
from asknext.problem.classes import Classes
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.picks import Picks
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.errors import InputError, warn

_STEPS = np.linspace(-3, 3, 25)
_FLOOR, _MOST_LEAD = 0.005, 10


@dataclass(frozen=True, eq=False)
class ClassFit:
    space: Space
    known: Known
    outcome: Classes

    def table(self, items: pd.Index) -> pd.DataFrame:
        p = self.outcome.with_unseen(self._probabilities, self._seen, unseen := np.full(len(items), self._unseen))
        return self.outcome.table_with_unseen(items, p, unseen, self.known)

    @cached_property
    def belief(self) -> Belief:
        """Under the prior's scales: learnt ones would confirm themselves, and picked no better on real tables."""
        prior, size = replace(self.space.for_classes, nugget=constants.PICK_NOISE), len(self.space.columns.points)
        posterior = Posterior(prior.kernel(np.zeros(prior.size)), self.known.index, np.zeros(len(self.known)))
        emphasis = np.ones(size)
        if len(self._seen) > 1:
            leading = np.partition(self._scores, -2, axis=1)
            emphasis = np.exp(
                -constants.FOCUS / 2 * pd.Series(leading[:, -1] - leading[:, -2]).rank(pct=True).to_numpy()
            )
        return Belief.over_items(posterior.covariance(emphasis, self.space.seed), prior.nugget)

    def adjusted(self, design: Design) -> Design:
        return design

    def forecast(self, proposal: Proposal) -> Forecast:
        """The odds of an error fall as a power of the labels, where picks count as the random ones they are worth."""
        found, labels = replayed_losses(self.belief, proposal, lambda variances: variances), len(self.known)
        counts = labels + len(proposal.design.pending) + np.r_[0, self._worth(found.gain, proposal)]
        if tested := len(self._seen) > 1:
            now = open_means(1 - self._probabilities.max(axis=1) * (1 - self._unseen), proposal)
            odds = logit(np.clip(now, 1e-9, 1 - 1e-9)) - constants.LEARNING * np.log(counts / labels)
            doubt = constants.CLASS_MISS**2 * (0.5 + 20 / (20 + labels) + np.log(counts / labels))
        else:
            odds = np.log(constants.FIRST_ODDS) - constants.FIRST_LEARNING * np.log1p(counts / 2)
            if classes := self.outcome.declared_count:
                # No worse than a guess, and the rows of a class that no label has shown are all wrong.
                shown = np.maximum(labels + np.arange(len(counts)), 1)
                odds = logit(np.clip(expit(odds), 1 - shown / classes, 1 - 1 / classes))
            doubt = constants.FIRST_MISS**2 * np.ones(len(counts))
        error, left = expit(odds), open_count(proposal)
        spread = np.sqrt(doubt + np.minimum(ratio(1, left * error * (1 - error)), 4))
        low, high = expit(odds + ndtri(RANGE)[:, None] * spread) * (left > 0)
        solver = self.belief.covariance.solver
        return replace(found, error=error * (left > 0), solver=solver, low=low, high=high, is_prior=not tested)

    def _worth(self, gain: Floats, proposal: Proposal) -> Floats:
        """Of each prefix of the picks, by its gain beside that of as many random rows."""
        design, rng = proposal.design, np.random.default_rng(self.space.seed)
        drawn = rng.permutation(np.flatnonzero(design.open_weights([]) + design.allowed))[: len(gain)]
        random = replayed_losses(self.belief, Proposal(Picks.of(drawn.tolist()), design), lambda variances: variances)
        lead = ratio(np.cumsum(gain), np.cumsum(random.gain)).clip(1 / _MOST_LEAD, _MOST_LEAD)
        return np.maximum.accumulate(np.arange(1, len(gain) + 1) * lead)

    def importance(self) -> pd.Series:
        return self.space.importance(self._posterior, self._values)

    def parameters(self) -> pd.DataFrame:
        raise InputError("only kriging of numbers and a formula have parameters; see `importance` for the columns")

    def warn_of_limits(self) -> None:
        if len(self._seen) < 2:
            warn(
                "until labels of two classes are known, nothing shows how well the features predict the classes; the "
                "figures are what other tables would suggest"
            )

    @cached_property
    def _seen(self) -> Ints:
        return np.unique(self.known.value).astype(int)

    @cached_property
    def _labels(self) -> Floats:
        return (self.known.value[:, None] == self._seen).astype(float)

    @cached_property
    def _sd(self) -> float:
        return float(np.sqrt(ratio(self._labels.var(axis=0).sum(), len(self._seen) - 1))) or 1.0

    @cached_property
    def _values(self) -> Floats:
        return (self._labels - self._labels.mean(axis=0)) / self._sd

    @cached_property
    def _posterior(self) -> Posterior:
        """Labels are far from normal, so each counts for less in learning the scales."""
        prior, worth, exact = self.space.for_classes, constants.LABEL_WORTH, np.zeros(len(self.known))
        draws = self.space.draws(
            prior, self.known.index, self._values * worth**0.5, exact, worth * (len(self._seen) - 1)
        )
        return Posterior(prior.kernel(draws.mean(axis=0)), self.known.index, exact)

    @cached_property
    def _scores(self) -> Floats:
        means, variances = self._posterior.moments(self._values)
        return self._standardised(means, variances + self._posterior.kernel.scales.nugget)

    def _standardised(self, means: Floats, variances: Floats) -> Floats:
        return (means + self._labels.mean(axis=0) / self._sd) / np.sqrt(variances)[:, None]

    @cached_property
    def _probabilities(self) -> Floats:
        """Among the classes seen. The factor from scores to log odds is learnt by leaving each label out."""
        if len(self._seen) < 2:
            return np.ones((len(self.space.columns.points), 1))
        # The only label of a class cannot be predicted from the others.
        testable = self._labels @ self._labels.sum(axis=0) > 1
        scores = self._standardised(*self._posterior.left_out(self._values))[testable]
        factors = constants.SHARPNESS * np.exp(constants.SHARPNESS_SD * _STEPS)
        fits = [np.vdot(log_softmax(factor * scores, axis=1), self._labels[testable]) for factor in factors]
        factor = np.exp(softmax(fits - _STEPS**2 / 2) @ np.log(factors))
        return (1 - _FLOOR) * softmax(factor * self._scores, axis=1) + _FLOOR / len(self._seen)

    @property
    def _unseen(self) -> float:
        """A row's chance of a class that no label has shown, by Good and Turing."""
        if len(self._seen) == self.outcome.declared_count:
            return 0.0
        return float(np.sum(self._labels.sum(axis=0) == 1) + 0.5) / (len(self.known) + 1) * constants.NOVELTY
