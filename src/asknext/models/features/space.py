"""The kernels that a table offers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import norm

from asknext.contracts.capabilities import Scene
from asknext.data.features import FeatureTable
from asknext.data.places import Places
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.coordinates import Diffusion, sample_of, whitening
from asknext.inference.gaussian_process.kernels import KernelPart, KernelSum, Views
from asknext.inference.gaussian_process.ranking import Resemblance
from asknext.inference.gaussian_process.regression import SUBSAMPLE
from asknext.inference.gaussian_process.rivals import Rival
from asknext.inference.gaussian_process.scales import ScaleFit
from asknext.inference.novelty import Novelty
from asknext.models.features.class_names import Likeness
from asknext.models.features.documents import Documents
from asknext.models.features.duplicates import copies_in, twins_in
from asknext.models.features.encoding import Encoded
from asknext.models.features.texts import Text
from asknext.models.process.space import NewItems
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.caching import Recomputed


@dataclass(frozen=True, eq=False)
class RowSpace(Recomputed):
    """A `Space` of rows. The part for the `places`, if there are any, comes first.

    `table` has the cells of the columns that are read one by one, and `phrases` has each declared class in words.
    """

    columns: Encoded
    table: FeatureTable
    places: Places | None
    phrases: list[str]
    seed: int
    clue: ClassVar[str] = "features"

    @property
    def size(self) -> int:
        return len(self.columns.points)

    @cached_property
    def hints(self) -> Floats | None:
        return self._hints(self.columns)

    @cached_property
    def copies(self) -> Ints | None:
        return self._copies(self.table)

    @cached_property
    def twins(self) -> Ints | None:
        alone = len(self.columns.leading) == len(self.columns.sources) and not self.places
        return twins_in(self.table.plain, self.columns, alone)

    def novelty(self, relevance: Floats) -> Novelty:
        """The columns count as the known values weigh them. Later rows have later dates, which is nothing strange."""
        weights = np.sqrt(relevance * ~self.columns.trends)[self.columns.source]
        points = _whole({part.view: part.points for part in self._parts})
        return Novelty.of(points, np.r_[np.ones(points.shape[1] - len(weights)), weights], self.seed)

    def new(self, rows: FeatureTable, novelty: Novelty, clustered: bool) -> NewItems:
        """Other rows with the same columns. Only classes need to know where they lie among the clusters."""
        columns, views = self.columns.of_new(rows), dict[str, np.ndarray]()
        if self.places and (found := rows.places(self.places.axes)):
            views["place"] = self._offsets_of(found[0]) / (self.radius or 1)
        if columns.names:
            views["columns"] = columns.points
        if self._is_tabular:
            views["whitened"] = columns.points @ self._whitening
        if self._is_tabular and clustered:
            views["clusters"] = self._diffusion(columns.points)
        if columns.codes:
            views["codes"] = columns.categories(rows).points
        return NewItems(rows.items, views, self._hints(columns), self._copies(rows), novelty(_whole(views)))

    def for_numbers(self) -> list[Rival]:
        """A small nugget magnifies rounding, so products are in double precision. Places may have a grain."""
        axes = self.places.points.shape[1] if self.places else 0
        readings = [self._parts, *[[*self._parts, *self._codes]] * bool(self._codes)]
        kernels = [KernelSum(parts, self._equal, float) for parts in readings]
        return [*map(Rival, kernels), *[Rival(replace(each, grained=axes)) for each in kernels if axes > 1]]

    def for_classes(self, index: Ints, label: Ints) -> list[Rival]:
        """Each rival gives a variance to the place, and to the smooth, linear, whitened and clustered parts."""
        faint, smooth, strong = constants.FAINT, constants.SMOOTH, constants.STRONG
        mixture, shape = (smooth, smooth, faint, faint, faint), self._learnt_shape(index, label, [])
        if self.columns.leading:
            mixture = (smooth, smooth, smooth, 0, 0)
        rivals = [mixture, *[(strong, *mixture[1:])] * bool(self.places)]
        if self.columns.leading:
            rivals.append((smooth, faint, strong, 0, 0))
        elif self.columns.names:
            rivals += [(*mixture[:3], strong, faint), (*mixture[:4], strong), (0, 0, faint, 0, 0)]
            # Among many classes, each with few labels, the evidence overrates a sharp plane.
            if 1 < len(np.unique(label)) <= constants.FEW_CLASSES:
                rivals.append((0, 0, strong, strong, 0))
        present = np.array([bool(self.places), *[bool(self.columns.names)] * 2, *[self._is_tabular] * 2])
        kernels = [shape.with_variances(np.array(variances)[present]) for variances in rivals]
        if self.columns.codes and label.any():
            unused = [part._replace(variance=0.0) for part in self._codes]
            kernels = [replace(kernel, parts=[*kernel.parts, *unused]) for kernel in kernels]
            coded = self._learnt_shape(index, label, self._codes)
            kernels.append(coded.with_variances(np.r_[np.array(mixture)[present], strong]))
        return list(map(Rival, kernels))

    def resemblances(self, index: Ints, member: Mask) -> list[Resemblance]:
        found = self._documents.resemblances(index) if self._documents else []
        if self.places or not all(isinstance(each.reader, Text) for each in self.columns.sources):
            found += [Resemblance.of_kernel(each.kernel, index) for each in self.for_classes(index, member.astype(int))]
        return found

    def likeness_to(self, phrase: str) -> Floats:
        return self._documents.likeness_to(phrase) if self._documents and phrase else np.zeros(self.size)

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
        return float(norm(self._offsets.ravel()) / np.sqrt(self.size)) if self.places else 0.0

    def scene(self) -> Scene | None:
        if self.places:
            return Scene.of_places(self.places) if self.places.points.shape[1] > 1 else None
        points = self.columns.points
        if points.shape[1] < 2:
            return None
        sample = points[sample_of(len(points), 5000, self.seed)].astype(float)
        return Scene(points @ np.linalg.eigh(sample.T @ sample)[1][:, :-3:-1].astype(np.float32))

    def _learnt_shape(self, index: Ints, label: Ints, more: list[KernelPart]) -> KernelSum:
        """The rates and relevances, by least squares on the labels, since that evidence has a cheap gradient."""
        kernel, label = KernelSum([*self._parts, *self._clusters, *more], self._equal), label[:SUBSAMPLE]
        if self.hints is not None:
            label = np.unique(label, return_inverse=True)[1]
        if not label.any() or (len(self._equal) < 2 and not self.places):
            return kernel
        labels, outputs = np.eye(label.max() + 1)[label], constants.LABEL_WORTH * label.max()
        values = (labels - labels.mean(axis=0)) * np.sqrt(ratio(outputs, labels.var(axis=0).sum()))
        fit = ScaleFit(kernel.among(index[:SUBSAMPLE]), constants.NUGGET, values, np.zeros(len(values)), outputs)
        return kernel.rescaled(fit.at(fit.mode)[0])

    @property
    def _is_tabular(self) -> bool:
        """Texts were drawn toward their neighbours. Whitening would undo that, and clusters would count it twice."""
        return bool(self.columns.names) and not self.columns.leading

    @property
    def _equal(self) -> Floats:
        return ratio(np.ones(len(self.columns.names)), len(self.columns.names))

    def _hints(self, columns: Encoded) -> Floats | None:
        found = [likeness(columns.first_block(name)) for name, likeness in self._likenesses.items()]
        return np.mean(found, axis=0) if found else None

    @cached_property
    def _likenesses(self) -> dict[str, Likeness]:
        found = {
            name: Likeness.of(reader.views[kept[0]], self.phrases, self.columns.first_block(name))
            for name, _, reader, kept in self.columns.leading
            if self.phrases and isinstance(reader, Text)
        }
        return {name: likeness for name, likeness in found.items() if likeness.directions.any()}

    @cached_property
    def _documents(self) -> Documents | None:
        sources = [*self.columns.leading, *self.columns.sources]
        views = {each.columns[0]: each.reader.views[each.kept[0]] for each in sources if isinstance(each.reader, Text)}
        return Documents.of(self.table.plain[list(views)], list(views.values())) if views else None

    def _copies(self, rows: FeatureTable) -> Ints | None:
        return None if self.places else copies_in(rows.plain, self.columns)

    @cached_property
    def _offsets(self) -> Floats:
        assert self.places
        return self._offsets_of(self.places)

    def _offsets_of(self, places: Places) -> Floats:
        """From the pool's centre. On the sphere the axes there point east, north and up."""
        assert self.places
        offsets = places.in_space - (centre := self.places.in_space.mean(axis=0))
        if not self.places.geographic:
            return offsets
        lon, lat = np.arctan2(centre[1], centre[0]), np.arctan2(centre[2], np.hypot(*centre[:2]))
        east, up = [-np.sin(lon), np.cos(lon), 0], [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
        return offsets @ np.c_[east, np.cross(up, east), up]

    @cached_property
    def _parts(self) -> list[KernelPart]:
        x, source, half, parts = self.columns.points, self.columns.source, (1 - constants.NUGGET) / 2, []
        if self.places:
            points = self._offsets / (self.radius or 1)
            parts += [KernelPart(points, half, constants.PLACE_RATE, rate_sd=constants.PLACE_RATE_SD, view="place")]
        if x.size:
            parts += [KernelPart(x, half, rate, source, view="columns") for rate in (1.0, None)]
        if self._is_tabular:
            parts += [KernelPart(x @ self._whitening, constants.WHITENED, view="whitened")]
        return parts

    @cached_property
    def _codes(self) -> list[KernelPart]:
        """An effect for each level of a whole number. Only one rival has it, since most such columns are amounts."""
        if not self.columns.codes:
            return []
        points, source = self.columns.categories(self.table)
        return [KernelPart(points, self._parts[0].variance, None, source, view="codes")]

    @cached_property
    def _clusters(self) -> list[KernelPart]:
        if not self._is_tabular:
            return []
        return [KernelPart(self._diffusion(self.columns.points), self._parts[0].variance, view="clusters")]

    @cached_property
    def _whitening(self) -> np.ndarray:
        return whitening(self.columns.points, self.seed)

    @cached_property
    def _diffusion(self) -> Diffusion:
        return Diffusion.of(self.columns.points, self.seed)


def _whole(views: Views) -> np.ndarray:
    """All that describes a row, once."""
    found = [views[name] for name in ("place", "columns") if name in views]
    return found[0] if len(found) == 1 else np.hstack(found)
