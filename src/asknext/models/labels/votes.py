"""A crowd's answers as arrays, and the two rivals that only count them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from asknext.models.labels import constants
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints, Mask, ratio

# A worker is stuck who never left one class, where the others would have left it this many times.
_STUCK = 10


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

    def tally(self, amounts: Floats | float = 1.0) -> Floats:
        """The sum of the answers' `amounts`, by item and label."""
        cells = np.bincount(self.item * self.classes + self.label, self.weight * amounts, self.items * self.classes)
        return cells.astype(float, copy=False).reshape(self.items, self.classes)

    def by_worker(self, amounts: Floats | float = 1.0) -> Floats:
        return np.bincount(self.worker, self.weight * amounts, self.workers).astype(float)

    @cached_property
    def stuck(self) -> Mask:
        """Workers who give one class whatever the item. A count of votes would take them at their word."""
        constant = np.count_nonzero(self.matrix.sum(axis=0).reshape(self.workers, -1), axis=1) == 1
        tally = self.tally(~constant[self.worker] * 1.0)
        disagreeing = ratio(tally.sum(axis=1)[self.item] - tally[self.item, self.label], tally.sum(axis=1)[self.item])
        return np.asarray(constant & (self.by_worker(disagreeing) >= _STUCK))

    @cached_property
    def heeded(self) -> "Votes":
        return replace(self, weight=self.weight * ~self.stuck[self.worker]) if self.stuck.any() else self

    def shares(self) -> Floats:
        """Of each item's votes, which is where every fit starts."""
        return normalised(self.heeded.tally() + 1e-9)


def normalised(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def chances(log_odds: Floats) -> Floats:
    """NumPy sums along a short axis far faster if it is not the contiguous one."""
    return np.asarray(softmax(np.asfortranarray(log_odds), axis=1))


def clamped(truth: Floats, known: Known) -> Floats:
    truth[known.index] = np.eye(truth.shape[1])[known.value.astype(int)]
    return truth


def _worth(accuracy: Floats | float, classes: int) -> Floats:
    """The log odds that an answer brings, if mistakes fall evenly on the other classes."""
    return np.log(accuracy * (classes - 1) / (1 - np.asarray(accuracy)))


def _usual_accuracy(votes: Votes, right: Floats) -> float:
    """Kept above chance, or a crowd that agrees on nothing would be read backwards."""
    return float(np.clip((votes.weight @ right + 1) / (votes.weight.sum() + 2), 1.1 / votes.classes, 0.95))


def majority(votes: Votes) -> Floats:
    """Log odds if all workers are equally good."""
    right = votes.shares()[votes.item, votes.label]
    return votes.heeded.tally() * _worth(_usual_accuracy(votes.heeded, right), votes.classes)


def weighted(votes: Votes, known: Known) -> Floats:
    """Log odds if each worker has one accuracy, by EM. An item is left out of its own workers' records."""
    truth, votes, strength = votes.shares(), votes.heeded, 2 * constants.PSEUDO_COUNT
    others = votes.by_worker()[votes.worker] - votes.weight + strength
    for _ in range(constants.ROUNDS):
        right = clamped(truth, known)[votes.item, votes.label]
        record = votes.by_worker(right)[votes.worker] - votes.weight * right
        logits = votes.tally(_worth((record + strength * _usual_accuracy(votes, right)) / others, votes.classes))
        truth = chances(logits)
    return logits
