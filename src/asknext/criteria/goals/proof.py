"""The cheapest way to show a recall: read on while hits are dense, and then audit what is left."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from asknext.inference.survey.recall import Audits
from asknext.problem.design import Design
from asknext.support.arrays import Floats

LEVEL = 0.9
# The amounts of further reading that are compared, besides none.
_TRIED = 12
# An audit that comes too soon shows that, and still counts. Reading on too long shows nothing. So the plan hopes for
# this share of the expected hits.
_HOPE = 0.5


class Course(NamedTuple):
    """So many more of the likeliest items, and then so many random draws."""

    reading: int
    audit: int


def cheapest(audits: Audits, chances: Floats, design: Design, recall: float, *, whole: bool) -> Course:
    """Given each item's `chances` of being a hit. The audit may be drawn as a `whole`, or one item at a time.

    What has been asked for already is taken to be answered first. If nothing else will do, everything is read.
    """
    (order,), pending = np.nonzero(design.allowed), design.pending
    order = order[np.argsort(-(chances / np.maximum(design.cost, 1e-12))[order], kind="stable")]
    hits, spent = (np.r_[0, np.cumsum(each[order])] for each in (_HOPE * chances, design.cost))
    audits = audits.after_reading(len(pending), round(chances[pending].sum()))

    def course(reading: int) -> Course:
        read, pool = audits.after_reading(reading, round(hits[reading])), len(order) - reading

        def is_enough(count: int) -> bool:
            struck = round((hits[-1] - hits[reading]) * count / pool)
            return read.after_drawing(count, struck, pool, whole).shows(recall, LEVEL)

        return Course(reading, bisect_left(range(pool), True, key=is_enough))

    def cost(each: Course) -> float:
        return float(spent[each.reading] + each.audit * (spent[-1] - spent[each.reading]) / (len(order) - each.reading))

    amounts = np.unique(np.r_[0, np.geomspace(10, len(order) + 10, _TRIED, endpoint=False)].astype(int))
    courses = [each for each in map(course, amounts[amounts < len(order)].tolist()) if sum(each) < len(order)]
    return min(courses, key=cost, default=Course(len(order), 0))
