"""The two passes over the answers that each round of the subtypes' fit makes.

The answers are a sparse matrix of items by cells, where a cell is a worker and a label. Columns are states, and there
are as many as fill whole cache lines.
"""

import numpy as np

from asknext.support.arrays import Floats, Ints, Singles
from asknext.support.compiled import LANES, add_line, at, kernel

# Log odds stop here, clear of subnormal numbers, which are slow.
_FLOOR = -60


@kernel
def gather(indptr: Ints, cell: Ints, weight: Singles, logs: Singles, prior: Singles, out: Singles) -> None:
    """Each item's log odds of each state, against its likeliest. The `logs` and the `prior` must be negative."""
    width, bits = out.shape[1], out.view(np.int32)
    for item in range(len(out)):
        for state in range(width):
            out[item, state] = 0
        for t in range(indptr[item], indptr[item + 1]):
            for line in range(0, width, LANES):
                add_line(out, width * item + line, weight[at(t)], logs, width * cell[at(t)] + line)
        # The prior comes last, so that rounding cannot break a tie between two answers.
        for line in range(0, width, LANES):
            add_line(out, width * item + line, np.float32(1), prior, line)
        # Negative numbers rise as their bits fall, and only a search among integers vectorises.
        least = np.int32(0)
        for state in range(width):
            least = min(least, bits[item, state])
        top = np.int32(least).view(np.float32)
        for state in range(width):
            out[item, state] = max(out[item, state] - top, np.float32(_FLOOR))


@kernel
def scatter(indptr: Ints, cell: Ints, weight: Singles, odds: Singles, counts: Singles, sizes: Floats) -> None:
    """Add each answer's probabilities of the states to its cell's `counts`, and each item's to the `sizes`."""
    width = odds.shape[1]
    for item in range(len(odds)):
        total = np.float32(0)
        for state in range(width):
            total += odds[item, state]
        scale = np.float32(1) / total
        for state in range(width):
            sizes[state] += scale * odds[item, state]
        for t in range(indptr[item], indptr[item + 1]):
            for line in range(0, width, LANES):
                add_line(counts, width * cell[at(t)] + line, scale * weight[at(t)], odds, width * item + line)
