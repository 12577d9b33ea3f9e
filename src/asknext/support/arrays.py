"""Names for array types, and small array idioms that several layers use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
# Single precision halves the memory and its traffic, where noise is far coarser than its rounding.
Singles = np.ndarray
Complexes: TypeAlias = NDArray[np.complex128]
Ints: TypeAlias = NDArray[np.integer[Any]]
Rows: TypeAlias = Ints | slice
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator


def ratio(numerator: Any, denominator: Any) -> Floats:
    """Divide elementwise, giving 0 where the denominator is not positive."""
    quotient = np.zeros(np.broadcast(numerator, denominator).shape)
    return np.divide(numerator, denominator, out=quotient, where=np.greater(denominator, 0))


def times(matrix: Any, vectors: Floats) -> Floats:
    """In the matrix's own precision. NumPy would copy one of singles to match doubles."""
    if matrix.dtype != np.float32:
        return np.asarray(matrix @ vectors, float)
    unit = np.float64(np.abs(vectors).max(initial=0) or 1)
    return np.asarray(unit * (matrix @ (vectors / unit).astype(np.float32)))


def transposed_times(matrix: Any, vectors: Floats) -> Floats:
    """Vectors that are nearly all zeros read only their own rows of the matrix."""
    used = np.flatnonzero(vectors if vectors.ndim == 1 else vectors.any(axis=1))
    return times(matrix[used].T, vectors[used]) if 20 * len(used) < len(vectors) else times(matrix.T, vectors)


def rounding_of(values: np.ndarray) -> float:
    return float(np.finfo(np.result_type(values.dtype, np.float32)).eps)


def unmasked(values: Any) -> np.ndarray:
    """As an array, with NaN where a masked array has its mask."""
    return np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)


def unit_columns(size: int, positions: Any) -> Floats:
    """Those columns of the identity matrix."""
    columns = np.zeros((size, len(positions)))
    columns[positions, np.arange(len(positions))] = 1
    return columns


def spread_over(count: int, most: int) -> Ints:
    """Up to `most` of that many positions, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def fixed_seed(rng: Seed) -> int:
    """A seed that a frozen model can keep, so that asking it twice gives one answer."""
    return int(np.random.default_rng(rng).integers(2**63))


class Partition:
    """Positions grouped by a label from 0 to ``count - 1``. A negative label belongs to no group.

    >>> Partition(np.array([1, 0, -1, 1]), 2)[1]
    array([0, 3])
    """

    def __init__(self, labels: Ints, count: int) -> None:
        inside = np.flatnonzero(labels >= 0)
        self.members = inside[np.argsort(labels[inside], kind="stable")]
        self.sizes = np.bincount(labels[inside], minlength=count)
        self.starts = np.r_[0, np.cumsum(self.sizes)]

    def __getitem__(self, label: int) -> Ints:
        return self.members[self.starts[label] : self.starts[label + 1]]

    def of_size(self, size: int) -> tuple[Ints, Ints]:
        """The groups that have `size` members, and those members, one group to a column."""
        labels = np.flatnonzero(self.sizes == size)
        return labels, self.members[self.starts[labels] + np.arange(size)[:, None]]


def main_plane(points: Floats) -> tuple[Floats, Floats]:
    """A centre, and a map of deviations from it to the two main directions of the standardised columns."""
    centre, scale = np.nanmean(points, axis=0), np.nanstd(points, axis=0)
    if points.shape[1] <= 2:
        return np.zeros(points.shape[1]), np.eye(points.shape[1], 2)
    standard = np.nan_to_num((points - centre) / (scale := np.where(scale > 0, scale, 1)))
    return centre, np.linalg.eigh(standard.T @ standard)[1][:, :-3:-1] / scale[:, None]


def first_rows(codes: Ints, rows: Ints, size: int) -> Ints:
    """The least of the `rows` that each code is in.

    >>> first_rows(np.array([1, 0, 1]), np.array([4, 5, 2]), 2).tolist()
    [5, 2]
    """
    first = np.full(size, rows.max(initial=0))
    np.minimum.at(first, codes, rows)
    return first


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each scaled in place to a length of 1. A row of zeros stays."""
    rows *= ratio(1, np.sqrt(np.einsum("ij,ij->i", rows, rows)))[:, None]
    return rows
