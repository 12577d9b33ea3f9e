"""Gains of lots that own several coordinates."""

import numpy as np

from asknext.contracts.covariances import Tracked
from asknext.contracts.pairs import Pairs
from asknext.support.arrays import Floats, Ints, Partition, ratio

# From this size on, LAPACK on each block beats NumPy across the blocks.
_WIDE = 12
# As a share of each variance. It stands in for a generalised inverse where a wide block is singular.
_RIDGE = 1e-10


class Blocks:
    """The coordinates of each lot, with lots of equal size side by side so that their gains vectorise.

    A lot's coordinates in each independent `layer` are a block of their own, and the blocks' gains add up.
    """

    def __init__(self, lot: Ints, count: int, layer: Ints | int = 0) -> None:
        self.count, self.plain, self._lot = count, np.array_equal(lot, np.arange(count)), lot
        self.members = partition = Partition(lot, count)
        if np.any(layer):
            distinct, block = np.unique(layer * count + lot, return_inverse=True)
            partition = Partition(np.where(lot < 0, -1, block), len(distinct))
        self._alone = partition.of_size(1)[1][0]
        self.pairs = Pairs(tuple(partition.of_size(size)[1] for size in np.unique(partition.sizes) if size > 1))

    def gains(self, tracked: Tracked, noise: Floats, floor: Floats) -> Floats:
        """tr[(Σ_BB + T)⁺ (ΣWΣ)_BB] for each lot B."""
        variance, reach = tracked.variance, tracked.reach
        single = np.divide(reach, variance + noise, out=np.zeros(len(reach)), where=(variance > floor) & (reach > 0))
        if self.plain:
            return single
        gains = np.bincount(self._lot[self._alone], single[self._alone], self.count).astype(float, copy=False)
        for members, d, g in zip(self.pairs.batches, *map(self.pairs.squares, tracked.across()), strict=True):
            found = (_in_turn if len(members) < _WIDE else _at_once)(d, g, noise[members], floor[members])
            np.add.at(gains, self._lot[members[0]], found)
        return gains


def _in_turn(d: Floats, g: Floats, noises: Floats, floors: Floats) -> Floats:
    """By measuring each block's coordinates one after another."""
    gains = np.zeros(d.shape[2])
    for noise, floor in zip(noises, floors, strict=True):
        inverse = ratio(d[0, 0] > floor, d[0, 0] + noise)
        gains += np.maximum(g[0, 0], 0) * inverse
        slope = d[0, 1:] * inverse
        cross = slope[:, None] * (g[0, 1:] - 0.5 * g[0, 0] * slope)
        d, g = d[1:, 1:] - slope[:, None] * d[0, 1:], g[1:, 1:] - cross - cross.swapaxes(0, 1)
    return gains


def _at_once(d: Floats, g: Floats, noises: Floats, floors: Floats) -> Floats:
    variances, own = d.diagonal(), np.arange(len(d))
    scale = np.sqrt(ratio(variances > floors.T, variances + noises.T))
    d, g = (each.transpose(2, 0, 1) * scale[:, None] * scale[:, :, None] for each in (d, g))
    d[:, own, own] = 1 + _RIDGE + floors.T * scale**2
    return np.maximum(np.linalg.solve(d, g).trace(axis1=1, axis2=2), 0)
