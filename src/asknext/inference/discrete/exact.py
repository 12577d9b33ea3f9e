"""Exact marginals and independent draws, by eliminating one variable at a time."""

import heapq
import math
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from asknext.inference.discrete.factor_graph import FactorGraph
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import InputError

_MOST_CELLS, _MOST_VARIABLES, _TRIES = 2**27, 20_000, 30


def elimination_order(graph: FactorGraph) -> list[int] | None:
    """A greedy least-fill order of the free variables, or None if its tables would be too large."""
    if len(graph.free) > _MOST_VARIABLES:
        return None
    rng = np.random.default_rng(0)
    cells, order = _least_fill(graph, rng, 256 * _MOST_CELLS)
    # Ties can change the cost a hundredfold, so a dear order is worth more tries.
    for attempt in range(1, _TRIES):
        if order is None or cells < attempt * 2000 * len(order) or attempt * len(order) > 10_000:
            break
        if (found := _least_fill(graph, rng, cells))[1] is not None:
            cells, order = found
    return order if cells <= _MOST_CELLS else None


def _least_fill(graph: FactorGraph, rng: np.random.Generator, most: float) -> tuple[float, list[int] | None]:
    pattern, states, free = graph.neighbours, graph.states.tolist(), set(graph.free.tolist())
    near = {v: set(pattern.indices[pattern.indptr[v] : pattern.indptr[v + 1]].tolist()) & free for v in free}

    def rank(v: int) -> tuple[float, float, int]:
        degree = len(near[v])
        fill = degree**2 if degree > 40 else degree * (degree - 1) - sum(len(near[u] & near[v]) for u in near[v])
        return fill, rng.random(), v

    current = {v: rank(v) for v in sorted(free)}
    queue, order, cells = sorted(current.values()), [], 0.0
    while near:
        entry = heapq.heappop(queue)
        if current.get(v := entry[2]) != entry:
            continue
        clique = near.pop(v)
        del current[v]
        if len(clique) > 40 or (cells := cells + states[v] * math.prod(states[u] for u in clique)) > most:
            return np.inf, None
        order.append(v)
        touched = set(clique)
        for u in clique:
            grown = clique - near[u] - {u}
            near[u] |= grown
            near[u].remove(v)
            touched |= near[u] if grown and len(near[u]) <= 40 else set()
        for u in sorted(touched - {v}):
            current[u] = rank(u)
            heapq.heappush(queue, current[u])
    return cells, order


class Cases(NamedTuple):
    """Further evidence: a row of `states` for those variables in each case. By default, one case of none."""

    variables: tuple[int, ...] = ()
    states: Ints = np.empty((1, 0), int)

    def evidence(self, graph: FactorGraph) -> list[Ints]:
        """Each variable's state in every case, or in all of them at once. A free variable has state 0."""
        states = list(np.maximum(graph.evidence, 0)[:, None])
        for variable, column in zip(self.variables, self.states.T, strict=True):
            states[variable] = column
        return states


class _Conditional(NamedTuple):
    """p(first variable | the others), with a last axis for the cases. The others are eliminated later, in order."""

    variables: list[int]
    table: np.ndarray


@dataclass(frozen=True, eq=False)
class Chain:
    """The distribution as a product of conditionals."""

    graph: FactorGraph
    cases: Cases
    conditionals: list[_Conditional]

    @classmethod
    def of(cls, graph: FactorGraph, order: list[int], cases: Cases | None = None) -> Self:
        cases = cases or Cases()
        step = {v: position for position, v in enumerate(order)}
        buckets: dict[int, list[tuple[list[int], Floats]]] = {v: [] for v in order}

        def file(variables: list[int], logs: Floats) -> None:
            if logs.max() == -np.inf:
                raise InputError("the known values have probability zero under this model")
            if variables:
                buckets[variables[0]].append((variables, logs - logs.max()))

        fixed = cases.evidence(graph)
        for batch in graph.factors:
            for scope, logs in zip(batch.scopes.tolist(), batch.logs, strict=True):
                ranked = sorted(scope, key=lambda v: step.get(v, len(step)))
                logs = logs.transpose([scope.index(v) for v in ranked])
                given = [fixed[v] for v in ranked if v not in step]
                file(ranked[: len(ranked) - len(given)], logs[(..., *(given or [None]))])

        conditionals = []
        for v in order:
            parts = sorted(buckets.pop(v), key=lambda part: part[1].size)
            variables = sorted({v}.union(*(scope for scope, _ in parts)), key=step.__getitem__)
            joint = np.zeros([graph.states[v]] + [1] * len(variables))
            for scope, logs in parts:
                joint = joint + logs.reshape([graph.states[u] if u in scope else 1 for u in variables] + [-1])
            peak = np.maximum(joint.max(axis=0), -1e300)
            total = np.exp(np.subtract(joint, peak, out=joint), out=joint).sum(axis=0)
            with np.errstate(divide="ignore"):
                file(variables[1:], np.asarray(np.log(total) + peak))
            joint /= np.maximum(total, 1e-300)
            conditionals.append(_Conditional(variables, joint if joint.size < 2**16 else joint.astype(np.float32)))
        return cls(graph, cases, conditionals)

    def marginals(self) -> Floats:
        """Shape (cases, variables, most states)."""
        states = np.tile(np.maximum(self.graph.evidence, 0), (len(self.cases.states), 1))
        states[:, list(self.cases.variables)] = self.cases.states
        marginals = np.eye(self.graph.states.max())[states]
        waiting: dict[int, list[list[int]]] = {}
        for variables, _ in self.conditionals:
            if len(variables) > 1:
                waiting.setdefault(variables[1], []).append(variables)
        given: dict[int, Floats] = {}
        for variables, table in reversed(self.conditionals):
            joint = table * given.pop(variables[0], np.ones(()))
            marginals[:, variables[0], : len(table)] = joint.reshape(len(table), -1, joint.shape[-1]).sum(axis=1).T
            for child in waiting.get(variables[0], []):
                given[child[0]] = _summed(joint, [u not in child for u in variables])
        return marginals

    def draws(self, count: int, rng: np.random.Generator) -> Ints:
        states = np.repeat(np.maximum(self.graph.evidence, 0).astype(np.uint8)[:, None], count, axis=1)
        for variables, table in reversed(self.conditionals):
            chances = table[(slice(None), *states[variables[1:]], 0)].reshape(len(table), -1)
            below = np.cumsum(chances, axis=0, dtype=float)
            states[variables[0]] = (below <= below[-1] * rng.random(count)).sum(axis=0)
        return np.ascontiguousarray(states.T)


def _summed(table: Floats, dropped: list[bool]) -> Floats:
    """Sum axes out from the first. NumPy is far slower when it reduces many short axes at once."""
    for axis in range(len(dropped)):
        if dropped[axis]:
            table = reduce(np.add, np.moveaxis(table, axis - sum(dropped[:axis]), 0))
    return table
