"""A covariance held entry by entry."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.linalg import lapack

from asknext.contracts.covariances import Conditioned, Tracker
from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.covariance.precision import SINGULAR_PIVOT, PrecisionForm, definiteness_error
from asknext.covariance.tracking import EXHAUSTED, Entries, ProductTracker, whitener
from asknext.support.arrays import Floats, Ints, rounding_of, times, transposed_times
from asknext.support.runtime import require_memory


@dataclass(frozen=True, eq=False)
class Dense:
    """Σ itself, which may be singular, in either precision. O(n²) for each pick."""

    matrix: Floats
    solver: ClassVar[str] = "dense"
    submodular: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return len(self.matrix)

    def variances(self) -> Floats:
        return self.matrix.diagonal().astype(float)

    def multiply(self, vectors: Floats) -> Floats:
        return transposed_times(self.matrix, vectors)

    def scaled(self, scale: Floats) -> "Dense":
        return Dense(self.matrix * scale * scale[:, None])

    def condition(self, coordinates: Ints, noise: Floats) -> Conditioned:
        root = whitener(self.matrix[np.ix_(coordinates, coordinates)] + np.diag(noise))
        explained = root @ self.matrix[coordinates]
        left = self.matrix - explained.T @ explained
        spent = left.diagonal() <= EXHAUSTED * self.matrix.diagonal()
        spent[coordinates[noise == 0]] = True
        left[spent] = left[:, spent] = 0
        return Conditioned(Dense(left), lambda surprise: explained.T @ (root @ surprise))

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        sigma = self.matrix
        reach = np.concatenate([times(np.square(sigma[at : at + 64]), weights) for at in range(0, self.size, 64)])
        across = [sigma[pairs.rows, pairs.columns], pairs.products(lambda rows: (sigma[rows] * weights, sigma[rows]))]
        start = Entries(self.variances(), reach, pairs, np.array(across, float), rounding_of(sigma))
        return ProductTracker(self.multiply, weights, start)


@dataclass(frozen=True, eq=False)
class DenseInverse(PrecisionForm):
    """The inverse of a small or full precision. O(n³) once."""

    solver: ClassVar[str] = "dense"

    @cached_property
    def _inverse(self) -> Dense:
        require_memory(32 * self.size**2, f"inverting {self.size:,} rows densely", "use the solver sparse-exact")
        scaled, scale = self.standardized
        factor, failed_at = lapack.dpotrf(scaled.toarray(), lower=True, overwrite_a=True)
        if failed_at:
            raise definiteness_error(factor[failed_at - 1, failed_at - 1])
        if (least := factor.diagonal().min() ** 2) < SINGULAR_PIVOT * self.size:
            raise definiteness_error(least)
        lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        return Dense((lower + np.tril(lower, -1).T) * scale * scale[:, None])

    def variances(self) -> Floats:
        return self._inverse.variances()

    def multiply(self, vectors: Floats) -> Floats:
        return self._inverse.multiply(vectors)

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker:
        return self._inverse.track(weights, pairs)
