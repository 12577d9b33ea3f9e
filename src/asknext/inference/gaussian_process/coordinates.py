"""Coordinates for rows and for nodes, which no label has a say in. A map learnt from a pool takes any row."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.modes import smoothest_modes
from asknext.support.arrays import Floats, Ints, ratio, unit_rows
from asknext.support.runtime import in_parallel

_ANCHORS, _MODES = 3000, 128
_CELLS = 1 << 21


def sample_of(size: int, count: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(size)[:count])


def whitening(points: np.ndarray, seed: int) -> np.ndarray:
    """Columns that nearly repeat each other may differ in just what matters, so weak directions are stretched."""
    sample = points[sample_of(len(points), 20_000, seed)].astype(float)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    stretch = 1 / (np.maximum(variances, 0) + constants.SHRINKAGE * variances.mean())
    return np.asarray(axes * np.sqrt(stretch / (stretch @ variances)), np.float32)


class Diffusion(NamedTuple):
    """Gives unit vectors whose products are the graph kernel of the nearest neighbours, which follows the clusters.

    The graph joins a sample of anchors, and each row takes the mean of its nearest. So the cost is linear in the rows.
    """

    anchors: np.ndarray
    modes: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, seed: int) -> Self:
        anchors = points[sample_of(len(points), _ANCHORS, seed)]
        graph = _links(anchors, anchors)
        graph = graph + graph.T - sp.diags_array(2 * graph.diagonal())
        scale = sp.diags_array(root := np.sqrt(ratio(1, graph.sum(axis=1))).astype(np.float32))
        values, modes = smoothest_modes((scale @ graph @ scale).tocsr(), _MODES)
        # The mode that all rows share would hide the clusters.
        shared = ratio(1, root) / np.linalg.norm(ratio(1, root))
        modes = (modes - np.outer(shared, shared @ modes)) / (1 + constants.SHIFT - values)
        return cls(anchors, unit_rows(modes.astype(np.float32)))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return unit_rows(_links(points, self.anchors) @ self.modes)


class Smoothing(NamedTuple):
    """Takes a unit vector halfway to the mean of its neighbours' neighbours, which drops what is peculiar to it."""

    anchors: np.ndarray
    means: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, seed: int) -> Self:
        anchors = points[sample_of(len(points), _ANCHORS, seed)]
        return cls(anchors, _averaging(anchors, anchors) @ anchors)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        smooth = _averaging(points, self.anchors) @ self.means
        smooth += points
        return unit_rows(smooth)


def roles(adjacency: sp.csr_array) -> Floats:
    """The logarithm of each node's degree, and its mean over the neighbours. They tell hubs from their satellites."""
    linked = adjacency > 0
    own = np.log1p(degree := linked.sum(axis=1))
    points = np.c_[own, ratio(linked @ own, degree)]
    return np.asarray(points - points.mean(axis=0))


def nearest(points: np.ndarray, anchors: np.ndarray, count: int) -> tuple[Ints, np.ndarray]:
    """So many anchors for each row, in no order, and their squared distances."""
    norms, step = np.einsum("ij,ij->i", anchors, anchors), max(_CELLS // len(anchors), 64)
    squared, index = np.empty((len(points), count), points.dtype), np.empty((len(points), count), np.int32)
    doubled = -2 * anchors.T

    def search(start: int) -> None:
        rows = points[chunk := slice(start, start + step)]
        offset = rows @ doubled
        offset += norms
        index[chunk] = np.argpartition(offset, count - 1, axis=1)[:, :count]
        squared[chunk] = np.take_along_axis(offset, index[chunk], axis=1) + np.einsum("ij,ij->i", rows, rows)[:, None]

    in_parallel(search, range(0, len(points), step), "Finding neighbours")
    return index, np.maximum(squared, 0)


def _links(points: np.ndarray, anchors: np.ndarray) -> sp.csr_array:
    """Gaussian weights on the scale of each row's own neighbourhood."""
    index, squared = nearest(points, anchors, min(constants.NEIGHBOURS + 1, len(anchors)))
    return _weighted(index, np.exp(-4 * ratio(squared, squared.max(axis=1, keepdims=True))), len(anchors))


def _averaging(points: np.ndarray, anchors: np.ndarray) -> sp.csr_array:
    """A small pool has small neighbourhoods, or two steps would span it. A row of zeros is near nothing."""
    index = nearest(points, anchors, count := min(constants.NEIGHBOURS, int(len(anchors) ** 0.5 / 2)) + 1)[0]
    return _weighted(index, np.outer(points.any(axis=1), np.full(count, 1 / count)), len(anchors))


def _weighted(index: Ints, weights: Floats, width: int) -> sp.csr_array:
    starts = np.arange(len(index) + 1) * index.shape[1]
    return sp.csr_array((weights.astype(np.float32).ravel(), index.ravel(), starts), (len(index), width))
