"""Kernels that are sums of parts, and their gradients in the scales."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from asknext.contracts.covariances import Scalable
from asknext.covariance import patches
from asknext.covariance.evaluated import Evaluated
from asknext.support.arrays import Floats, Ints, Rows


class Kernel(Protocol):
    """The prior covariance of the items' latent values, with no nugget and no common level."""

    fades: ClassVar[bool]
    """Whether it dies away much faster than the classes' agreement does."""

    @property
    def cost(self) -> float:
        """About how many operations one column takes."""

    def covariance(self) -> Scalable: ...

    def among(self, rows: Ints) -> "KernelSum":
        """The same kernel on those items alone."""

    def rescaled(self, factors: "Scales") -> Self: ...


class KernelPart(NamedTuple):
    """A Matérn 3/2 kernel on `points`, or with no `rate` a linear one. The points' mean square is about 1.

    Attributes
    ----------
    rate, rate_sd
        The factor on squared distances, and the prior sd of its logarithm if that is not the usual one.
    source
        For each column, which relevance scales it. None if the part has none.
    view
        The name of the coordinates that the points are in, under which those of new items are given.
    """

    points: np.ndarray
    variance: float = 1.0
    rate: float | None = None
    source: Ints | None = None
    rate_sd: float | None = None
    view: str = ""


Views = Mapping[str, np.ndarray]


class Scales(NamedTuple):
    """A number for each part's variance, for each part's rate, and for each source's relevance.

    The `grain` is a symmetric matrix: the logarithm of the metric on the first part's leading columns.
    """

    variance: Floats
    rate: Floats
    relevance: Floats
    grain: Floats = np.zeros((0, 0))


@dataclass(frozen=True, eq=False)
class KernelSum:
    """`relevance` scales the squares of each source's columns. Single `precision` is quicker.

    So many leading columns of the first part are `grained`: they may be stretched along any direction.
    """

    parts: Sequence[KernelPart]
    relevance: Floats
    precision: type = np.float32
    grained: int = 0
    fades: ClassVar[bool] = False

    @property
    def cost(self) -> float:
        return sum(part.points.size + 20 * len(part.points) for part in self.parts)

    def covariance(self) -> Evaluated:
        return Evaluated(self.block, self.diagonal, len(self.parts[0].points), self.points)

    def points(self) -> np.ndarray:
        """Distance among these is what makes the kernel fall. A linear part has no near and far, so it comes last."""
        used = [(part, weights) for part, weights in zip(self.parts, self._weights, strict=True) if part.variance]
        local = [part.points * np.sqrt(part.variance * weights) for part, weights in used if part.rate]
        return np.hstack(local or [part.points * np.sqrt(weights) for part, weights in used])

    def patches(self) -> list[Ints]:
        """Its items, in sets of like ones that are small enough to be fitted exactly."""
        if len(items := np.arange(len(self.parts[0].points))) <= patches.EXACT:
            return [items]
        patch = patches.patches_of(self.points(), items)
        return [items[patch == each] for each in range(patch.max() + 1)]

    def among(self, rows: Ints) -> Self:
        parts = [part._replace(points=part.points[rows].astype(float)) for part in self.parts]
        return replace(self, parts=parts, precision=float)

    def extended(self, views: Views) -> Self:
        """With new items after its own."""
        return replace(self, parts=[part._replace(points=np.r_[part.points, views[part.view]]) for part in self.parts])

    def rescaled(self, factors: Scales) -> Self:
        parts = [
            part._replace(variance=part.variance * variance, rate=part.rate and part.rate * rate)
            for part, variance, rate in zip(self.parts, factors.variance, factors.rate, strict=True)
        ]
        if count := len(factors.grain):
            (logs, axes), points = np.linalg.eigh(factors.grain), parts[0].points
            stretched = points[:, :count] @ (axes * np.exp(logs / 2) @ axes.T)
            parts[0] = parts[0]._replace(points=np.c_[stretched, points[:, count:]])
        return replace(self, parts=parts, relevance=self.relevance * factors.relevance)

    def with_variances(self, variances: Floats) -> Self:
        pairs = zip(self.parts, variances.tolist(), strict=True)
        return replace(self, parts=[part._replace(variance=variance) for part, variance in pairs])

    def block(self, rows: Rows, columns: Rows) -> Floats:
        total: Floats | float = 0.0
        for part, weights in zip(self.parts, self._weights, strict=True):
            if part.variance:
                left, right = part.points[rows], part.points[columns]
                total += left @ (right * weights).T if part.rate is None else _matern(part, left, right, weights)[0]
        return np.asarray(total, float)

    def diagonal(self, rows: Rows) -> Floats:
        total = np.zeros(len(self.parts[0].points[rows]))
        for part, weights in zip(self.parts, self._weights, strict=True):
            total += part.points[rows] ** 2 @ weights if part.rate is None else part.variance
        return total

    def gram(self) -> Floats:
        return self.block(slice(None), slice(None))

    def differentiated(self) -> tuple[Floats, Callable[[Floats], Scales]]:
        """The whole matrix K, and a map from ∂f/∂K to the gradient of f in the logarithms of the scales.

        That of the grain is for a further stretch of the points as they now are.
        """
        grams, slopes = zip(
            *(
                (part.points * weights @ part.points.T, 1.0)
                if part.rate is None
                else _matern(part, part.points, part.points, weights)
                for part, weights in zip(self.parts, self._weights, strict=True)
            ),
            strict=True,
        )

        def gradient(outer: Floats) -> Scales:
            rates, relevance = np.zeros(len(grams)), np.zeros(len(self.relevance))
            grain = np.zeros((0, 0))
            if self.grained:
                x, h = self.parts[0].points[:, : self.grained], outer * slopes[0]
                grain = 3 * self._weights[0][0] * (x.T @ h @ x - x.T * h.sum(axis=0) @ x)
            for at, (part, slope, weights) in enumerate(zip(self.parts, slopes, self._weights, strict=True)):
                if part.rate is None and part.source is None:
                    continue
                x, h = part.points, outer * slope
                by_column = np.einsum("aj,aj->j", x, h @ x) * weights
                if part.rate is not None:
                    by_column = 3 * (by_column - h.sum(axis=0) @ x**2 * weights)
                    rates[at] = by_column.sum()
                if part.source is not None:
                    relevance += np.bincount(part.source, by_column, len(relevance))
            return Scales(np.array([np.vdot(outer, gram) for gram in grams]), rates, relevance, grain)

        return np.sum(grams, axis=0), gradient

    @cached_property
    def _weights(self) -> list[np.ndarray]:
        """Of each part's columns, in its products or in its squared distances."""
        return [
            np.full(
                part.points.shape[1],
                (part.rate or part.variance) * (1 if part.source is None else self.relevance[part.source]),
                self.precision,
            )
            for part in self.parts
        ]


def _matern(
    part: KernelPart, left: np.ndarray, right: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel, and its factor e⁻ʳ, which is −⅔ of its slope in the squared distance."""
    r = left @ (right * (-6 * weights)).T
    r += 3 * (left**2 @ weights)[:, None]
    r += 3 * (right**2 @ weights)
    decay = np.exp(-np.sqrt(np.maximum(r, 0, out=r), out=r))
    decay *= part.variance
    r += 1
    r *= decay
    return r, decay
