"""The answers as a bipartite graph, and the Gaussian over item values and worker biases that it implies."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg

from asknext.support.arrays import Floats, Ints, ratio

# Of a solve, in the biases' own standard deviations.
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Layout:
    """Answer t is `x[t]`, given by `worker[t]` to `item[t]`. Answers are sorted by item and then by worker."""

    item: Ints
    worker: Ints
    x: Floats
    items: int
    workers: int

    def by_item(self, amounts: Floats | None = None) -> Floats:
        return np.bincount(self.item, amounts, self.items).astype(float, copy=False)

    def by_worker(self, amounts: Floats | None = None) -> Floats:
        return np.bincount(self.worker, amounts, self.workers).astype(float, copy=False)

    def matrix(self, amounts: Floats) -> sp.csr_array:
        return sp.csr_array((amounts, *self._pattern), shape=(self.items, self.workers))

    def residuals(self, theta: Floats, bias: Floats) -> Floats:
        return self.x - theta[self.item] - bias[self.worker]

    def student_weights(self, squared: Floats, reach: Floats, top: Floats | float) -> tuple[Floats, Floats]:
        """Each answer's Student-t weight, top / (1 + r²/reach), and each worker's sum of r² under those weights."""
        weights = top / (1 + squared / reach[self.worker])
        return weights, self.by_worker(weights * squared)

    def tiled(self, copies: int) -> Self:
        """Unconnected copies side by side. One sweep of these is a sweep of as many chains."""
        shift = np.arange(copies)[:, None]
        item, worker = (self.item + self.items * shift).ravel(), (self.worker + self.workers * shift).ravel()
        return type(self)(item, worker, np.tile(self.x, copies), self.items * copies, self.workers * copies)

    @cached_property
    def _pattern(self) -> tuple[Ints, Ints]:
        """The answers' workers, and where each item's answers start."""
        return self.worker.astype(np.int32), np.r_[0, np.cumsum(self.by_item())].astype(np.int32)


class ItemPrior(NamedTuple):
    """What is known of each item apart from the answers. Variance 0 is an exact true value."""

    mean: Floats
    variance: Floats

    def given(self, index: Ints, value: Floats, noise: Floats) -> "ItemPrior":
        mean, variance = self.mean.copy(), self.variance.copy()
        kept = ratio(noise, variance[index] + noise)
        mean[index], variance[index] = value + kept * (mean[index] - value), kept * variance[index]
        return ItemPrior(mean, variance)

    def tiled(self, copies: int) -> "ItemPrior":
        return ItemPrior(np.tile(self.mean, copies), np.tile(self.variance, copies))


class Joint:
    """The Gaussian over (θ, b) when answer t has precision `weight[t]`.

    Attributes
    ----------
    links
        The answers' precisions, by item and worker.
    own_variance
        Of each item, were the biases known.
    bias_precision
        Of each worker, were the items known.
    """

    def __init__(self, layout: Layout, weight: Floats, prior: ItemPrior, bias_variance: float) -> None:
        self.layout, self.weight, self.prior, self.bias_variance = layout, weight, prior, bias_variance
        self.links = layout.matrix(weight)
        self._of_items, of_workers = _totals(self.links)
        self._prior_share = 1 / (1 + prior.variance * self._of_items)
        self.own_variance = prior.variance * self._prior_share
        self.bias_precision = of_workers + 1 / bias_variance

    def mean(self, start: Floats | None = None) -> tuple[Floats, Floats]:
        bias = np.zeros(self.layout.workers) if start is None else start
        return self._solve(self.layout.x, self.prior.mean, 0.0, bias)

    def deviation(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """A draw about the mean: the solution when every answer and prior mean is replaced by its own noise."""
        answers = rng.standard_normal(len(self.weight))
        answers /= np.sqrt(self.weight)
        items = np.sqrt(self.prior.variance) * rng.standard_normal(self.layout.items)
        biases = np.sqrt(self.bias_variance) * rng.standard_normal(self.layout.workers)
        return self._solve(answers, items, biases, np.zeros(self.layout.workers))

    def _solve(self, x: Floats, items: Floats, biases: Floats | float, bias: Floats) -> tuple[Floats, Floats]:
        """Eliminate θ and solve for b by conjugate gradients, at O(answers) for each step.

        A shift of all the biases can pass to the items, so it would converge last, and has a step of its own.
        """
        links, own, back = self.links, self.own_variance, self.links.T
        of_items, of_workers = _totals(self.layout.matrix(self.weight * x))
        unbiased = self._prior_share * items + own * of_items
        pull = of_workers + biases / self.bias_variance - back @ unbiased
        square, shift = (len(bias),) * 2, self._of_items @ self._prior_share + len(bias) / self.bias_variance
        schur = LinearOperator(square, lambda b: self.bias_precision * b - back @ (own * (links @ b)), dtype=float)
        jacobi = LinearOperator(square, lambda pull: pull / self.bias_precision + pull.sum() / shift, dtype=float)
        bias = cg(schur, pull, bias, rtol=0, atol=_TOLERANCE * np.sqrt(self.bias_precision.sum()), M=jacobi)[0]
        return unbiased - own * (links @ bias), bias


def _totals(matrix: sp.csr_array) -> tuple[Floats, Floats]:
    """By row and by column. Products take half the time of `bincount`, and let other chains' threads run."""
    return matrix @ np.ones(matrix.shape[1]), np.ones(matrix.shape[0]) @ matrix
