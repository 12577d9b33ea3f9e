"""A kernel that is a sum of terms, and its gradient in the scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from asknext.support.arrays import Floats, Ints

Rows = Ints | slice


def matern(squared: np.ndarray) -> np.ndarray:
    """Of smoothness 3/2, at these squared distances, which are overwritten."""
    squared *= 3
    r = np.sqrt(np.maximum(squared, 0, out=squared), out=squared)
    decay = np.exp(-r)
    r += 1
    r *= decay
    return r


class Term(NamedTuple):
    """A Matérn kernel on `points`, or with no `rate` a linear one. The points' mean square is about 1.

    Attributes
    ----------
    variance, rate
        The medians of their priors. The rate multiplies squared distances.
    source
        For each column, which relevance scales it. None if the term has none.
    rate_sd
        Of the rate's logarithm, if it is not the usual one.
    """

    points: np.ndarray
    variance: float
    rate: float | None = None
    source: Ints | None = None
    rate_sd: float | None = None


class Scales(NamedTuple):
    """Each term's variance and rate, the variance that no term explains, and each source's share of the relevance."""

    variance: Floats
    rate: Floats
    nugget: float
    relevance: Floats


@dataclass(frozen=True, eq=False)
class Kernel:
    """Without the nugget."""

    terms: Sequence[Term]
    scales: Scales

    @property
    def size(self) -> int:
        return len(self.terms[0].points)

    def between(self, rows: Rows, columns: Rows) -> Floats:
        total: Floats | float = 0.0
        for term, variance, weights in zip(self.terms, self.scales.variance, self._weights, strict=True):
            left, right = term.points[rows], term.points[columns].astype(float)
            if term.rate is None:
                total += left @ (right * (variance * weights)).T
            else:
                total += variance * matern(_squared_distances(left.astype(float), right, weights))
        return np.asarray(total)

    def diagonal(self, rows: Rows) -> Floats:
        parts = zip(self.terms, self.scales.variance, self._weights, strict=True)
        return np.sum(
            [v * (t.points[rows] ** 2 @ w if t.rate is None else np.ones(len(t.points[rows]))) for t, v, w in parts],
            axis=0,
        )

    def only(self, rows: Rows) -> Self:
        return replace(self, terms=[term._replace(points=term.points[rows].astype(float)) for term in self.terms])

    def differentiated(self) -> tuple[Floats, Callable[[Floats], Scales]]:
        """The whole matrix K, and a map from ∂f/∂K to the gradient of f in the logarithms of the scales."""
        parts, slopes = [], []
        for term, variance, weights in zip(self.terms, self.scales.variance, self._weights, strict=True):
            if term.rate is None:
                parts.append(term.points * (variance * weights) @ term.points.T)
                slopes.append(variance)
            else:
                r = np.sqrt(3 * np.maximum(_squared_distances(term.points, term.points, weights), 0))
                decay = variance * np.exp(-r)
                parts.append((1 + r) * decay)
                slopes.append(-1.5 * decay)

        def gradient(outer: Floats) -> Scales:
            rates, relevance = np.zeros(len(parts)), np.zeros(len(self.scales.relevance))
            for at, (term, slope, weights) in enumerate(zip(self.terms, slopes, self._weights, strict=True)):
                if term.rate is None and term.source is None:
                    continue
                x, h = term.points, outer * slope
                by_column = np.einsum("aj,aj->j", x, h @ x)
                if term.rate is not None:
                    by_column = 2 * (h.sum(axis=0) @ x**2 - by_column)
                    rates[at] = by_column @ weights
                if term.source is not None:
                    relevance += np.bincount(term.source, by_column * weights, len(relevance))
            variances = np.array([np.vdot(outer, part) for part in parts])
            return Scales(variances, rates, float(outer.trace()) * self.scales.nugget, relevance)

        return np.sum(parts, axis=0), gradient

    @cached_property
    def _weights(self) -> list[Floats]:
        """Of each term's columns."""
        return [
            (1 if term.rate is None else rate)
            * (np.ones(term.points.shape[1]) if term.source is None else self.scales.relevance[term.source])
            for term, rate in zip(self.terms, self.scales.rate, strict=True)
        ]


def _squared_distances(left: Floats, right: Floats, weights: Floats) -> Floats:
    squared = left @ (right * (-2 * weights)).T
    squared += np.einsum("ij,ij,j->i", left, left, weights)[:, None]
    squared += right**2 @ weights
    return squared
