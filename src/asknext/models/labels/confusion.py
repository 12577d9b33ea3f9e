"""Bayesian Dawid-Skene: each worker has a confusion matrix, with a prior learnt from the whole crowd."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit

from asknext.models.labels import constants
from asknext.models.labels.votes import Votes, chances, clamped, normalised
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints
from asknext.support.runtime import progress


class Fit(NamedTuple):
    """The posterior's Dirichlet parameters, and each item's log odds from the answers alone."""

    posterior: Floats
    shares: Floats
    logits: Floats


def _prior(counts: Floats, shares: Floats) -> Floats:
    """A worker is expected to find the classes as hard as the crowd does, at that worker's own level of skill."""
    classes = len(shares)
    same = np.eye(classes)
    crowd = normalised(counts.sum(axis=0) + 2 * same + 0.5)
    usual, strength = crowd.diagonal() @ shares, 2 * constants.PSEUDO_COUNT
    accuracy = (np.einsum("jcc->j", counts) + strength * usual) / (counts.sum(axis=(1, 2)) + strength)
    right = expit(logit(accuracy)[:, None] + logit(crowd.diagonal()) - logit(usual))[:, :, None]
    mistakes = (normalised(crowd * (1 - same)) + normalised(1 - same)) / 2
    return constants.PSEUDO_COUNT * classes * (right * same + (1 - right) * mistakes) + 0.05


def fit(votes: Votes, known: Known) -> Fit:
    """EM from the majority vote. The last odds leave each item out of its workers' records.

    Otherwise an answer would vouch for itself, and known items could not test the model's confidence.
    """
    truth = votes.shares()
    for _ in progress(range(constants.ROUNDS), "Fitting the workers"):
        truth = clamped(truth, known)
        counts, shares = votes.counts(truth), truth.sum(axis=0) + constants.PSEUDO_COUNT
        prior = _prior(counts, normalised(shares))
        posterior, counted = prior + counts, truth
        truth = chances(votes.evidence(np.log(normalised(posterior))) + np.log(shares))

    logits = np.log(shares - counted)
    for true, own in enumerate(counted.T):
        own = own[votes.item]
        cell, row = posterior[votes.worker, true, votes.label], posterior[:, true].sum(axis=1)[votes.worker]
        left_out = np.log((cell - own * votes.weight) / (row - own))
        logits[:, true] += np.bincount(votes.item, votes.weight * left_out, votes.items)
    return Fit(posterior, shares, logits)


def logit_draws(answers: sp.csr_array, fitted: Fit, classes: Ints, count: int, rng: np.random.Generator) -> np.ndarray:
    """How doubt about the workers moves some items' log odds of some `classes`, with shape (*classes.shape, count).

    `answers` holds those items' rows of the votes' matrix. Only the confusions that they touch are drawn.
    """
    entries, width = answers.tocoo(), len(fitted.shares)
    worker, label = np.divmod(entries.col.astype(int)[:, None], width)
    cells, cell = np.unique((worker * width + classes[entries.row]) * width + label, return_inverse=True)
    rows, firsts, row = np.unique(cells // width, return_index=True, return_inverse=True)
    shapes = fitted.posterior.ravel()[cells]
    others = np.maximum(fitted.posterior.reshape(-1, width)[rows].sum(axis=1) - np.bincount(row, shapes), 0)
    logs = _log_gammas(shapes, count, rng)
    logs -= np.log(np.add.reduceat(np.exp(logs), firsts) + rng.standard_gamma(others[:, None], (len(rows), count)))[row]
    place = entries.row[:, None] * classes.shape[1] + np.arange(classes.shape[1])
    summing = sp.csr_array(
        (entries.data.repeat(classes.shape[1]), (place.ravel(), cell.ravel())), (classes.size, len(cells))
    )
    draws = (summing @ logs).reshape(*classes.shape, count) + _log_gammas(fitted.shares, count, rng)[classes]
    return np.asarray(draws - draws.mean(axis=2, keepdims=True), np.float32)


def _log_gammas(shapes: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Gamma(a) as Gamma(a + 1) U^(1/a), since a small a would underflow."""
    size = len(shapes), count
    return np.log(rng.standard_gamma(shapes[:, None] + 1, size)) - rng.standard_exponential(size) / shapes[:, None]
