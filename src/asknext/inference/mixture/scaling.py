"""Standardised columns, on which the priors of the message length are stated."""

from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from asknext.support.arrays import Floats, Mask
from asknext.support.errors import InputError


class Scaling(NamedTuple):
    """`varying` marks the columns that are kept. `floor` is the least variance that their rounding allows."""

    varying: Mask
    centre: Floats
    scale: Floats
    floor: Floats

    @classmethod
    def of(cls, rows: Floats) -> Self:
        if rows.ndim != 2 or np.isinf(rows).any():
            raise InputError("the rows must be a table of finite numbers, with NaN for gaps")
        columns = [column[~np.isnan(column)] for column in np.ascontiguousarray(rows.T)]
        if not (varying := np.array([len(column) > 1 and np.ptp(column) > 0 for column in columns], bool)).any():
            raise InputError("no numeric column varies, so every row is as good as any other")
        centre, scale, step = np.transpose([_summary(column) for column in compress(columns, varying)])
        return cls(varying, centre, scale, np.maximum((step / scale) ** 2 / (2 * np.pi), 1e-6))

    def apply(self, rows: Floats) -> Floats:
        return (rows[:, self.varying] - self.centre) / self.scale


def _summary(column: Floats) -> tuple[float, float, float]:
    """The mean, the standard deviation, and the least step between values, which some thousands of them show."""
    some = np.unique(np.r_[column[:: -(-len(column) // 5000)], column.min(), column.max()])
    return column.mean(), column.std(), np.diff(some).min()
