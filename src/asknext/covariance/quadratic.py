"""Entries of F M Fᵀ for a large sparse F, from its non-zeros alone."""

import numpy as np

from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import at, kernel


@kernel
def sparse_entries(indptr: Ints, indices: Ints, data: Floats, middle: Floats, rows: Ints, columns: Ints) -> Floats:
    entries = np.zeros(len(rows))
    for t in range(len(rows)):
        for left in range(indptr[rows[t]], indptr[rows[t] + 1]):
            line, total = middle[indices[left]], 0.0
            for right in range(indptr[columns[t]], indptr[columns[t] + 1]):
                total += line[at(indices[at(right)])] * data[at(right)]
            entries[t] += data[left] * total
    return entries
