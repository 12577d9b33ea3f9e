"""Regression on centred one-hot labels, turned into probabilities and tested by leaving each label out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

from asknext.contracts.covariances import Conditioned, Covariance
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.regression import among
from asknext.support.arrays import Floats, Ints, Mask, spread_over

_STEPS = np.linspace(-3, 3, 25)
_FLOOR = 0.01
# Each label that is left out costs a solve, and one factor needs no more than this.
_TESTED = 1000


class Trial(NamedTuple):
    """The best factor from scores to log odds, and the log Bayes factor of the kernel over the plain frequencies."""

    sharpness: float
    evidence: float


@dataclass(frozen=True, eq=False)
class Classification:
    """The items at `index` have the classes `label`, each of which occurs. The kernel has unit variances."""

    kernel: Covariance
    index: Ints
    label: Ints

    @cached_property
    def posterior(self) -> Conditioned:
        return self.kernel.condition(self.index, np.full(len(self.index), constants.LABEL_NOISE))

    @cached_property
    def explained(self) -> Floats:
        return np.clip(1 - self.posterior.covariance.variances(), 0, 1)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.label)

    def left_out(self, tested: Ints) -> Floats:
        """The standardised scores of these known items, each from all the others."""
        labels, own = np.eye(len(self.counts))[self.label], (tested, np.arange(len(tested)))
        weights = among(self.posterior.shift, len(labels), self.index, tested)
        weights /= 1 - weights[own]
        weights[own] = 0
        block = among(self.kernel.multiply, self.kernel.size, self.index, self.index[tested])
        centres = (self.counts - labels[tested]) / max(len(labels) - 1, 1)
        return _standardised(weights.T @ labels - weights.sum(axis=0)[:, None] * centres, (weights * block).sum(axis=0))

    @cached_property
    def trial(self) -> Trial:
        # The only label of a class cannot be predicted from the others.
        tested = np.flatnonzero(self.counts[self.label] > 1)
        tested = tested[spread_over(len(tested), _TESTED)]
        scores, label = self.left_out(tested), self.label[tested]
        factors = constants.SHARPNESS * np.exp(_STEPS)
        fits = log_softmax(-0.5 * (_STEPS / constants.SHARPNESS_SD) ** 2)
        fits += [log_softmax(factor * scores, axis=1)[np.arange(len(label)), label].sum() for factor in factors]
        plain = np.log(self.counts[label] / (len(self.label) - 1 + len(self.counts))).sum()
        return Trial(float(np.exp(softmax(fits) @ np.log(factors))), float(np.logaddexp.reduce(fits) - plain))

    @property
    def leaning(self) -> float:
        """How far the frequencies overrule the kernel, from 0 to 1. Faint scores still rank well, so it takes proof."""
        return float(max(0, 1 - 2 * expit(self.trial.evidence + np.log(constants.PROOF))))

    def probabilities(self, reached: Mask) -> Floats:
        """Among the classes seen. An item that is not `reached` by any label gets the frequencies."""
        labels, classes = np.eye(len(self.counts))[self.label], len(self.counts)
        scores = _standardised(self.posterior.shift(labels - labels.mean(axis=0)), self.explained)
        trust, common = expit(self.trial.evidence + logit(constants.LINKS_HELP)), self.counts + constants.UNTYPICAL
        otherwise = self.leaning * common / common.sum() + (1 - self.leaning) / classes
        p = trust * softmax(self.trial.sharpness * scores, axis=1) + (1 - trust) * otherwise
        return np.where(
            reached[:, None], (1 - _FLOOR) * p + _FLOOR / classes, (self.counts + 1) / (len(labels) + classes)
        )


def _standardised(scores: Floats, explained: Floats) -> Floats:
    """Far from every label the scores fade much faster than their accuracy does."""
    return scores / np.sqrt(np.maximum(explained, 1e-12))[:, None]
