"""The multifrontal factorisation A = LLᵀ of a complex symmetric matrix, its selected inversion and its solves.

A front with pivots 1 and later rows 2 stores the panel P = [L₁₁⁻¹; −L₂₁L₁₁⁻¹], column by column. Its step in
a solve is then one product with P, and its step in the inversion is two.
"""

import numpy as np

from asknext.covariance.sparse import blas
from asknext.covariance.sparse.blas import LEFT, LOWER, PLAIN, RIGHT, TRANSPOSED
from asknext.support.arrays import Complexes, Floats, Ints, Mask
from asknext.support.compiled import at, helper, kernel

_BLOCK = 32
# Entries decay with distance, and denormal numbers are slow. Nothing this small affects a result.
_NEGLIGIBLE = 1e-100


@helper
def _flushed(value: complex) -> complex:
    return value if abs(value.real) + abs(value.imag) > _NEGLIGIBLE else 0j


@kernel
def factor(
    lane: Ints,
    fronts: np.ndarray,
    rows: Ints,
    local: Ints,
    work: Complexes,
    slots: Complexes,
    panels: Complexes,
    indptr: Ints,
    indices: Ints,
    data: Floats,
    diagonal: Complexes,
    least: float,
) -> float:
    """Factor a lane, given the lower triangle by columns. Returns the first pivot below `least`, or else infinity."""
    for s in lane:
        front = fronts[s]
        width, height = front.width, front.height
        below = height - width
        for j in range(height):
            local[rows[front.rows + j]] = j
            for i in range(j * height + (j if j >= width else 0), (j + 1) * height):
                work[at(i)] = 0
        for j in range(width):
            for position in range(indptr[front.first + j], indptr[front.first + j + 1]):
                work[j * height + local[indices[position]]] = data[position]
            work[j * height + j] = diagonal[front.first + j]
        child = front.child
        while child >= 0:
            size, start = fronts[child].height - fronts[child].width, fronts[child].rows + fronts[child].width
            for j in range(size):
                target, source = local[rows[start + j]] * height, fronts[child].slot + j * size
                for i in range(j, size):
                    work[at(target + local[at(rows[at(start + i)])])] += slots[at(source + i)]
            child = fronts[child].sibling

        pivot = _eliminate(work, width, height, least)
        if not pivot >= least:
            return pivot
        for j in range(below):
            source, target = (width + j) * height + width, front.slot + j * below
            for i in range(j, below):
                slots[at(target + i)] = work[at(source + i)]
        for i in range(width * height):
            panels[at(front.panel + i)] = _flushed(work[at(i)])
    return np.inf


@helper
def _eliminate(work: Complexes, width: int, height: int, least: float) -> float:
    """Turn a front's first columns into its panel, and the rest into their Schur complement."""
    for start in range(0, width, _BLOCK):
        stop = min(start + _BLOCK, width)
        for j in range(start, stop):
            column = j * height
            for k in range(start, j):
                for i in range(j, stop):
                    work[column + i] -= work[k * height + i] * work[k * height + j]
            pivot = work[column + j]
            if not pivot.real >= least:
                return pivot.real
            # The imaginary part is so small that first order is exact.
            scale = complex(1, -0.5 * pivot.imag / pivot.real) * (1 / np.sqrt(pivot.real))
            for i in range(j, stop):
                work[column + i] *= scale
        corner, strip = (work, start * height + start), (work, start * height + stop)
        rest, done = height - stop, stop - start
        blas.trsm(RIGHT, LOWER, TRANSPOSED, PLAIN, rest, done, 1, corner, height, strip, height)
        if stop < width:
            later = work, stop * height + stop
            blas.gemm(PLAIN, TRANSPOSED, rest, width - stop, done, -1, strip, height, strip, height, 1, later, height)
    below = height - width
    blas.syrk(LOWER, PLAIN, below, width, -1, (work, width), height, 1, (work, width * height + width), height)
    blas.trtri(LOWER, PLAIN, width, (work, 0), height, 0)
    blas.trmm(RIGHT, LOWER, PLAIN, PLAIN, below, width, -1, (work, 0), height, (work, width), height)
    for j in range(width):
        for i in range(j):
            work[j * height + i] = 0
    return np.inf


@kernel
def invert(
    lane: Ints,
    fronts: np.ndarray,
    rows: Ints,
    local: Ints,
    work: Complexes,
    slots: Complexes,
    panels: Complexes,
    indptr: Ints,
    indices: Ints,
    entries: Complexes,
) -> None:
    """Takahashi's recurrence, from the root down: fill `entries` of A⁻¹, a lower triangle listed by columns."""
    for step in range(len(lane) - 1, -1, -1):
        front = fronts[lane[step]]
        width, height = front.width, front.height
        below = height - width
        for j in range(below):
            source, target = front.slot + j * below, (width + j) * height + width
            for i in range(j, below):
                work[at(target + i)] = slots[at(source + i)]
        # Σ₂₁ = Σ₂₂P₂, and Σ₁₁ = P₁ᵀP₁ + P₂ᵀΣ₂₁.
        top, bottom, cross = (panels, front.panel), (panels, front.panel + width), (work, width)
        later = work, width * height + width
        blas.symm(LEFT, LOWER, below, width, 1, later, height, bottom, height, 0, cross, height)
        blas.gemm(TRANSPOSED, PLAIN, width, width, below, 1, bottom, height, cross, height, 0, (work, 0), height)
        blas.syrk(LOWER, TRANSPOSED, width, width, 1, top, height, 1, (work, 0), height)

        for j in range(height):
            local[rows[front.rows + j]] = j
        for j in range(width):
            for position in range(indptr[front.first + j], indptr[front.first + j + 1]):
                entries[position] = work[j * height + local[indices[position]]]
        child = front.child
        while child >= 0:
            size, start = fronts[child].height - fronts[child].width, fronts[child].rows + fronts[child].width
            for j in range(size):
                source, target = local[rows[start + j]] * height, fronts[child].slot + j * size
                for i in range(j, size):
                    slots[at(target + i)] = work[at(source + local[at(rows[at(start + i)])])]
            child = fronts[child].sibling


@kernel
def forward(lane: Ints, fronts: np.ndarray, rows: Ints, panels: Complexes, x: Complexes, work: Complexes) -> None:
    """Apply L⁻¹ in place. For a unit vector, only the fronts from its own up to the root matter."""
    for s in lane:
        front = fronts[s]
        panel, pivots = (panels, front.panel), (x, front.first)
        blas.gemv(PLAIN, front.height, front.width, 1, panel, front.height, pivots, 1, 0, (work, 0), 1)
        for i in range(front.width):
            x[front.first + i] = work[i]
        for i in range(front.width, front.height):
            x[rows[front.rows + i]] += work[i]


@kernel
def backward(
    lane: Ints,
    fronts: np.ndarray,
    rows: Ints,
    panels: Complexes,
    x: Complexes,
    work: Complexes,
    idle: Mask,
    least: complex,
) -> None:
    """Apply L⁻ᵀ in place. A front with no input above `least` is marked `idle`, and its part of x stays as it is.

    A pick's effect dies away with distance, so on a large mesh most fronts are idle.
    """
    for step in range(len(lane) - 1, -1, -1):
        front, live = fronts[lane[step]], False
        # The rows below the pivots all belong to the parent's front.
        for i in range(front.width if front.parent < 0 or idle[front.parent] else front.height):
            value = x[at(front.first + i if i < front.width else rows[at(front.rows + i)])]
            if abs(value.real) > least.real or abs(value.imag) > least.imag:
                live = True
                break
        idle[lane[step]] = not live
        if live:
            for i in range(front.height):
                work[at(i)] = _flushed(x[at(rows[at(front.rows + i)])])
            panel, pivots = (panels, front.panel), (x, front.first)
            blas.gemv(TRANSPOSED, front.height, front.width, 1, panel, front.height, (work, 0), 1, 0, pivots, 1)


@kernel
def spread(
    fronts: np.ndarray,
    idle: Mask,
    order: Ints,
    x: Complexes,
    by: complex,
    step: float,
    scale: Floats,
    u: Floats,
    v: Floats,
) -> None:
    """Unpack x, times `by`, into u and its derivative −v in the user's order and units. Leaves x zero for reuse."""
    for s in range(len(fronts)):
        if not idle[s]:
            for position in range(fronts[s].first, fronts[s].first + fronts[s].width):
                i, value = at(order[position]), x[position] * by
                u[i], v[i] = value.real * scale[i], value.imag * scale[i] / -step
    for position in range(len(x)):
        x[position] = 0
