"""The diagonal of F M Fᵀ for a large sparse F, from its non-zeros alone."""

import numpy as np

from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import allocating_kernel, at


@allocating_kernel
def sparse_diagonal(indptr: Ints, indices: Ints, data: Floats, middle: Floats) -> Floats:
    entries = np.zeros(len(indptr) - 1)
    for row in range(len(entries)):
        for left in range(indptr[row], indptr[row + 1]):
            line, total = middle[indices[left]], 0.0
            for right in range(indptr[row], indptr[row + 1]):
                total += line[at(indices[at(right)])] * data[at(right)]
            entries[row] += data[left] * total
    return entries
