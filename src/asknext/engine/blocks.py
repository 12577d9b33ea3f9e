"""Gains of lots that own several coordinates."""

import numpy as np

from asknext.contracts.covariances import Pairs
from asknext.support.arrays import Floats, Ints, Partition, ratio


class Blocks:
    """The coordinates of each lot, with lots of equal size side by side so that their gains vectorise.

    A lot's coordinates in each independent `layer` are a block of their own, and the blocks' gains add up.
    """

    def __init__(self, lot: Ints, count: int, layer: Ints | int = 0) -> None:
        self.count, self.plain = count, np.array_equal(lot, np.arange(count))
        self.batches: list[tuple[Ints, Ints, Ints]] = []
        rows, columns, stored = [np.empty(0, int)], [np.empty(0, int)], len(lot)
        self.members = partition = Partition(lot, count)
        if np.any(layer):
            partition = Partition(np.where(lot < 0, -1, layer * count + lot), (int(np.max(layer)) + 1) * count)
        for size in [] if self.plain else np.unique(partition.sizes[partition.sizes > 0]):
            lots, members = partition.of_size(size)
            i, j = np.triu_indices(size, 1)
            # Where the tracker keeps entry (i, j) of each lot.
            entry = np.empty((size, size, len(lots)), int)
            entry[np.diag_indices(size)] = members
            entry[i, j] = entry[j, i] = stored + np.arange(len(i) * len(lots)).reshape(len(i), len(lots))
            stored += len(i) * len(lots)
            rows.append(members[i].ravel())
            columns.append(members[j].ravel())
            self.batches.append((lots % count, members, entry))
        self.pairs = Pairs(np.concatenate(rows), np.concatenate(columns))

    def gains(self, variance: Floats, reach: Floats, noise: Floats, floor: Floats) -> Floats:
        """tr[(Σ_BB + T)⁺ (ΣWΣ)_BB] for each lot B, by measuring its coordinates one after another."""
        if self.plain:
            return np.divide(reach, variance + noise, out=np.zeros(self.count), where=(variance > floor) & (reach > 0))
        gains = np.zeros(self.count)
        for lots, members, entry in self.batches:
            d, g = variance[entry], reach[entry]
            for coordinate in members:
                inverse = ratio(d[0, 0] > floor[coordinate], d[0, 0] + noise[coordinate])
                gains += np.bincount(lots, np.maximum(g[0, 0], 0) * inverse, self.count)
                slope = d[0, 1:] * inverse
                cross = slope[:, None] * (g[0, 1:] - 0.5 * g[0, 0] * slope)
                d, g = d[1:, 1:] - slope[:, None] * d[0, 1:], g[1:, 1:] - cross - cross.swapaxes(0, 1)
        return gains
