"""Floors and ceilings, such as no rain or full marks, which show as answers piled up at one end."""

import numpy as np

from asknext.problem.known import Known
from asknext.support.arrays import Floats

_SMALLEST_PILE, _SMALLEST_SHARE = 10, 0.02


def bounds(answers: Floats, known: Known) -> tuple[float, float]:
    """The least and the most that a true value can be. One exact true value beyond an end disproves it."""
    exact = known.value[known.noise == 0]
    return _floor(answers, exact), -_floor(-answers, -exact)


def _floor(answers: Floats, exact: Floats) -> float:
    values, counts = np.unique(answers, return_counts=True)
    # Answers that thin out toward the end, or that take only two values, may simply not have gone further.
    piled = len(values) > 2 and counts[0] > max(counts[1], _SMALLEST_PILE, _SMALLEST_SHARE * len(answers))
    return float(values[0]) if piled and (exact >= values[0]).all() else -np.inf
