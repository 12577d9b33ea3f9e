"""What the linear estimate misses, learnt by kernel ridge regression: traffic jams do not scale with free flow."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.distance import cdist

from asknext.support.arrays import Floats, Mask

MOST_ROWS = 1500
_RIDGES = (2.0, 8.0)
_CHUNK = 4096


def correction(past: Floats, residuals: Floats, trials: Iterable[tuple[Mask, Floats]], present: Floats) -> Floats:
    """Predict the residuals at `present` readings from `past` ones, or give 0 if that fails on held-out rows.

    Each trial holds some rows out, with the residuals of a linear fit made without them. Those of the whole fit
    would not do: they sum to zero, so the other rows' residuals point away from the held-out ones.
    """
    apart = cdist(past, past)
    if not (scale := np.median(apart)) > 0:
        return np.zeros((len(present), residuals.shape[1]))
    inverses = [np.linalg.inv(np.exp(-apart / scale) + ridge * np.eye(len(past))) for ridge in _RIDGES]
    errors = np.zeros(1 + len(inverses))
    for held, missed in trials:
        # A block's held-out errors follow from the whole inverse, with no refit.
        left = [np.linalg.solve(inverse[np.ix_(held, held)], inverse[held] @ missed) for inverse in inverses]
        errors += [(each**2).sum() for each in (missed[held], *left)]
    weights = inverses[best - 1] @ residuals if (best := int(errors.argmin())) else np.zeros_like(residuals)
    parts = np.array_split(present, len(present) // _CHUNK + 1)
    return np.vstack([np.exp(-cdist(part, past) / scale) @ weights for part in parts])
