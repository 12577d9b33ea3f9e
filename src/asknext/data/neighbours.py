"""A graph from a table of embeddings."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree

from asknext.data.features import named_features
from asknext.data.identifiers import warn_of_identifiers
from asknext.data.naming import number_matrix
from asknext.data.network import Network, as_network
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.errors import InputError
from asknext.support.runtime import progress, thread_count

# In more dimensions than this a tree visits nearly every point, and matrix products are faster.
_TREE_DIMENSIONS = 12
# Up to this many points, every pair is compared.
_EXACT = 8000


def neighbour_network(features: Any, count: int) -> Network:
    """Link each point to its nearest, with Gaussian weights on the scale of its own neighbourhood."""
    frame, items = named_features(features)
    points = number_matrix(frame)
    warn_of_identifiers(frame, "make it the index, or leave it out of the columns")
    if (items.naming is None and np.ndim(features) != 2) or not points.size or not np.isfinite(points).all():
        raise InputError("the features must be a table of numbers with no gaps")
    if count < 1:
        raise InputError("each row needs at least one neighbour")
    size, count = len(points), min(count + 1, len(points))
    if points.shape[1] <= _TREE_DIMENSIONS:
        distance, nearest = KDTree(points).query(points, range(1, count + 1), workers=thread_count())
        squared = distance**2
    else:
        squared, nearest = (_by_products if size <= _EXACT else _by_cells)(points - points.mean(axis=0), count)
    weight = np.exp(-4 * ratio(squared, squared.max(axis=1, keepdims=True)))
    links = sp.csr_array((weight.ravel(), nearest.ravel(), np.arange(size + 1) * count), shape=(size, size))
    links = links - sp.diags_array(links.diagonal())
    return as_network((links + links.T) / 2)._replace(nodes=items.names, about=items.known_by(frame))


def _by_products(points: Floats, count: int) -> tuple[Floats, Ints]:
    norms, step = (points**2).sum(axis=1), max(1, 2**23 // len(points))
    squared, nearest = np.empty((len(points), count)), np.empty((len(points), count), int)
    for start in progress(range(0, len(points), step), "Finding neighbours"):
        chunk = slice(start, start + step)
        offset = norms - 2 * points[chunk] @ points.T
        nearest[chunk] = np.argpartition(offset, count - 1, axis=1)[:, :count]
        squared[chunk] = np.take_along_axis(offset, nearest[chunk], axis=1) + norms[chunk, None]
    return np.maximum(squared, 0), nearest


def _by_cells(points: Floats, count: int) -> tuple[Floats, Ints]:
    from asknext.data.nearest import nearest_in_cells

    nearest = nearest_in_cells(points, count)
    chunks = np.array_split(np.arange(len(points)), 1 + nearest.size * points.shape[1] // 2**18)
    gaps = (points[nearest[rows]] - points[rows, None] for rows in chunks)
    return np.concatenate([np.vecdot(gap, gap) for gap in gaps]), nearest
