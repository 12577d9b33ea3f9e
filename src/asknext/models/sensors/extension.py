"""Sites that have coordinates and no history."""

import numpy as np
import scipy

from asknext.data.places import Places
from asknext.inference.empirical import Extension
from asknext.inference.gaussian_process.places import distances
from asknext.inference.spectrum import Spectrum
from asknext.support.arrays import Floats, ratio
from asknext.support.errors import InputError

_FITTED_SITES = 1000


def kriged(spectrum: Spectrum, places: Places) -> tuple[Extension, Floats]:
    """Krige the sites that follow the history's own from those, and return their means as well.

    The kernel is exponential with a nugget, fitted to the history's correlations.
    """
    old, located = len(spectrum.mean), places.located
    anchors = np.flatnonzero(located[:old] & (spectrum.variances > 0))
    if len(anchors) < 3:
        raise InputError("to extend a history to new sites, at least three of its own sites need coordinates")
    apart = distances(Places(places.points[np.r_[anchors, old : len(located)]], places.geographic))
    count, sd = len(anchors), np.sqrt(spectrum.variances[anchors])
    some = np.arange(0, count, -(-count // _FITTED_SITES))
    factor, pairs = (spectrum.factor[anchors] / sd[:, None])[some], np.triu_indices(len(some), 1)
    observed, gaps = (factor @ factor.T)[pairs], apart[np.ix_(some, some)][pairs]

    def fitted(log_range: float) -> tuple[float, float]:
        shape = np.exp(-gaps / np.exp(log_range))
        sill = float(np.clip(ratio(shape @ observed, shape @ shape), 0, 0.999))
        return float(((observed - sill * shape) ** 2).sum()), sill

    usual = np.log(np.median(gaps) or 1)
    log_range = scipy.optimize.minimize_scalar(lambda each: fitted(each)[0], bounds=(usual - 4, usual + 4)).x
    sill = fitted(log_range)[1]
    kernel = sill * np.exp(-apart / np.exp(log_range)) + (1 - sill) * np.eye(len(apart))
    weights = np.linalg.solve(kernel[:count, :count], kernel[:count, count:]).T

    def interpolated(values: Floats) -> Floats:
        return values.mean() + weights @ (values - values.mean())

    new_sd, full = np.exp(interpolated(np.log(sd)))[:, None], np.zeros((len(weights), old))
    full[:, anchors] = new_sd * weights / sd
    root = new_sd * np.linalg.cholesky(kernel[count:, count:] - weights @ kernel[:count, count:])
    return Extension(full, root), interpolated(spectrum.mean[anchors])
