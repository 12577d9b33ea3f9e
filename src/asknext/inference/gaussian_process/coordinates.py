"""Coordinates for rows and for nodes, which no label has a say in."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from asknext.inference.gaussian_process import constants
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.runtime import progress

_ANCHORS, _MODES = 3000, 128
_CELLS = 1 << 23


def sample_of(size: int, count: int, seed: int) -> Ints:
    return np.sort(np.random.default_rng(seed).permutation(size)[:count])


def whitened(points: np.ndarray, seed: int) -> np.ndarray:
    """Columns that nearly repeat each other may differ in just what matters, so weak directions are stretched."""
    sample = points[sample_of(len(points), 20_000, seed)].astype(float)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    stretch = 1 / (np.maximum(variances, 0) + constants.SHRINKAGE * variances.mean())
    return points @ (axes * np.sqrt(stretch / (stretch @ variances))).astype(np.float32)


def diffused(points: np.ndarray, seed: int) -> np.ndarray:
    """Unit vectors whose products are the graph kernel of the nearest neighbours, which follows the rows' clusters.

    The graph joins a sample of anchors, and each row takes the mean of its nearest. So the cost is linear in the rows.
    """
    anchors = sample_of(len(points), _ANCHORS, seed)
    links = _nearest(points, points[anchors], min(constants.NEIGHBOURS + 1, len(anchors)))
    graph = links[anchors].toarray()
    np.fill_diagonal(graph, 0)
    graph += graph.T
    root = np.sqrt(ratio(1, graph.sum(axis=1))).astype(np.float32)
    values, modes = scipy.linalg.eigh(
        graph * root * root[:, None], subset_by_index=(max(len(graph) - _MODES, 0), len(graph) - 1)
    )
    # The mode that all rows share would hide the clusters.
    shared = ratio(1, root) / np.linalg.norm(ratio(1, root))
    modes = (modes - np.outer(shared, shared @ modes)) / (1 + constants.SHIFT - values)
    return _unit(links @ _unit(modes.astype(np.float32)))


def roles(adjacency: sp.csr_array) -> Floats:
    """The logarithm of each node's degree, and its mean over the neighbours. They tell hubs from their satellites."""
    linked = adjacency > 0
    own = np.log1p(degree := linked.sum(axis=1))
    points = np.c_[own, ratio(linked @ own, degree)]
    return np.asarray(points - points.mean(axis=0))


def _nearest(points: np.ndarray, anchors: np.ndarray, count: int) -> sp.csr_array:
    """Gaussian weights on the scale of each row's own neighbourhood."""
    norms, step = np.einsum("ij,ij->i", anchors, anchors), _CELLS // len(anchors)
    squared, nearest = np.empty((len(points), count), np.float32), np.empty((len(points), count), np.int32)
    for start in progress(range(0, len(points), step), "Finding neighbours"):
        rows = points[chunk := slice(start, start + step)]
        offset = rows @ (-2 * anchors.T) + norms
        nearest[chunk] = np.argpartition(offset, count - 1, axis=1)[:, :count]
        squared[chunk] = np.take_along_axis(offset, nearest[chunk], axis=1) + np.einsum("ij,ij->i", rows, rows)[:, None]
    weights = np.exp(-4 * ratio(np.maximum(squared, 0), squared.max(axis=1, keepdims=True))).astype(np.float32)
    return sp.csr_array(
        (weights.ravel(), nearest.ravel(), np.arange(len(points) + 1) * count), (len(points), len(anchors))
    )


def _unit(rows: np.ndarray) -> Floats:
    rows *= ratio(1, np.linalg.norm(rows, axis=1, keepdims=True))
    return rows
