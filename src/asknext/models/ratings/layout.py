"""The answers as a bipartite graph, and the Gaussian over item values and worker biases that it implies."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg

from asknext.support.arrays import Floats, Ints, ratio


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

    def tiled(self, copies: int) -> Self:
        """Unconnected copies side by side. One sweep of these is a sweep of as many chains."""
        shift = np.arange(copies)[:, None]
        item, worker = (self.item + self.items * shift).ravel(), (self.worker + self.workers * shift).ravel()
        return type(self)(item, worker, np.tile(self.x, copies), self.items * copies, self.workers * copies)

    @cached_property
    def _pattern(self) -> tuple[Ints, Ints]:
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
    own_variance
        Of each item, were the biases known.
    bias_precision
        Of each worker, were the items known.
    """

    def __init__(self, layout: Layout, weight: Floats, prior: ItemPrior, bias_variance: float) -> None:
        self.layout, self.weight, self.prior, self.bias_variance = layout, weight, prior, bias_variance
        self.links = layout.matrix(weight)
        self._back = self.links.T
        self._prior_share = 1 / (1 + prior.variance * layout.by_item(weight))
        self.own_variance = prior.variance * self._prior_share
        self.bias_precision = layout.by_worker(weight) + 1 / bias_variance

    def mean(self, start: Floats | None = None) -> tuple[Floats, Floats]:
        return self._solve(self.weight * self.layout.x, self.prior.mean, 0.0, start)

    def deviation(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """A draw about the mean: the solution when every answer and prior mean is replaced by its own noise."""
        answers = np.sqrt(self.weight) * rng.standard_normal(len(self.weight))
        items = np.sqrt(self.prior.variance) * rng.standard_normal(self.layout.items)
        return self._solve(answers, items, rng.standard_normal(self.layout.workers) / np.sqrt(self.bias_variance), None)

    def _solve(
        self, answers: Floats, items: Floats, pull: Floats | float, start: Floats | None
    ) -> tuple[Floats, Floats]:
        """Eliminate θ and solve for b by conjugate gradients, at O(answers) for each step."""
        unbiased = self._prior_share * items + self.own_variance * self.layout.by_item(answers)
        target = self.layout.by_worker(answers) + pull - self._back @ unbiased
        scale = 1 / np.sqrt(self.bias_precision)

        def reduced(scaled: Floats) -> Floats:
            return scaled - scale * (self._back @ (self.own_variance * (self.links @ (scale * scaled))))

        operator = LinearOperator((len(scale), len(scale)), reduced, dtype=float)
        bias = scale * cg(operator, scale * target, None if start is None else start / scale, rtol=1e-6)[0]
        return unbiased - self.own_variance * (self.links @ bias), bias
