"""What the linear estimate misses, learnt by kernel ridge regression: traffic jams do not scale with free flow."""

from collections.abc import Iterable

import numpy as np
import scipy

from asknext.support.arrays import Floats, Mask, spread_over

MOST_ROWS = 1500
# The regression is on the kernel at this many of the past rows (Nyström), so its cost is linear in the rest.
LANDMARKS = 128
_RIDGES = (2.0, 8.0)
_CHUNK = 16_384


def correction(past: Floats, residuals: Floats, trials: Iterable[tuple[Mask, Floats]], present: Floats) -> Floats:
    """Predict the residuals at `present` readings from `past` ones, or give 0 if that fails on held-out rows.

    Each trial holds some rows out, with the residuals of a linear fit made without them. Those of the whole fit
    would not do: they sum to zero, so the other rows' residuals point away from the held-out ones.
    """
    chosen = spread_over(len(past), LANDMARKS)
    nothing = np.zeros((len(present), residuals.shape[1]))
    if not (scale := np.median(scipy.spatial.distance.pdist(past[chosen]))) > 0:
        return nothing

    def kernel(rows: Floats) -> Floats:
        return np.exp(scipy.spatial.distance.cdist(rows, past[chosen]) / -scale)

    basis = kernel(past)
    # Landmarks may repeat one another.
    penalties = np.multiply.outer(_RIDGES, basis[chosen] + 1e-6 * np.eye(len(chosen)))
    systems, errors = basis.T @ basis + penalties, np.zeros(1 + len(_RIDGES))
    for held, missed in trials:
        own = basis[held]
        weights = np.linalg.solve(systems - own.T @ own, basis.T @ missed - own.T @ missed[held])
        errors += [np.square(each).sum() for each in (missed[held], *(missed[held] - own @ weights))]
    if not (best := int(errors.argmin())):
        return nothing
    weights = np.linalg.solve(systems[best - 1], basis.T @ residuals)
    return np.vstack([kernel(part) @ weights for part in np.array_split(present, len(present) // _CHUNK + 1)])
