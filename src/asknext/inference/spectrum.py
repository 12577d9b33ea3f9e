"""The strongest part of a sample's covariance."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from asknext.covariance.low_rank import LowRank
from asknext.support.arrays import Floats, ratio

# The factor holds at most this many cells, or else 128 columns.
_FACTOR_CELLS = 4e6
# A table with this many cells is worked on in single precision, which is far finer than its sampling noise.
LARGE = 1e6
# Unless a column's span has more digits than this, before or after the point.
_SINGLE_DIGITS = 15
_FIRST_RANK, _POWER_STEPS = 64, 3


class Spectrum(NamedTuple):
    """A sample's mean, its variances, and a factor that holds the strongest part of its covariance."""

    mean: Floats
    variances: Floats
    factor: Floats

    @classmethod
    def of(cls, rows: Floats, rank: int | None = None, weights: Floats | None = None) -> "Spectrum":
        """With up to `rank` components. A large table stops sooner, once they have sunk into the noise."""
        (count, size), large = rows.shape, rows.size >= LARGE
        rank = min(rank or max(128, int(_FACTOR_CELLS / size)), count, size)
        single = large and _fits_singles(rows)
        # About the first row, a constant column has exactly its own mean, and a high level costs no digits.
        scaled = np.subtract(rows, rows[0], out=np.empty(rows.shape, np.float32 if single else float))
        shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
        scaled -= (offset := shares.astype(scaled.dtype) @ scaled)
        if weights is not None:
            scaled *= np.sqrt(count * shares)[:, None]
        squares = np.einsum("ti,ti->i", scaled, scaled, dtype=float)
        scaled *= np.sqrt(ratio(1, squares)).astype(scaled.dtype)
        gram, variances = scaled.T @ scaled if size <= count else scaled @ scaled.T, squares / max(count - 1, 1)
        values, axes = _above_noise(gram, rank, len(gram) / max(count, size)) if large else _strongest(gram, rank)
        factor = axes * np.sqrt(np.maximum(values, 0)) if size <= count else scaled.T @ axes.astype(scaled.dtype)
        return cls(rows[0] + offset, variances, factor * np.sqrt(variances)[:, None])

    def shrunk(self, shrinkage: float) -> LowRank:
        """Correlations are pulled toward zero, and the variances stay."""
        own = self.variances - (1 - shrinkage) * np.einsum("ir,ir->i", self.factor, self.factor)
        return LowRank(np.maximum(own, 0), self.factor, (1 - shrinkage) * np.eye(self.factor.shape[1]))


def _fits_singles(rows: Floats) -> bool:
    spans = np.ptp(rows, axis=0)
    return bool((np.abs(np.log10(spans[spans > 0])) < _SINGLE_DIGITS).all())


def _strongest(gram: np.ndarray, rank: int) -> tuple[Floats, Floats]:
    values, axes = scipy.linalg.eigh(gram.astype(float), subset_by_index=(len(gram) - rank, len(gram) - 1))
    return values, axes


def _above_noise(gram: np.ndarray, most: int, aspect: float) -> tuple[Floats, Floats]:
    """Subspace iteration, with the rank doubled until noise alone could explain the weakest component.

    Noise reaches (1 + √aspect)² times its mean eigenvalue (Marchenko and Pastur).
    """
    rank, rng = min(_FIRST_RANK, most), np.random.default_rng(0)
    while 4 * rank <= len(gram):
        images = gram @ rng.standard_normal((len(gram), rank), np.float32)
        for _ in range(_POWER_STEPS):
            images = gram @ (basis := np.linalg.qr(images)[0])
        values, turn = np.linalg.eigh(basis.T.astype(float) @ images)
        if rank == most or values[0] < (gram.trace() - values.sum()) / (len(gram) - rank) * (1 + aspect**0.5) ** 2:
            # Nyström's form, which never claims more than the matrix holds.
            factor = images @ turn * np.sqrt(ratio(values > 1e-6 * values[-1], np.abs(values)))
            axes, roots, _ = np.linalg.svd(factor, full_matrices=False)
            return roots[::-1] ** 2, axes[:, ::-1]
        rank = min(2 * rank, most)
    return _strongest(gram, most)
