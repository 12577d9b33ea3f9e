"""Given labels as noisy copies of the true classes, with a confusion matrix that is learnt by EM."""

from typing import NamedTuple, Self

import numpy as np
import scipy
from scipy.special import softmax

from asknext.support.arrays import Floats, Ints

# The share of wrong labels to start from, and how many labels that guess is worth.
_USUAL, _WORTH = 0.1, 10
# Run to the end, EM blames the labels for whatever the features cannot tell, so it is stopped early.
_ROUNDS = 4
# A regression's share for a class is hardly to be told from 0 below this.
_FLOOR = 0.02


class LabelNoise(NamedTuple):
    """A class's chance follows its regressed share to this `power`. `confusion` is by true class and given label."""

    power: float
    confusion: Floats

    @classmethod
    def of(cls, shares: Floats, given: Ints, true: Ints) -> Self:
        """Each row's `shares` come from the other rows. A label or a true class that is not known is -1."""
        same = np.eye(classes := shares.shape[1])
        other, said = (1 - same) / (classes - 1), _or(same, 0)[given]
        logs, possible = _logs(shares), _or(same, 1)[true]
        found = cls(1.0, (1 - _USUAL) * same + _USUAL * other)
        for _ in range(_ROUNDS):
            likelihood = _or(found.confusion.T, 1)[given] * possible
            joint = softmax((power := _likeliest_power(logs, likelihood)) * logs, axis=1) * likelihood
            counts = (joint / joint.sum(axis=1, keepdims=True)).T @ said
            wrong = (counts.sum() - np.trace(counts) + _WORTH * _USUAL) / (counts.sum() + _WORTH)
            # Each class starts with one slip, and as many right labels as go with a slip overall.
            counts += other + same * (1 - wrong) / wrong
            found = cls(power, counts / counts.sum(axis=1, keepdims=True))
        return found

    def chances(self, shares: Floats, given: Ints | int = -1) -> Floats:
        """Of each true class."""
        return np.asarray(softmax(self.power * _logs(shares) + np.log(_or(self.confusion.T, 1))[given], axis=1))


def _likeliest_power(logs: Floats, likelihood: Floats) -> float:
    def misfit(power: float) -> float:
        fit = np.log(np.vecdot(softmax(np.exp(power) * logs, axis=1), likelihood)).sum()
        return float(power**2 / 2 - fit)

    return float(np.exp(scipy.optimize.minimize_scalar(misfit, bounds=(-3, 3), options={"xatol": 0.02}).x))


def _logs(shares: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(shares, 0, dtype=float) + _FLOOR))


def _or(rows: Floats, otherwise: float) -> Floats:
    """With a last row for the code -1."""
    return np.r_[rows, np.full((1, rows.shape[1]), otherwise)]
