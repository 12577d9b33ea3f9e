"""Bayesian Dawid-Skene: each worker has a confusion matrix, with a prior learnt from the whole crowd."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

from asknext.models.labels import constants
from asknext.models.labels.votes import Votes, clamped, normalised
from asknext.problem.known import Known
from asknext.support.arrays import Floats
from asknext.support.runtime import progress


class Fit(NamedTuple):
    """The posterior's Dirichlet parameters, and each item's log odds from the answers alone."""

    posterior: Floats
    shares: Floats
    logits: Floats


def _share_prior(votes: Votes) -> float:
    return 1 + constants.BALANCE * votes.items / votes.classes


def _prior(counts: Floats, shares: Floats) -> Floats:
    """A worker is expected to find the classes as hard as the crowd does, at that worker's own level of skill."""
    classes = len(shares)
    same = np.eye(classes)
    crowd = normalised(counts.sum(axis=0) + 2 * same + 0.5)
    usual = crowd.diagonal() @ shares
    accuracy = (np.einsum("jcc->j", counts) + constants.ACCURACY_STRENGTH * usual) / (
        counts.sum(axis=(1, 2)) + constants.ACCURACY_STRENGTH
    )
    right = expit(logit(accuracy)[:, None] + logit(crowd.diagonal()) - logit(usual))[:, :, None]
    mistakes = (normalised(crowd * (1 - same)) + normalised(1 - same)) / 2
    return constants.CELL_STRENGTH * classes * (right * same + (1 - right) * mistakes) + 0.05


def fit(votes: Votes, known: Known) -> Fit:
    """EM from the majority vote. The last odds leave each item out of its workers' records.

    Otherwise an answer would vouch for itself, and known items could not test the model's confidence.
    """
    truth = votes.shares()
    for _ in progress(range(constants.ROUNDS), "Fitting the workers"):
        truth = clamped(truth, known)
        counts, shares = votes.counts(truth), truth.sum(axis=0) + _share_prior(votes)
        prior = _prior(counts, normalised(shares))
        posterior, counted = prior + counts, truth
        truth = softmax(votes.evidence(np.log(normalised(posterior))) + np.log(shares), axis=1)

    logits = np.log(shares - counted)
    for true, own in enumerate(counted.T):
        own = own[votes.item]
        cell, row = posterior[votes.worker, true, votes.label], posterior[:, true].sum(axis=1)[votes.worker]
        logits[:, true] += np.bincount(
            votes.item, votes.weight * np.log((cell - own * votes.weight) / (row - own)), votes.items
        )
    return Fit(posterior, shares, logits)


def logit_draws(votes: Votes, fitted: Fit, count: int, rng: np.random.Generator) -> np.ndarray:
    """How doubt about the workers moves every item's log odds, with shape (items, classes, count) and mean 0."""
    draws, shape = np.empty((votes.items, votes.classes, count), np.float32), fitted.posterior
    for draw in progress(range(count), "Sampling"):
        # Gamma(a) as Gamma(a + 1) U^(1/a), in logarithms, since a small a would underflow.
        log_gamma = np.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential(shape.shape) / shape
        draws[:, :, draw] = votes.evidence(log_softmax(log_gamma, axis=2)) + np.log(rng.dirichlet(fitted.shares))
    draws -= draws.mean(axis=2, keepdims=True)
    return draws
