"""The rank-one updates that every exact tracker shares."""

from collections.abc import Callable

import numpy as np
import scipy.linalg

from asknext.contracts.covariances import Pairs
from asknext.support.arrays import Floats, ratio

# A variance that has shrunk by this factor is rounding error.
EXHAUSTED = 1e-12
_SLAB = 32


class Entries:
    """The diagonal and some pairs of Σ (`variance`) and of ΣWΣ (`reach`)."""

    def __init__(self, variance: Floats, reach: Floats, pairs: Pairs) -> None:
        self.variance, self.reach, self.pairs = variance, reach, pairs

    @property
    def marginal(self) -> Floats:
        return self.variance[: len(self.variance) - len(self.pairs.rows)]

    def downdate(self, u: Floats, v: Floats, sign: int = 1) -> None:
        """Apply Σ −= uuᵀ and ΣWΣ −= uvᵀ + vuᵀ, where v = ΣWu − ½(uᵀWu)u. A `sign` of -1 undoes it."""
        size, (rows, columns), signed = len(u), self.pairs, u if sign > 0 else -u
        self.variance[:size] -= signed * u
        self.reach[:size] -= 2 * signed * v
        self.variance[size:] -= signed[rows] * u[columns]
        self.reach[size:] -= signed[rows] * v[columns] + v[rows] * signed[columns]


class ProductTracker(Entries):
    """Tracks any Σ that can multiply a vector. A pick costs two products and O(nk), and Σ is never written."""

    def __init__(
        self, multiply: Callable[[Floats], Floats], weights: Floats, variance: Floats, reach: Floats, pairs: Pairs
    ) -> None:
        super().__init__(variance, reach, pairs)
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


def whitener(block: Floats) -> Floats:
    """A matrix R with RᵀR a generalised inverse of the positive semi-definite `block`, whatever its units."""
    scale = np.sqrt(ratio(1, block.diagonal()))
    if not len(block):
        return block
    values, vectors = scipy.linalg.eigh(block * scale * scale[:, None])
    kept = values > EXHAUSTED
    return (vectors[:, kept] / np.sqrt(values[kept])).T * scale
