"""Checks on a matrix that a user supplies. Nothing is repaired, and no jitter is added."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import eigvalsh, lapack

from asknext.support.arrays import Floats, ratio
from asknext.support.errors import MatrixError

# Single precision, or a file with seven digits, leaves differences of this size.
_ROUNDING = 1e-6


def symmetric(matrix: Any, role: str) -> Any:
    """A copy of a square, finite, symmetric matrix, as a CSR array if it was sparse."""
    labels = matrix.columns if isinstance(matrix, pd.DataFrame) else None
    if labels is not None and set(matrix.index) == set(labels) and labels.is_unique:
        matrix = matrix.loc[labels]
    matrix = matrix if sp.issparse(matrix) else np.asarray(matrix)
    if matrix.dtype.kind not in "iufb":
        raise MatrixError(f"the {role} matrix must hold real numbers, not {matrix.dtype}")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise MatrixError(f"the {role} matrix must be square and not empty, but its shape is {matrix.shape}")
    matrix = sp.csr_array(matrix, dtype=float) if sp.issparse(matrix) else matrix.astype(float)
    if not np.isfinite(matrix.data if sp.issparse(matrix) else matrix).all():
        raise MatrixError(f"the {role} matrix has entries that are missing or infinite")

    skew, scale = sp.coo_array(matrix - matrix.T), np.sqrt(np.abs(matrix.diagonal()))
    if (uneven := np.abs(skew.data) > _ROUNDING * scale[skew.row] * scale[skew.col]).any():
        i, j = skew.row[uneven.argmax()], skew.col[uneven.argmax()]
        a, b = (i, j) if labels is None else (labels[i], labels[j])
        raise MatrixError(
            f"the {role} matrix is asymmetric: entry ({a}, {b}) is {matrix[i, j]:g} and ({b}, {a}) is "
            f"{matrix[j, i]:g}; if only one triangle is stored, mirror it"
        )
    return (matrix + matrix.T) / 2


def require_semidefinite(covariance: Floats) -> None:
    scale = np.sqrt(np.abs(covariance.diagonal()))
    scale[scale == 0] = scale.max() or 1
    correlation = ratio(covariance, np.outer(scale, scale))
    if lapack.dpotrf(correlation + _ROUNDING * np.eye(len(scale)), overwrite_a=True)[1]:
        least = eigvalsh(correlation, subset_by_index=(0, 0))[0]
        raise MatrixError(
            f"the covariance matrix is indefinite (its correlations have the eigenvalue {least:.2g}); if it was "
            "rounded or estimated pair by pair, save more digits or shrink it toward its diagonal"
        )
