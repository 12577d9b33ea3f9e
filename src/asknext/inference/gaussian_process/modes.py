"""A graph's smoothest modes, by subspace iteration with a Chebyshev filter (Zhou and others, 2006).

Each community that stands apart repeats the eigenvalue 1, and Lanczos's method would find only some of those.
"""

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from asknext.support.arrays import Singles

# So many more vectors than are wanted keep the last of them apart from the rest.
_SPARE = 32
_DEGREES = 4, 8, 12, 12
# The filter may favour the first mode over the last by e to this power, or singles would lose the last.
_MOST_GAIN = 10


def smoothest_modes(links: sp.csr_array, count: int) -> tuple[Singles, Singles]:
    """The greatest eigenvalues of a symmetric matrix whose spectrum lies within ±1, rising, and their vectors.

    It costs O(entries × count + rows × count²). A small matrix is solved exactly.
    """
    size, width = links.shape[0], count + _SPARE
    if size <= 4 * width:
        values, modes = scipy.linalg.eigh(links.toarray(), subset_by_index=(max(size - count, 0), size - 1))
        return values, modes
    modes, edge = np.random.default_rng(0).standard_normal((size, width), np.float32), 0.0
    for degree in _DEGREES:
        basis = _orthonormal(_filtered(links, modes, edge, degree))
        values, turn = np.linalg.eigh(basis.T @ (links @ basis))
        modes, edge = basis @ turn, float(np.clip(values[0], -0.5, 0.99))
    return values[_SPARE:], modes[:, _SPARE:]


def _filtered(links: sp.csr_array, vectors: Singles, edge: float, degree: int) -> Singles:
    """The polynomial stays within ±1 from -1 to the `edge`, and grows fastest beyond."""
    doubled = ((4 * links + (2 - 2 * edge) * sp.eye_array(len(vectors))) / (1 + edge)).astype(np.float32).tocsr()
    before, now = vectors, doubled @ vectors / 2
    for _ in range(min(degree, int(_MOST_GAIN / np.arccosh((3 - edge) / (1 + edge)))) - 1):
        before, now = now, doubled @ now - before
    return np.asarray(now)


def _orthonormal(vectors: Singles) -> Singles:
    """By the Gram matrix in double precision, which is several times as quick as Householder's method."""
    doubles = vectors.astype(float)
    squares, axes = np.linalg.eigh(doubles.T @ doubles)
    return np.asarray(doubles @ (axes / np.sqrt(np.maximum(squares, 1e-14 * squares[-1]))), np.float32)
