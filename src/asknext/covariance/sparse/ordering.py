"""An ordering by approximate minimum mean fill, with a limit on the work.

The fill is estimated from the approximate degrees of Amestoy, Davis and Duff (1996).
The elimination is simulated on a quotient graph. An eliminated variable becomes an *element*, which stands for
the clique of its neighbours. Variables with the same neighbours merge and are eliminated together. The elements
are the fronts of the factorisation, and an element's parent is the one that absorbs it.
"""

from typing import NamedTuple

import numpy as np

from asknext.support.arrays import Ints
from asknext.support.compiled import as_int, helper, kernel

_VARIABLE, _ELEMENT, _ABSORBED, _MERGED, _HUB = range(5)
# Ranks for each unit of degree.
_FINENESS = 8
# The power of a variable's weight that its fill is divided by. On large meshes and networks it saves up to half of the
# work that minimum degree leaves, though nearby values save less. Small grids fill less with the plain mean.
_SHARING, _SMALL = 1.3, 5000

_NODE = np.dtype(
    [
        ("start", "i8"),  # of its list in the pool: a variable's elements and then its variables
        ("mark", "i8"),  # of an element: the clock, plus its weight outside the newest element
        ("length", "i4"),
        ("elements", "i4"),
        ("weight", "i4"),  # how many variables it stands for
        ("degree", "i4"),
        ("rank", "i4"),  # of a variable: its bucket, and the lowest goes first
        ("state", "i4"),
        ("parent", "i4"),
        ("next", "i4"),  # in the bucket of its rank, or of its hash
        ("previous", "i4"),
        ("front", "i4"),  # the newest element that holds it
        ("hash", "i4"),
    ],
    align=True,
)
# The variables `left`, the `count` of pivots, and the `end` of what the pool holds.
_RUN = np.dtype([("left", "i8"), ("count", "i8"), ("end", "i8"), ("clock", "i8"), ("flops", "f8")])


class Elimination(NamedTuple):
    """For each variable its front, and for each front its parent (or -1) and its rows below the pivots."""

    front: Ints
    parent: Ints
    below: Ints


def minimum_fill(indptr: Ints, indices: Ints, most_flops: float = np.inf) -> Elimination | None:
    """Order a symmetric pattern. Gives None as soon as the factorisation is seen to need over `most_flops`.

    Fronts are numbered so that children come before parents.
    """
    size = len(indptr) - 1
    # A hub's list would be scanned once for each neighbour. It would be eliminated last anyway.
    hub = np.diff(indptr) > max(32, 10 * np.sqrt(size))
    nodes = np.zeros(size, _NODE)
    nodes["weight"], nodes["parent"], nodes["front"] = 1, -1, -1
    nodes["state"][hub] = _HUB
    pool = np.empty(int(1.3 * len(indices)) + 2 * size, np.int32)
    buckets, (hashes, pivots) = np.full(_FINENESS * size + 1, -1, np.int32), np.full((2, size), -1, np.int32)
    pattern = indptr.astype(np.int64), indices.astype(np.int32, copy=False)
    run, sharing = np.zeros(1, _RUN), _SHARING if size > _SMALL else 1.0
    run["left"], run["clock"], run["end"] = size - hub.sum(), 1, _load(*pattern, nodes, pool, buckets)
    while run["left"]:
        if not _eliminate(run, nodes, pool, buckets, hashes, pivots, sharing, float(most_flops)):
            return None
        pool = np.resize(pool, 2 * len(pool)) if run["left"] else pool

    pivots = pivots[: (count := int(run["count"][0]))]
    leader = np.where(nodes["state"] == _MERGED, nodes["parent"], np.arange(size))
    while ((further := leader[leader]) != leader).any():
        leader = further
    # The hubs share one last front, which also stands in for "no parent".
    number = np.full(size + 1, count if hub.any() else -1)
    number[pivots] = np.arange(count)
    parent, below = number[nodes["parent"][pivots]], nodes["degree"][pivots].astype(np.int64)
    if hub.any():
        parent, below = np.r_[parent, -1], np.r_[below, 0]
    return Elimination(number[leader], parent, below)


@kernel
def _eliminate(
    runs: np.ndarray,
    nodes: np.ndarray,
    pool: Ints,
    buckets: Ints,
    hashes: Ints,
    pivots: Ints,
    sharing: float,
    most_flops: float,
) -> bool:
    """Go on until no variable is left or the pool is full. Returns whether the factor is still affordable."""
    run, least = runs[0], 0
    while run.left > 0:
        while buckets[least] < 0:
            least += 1
        pivot = as_int(buckets[least])
        if run.end + nodes[pivot].degree + 1 >= len(pool):
            break
        _unlink(nodes, buckets, pivot)
        run.end = _form_element(nodes, pool, buckets, pivot, run.end)
        _weigh_outsides(nodes, pool, pivot, run.clock)
        _prune_lists(nodes, pool, hashes, pivot, run.clock)
        run.clock = _merge_twins(nodes, pool, hashes, pivot, run.clock + len(nodes) + 1)
        width = nodes[pivot].weight
        run.left -= width
        least = min(least, _update_degrees(nodes, pool, buckets, pivot, run.left, sharing))
        pivots[run.count] = pivot
        run.count += 1
        below = float(nodes[pivot].degree)
        run.flops += width * (below * (below + width) + width * (width / 3))
        # No variable that is left is much cheaper than this one, even if they all lie in cliques as small as its own.
        if run.flops + run.left * below * below / 3 > most_flops:
            return False
    return True


@kernel
def _load(indptr: Ints, indices: Ints, nodes: np.ndarray, pool: Ints, buckets: Ints) -> int:
    end = 0
    for i in range(len(nodes)):
        node = nodes[i]
        if node.state == _VARIABLE:
            node.start = end
            for position in range(indptr[i], indptr[i + 1]):
                j = indices[position]
                if j != i and nodes[j].state == _VARIABLE:
                    pool[end] = j
                    end += 1
            node.length = node.degree = end - node.start
            node.rank = _FINENESS * node.degree
            _link(nodes, buckets, i)
    return end


@helper
def _link(nodes: np.ndarray, buckets: Ints, i: int) -> None:
    node = nodes[i]
    node.previous, node.next = -1, buckets[node.rank]
    if node.next >= 0:
        nodes[node.next].previous = i
    buckets[node.rank] = i


@helper
def _unlink(nodes: np.ndarray, buckets: Ints, i: int) -> None:
    node = nodes[i]
    if node.next >= 0:
        nodes[node.next].previous = node.previous
    if node.previous >= 0:
        nodes[node.previous].next = node.next
    else:
        buckets[node.rank] = node.next


@helper
def _form_element(nodes: np.ndarray, pool: Ints, buckets: Ints, pivot: int, end: int) -> int:
    """Gather the pivot's neighbours at the end of the pool, absorbing its elements."""
    element, first = nodes[pivot], end
    element.state = _ELEMENT
    for k in range(element.elements + 1):
        if k < element.elements:
            child = nodes[pool[element.start + k]]
            child.state, child.parent = _ABSORBED, pivot
            start, stop = child.start, child.start + child.length
        else:
            start, stop = element.start + k, element.start + element.length
        for position in range(start, stop):
            i = as_int(pool[position])
            if nodes[i].state == _VARIABLE and nodes[i].front != pivot:
                nodes[i].front = pivot
                _unlink(nodes, buckets, i)
                pool[end] = i
                end += 1
    element.start, element.length = first, end - first
    return end


@helper
def _weigh_outsides(nodes: np.ndarray, pool: Ints, pivot: int, clock: int) -> None:
    """For each element that meets the new one, the weight of its variables outside the new one."""
    for member in range(nodes[pivot].start, nodes[pivot].start + nodes[pivot].length):
        node = nodes[pool[member]]
        for position in range(node.start, node.start + node.elements):
            element = nodes[pool[position]]
            if element.mark < clock:
                element.mark = clock + element.degree
            element.mark -= node.weight


@helper
def _prune_lists(nodes: np.ndarray, pool: Ints, hashes: Ints, pivot: int, clock: int) -> None:
    """Drop from each member's list what the new element covers, and bound its degree outside that element."""
    for member in range(nodes[pivot].start, nodes[pivot].start + nodes[pivot].length):
        i = pool[member]
        node = nodes[i]
        end, outside, checksum = node.start, 0, 0
        for position in range(node.start, node.start + node.elements):
            element = nodes[pool[position]]
            if element.state == _ELEMENT and element.mark == clock:
                element.state, element.parent = _ABSORBED, pivot
            elif element.state == _ELEMENT:
                outside, checksum = outside + element.mark - clock, checksum + pool[position]
                pool[end] = pool[position]
                end += 1
        boundary = end
        for position in range(node.start + node.elements, node.start + node.length):
            other = nodes[pool[position]]
            if other.state == _VARIABLE and other.front != pivot:
                outside, checksum = outside + other.weight, checksum + pool[position]
                pool[end] = pool[position]
                end += 1
        if outside == 0:
            node.state, node.parent = _MERGED, pivot
            nodes[pivot].weight += node.weight
            continue
        # The list has lost the pivot or one of its elements, so there is room for the new element.
        pool[end] = pool[boundary]
        pool[boundary] = pivot
        node.elements, node.length = boundary + 1 - node.start, end + 1 - node.start
        node.degree, node.hash = min(node.degree, outside), checksum % len(nodes)
        node.next, hashes[node.hash] = hashes[node.hash], i


@helper
def _merge_twins(nodes: np.ndarray, pool: Ints, hashes: Ints, pivot: int, clock: int) -> int:
    """Merge members of the new element that have equal lists. Returns the clock, later than every mark."""
    for member in range(nodes[pivot].start, nodes[pivot].start + nodes[pivot].length):
        if nodes[pool[member]].state != _VARIABLE:
            continue
        bucket = nodes[pool[member]].hash
        i, hashes[bucket] = hashes[bucket], -1
        while i >= 0 and nodes[i].next >= 0:
            node = nodes[i]
            for position in range(node.start, node.start + node.length):
                nodes[pool[position]].mark = clock
            before, j = i, node.next
            while j >= 0:
                twin = nodes[j]
                position, stop = twin.start, twin.start + twin.length
                while twin.length == node.length and position < stop and nodes[pool[position]].mark == clock:
                    position += 1
                if position == stop:
                    twin.state, twin.parent = _MERGED, i
                    node.weight += twin.weight
                    nodes[before].next = twin.next
                else:
                    before = j
                j = twin.next
            i, clock = node.next, clock + 1
    return clock


@helper
def _update_degrees(nodes: np.ndarray, pool: Ints, buckets: Ints, pivot: int, left: int, sharing: float) -> int:
    """Put the surviving members back in their buckets. Returns their least rank."""
    element = nodes[pivot]
    end, weight, least = element.start, 0, _FINENESS * left
    for member in range(element.start, element.start + element.length):
        if nodes[pool[member]].state == _VARIABLE:
            weight += nodes[pool[member]].weight
            pool[end] = pool[member]
            end += 1
    element.length, element.degree = end - element.start, weight
    for member in range(element.start, end):
        node = nodes[pool[member]]
        node.degree = min(node.degree + weight, left) - node.weight
        # Neighbours within the new element are linked already, so their pairs add no fill.
        fill = float(node.degree) ** 2 - float(weight - node.weight) ** 2
        node.rank = int(_FINENESS * np.sqrt(fill / node.weight**sharing))
        least = min(least, node.rank)
        _link(nodes, buckets, as_int(pool[member]))
    return least
