"""Draws given some measured values, by regression adjustment of their mean and spread (Blum and François, 2010)."""

from dataclasses import replace

import numpy as np

from asknext.covariance.tracking import whitener
from asknext.inference.smooth.study import Study
from asknext.support.arrays import Floats, Ints, ratio

_FEWEST_NEAR = 500


def adjusted(study: Study, items: list[int], values: Floats) -> tuple[Ints, Floats]:
    """Some rows, and their responses as they would have been had those items been measured at `values`.

    Where the dependence is anything but a plain shift, only the rows nearest the values are kept.
    """
    x = np.vstack([np.column_stack([study.measured(item) for item in items]), values])

    def fit(y: Floats) -> tuple[Floats, bool]:
        wider = replace(study, x=x, y=np.vstack([y, y[0]]), weights=np.r_[study.weights, 0], noise=np.zeros(len(items)))
        found = wider.extended(wider.start(), range(len(items)))
        return found.fitted(slice(None)), found.curved

    mean, curved = fit(study.y)
    residuals = study.y - mean[:-1]
    size, usual = fit(np.abs(residuals))[0], np.average(np.abs(residuals), 0, study.weights)
    size, rows = np.maximum(size, usual / 10), np.arange(len(residuals))
    varied = usual > 1e-9 * study.y.std(axis=0)
    if curved or (size.std(axis=0) > usual / 10)[varied].any():
        distance = (((x[:-1] - values) @ whitener(np.atleast_2d(np.cov(x[:-1].T))).T) ** 2).sum(axis=1)
        rows = np.sort(np.argsort(distance)[: max(_FEWEST_NEAR, int(len(rows) ** 0.8))])
    return rows, mean[-1] + (residuals * ratio(size[-1], size[:-1]) * varied)[rows]
