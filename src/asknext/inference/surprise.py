"""Known values that a Gaussian cannot have given."""

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Covariance
from asknext.covariance.tracking import whitener
from asknext.problem.known import Known
from asknext.support.arrays import Floats, ratio, unit_columns
from asknext.support.errors import InputError, listing, warn

# In standard deviations: beyond any chance, beyond any rounding of typed values, and beyond rounding in arithmetic.
_ABSURD, _CONTRADICTED, _OFF = 8, 0.1, 1e-3
_MOST_CHECKED = 300


def check_known(prior: Covariance, mean: Floats, known: Known, names: pd.Index) -> None:
    """Refuse values that break an exact relation, and warn of ones that are next to impossible."""
    if not len(known := known.only(np.arange(len(known)) < _MOST_CHECKED)):
        return
    block = prior.multiply(unit_columns(prior.size, known.index))[known.index] + np.diag(known.noise)
    root, surprise, names = whitener(block), known.value - mean[known.index], names[known.index]
    precision = root.T @ root
    sd = np.maximum(np.sqrt(block.diagonal()), 1e-6 * np.maximum(np.abs(known.value), np.abs(surprise)))
    if (unmet := ratio(np.abs(surprise - block @ (precision @ surprise)), sd)).max() > _OFF:
        cause = (
            f"the model ties {listing(names[unmet > unmet.max() / 10], 4)} exactly, and the known values break that tie"
        )
        if unmet.max() > _CONTRADICTED and block.diagonal()[unmet.argmax()] > 0:
            raise InputError(f"{cause}; correct them, or give them a noise")
        warn(f"{cause}; the estimates follow the model")
    elif (apart := ratio(np.abs(precision @ surprise), np.sqrt(precision.diagonal()))).max() > _ABSURD:
        warn(
            f"the known value of {str(names[apart.argmax()])!r} lies {apart.max():,.0f} standard deviations from what "
            "the model and the other values allow; check it, the mean and the units"
        )
