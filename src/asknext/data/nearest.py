"""Each point's nearest, in too many dimensions for a tree. Only the cells that lie close to a point are searched."""

import numpy as np
import scipy.sparse as sp

from asknext.support.arrays import Floats, Ints, Partition, Singles
from asknext.support.compiled import kernel
from asknext.support.runtime import in_parallel

_CELL, _LLOYD_ROUNDS = 256, 3
# Enough cells are searched to find this share of the true neighbours of this many points.
RECALL, _TRIED = 0.99, 256
_QUERIES_AT_ONCE, _PAIRS_AT_ONCE = 4096, 2**22


def nearest_in_cells(points: Floats, count: int) -> Ints:
    """The `count` nearest to each point, itself included. A point may miss a neighbour, and take the next instead."""
    rng, points = np.random.default_rng(0), points / (np.abs(points).max() or 1)
    single = points.astype(np.float32)
    centres = single[rng.choice(len(points), -(-len(points) // _CELL), replace=False)]
    for _ in range(_LLOYD_ROUNDS + 1):
        cell = np.unique(_closest(single, centres, 1)[:, 0], return_inverse=True)[1]
        sums = sp.csr_array((np.ones(len(cell)), (cell, np.arange(len(cell))))) @ points
        centres = (sums / np.bincount(cell)[:, None]).astype(np.float32)
    cells, tried = Partition(cell, len(centres)), rng.integers(len(points), size=_TRIED)
    ranks = np.argsort(_closest(single[tried], centres, len(centres)), axis=1)
    needed = np.take_along_axis(ranks, cell[_closest(single[tried], single, count)], axis=1)
    # A point's nearest cells must also hold enough points between them.
    reach = max(np.quantile(needed, RECALL, method="higher"), np.searchsorted(np.sort(cells.sizes).cumsum(), count)) + 1
    members = [(points[cells[number]] - centre).astype(np.float32) for number, centre in enumerate(centres)]

    def search(queries: Ints) -> Ints:
        visited, own = _closest(single[queries], centres, reach), points[queries]
        best, found = _empty(len(queries), count)
        visitors = Partition(visited.ravel(), len(centres))
        for number in np.flatnonzero(visitors.sizes).tolist():
            # About the cell's own centre, single precision tells close neighbours apart.
            offsets = _offsets(own, rows := visitors[number] // reach, centres[number])
            _compare(offsets, members[number], rows, cells[number], best, found)
        return found

    order, nearest = cells.members, np.empty((len(points), count), int)
    blocks = np.array_split(order, -(-len(order) // _QUERIES_AT_ONCE))
    nearest[order] = np.concatenate(in_parallel(search, blocks, "Finding neighbours"))
    return nearest


def _closest(queries: Singles, points: Singles, count: int) -> Ints:
    """By plain search, nearest first."""
    best, found = _empty(len(queries), count)
    _compare(queries, points, np.arange(len(queries)), np.arange(len(points)), best, found)
    return found


def _empty(queries: int, count: int) -> tuple[Singles, Ints]:
    return np.full((queries, count), np.inf, np.float32), np.zeros((queries, count), int)


def _compare(queries: Singles, points: Singles, rows: Ints, names: Ints, best: Singles, found: Ints) -> None:
    norms, step = np.vecdot(points, points), -(-_PAIRS_AT_ONCE // len(points))
    for start in range(0, len(queries), step):
        part = queries[start : start + step]
        _keep_nearest(part @ points.T, np.vecdot(part, part), norms, rows[start : start + step], names, best, found)


@kernel
def _offsets(points: Floats, rows: Ints, centre: Singles) -> Singles:
    out = np.empty((len(rows), len(centre)), np.float32)
    for i in range(len(rows)):
        for j in range(len(centre)):
            out[i, j] = points[rows[i], j] - centre[j]
    return out


@kernel
def _keep_nearest(
    products: Singles, left: Singles, right: Singles, rows: Ints, names: Ints, best: Singles, found: Ints
) -> None:
    """Insert each squared distance into its row of `best`, which is kept in order, and its name into `found`."""
    last = best.shape[1] - 1
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(names)):
            squared = left[i] + right[j] - np.float32(2) * products[i, j]
            if squared < best[row, last]:
                place = last
                while place and best[row, place - 1] > squared:
                    best[row, place], found[row, place] = best[row, place - 1], found[row, place - 1]
                    place -= 1
                best[row, place], found[row, place] = squared, names[j]
