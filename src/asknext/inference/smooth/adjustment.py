"""Draws given some measured values, by regression adjustment of their mean and spread (Blum and François, 2010)."""

from dataclasses import replace

import numpy as np

from asknext.covariance.tracking import whitener
from asknext.inference.smooth.study import Study
from asknext.support.arrays import Floats, Ints, ratio

_FEWEST_NEAR, _FEWEST_MATCHES = 500, 20


def adjusted(study: Study, items: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Some rows, and their responses as they would have been had those items been measured at `values`.

    A discrete item keeps the rows that match it. Where the others' effect is anything but a plain shift, only the rows
    nearest their values are kept, and the fit is made again on those.
    """
    x, rows = np.column_stack([study.measured(item) for item in items]), np.arange(len(study.x))
    unmatched = np.ones(len(items), bool)
    for column, value in enumerate(values):
        # A stuck chain repeats a value too, but only in a run.
        same = np.flatnonzero(np.isclose(x[rows, column], value, rtol=1e-9, atol=0))
        if np.count_nonzero(np.diff(same) > 1) >= _FEWEST_MATCHES or len(same) == len(rows):
            rows, unmatched[column] = rows[same], False
    if not unmatched.any():
        return rows, study.y[rows]
    x, values = x[:, unmatched], values[unmatched]
    moved, plain = _moved(study.among(rows), x[rows], values)
    if plain or len(rows) <= _FEWEST_NEAR:
        return rows, moved
    distance = (((x[rows] - values) @ whitener(np.atleast_2d(np.cov(x[rows].T))).T) ** 2).sum(axis=1)
    rows = rows[np.sort(np.argsort(distance)[: max(_FEWEST_NEAR, int(len(rows) ** 0.8))])]
    return rows, _moved(study.among(rows), x[rows], values)[0]


def _moved(study: Study, x: Floats, values: Floats) -> tuple[Floats, bool]:
    """The responses at `values`, and whether that took no more than a linear shift."""
    point = replace(study, x=np.vstack([x, values]), weights=np.r_[study.weights, 0], noise=np.zeros(len(values)))

    def fit(y: Floats) -> tuple[Floats, bool]:
        wider = replace(point, y=np.vstack([y, y[0]]))
        found = wider.extended(wider.start(), range(len(values)))
        return found.fitted(slice(None)), found.curved

    mean, curved = fit(study.y)
    residuals = study.y - mean[:-1]
    usual = np.average(np.abs(residuals), 0, study.weights)
    size, varied = np.maximum(fit(np.abs(residuals))[0], usual / 10), usual > 1e-9 * study.y.std(axis=0)
    uneven = (size.std(axis=0) > usual / 10)[varied].any()
    return mean[-1] + residuals * ratio(size[-1], size[:-1]) * varied, not (curved or uneven)
