"""Rows that cover a table: the trace objective under the kernel of the features model."""

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.covariance.choice import choose
from asknext.covariance.evaluated import DENSE_ROWS
from asknext.engine.greedy import Limits, greedy
from asknext.engine.trace import TraceObjective
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.kernels import KernelPart, KernelSum
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.support.arrays import Floats
from asknext.support.runtime import progress, require_memory


def cover(rows: Floats, count: int) -> list[int]:
    """`rows` are standardised and in random order, so that the first few thousand can stand for them all."""
    points = np.nan_to_num(rows[: max(DENSE_ROWS, 2 * count)]) / np.sqrt(rows.shape[1])
    require_memory(40 * len(points) ** 2, "covering the table", "keep fewer rows")
    kernel = KernelSum([KernelPart(points, rate=1.0)], np.empty(0)).gram()
    design = Design.of(pd.RangeIndex(len(points)), Known())
    objective = TraceObjective(Belief.over_items(choose(kernel), constants.NUGGET), design)
    return list(progress(greedy(objective, design, Limits(count)), "Covering", count))
