"""Draws as a problem of regression: how well would some of their columns, once measured, tell the others?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self, runtime_checkable

import numpy as np

from asknext.inference.smooth.regression import BasisRegression
from asknext.problem.design import Design
from asknext.support.arrays import Floats, Ints, Mask, ratio

MOST_WATCHED = 12
# Curves are worth having if they take this share off the held-out squared error.
_MATERIAL = 0.05


@dataclass(frozen=True, eq=False)
class Study:
    """`x` has a column for each item, measured with variances `noise`, and `y` the responses, counted by `importance`.

    If they are `options`, the responses are net benefits, and only the choice among them matters.
    `block` is each row's fold.
    """

    x: Floats
    noise: Floats
    y: Floats
    importance: Floats
    weights: Floats
    block: Ints
    options: bool = False
    most_watched: int = MOST_WATCHED

    def thinned(self, most: int) -> Self:
        return self if len(self.x) <= most else self.among(np.linspace(0, len(self.x) - 1, most).astype(int))

    def among(self, rows: Ints | Mask) -> Self:
        return replace(self, x=self.x[rows], y=self.y[rows], weights=self.weights[rows], block=self.block[rows])

    @property
    def count(self) -> float:
        """How many equally weighted rows these are worth (Kish)."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def measured(self, item: int) -> Floats:
        if not self.noise[item]:
            return self.x[:, item]
        return self.x[:, item] + np.random.default_rng([item, 5]).normal(0, np.sqrt(self.noise[item]), len(self.x))

    @cached_property
    def probe(self) -> Floats:
        """Every response, or the main directions of many."""
        if len(root := np.sqrt(self.importance)) <= self.most_watched:
            return np.diag(root)
        scaled = (self.y - self.y.mean(axis=0)) * root
        axes = np.random.default_rng(0).standard_normal((len(root), self.most_watched))
        for _ in range(3):
            axes = np.linalg.qr(scaled.T @ (scaled @ axes))[0]
        return axes * root[:, None]

    def start(self, held: Mask | bool = False) -> BasisRegression:
        return BasisRegression.of(self.y, np.where(held, 0, self.weights), self.probe)

    def extended(self, fit: BasisRegression, items: Sequence[int]) -> BasisRegression:
        for item in items:
            fit = fit.adding(item, self.measured(item))
        return fit

    def value(self, fit: BasisRegression) -> float:
        """The variance explained, or the expected net benefit of the option that looks best."""
        explained = float(fit.explained @ self.importance)
        if not self.options:
            return explained
        # Where no single measurement would change the choice, the most telling one comes first.
        return float(fit.weights @ fit.fitted(slice(None)).max(axis=1) + 1e-4 * np.sqrt(explained))

    def folds(self) -> list[Mask]:
        return [self.block == fold for fold in np.unique(self.block)]

    def predictions(self, held: Mask, sequence: Sequence[int], *, curves: bool = True) -> Iterator[Floats]:
        """Of the `held` rows by the others, before any measurement and after each."""
        yield (fit := self.start(held)).fitted(held)
        for item in sequence:
            yield (fit := fit.adding(item, self.measured(item), curves=curves)).fitted(held)

    def squared(self, held: Mask, sequence: Sequence[int], *, curves: bool = True) -> Floats:
        """Each response's mean squared error on the `held` rows, with shape (measurements + 1, responses)."""
        shares, truth = ratio(self.weights[held], self.weights[held].sum()), self.y[held]
        return np.array([shares @ (truth - each) ** 2 for each in self.predictions(held, sequence, curves=curves)])

    def curves_help(self, sequence: Sequence[int], totals: Floats) -> bool:
        """Whether at some step they clearly beat lines in nearly every fold, on a total that `totals` weights."""
        # Most draws are plainly linear, which one fit to all of them shows.
        fit, promising = self.start(), False
        for item in sequence:
            fit = self.extended(fit, [item])
            left = fit.weights @ fit.residuals**2
            promising |= bool((fit.explained_by_curves @ totals > _MATERIAL / 2 * (left @ totals)).any())
        if not promising:
            return False
        curved, straight = (
            np.array([self.squared(held, sequence, curves=curves) @ totals for held in self.folds()])
            for curves in (True, False)
        )
        material = curved.mean(axis=0) < (1 - _MATERIAL) * straight.mean(axis=0) - 1e-9 * straight[:, 0].mean(axis=0)
        return bool((material & ((curved >= straight).sum(axis=0) <= len(curved) // 5)).any())


@runtime_checkable
class HasRegression(Protocol):
    def study(self, design: Design) -> Study:
        """Draws of the items and of what matters, given the known values."""

    def curved(self) -> bool:
        """Whether its forecasts come from that, and not from its covariance."""
