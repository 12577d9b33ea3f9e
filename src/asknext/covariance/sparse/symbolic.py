"""From an ordering to the shape of the factor: its fronts, their rows, and which thread works on each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from asknext.covariance.sparse.ordering import Elimination
from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import kernel

FRONT = np.dtype(
    [
        ("first", "i8"),  # its first pivot; the pivots are consecutive
        ("width", "i8"),  # the number of pivots
        ("height", "i8"),  # the pivots and the rows below them
        ("rows", "i8"),  # where its rows start in Structure.rows
        ("panel", "i8"),  # where its height × width panel starts in the factor
        ("slot", "i8"),  # where the square that it shares with its parent starts in the workspace
        ("parent", "i8"),
        ("child", "i8"),  # its last child
        ("sibling", "i8"),  # the child of the same parent before it
    ]
)

# Smaller factors are done before a second thread has started.
_THREADED_ENTRIES = 1_000_000


@dataclass(frozen=True, eq=False)
class Structure:
    """The assembly tree in postorder, in the numbering of the factor.

    Attributes
    ----------
    order, place
        The variable at each position of the factor, and the position of each variable.
    lanes, trunk
        Lists of fronts. Each lane is whole subtrees and needs no other lane. The trunk joins them.
    """

    order: Ints
    place: Ints
    fronts: np.ndarray
    rows: Ints
    lanes: Sequence[Ints]
    trunk: Ints
    entries: int
    workspace: int

    @property
    def memory(self) -> int:
        """The bytes that a factorisation needs at its peak."""
        return 16 * (self.entries + self.workspace + sum(map(self.largest, [*self.lanes, self.trunk])))

    def largest(self, lane: Ints) -> int:
        return int(self.fronts["height"][lane].max(initial=0)) ** 2


def analyse(pattern: sp.csr_array, elimination: Elimination, threads: int) -> Structure:
    size = pattern.shape[0]
    widths = np.bincount(elimination.front)
    number, *scratch = np.zeros((5, len(widths)), np.int64)
    count = _amalgamate(elimination.parent, widths, elimination.below, number, *scratch)
    front_of = number[elimination.front]
    order = np.argsort(front_of, kind="stable")
    place = np.empty(size, np.int32)
    place[order] = np.arange(size)

    fronts = np.zeros(count, FRONT)
    fronts["width"] = np.bincount(front_of)
    fronts["first"] = _starts(fronts["width"])
    fronts["parent"] = fronts["child"] = fronts["sibling"] = -1
    joins = (elimination.parent >= 0) & (number[elimination.parent] != number)
    fronts["parent"][number[joins]] = number[elimination.parent[joins]]
    indptr, indices = pattern.indptr.astype(np.int64), pattern.indices.astype(np.int32, copy=False)
    rows, seen, done = np.empty(2 * size + elimination.below.sum(), np.int32), np.zeros(size, np.int64), 0
    # The ordering's counts leave the hubs out, so they can fall short.
    while (done := _collect_rows(done, indptr, indices, order, place, fronts, seen, rows)) < count:
        rows = np.resize(rows, 2 * len(rows))
    rows = rows[: fronts["height"].sum()]
    # Sorted rows keep a child's lower triangle inside its parent's.
    rows = sp.csr_array((np.ones(len(rows), bool), rows, np.r_[fronts["rows"], len(rows)])).sorted_indices().indices

    panels = fronts["width"] * fronts["height"]
    fronts["panel"] = _starts(panels)
    lane_of = _share_out(fronts, panels + 50.0, threads if panels.sum() > _THREADED_ENTRIES else 1)
    *lanes, trunk = (np.flatnonzero(lane_of == lane) for lane in [*range(lane_of.max() + 1), -1])
    workspace = 0
    for lane in [*lanes, trunk]:
        workspace = _stack_slots(fronts, lane, lane_of, workspace)
    return Structure(order, place, fronts, rows.astype(np.int32), lanes, trunk, int(panels.sum()), workspace)


def _starts(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


@kernel
def _amalgamate(
    parent: Ints, width: Ints, below: Ints, number: Ints, zeros: Ints, merged: Ints, span: Ints, unused: Ints
) -> int:
    """Merge each front into its parent where that stores few zeros, then `number` the fronts in postorder."""
    count, total = len(parent), 0
    for child in range(count):
        above = parent[child]
        if above >= 0:
            joint = width[child] + width[above]
            wasted = zeros[child] + zeros[above] + width[child] * (width[above] + below[above] - below[child])
            merged[child] = wasted <= 16 + 0.03 * joint * (joint + below[above]) and joint <= 256
            if merged[child]:
                width[above], zeros[above] = joint, wasted
        span[child] += 1 - merged[child]
        if above >= 0:
            span[above] += span[child]

    # From the roots down, each subtree takes the top of the numbers that its parent has left.
    for front in range(count - 1, -1, -1):
        above = parent[front]
        if above < 0:
            total += span[front]
            top = total
        else:
            top = unused[above]
            unused[above] -= span[front]
        number[front] = number[above] if merged[front] else top - 1
        unused[front] = top - 1 + merged[front]
    return total


@kernel
def _collect_rows(
    done: int, indptr: Ints, indices: Ints, order: Ints, place: Ints, fronts: np.ndarray, seen: Ints, rows: Ints
) -> int:
    """A front's rows are its pivots, their later neighbours and its children's later rows. Also links the children.

    It goes on from the fronts that are `done`, for as long as `rows` has room, and returns how many are done then.
    """
    end = fronts[done - 1].rows + fronts[done - 1].height
    for s in range(done, len(fronts)):
        front = fronts[s]
        after = front.first + front.width
        if end + len(order) - front.first > len(rows):
            return s
        front.rows = end
        for pivot in range(front.first, after):
            rows[end] = pivot
            end += 1
        child = front.child
        while child >= 0:
            for position in range(fronts[child].rows, fronts[child].rows + fronts[child].height):
                row = rows[position]
                if row >= after and seen[row] <= s:
                    seen[row], rows[end] = s + 1, row
                    end += 1
            child = fronts[child].sibling
        for pivot in range(front.first, after):
            for position in range(indptr[order[pivot]], indptr[order[pivot] + 1]):
                row = place[indices[position]]
                if row >= after and seen[row] <= s:
                    seen[row], rows[end] = s + 1, row
                    end += 1
        front.height = end - front.rows
        if front.parent >= 0:
            front.sibling, fronts[front.parent].child = fronts[front.parent].child, s
    return len(fronts)


def _share_out(fronts: np.ndarray, work: Floats, threads: int) -> Ints:
    """Each front's lane, or -1 for the trunk. The trunk takes the heaviest subtree's root until the rest are small."""
    lane_of = np.full(len(fronts), -1)
    if threads == 1:
        return lane_of
    # In postorder a subtree is a run of fronts that starts at its first leaf.
    start = np.arange(len(fronts))
    eldest = np.flatnonzero((fronts["sibling"] < 0) & (fronts["parent"] >= 0))
    start[fronts["parent"][eldest]] = eldest
    while ((further := start[start]) != start).any():
        start = further
    before = np.r_[0, np.cumsum(work)]
    subtree = before[1:] - before[start]
    light = subtree <= before[-1] / (8 * threads)
    roots = np.flatnonzero(light & ((fronts["parent"] < 0) | ~light[fronts["parent"]]))
    loads = np.zeros(threads)
    for root in roots[np.argsort(-subtree[roots])]:
        lane_of[start[root] : root + 1] = lane = loads.argmin()
        loads[lane] += subtree[root]
    return lane_of


@kernel
def _stack_slots(fronts: np.ndarray, lane: Ints, lane_of: Ints, bottom: int) -> int:
    """Lay a lane's squares out as a stack: a front's takes the place of its children's. Returns the stack's peak."""
    top = peak = bottom
    for s in lane:
        child = fronts[s].child
        while child >= 0:
            if lane_of[child] == lane_of[s]:
                top = fronts[child].slot
            child = fronts[child].sibling
        fronts[s].slot = top
        top += (fronts[s].height - fronts[s].width) ** 2
        peak = max(peak, top)
    return peak
