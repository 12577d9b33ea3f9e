"""The rank-one updates that every exact tracker shares."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from asknext.contracts.covariances import Tracked
from asknext.contracts.pairs import Pairs
from asknext.support.arrays import Floats, ratio

# A variance that has shrunk by this factor is rounding error.
EXHAUSTED = 1e-12
_SLAB = 32


class Entries:
    """The diagonals of Σ (`variance`) and of ΣWΣ (`reach`), and both matrices at some pairs.

    `rounding` is that of the products which keep them current.
    """

    def __init__(self, variance: Floats, reach: Floats, pairs: Pairs, across: Floats, rounding: float = 0) -> None:
        self.variance, self.reach, self.pairs, self._across, self.rounding = variance, reach, pairs, across, rounding
        self._owed: list[tuple[Floats, Floats, Floats]] = []

    @classmethod
    def copy_of(cls, tracked: Tracked, pairs: Pairs) -> "Entries":
        return cls(tracked.variance.copy(), tracked.reach.copy(), pairs, tracked.across().copy())

    @property
    def marginal(self) -> Floats:
        return self.variance

    def downdate(self, u: Floats, v: Floats, sign: int = 1) -> None:
        """Apply Σ −= uuᵀ and ΣWΣ −= uvᵀ + vuᵀ, where v = ΣWu − ½(uᵀWu)u. A `sign` of -1 undoes it."""
        signed = u if sign > 0 else -u
        self.variance -= signed * u
        self.reach -= 2 * signed * v
        # Pairs can wait until a whole lot is in, and then take one matrix product for all its coordinates.
        if self.pairs:
            self._owed.append((signed, u, v))
        if len(self._owed) == _SLAB:
            self.across()

    def across(self) -> Floats:
        if self._owed:
            (signed, u, v), self._owed = np.array(self._owed).transpose(1, 2, 0), []
            self._across[0] -= self.pairs.products(lambda rows: (signed[rows], u[rows]))
            half = self.pairs.products(lambda rows: (signed[rows], v[rows]))
            for reach, part in zip(self.pairs.squares(self._across[1]), self.pairs.squares(half), strict=True):
                reach -= part + part.swapaxes(0, 1)
        return self._across


class ProductTracker(Entries):
    """Tracks any Σ that can multiply a vector. A pick costs two products and O(nk), and Σ is never written."""

    def __init__(self, multiply: Callable[[Floats], Floats], weights: Floats, start: Entries) -> None:
        super().__init__(start.variance, start.reach, start.pairs, start.across(), start.rounding)
        self.weights, self._prior_product = weights, multiply
        self._removed: list[Floats] = []
        self._count = 0

    def observe(self, coordinate: int, noise: float) -> Floats:
        slabs = [slab[: self._count - number * _SLAB] for number, slab in enumerate(self._removed)]
        column = self._prior_product(np.eye(1, len(self.weights), coordinate)[0])
        for slab in slabs:
            column -= slab[:, coordinate].copy() @ slab
        u = column * np.sqrt(ratio(1, column[coordinate] + noise))
        product = self._prior_product(weighted := self.weights * u)
        for slab in slabs:
            product -= (slab @ weighted) @ slab
        self.downdate(u, product - 0.5 * (weighted @ u) * u)
        if self._count % _SLAB == 0:
            self._removed.append(np.empty((_SLAB, len(u))))
        self._removed[-1][self._count % _SLAB] = u
        self._count += 1
        return u


def whitener(block: Floats, *, definite: bool = False) -> Floats:
    """A matrix R with RᵀR a generalised inverse of the positive semi-definite `block`, whatever its units.

    One that should be `definite` is first tried by Cholesky's factor, which is several times as quick.
    """
    if definite and len(block) and not (factor := lapack.dpotrf(block, lower=True))[1]:
        return np.asarray(lapack.dtrtri(factor[0], lower=True)[0])
    scale = np.sqrt(ratio(1, block.diagonal()))
    if not len(block):
        return block
    values, vectors = np.linalg.eigh(block * scale * scale[:, None])
    kept = values > EXHAUSTED
    return (vectors[:, kept] / np.sqrt(values[kept])).T * scale
