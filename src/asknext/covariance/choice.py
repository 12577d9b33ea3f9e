"""The one place where a solver is chosen."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Covariance
from asknext.covariance.dense import Dense, DenseInverse
from asknext.covariance.low_rank import LowRank
from asknext.support.errors import InputError, listing
from asknext.support.runtime import require_memory

# Up to this size a dense inverse takes less time than loading the compiled kernels.
SMALL = 1200
_FULL = 0.1
# An exact answer is worth a few seconds. Beyond that, it is taken while it costs no more than probing would.
_FREE_FLOPS, _FLOPS_PER_ENTRY = 2e10, 5e4


class Precision(NamedTuple):
    """Marks a symmetric matrix, dense or sparse, as the inverse of the covariance."""

    matrix: Any


def choose(form: Precision | LowRank | np.ndarray, solver: str | None = None) -> Covariance:
    """The cheapest solver for a covariance given in that form, or the one named."""
    if isinstance(form, Precision):
        return _for_precision(_with_stored_diagonal(form.matrix), solver)
    if isinstance(form, LowRank):
        default = "low-rank" if len(form.core) < form.size else "dense"
        if _permitted(solver or default, "dense", "low-rank") == "low-rank":
            return form
        require_memory(24 * form.size**2, f"a dense covariance of {form.size:,} rows", "use the solver low-rank")
        return Dense(form.to_array())
    _permitted(solver or "dense", "dense")
    return Dense(form)


def _for_precision(precision: sp.csr_array, solver: str | None) -> Covariance:
    size = precision.shape[0]
    free, easy = np.ones(size, bool), size <= SMALL or precision.nnz > _FULL * size**2
    if _permitted(solver or "dense", "dense", "sparse-exact", "randomized") == "dense" and (solver or easy):
        return DenseInverse(precision, free)
    # numba takes half a second to import, which a small problem should not pay.
    from asknext.covariance.randomized.inverse import Randomized
    from asknext.covariance.sparse.exact import SparseExact, affordable_structure, required_structure

    if solver == "sparse-exact":
        return SparseExact(precision, free, required_structure(precision))
    structure = None if solver else affordable_structure(precision, _FREE_FLOPS + _FLOPS_PER_ENTRY * precision.nnz)
    return SparseExact(precision, free, structure) if structure else Randomized(precision, free)


def _permitted(solver: str, *fitting: str) -> str:
    if solver not in fitting:
        raise InputError(f"the solver {solver!r} does not fit this problem; choose from {listing(fitting)}")
    return solver


def _with_stored_diagonal(matrix: Any) -> sp.csr_array:
    """A row of zeros needs a slot too: a known value can make it valid."""
    precision = sp.csr_array(matrix, dtype=float)
    if not (diagonal := precision.diagonal()).all():
        precision = precision + sp.diags_array((diagonal == 0).astype(float))
        precision.setdiag(diagonal)
    return precision
