"""Ranking items by their likeness to a few members, by kernel ridge regression with balanced classes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax

from asknext.covariance.tracking import whitener
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.kernels import Kernel
from asknext.support.arrays import Floats, Ints, Mask, ratio

# So many unread items stand in for the ordinary ones, which a search never reads.
_PRESUMED = 100
# The most members, and the most others, that a fit takes in.
_MOST = 500
_LEVEL = 10.0


class Resemblance(NamedTuple):
    """A kernel among some items, and its product with a weight for each of them, at every item."""

    gram: Floats
    times: Callable[[Floats], Floats]

    @classmethod
    def of_rows(cls, rows: Any, index: Ints) -> Self:
        """The rows, dense or sparse, have a length of 1."""
        gram = (some := rows[index]) @ some.T
        return cls(gram.toarray() if sp.issparse(gram) else gram, lambda a: rows @ (some.T @ a.astype(rows.dtype)))

    @classmethod
    def of_kernel(cls, kernel: Kernel, index: Ints) -> Self:
        gram, covariance = kernel.among(index).gram(), kernel.covariance()
        unit, size = float(ratio(1, gram.diagonal().mean())), covariance.size
        return cls(unit * gram, lambda a: covariance.multiply(unit * np.bincount(index, a, size).astype(float)))

    def mixed(self, other: Self, share: float) -> Self:
        gram = (1 - share) * self.gram + share * other.gram
        return type(self)(gram, lambda a: (1 - share) * self.times(a) + share * other.times(a))


def examples(member: Mask, answered: Mask, seed: int) -> Ints:
    """The items to learn from, in random order. Each keeps its lot in the draw from one answer to the next."""
    order = np.random.default_rng([seed, 6]).permutation(len(member))
    # Presuming much of a small pool to be ordinary would hide the very members that are sought.
    presumed = min(_PRESUMED, np.count_nonzero(~answered) // 4)
    kinds = (member, _MOST), (answered & ~member, _MOST), (~answered, presumed)
    return order[np.sort(np.concatenate([np.flatnonzero(kind[order])[:most] for kind, most in kinds]))]


def ranked(rivals: Sequence[Resemblance], index: Ints, member: Mask) -> Floats:
    """A standard score for every item, which has not seen that item's own answer.

    A member's rank is taken to follow Zipf's law, so each rival weighs as the product of the members' inverse ranks.
    """
    scores = np.array([left_out(rival, index, member[index]) for rival in rivals])
    ranks = [len(each) - np.searchsorted(np.sort(each), each[member]) for each in scores]
    # A lone member has nothing to be ranked by.
    weights = softmax(-np.log(ranks).sum(axis=1) * (member.sum() > 1))
    return standard(weights @ [standard(each) for each in scores])


def left_out(kernel: Resemblance, index: Ints, member: Mask) -> Floats:
    """The regression's value at every item, and at those of `index` its value without them. It costs O(index³)."""
    noise = constants.RANKING_NOISE * np.where(member, member.sum() / max(np.count_nonzero(~member), 1), 1)
    root = whitener(kernel.gram.astype(float) + _LEVEL + np.diag(noise), definite=True)
    weights = root.T @ (root @ member)
    scores = kernel.times(weights).astype(float) + _LEVEL * weights.sum()
    scores[index] = member - weights / np.einsum("ij,ij->j", root, root)
    return scores


def standard(scores: Floats) -> Floats:
    return ratio(scores - scores.mean(), scores.std())
