"""The two halves of an EM step with full covariances.

The matrices are so thin that BLAS spends its time on temporaries. These loops need none, and skip a triangle.
"""

import numpy as np

from asknext.support.arrays import Floats
from asknext.support.compiled import kernel


@kernel
def squared_distances(shifts: Floats, roots: Floats, cells: Floats) -> Floats:
    """|root (x - mean)|² for each component and row. A root is lower triangular, and its shift is -root mean."""
    distances, z = np.zeros((len(roots), cells.shape[1])), np.empty(cells.shape[1])
    for k in range(len(roots)):
        for i in range(len(cells)):
            z[:] = shifts[k, i]
            for j in range(i + 1):
                slope = roots[k, i, j]
                for row in range(len(z)):
                    z[row] += slope * cells[j, row]
            for row in range(len(z)):
                distances[k, row] += z[row] ** 2
    return distances


@kernel
def weighted_moments(shares: Floats, cells: Floats) -> Floats:
    """Σ share x xᵀ over the rows, for each component."""
    moments = np.empty((len(shares), len(cells), len(cells)))
    for k in range(len(shares)):
        for i in range(len(cells)):
            for j in range(i + 1):
                total = 0.0
                for row in range(cells.shape[1]):
                    total += shares[k, row] * cells[i, row] * cells[j, row]
                moments[k, i, j] = moments[k, j, i] = total
    return moments
