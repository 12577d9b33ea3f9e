"""The kernels that a table offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from asknext.contracts.capabilities import Scene
from asknext.data.encoding import Encoded
from asknext.data.places import Places
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.coordinates import diffused, sample_of, whitened
from asknext.inference.gaussian_process.kernels import KernelPart, KernelSum
from asknext.inference.gaussian_process.regression import SUBSAMPLE, Rival
from asknext.inference.gaussian_process.scales import ScaleFit
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.caching import Recomputed


@dataclass(frozen=True, eq=False)
class RowSpace(Recomputed):
    """A `Space` of rows. The part for the `places`, if there are any, comes first."""

    columns: Encoded
    places: Places | None
    seed: int
    clue: ClassVar[str] = "features"

    @property
    def size(self) -> int:
        return len(self.columns.points)

    def for_numbers(self) -> list[Rival]:
        """A small nugget magnifies rounding, so products are in double precision."""
        return [Rival(KernelSum(self._parts, self._equal, float))]

    def for_classes(self, index: Ints, label: Ints) -> list[Rival]:
        """The rivals are plain logistic regression, a mixture of all the parts, and that with one part made strong.

        So the classes may follow the place, a plane at any angle, or the clusters.
        """
        shape = self._learnt_shape(index, label)
        mixture = np.array([constants.SMOOTH if part.rate else constants.FAINT for part in shape.parts])
        plain = [constants.FAINT * (part.rate is None and part.source is not None) for part in shape.parts]
        strong = np.eye(len(mixture), dtype=bool)[[part.source is None for part in shape.parts]]
        variances = [mixture, *np.where(strong, constants.STRONG, mixture), *[np.array(plain)] * any(plain)]
        return [Rival(shape.with_variances(each)) for each in variances]

    def blended(self, kernels: Sequence[Any], weights: Floats) -> Any:
        variances = weights @ [[part.variance for part in kernel.parts] for kernel in kernels]
        return kernels[0].with_variances(variances)

    def order(self, index: Ints) -> Ints:
        return np.random.default_rng(self.seed).permutation(len(index))

    def reached(self, index: Ints) -> Mask:
        return np.ones(self.size, bool)

    @cached_property
    def radius(self) -> float:
        """The places' root mean square distance from their centre."""
        return float(np.sqrt(self.places.in_space.var(axis=0).sum())) if self.places else 0.0

    def scene(self) -> Scene | None:
        if self.places:
            return Scene.of_places(self.places) if self.places.points.shape[1] > 1 else None
        points = self.columns.points
        if points.shape[1] < 2:
            return None
        sample = points[sample_of(len(points), 5000, self.seed)].astype(float)
        return Scene(points @ np.linalg.eigh(sample.T @ sample)[1][:, :-3:-1].astype(np.float32))

    def _learnt_shape(self, index: Ints, label: Ints) -> KernelSum:
        """The rates and relevances, by least squares on the labels, since that evidence has a cheap gradient."""
        kernel, label = KernelSum([*self._parts, *self._clusters], self._equal), label[:SUBSAMPLE]
        if not label.any() or (len(self._equal) < 2 and not self.places):
            return kernel
        labels, outputs = np.eye(label.max() + 1)[label], constants.LABEL_WORTH * label.max()
        values = (labels - labels.mean(axis=0)) * np.sqrt(ratio(outputs, labels.var(axis=0).sum()))
        fit = ScaleFit(kernel.among(index[:SUBSAMPLE]), constants.NUGGET, values, np.zeros(len(values)), outputs)
        return kernel.rescaled(fit.at(fit.mode)[0])

    @property
    def _equal(self) -> Floats:
        return ratio(np.ones(len(self.columns.names)), len(self.columns.names))

    @cached_property
    def _parts(self) -> list[KernelPart]:
        x, source, half, parts = self.columns.points, self.columns.source, (1 - constants.NUGGET) / 2, []
        if self.places:
            points = (self.places.in_space - self.places.in_space.mean(axis=0)) / (self.radius or 1)
            parts += [KernelPart(points, half, constants.PLACE_RATE, rate_sd=constants.PLACE_RATE_SD)]
        if x.size:
            parts += [
                KernelPart(x, half, 1.0, source),
                KernelPart(x, half, None, source),
                KernelPart(whitened(x, self.seed), constants.WHITENED),
            ]
        return parts

    @cached_property
    def _clusters(self) -> list[KernelPart]:
        return (
            [KernelPart(diffused(self.columns.points, self.seed), self._parts[0].variance)]
            if self.columns.names
            else []
        )
