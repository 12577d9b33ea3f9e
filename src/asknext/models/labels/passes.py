"""The two passes over the answers that each round of the subtypes' fit makes.

The answers are a sparse matrix of items by cells, where a cell is a worker and a label. Columns are states.
"""

import numpy as np

from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import at, kernel

# Log odds stop here, clear of subnormal numbers, which are slow.
_FLOOR = -60


@kernel
def gather(indptr: Ints, cell: Ints, weight: np.ndarray, logs: np.ndarray, prior: np.ndarray, out: np.ndarray) -> None:
    """Each item's log odds of each state, against its likeliest."""
    for item in range(len(out)):
        for state in range(out.shape[1]):
            out[item, state] = 0
        for t in range(indptr[item], indptr[item + 1]):
            row, share = at(cell[at(t)]), weight[at(t)]
            for state in range(out.shape[1]):
                out[item, state] += share * logs[row, state]
        # The prior comes last, so that rounding cannot break a tie between two answers.
        for state in range(out.shape[1]):
            out[item, state] += prior[state]
        top = out[item, 0]
        for state in range(out.shape[1]):
            top = max(top, out[item, state])
        for state in range(out.shape[1]):
            out[item, state] = max(out[item, state] - top, np.float32(_FLOOR))


@kernel
def scatter(indptr: Ints, cell: Ints, weight: np.ndarray, odds: np.ndarray, counts: np.ndarray) -> Floats:
    """Add each answer's probabilities of the states to its cell's `counts`. Returns the states' expected sizes."""
    sizes = np.zeros(odds.shape[1])
    for item in range(len(odds)):
        total = np.float32(0)
        for state in range(odds.shape[1]):
            total += odds[item, state]
        scale = np.float32(1) / total
        for state in range(odds.shape[1]):
            sizes[state] += scale * odds[item, state]
        for t in range(indptr[item], indptr[item + 1]):
            row, share = at(cell[at(t)]), scale * weight[at(t)]
            for state in range(odds.shape[1]):
                counts[row, state] += share * odds[item, state]
    return sizes
