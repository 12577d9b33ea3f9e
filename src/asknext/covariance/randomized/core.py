"""Exact elimination of the variables that have few neighbours, which leaves a smaller and better conditioned core.

On a network with hubs, about three quarters of the nodes go, and the rest need half as many steps.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from asknext.covariance.precision import SINGULAR_PIVOT, definiteness_error
from asknext.support.arrays import Ints, Mask
from asknext.support.compiled import kernel

# Eliminating a variable joins its neighbours. With more than this, that adds more entries than it is worth.
_FEW = 4
_WORTHWHILE_SHARE = 0.05


class Reduction(NamedTuple):
    """The inverse of a matrix as `lift` core⁻¹ `lift`ᵀ + `local` `local`ᵀ. The core has unit diagonal."""

    core: sp.csr_array
    lift: sp.csr_array
    local: sp.csr_array


def reduced(matrix: sp.csr_array) -> Reduction:
    """`matrix` must have unit diagonal."""
    size, core = matrix.shape[0], matrix.copy()
    core.eliminate_zeros()
    lift, local = sp.eye_array(size, format="csc"), [sp.csc_array((size, 0))]
    while (leaving := _unlinked(core)).mean() > _WORTHWHILE_SHARE:
        rows = core[~leaving]
        links = rows[:, leaving]
        core = rows[:, ~leaving] - links @ links.T
        if (pivot := core.diagonal().min()) < SINGULAR_PIVOT * size:
            raise definiteness_error(pivot)
        scale = sp.diags_array(core.diagonal() ** -0.5)
        local.append(lift[:, leaving])
        core, lift = (scale @ core @ scale).tocsr(), ((lift[:, ~leaving] - local[-1] @ links.T) @ scale).tocsc()
    return Reduction(core, lift.tocsr(), sp.hstack(local).tocsr())


def _unlinked(matrix: sp.csr_array) -> Mask:
    """Variables with few neighbours, no two of them linked. One always stays, so that the core is never empty."""
    entries, chosen = np.diff(matrix.indptr), np.zeros(matrix.shape[0], bool)
    order = np.argsort(entries, kind="stable")[: min(np.count_nonzero(entries <= _FEW + 1), len(entries) - 1)]
    _choose(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), order, chosen)
    return chosen


@kernel
def _choose(indptr: Ints, indices: Ints, order: Ints, chosen: Mask) -> None:
    for i in order:
        blocked = False
        for position in range(indptr[i], indptr[i + 1]):
            blocked |= chosen[indices[position]]
        chosen[i] = not blocked
