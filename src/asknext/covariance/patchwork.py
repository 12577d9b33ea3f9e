"""A stand-in for a kernel over many places, whose size and work are linear in them.

It is exact within each patch of neighbouring places, and ties the patches together through landmarks (Snelson and
Ghahramani, 2007). The patches carry a short range, and the landmarks a long one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.evaluated import Evaluated
from asknext.covariance.low_rank import LowRank
from asknext.covariance.tracking import Entries, ProductTracker, whitener
from asknext.support.arrays import Floats, Ints, unit_columns
from asknext.support.runtime import progress, require_memory

LANDMARKS, PATCH = 512, 320


@dataclass(frozen=True, eq=False)
class Patchwork:
    """Σ = B + `shared`, where B is zero between patches.

    Attributes
    ----------
    blocks
        B within each patch, padded with zeros to one size.
    slot
        Each coordinate's row among all the blocks' rows.
    """

    blocks: Floats
    slot: Ints
    shared: LowRank
    solver: ClassVar[str] = "patchwork"
    submodular: ClassVar[bool] = False

    @classmethod
    def of(cls, exact: Evaluated, points: Floats) -> Self:
        require_memory(8 * exact.size * (4 * LANDMARKS + PATCH), f"a kernel over {exact.size:,} sites", "use fewer")
        cells = _bisected(points, -(-exact.size // LANDMARKS))
        landmarks = np.array([cell[np.square(points[cell] - points[cell].mean(0)).sum(1).argmin()] for cell in cells])
        basis = exact.columns(landmarks)
        basis = basis @ whitener(basis[landmarks] + np.diag(1e-9 * basis[landmarks].diagonal())).T
        patches, slot = _bisected(points, PATCH), np.empty(exact.size, int)
        blocks = np.zeros((len(patches), width := max(map(len, patches)), width))
        for number, own in enumerate(progress(patches, "Evaluating the kernel")):
            blocks[number, : len(own), : len(own)] = exact.block(own, own) - basis[own] @ basis[own].T
            slot[own] = number * width + np.arange(len(own))
        return cls(blocks, slot, LowRank(np.zeros(exact.size), basis, np.eye(basis.shape[1])))

    @property
    def size(self) -> int:
        return len(self.slot)

    def variances(self) -> Floats:
        return np.maximum(self.blocks.diagonal(0, 1, 2).ravel()[self.slot] + self._shared_variances, 0)

    def multiply(self, vectors: Floats) -> Floats:
        return self._local(vectors) + self.shared.multiply(vectors)

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        explained = self.multiply(unit_columns(self.size, coordinates))
        explained = explained @ (root := whitener(explained[coordinates] + np.diag(noise))).T
        core = np.diag(np.r_[self.shared.core.diagonal(), -np.ones(len(root))])
        shared = replace(self.shared, basis=np.hstack([self.shared.basis, explained]), core=core)
        return Conditioned(replace(self, shared=shared), lambda surprise: explained @ (root @ surprise))

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        """ΣWΣ = BWB + CFᵀ + FCᵀ + the shared part's own, with C = BWFM."""
        basis, width, shared = self.shared.basis, self.blocks.shape[1], self.shared.track(weights, pairs)
        cross = self._local(weights[:, None] * basis) * self.shared.core.diagonal()
        (patch, within), padded = np.divmod(self.slot, width), self._padded(weights)[..., 0]
        own = np.einsum("pij,pij,pj->pi", self.blocks, self.blocks, padded)[patch, within]

        def local(rows: Ints) -> tuple[Floats, Floats]:
            return (lines := self.blocks[patch[rows], within[rows]]) * padded[patch[rows]], lines

        (i, j), same = (pairs.rows, pairs.columns), patch[pairs.rows] == patch[pairs.columns]
        mixed = pairs.products(lambda rows: (np.c_[cross[rows], basis[rows]], np.c_[basis[rows], cross[rows]]))
        across = [same * self.blocks[patch[i], within[i], within[j]], same * pairs.products(local) + mixed]
        reach = own + 2 * np.vecdot(cross, basis) + shared.reach
        return ProductTracker(self.multiply, weights, Entries(self.variances(), reach, pairs, shared.across() + across))

    @cached_property
    def _shared_variances(self) -> Floats:
        """They are negative where conditioning has taken away part of B."""
        return np.einsum("ir,ir,r->i", self.shared.basis, self.shared.basis, self.shared.core.diagonal())

    def _padded(self, vectors: Floats) -> Floats:
        padded = np.zeros((self.blocks.shape[0] * self.blocks.shape[1], vectors[0].size))
        padded[self.slot] = vectors.reshape(self.size, -1)
        return padded.reshape(*self.blocks.shape[:2], -1)

    def _local(self, vectors: Floats) -> Floats:
        return np.concatenate(self.blocks @ self._padded(vectors))[self.slot].reshape(vectors.shape)


def _bisected(points: Floats, most: int) -> list[Ints]:
    """Cells of nearly equal counts, each halved across its longest side until none holds more than `most`."""
    cells: list[Ints] = [np.arange(len(points))]
    while len(cells[0]) > most:
        sides = (points[cell, np.ptp(points[cell], axis=0).argmax()] for cell in cells)
        cells = [
            half for cell, side in zip(cells, sides, strict=True) for half in np.array_split(cell[side.argsort()], 2)
        ]
    return cells
