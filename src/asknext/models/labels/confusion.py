"""Bayesian Dawid-Skene: each worker has a confusion matrix, with a prior learnt from the whole crowd."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit, softmax

from asknext.inference.diagnostics import Mixing
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints
from asknext.support.runtime import progress

# Strengths of the priors, in answers: of a worker's accuracy, and of each cell of a confusion row.
_ACCURACY_STRENGTH, _CELL_STRENGTH = 3.0, 1.0
# The classes' shares lean toward equality by this share of the items, or a rare class gets explained away.
_BALANCE = 0.1
# EM stops early: on real crowds, later rounds drift toward classes of the crowd's own making.
_ROUNDS, _CHAINS, _WARM_UP, _SWEEPS = 12, 4, 8, 24


@dataclass(frozen=True, eq=False)
class Votes:
    """Worker `worker[t]` gave class `label[t]` to item `item[t]`. A worker's repeats share one `weight`."""

    item: Ints
    worker: Ints
    label: Ints
    weight: Floats
    items: int
    workers: int
    classes: int

    @cached_property
    def matrix(self) -> sp.csr_array:
        """Items by (worker, label)."""
        cells = (self.item, self.worker * self.classes + self.label)
        return sp.csr_array((self.weight, cells), shape=(self.items, self.workers * self.classes))

    @cached_property
    def per_item(self) -> Floats:
        return np.bincount(self.item, self.weight, self.items).astype(float)

    def counts(self, truth: Floats) -> Floats:
        """Expected answers by (worker, true class, label)."""
        return (self.matrix.T @ truth).reshape(self.workers, self.classes, self.classes).swapaxes(1, 2)

    def evidence(self, log_confusion: Floats) -> Floats:
        return self.matrix @ log_confusion.swapaxes(1, 2).reshape(-1, self.classes)


class Fit(NamedTuple):
    """Dirichlet parameters of the prior and of the posterior, and each item's log odds from the answers alone."""

    prior: Floats
    posterior: Floats
    shares: Floats
    logits: Floats


def _clamped(truth: Floats, known: Known) -> Floats:
    truth[known.index] = np.eye(truth.shape[1])[known.value.astype(int)]
    return truth


def _normalised(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _share_prior(votes: Votes) -> float:
    return 1 + _BALANCE * votes.items / votes.classes


def _prior(counts: Floats, shares: Floats) -> Floats:
    """A worker is expected to find the classes as hard as the crowd does, at that worker's own level of skill."""
    classes = len(shares)
    same = np.eye(classes)
    crowd = _normalised(counts.sum(axis=0) + 2 * same + 0.5)
    usual = crowd.diagonal() @ shares
    accuracy = (np.einsum("jcc->j", counts) + _ACCURACY_STRENGTH * usual) / (
        counts.sum(axis=(1, 2)) + _ACCURACY_STRENGTH
    )
    right = expit(logit(accuracy)[:, None] + logit(crowd.diagonal()) - logit(usual))[:, :, None]
    mistakes = (_normalised(crowd * (1 - same)) + _normalised(1 - same)) / 2
    return _CELL_STRENGTH * classes * (right * same + (1 - right) * mistakes) + 0.05


def fit(votes: Votes, known: Known) -> Fit:
    """EM from the majority vote. The last odds leave each item out of its workers' records.

    Otherwise an answer would vouch for itself, and known items could not test the model's confidence.
    """
    truth = _normalised(votes.matrix @ np.tile(np.eye(votes.classes), (votes.workers, 1)) + 1e-9)
    for _ in progress(range(_ROUNDS), "Fitting the workers"):
        truth = _clamped(truth, known)
        counts, shares = votes.counts(truth), truth.sum(axis=0) + _share_prior(votes)
        prior = _prior(counts, _normalised(shares))
        posterior, counted = prior + counts, truth
        truth = softmax(votes.evidence(np.log(_normalised(posterior))) + np.log(shares), axis=1)

    logits = np.log(shares - counted)
    for true, own in enumerate(counted.T):
        own = own[votes.item]
        cell, row = posterior[votes.worker, true, votes.label], posterior[:, true].sum(axis=1)[votes.worker]
        logits[:, true] += np.bincount(
            votes.item, votes.weight * np.log((cell - own * votes.weight) / (row - own)), votes.items
        )
    return Fit(prior, posterior, shares, logits)


def logit_draws(votes: Votes, known: Known, start: Fit, count: int, rng: np.random.Generator) -> np.ndarray:
    """Gibbs draws of every item's log odds, with shape (items, classes, count), from chains started at the EM fit."""
    draws = np.empty((votes.items, votes.classes, count), np.float32)
    watched: list[Floats] = []
    keep = set(np.linspace(0, _CHAINS * _SWEEPS - 1, count).round().astype(int))
    for step in progress(range(_CHAINS * (_WARM_UP + _SWEEPS)), "Sampling"):
        if (sweep := step % (_WARM_UP + _SWEEPS)) == 0:
            posterior, shares = start.posterior, start.shares
        # Gamma(a) as Gamma(a + 1) U^(1/a), in logarithms, since a small a would underflow.
        log_gamma = np.log(rng.standard_gamma(posterior + 1)) - rng.standard_exponential(posterior.shape) / posterior
        log_confusion = log_gamma - np.logaddexp.reduce(log_gamma, axis=2, keepdims=True)
        logits = votes.evidence(log_confusion) + np.log(rng.dirichlet(shares))
        truth = _clamped(np.eye(votes.classes)[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)], known)
        posterior, shares = start.prior + votes.counts(truth), truth.sum(axis=0) + _share_prior(votes)
        if sweep >= _WARM_UP:
            if len(watched) in keep:
                draws[:, :, sum(earlier < len(watched) for earlier in keep)] = logits
            watched.append(np.einsum("jcc->j", np.exp(log_confusion[:: -(-votes.workers // 100)])))
    mixing = Mixing.of(np.reshape(watched, (_CHAINS, _SWEEPS, -1)))
    mixing.warn_if_poor("what a pick teaches about its workers is the part in doubt", most=2)
    return draws
