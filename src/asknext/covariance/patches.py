"""Conditioning a kernel on more measurements than one factor can hold, in time that is linear in them.

The kernel is exact within each patch of like items, and landmarks tie the patches together (Snelson and Ghahramani,
2007). So what is local is learnt from a patch's own measurements, and what is wide from them all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from asknext.covariance.tracking import whitener
from asknext.support.arrays import Floats, Ints, Mask, Partition, Rows, spread_over
from asknext.support.runtime import in_parallel

# Up to so many measurements are taken exactly. Beyond, there are so many landmarks, and at most so many in a patch.
EXACT, _LANDMARKS, _PATCH = 3000, 1000, 1000
_JITTER = 1e-5
_STEPS = 8

Block = Callable[[Rows, Ints], Floats]


def patches_of(points: np.ndarray, measured: Ints) -> Ints:
    """Each item's patch. The measured items are cut in two by 2-means, until few enough are together."""
    cells: list[Ints] = [np.arange(len(points))]
    patch, is_measured, count = np.zeros(len(points), int), np.isin(cells[0], measured), 0
    while cells:
        if is_measured[cell := cells.pop()].sum() > _PATCH:
            upper = _sides(points[cell], is_measured[cell])
            cells += cell[upper], cell[~upper]
        else:
            patch[cell], count = count, count + 1
    return patch


def _sides(points: np.ndarray, measured: Mask) -> Mask:
    """Each side has at least a quarter of the measured points, so equal ones may be parted."""
    centred = (some := points[measured].astype(float)) - some.mean(axis=0)
    direction, count = centred[np.square(centred).sum(axis=1).argmax()], len(centred)
    for _ in range(_STEPS):
        direction = centred @ direction @ centred
        direction /= np.linalg.norm(direction) or 1
    for _ in range(_STEPS):
        order = np.argsort(along := centred @ direction, kind="stable")
        # The squared sum on one side, over the product of the sides' sizes, is the variance that a cut explains.
        cuts = np.arange(count // 4, count - count // 4)
        cut = cuts[np.argmax(np.cumsum(along[order])[cuts - 1] ** 2 / (cuts * (count - cuts)))]
        last, direction = direction, centred[order[cut:]].sum(axis=0)
    upper = np.vecdot(points, last) > some[order[cut - 1 : cut + 1]].mean(axis=0) @ last
    upper[np.flatnonzero(measured)[order]] = np.arange(count) >= cut
    return upper


class _Patch(NamedTuple):
    """Its measurements' `slots` and items, the `root` that whitens them given the causes, and their `ties` to those."""

    slots: Ints
    items: Ints
    root: Floats
    ties: Floats


class _Shares(NamedTuple):
    """For some items: their `ties` to the causes, what their patch has `explained`, and what is left `shared`."""

    ties: Floats
    explained: Floats
    shared: Floats


@dataclass(frozen=True, eq=False)
class Patches:
    """The values at the `landmarks`, whitened by `root`, are the causes. `left`ᵀ `left` is their covariance now."""

    prior: Block
    patch: Ints
    landmarks: Ints
    root: Floats
    left: Floats
    patches: list[_Patch]
    # Every chunk of rows asks for the same columns.
    _last_columns: dict[bytes, list[tuple[Ints, int, _Shares]]] = field(default_factory=dict)

    @classmethod
    def of(cls, prior: Block, patch: Ints, measured: Ints, noise: Floats) -> Self:
        """O(measurements × (landmarks + patch)²). The noise must not be 0."""
        landmarks, slots = measured[spread_over(len(measured), _LANDMARKS)], Partition(patch[measured], patch.max() + 1)
        among = prior(landmarks, landmarks)
        root = whitener(among + np.diag(_JITTER * among.diagonal()), definite=True)

        def whitened(number: int) -> _Patch:
            ties = prior(items := measured[own := slots[number]], landmarks) @ root.T
            local = whitener(prior(items, items) - ties @ ties.T + np.diag(noise[own]), definite=True)
            return _Patch(own, items, local, local @ ties)

        patches = in_parallel(whitened, range(len(slots.sizes)), "Fitting the patches")
        left = whitener(sum((each.ties.T @ each.ties for each in patches), np.eye(len(root))), definite=True)
        return cls(prior, patch, landmarks, root, left, patches)

    def fall(self, rows: Ints) -> Floats:
        """Of those items' variances."""
        found = np.empty(len(rows))
        for at, _, parts in self._parts(rows):
            ties, explained, shared = (np.vecdot(each, each) for each in parts)
            found[at] = ties + explained - shared
        return found

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """Of the posterior covariance."""
        if (theirs := self._last_columns.get(key := columns.tobytes())) is None:
            self._last_columns.clear()
            self._last_columns[key] = theirs = list(self._parts(columns))
        found = np.empty((len(rows), len(columns)))
        for at, number, own in self._parts(rows):
            for beside, their_number, other in theirs:
                entries = own.shared @ other.shared.T
                if number == their_number:
                    entries += self.prior(rows[at], columns[beside])
                    entries -= own.ties @ other.ties.T + own.explained @ other.explained.T
                found[np.ix_(at, beside)] = entries
        return found

    def shifting(self, surprise: Floats) -> Callable[[Ints], Floats]:
        """A way to get the shift in the means of any rows. It costs the kernel's entries, and no solve."""
        whitened = [each.root @ surprise[each.slots] for each in self.patches]
        causes = self.left.T @ (self.left @ sum(p.ties.T @ z for p, z in zip(self.patches, whitened, strict=True)))
        weights = []
        for each, z in zip(self.patches, whitened, strict=True):
            z -= each.ties @ causes
            weights.append(np.r_[self.root.T @ (causes - each.ties.T @ z), each.root.T @ z])

        def shift(rows: Ints) -> Floats:
            found = np.empty((len(rows), *surprise.shape[1:]))
            for at, number, entries in self._entries(rows):
                found[at] = entries @ weights[number]
            return found

        return shift

    def _entries(self, rows: Ints) -> Iterator[tuple[Ints, int, Floats]]:
        """Patch by patch: which of the rows lie there, and the prior between them, the landmarks and its items."""
        for number in np.unique(patch := self.patch[rows]).tolist():
            at = np.flatnonzero(patch == number)
            yield at, number, self.prior(rows[at], np.r_[self.landmarks, self.patches[number].items])

    def _parts(self, rows: Ints) -> Iterator[tuple[Ints, int, _Shares]]:
        for at, number, entries in self._entries(rows):
            own, (wide, near) = self.patches[number], np.split(entries, [len(self.landmarks)], axis=1)
            ties = wide @ self.root.T
            explained = near @ own.root.T - ties @ own.ties.T
            yield at, number, _Shares(ties, explained, (ties - explained @ own.ties) @ self.left.T)
