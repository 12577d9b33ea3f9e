"""Compiled Gibbs sampling, with parallel tempering where the couplings are strong."""

from typing import NamedTuple, Self

import numpy as np

from asknext.inference.diagnostics import Mixing
from asknext.inference.discrete.factor_graph import FactorGraph
from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import allocating_kernel, at, helper, kernel
from asknext.support.runtime import in_parallel, progress

CHAINS = 4
# A zero becomes this far below its table's least entry: never seen in the cold chain, and crossed in the hot ones.
_FORBIDDEN = 40.0
_MOST_RUNGS, _STAGES = 24, 10


class Flat(NamedTuple):
    """The graph in flat arrays. Variable i meets factor `factor[t]`, with stride `stride[t]`, for t in its range."""

    states: Ints
    starts: Ints
    factor: Ints
    stride: Ints
    origin: Ints
    logs: Floats

    @classmethod
    def of(cls, graph: FactorGraph) -> Self:
        parts: list[tuple[Ints, Ints, Ints]] = [(np.empty(0, int),) * 3]
        origins, tables, factors, cells = [np.empty(0, int)], [np.empty(0)], 0, 0
        for scopes, logs in graph.factors:
            count, strides = len(scopes), np.cumprod([1, *logs.shape[:1:-1]])[::-1]
            parts.append((scopes.ravel(), factors + np.repeat(np.arange(count), len(strides)), np.tile(strides, count)))
            # A table that is broadcast over its factors is stored once.
            stored = logs[:1] if logs.strides[0] == 0 else logs
            origins.append(cells + np.arange(count) % len(stored) * stored[0].size)
            tables.append(np.maximum(stored, stored.min(where=np.isfinite(stored), initial=0) - _FORBIDDEN).ravel())
            factors, cells = factors + count, cells + stored.size
        variable, factor, stride = map(np.concatenate, zip(*parts, strict=True))
        starts = np.r_[0, np.cumsum(np.bincount(variable, minlength=graph.size))]
        factor, stride = np.array([factor, stride], np.int32).take(np.argsort(variable, kind="stable"), axis=1)
        return cls(graph.states.astype(np.int64), starts, factor, stride, *map(np.concatenate, (origins, tables)))


@helper
def _locate(flat: Flat, x: Ints, cell: Ints) -> None:
    """Where each factor's current entry lies."""
    for f in range(len(cell)):
        cell[f] = flat.origin[f]
    for i in range(len(x)):
        for t in range(flat.starts[i], flat.starts[i + 1]):
            cell[at(flat.factor[at(t)])] += x[i] * flat.stride[at(t)]


@kernel
def _sweep(flat: Flat, free: Ints, x: Ints, cell: Ints, beta: float, uniform: Floats, p: Floats, tally: Floats) -> None:
    """Add each free variable's full conditional to `tally`, if it has rows, and redraw it, if `uniform` has entries."""
    states, starts, factor, stride, _, logs = flat
    for step in range(len(free)):
        i = free[step]
        count, peak, total = states[i], -np.inf, 0.0
        for s in range(count):
            energy = 0.0
            for t in range(starts[i], starts[i + 1]):
                energy += logs[at(cell[at(factor[at(t)])] + (s - np.int64(x[i])) * stride[at(t)])]
            p[s], peak = energy, max(peak, energy)
        for s in range(count):
            p[s] = 1.0 if p[s] == peak else np.exp(beta * (p[s] - peak))
            total += p[s]
        if len(tally):
            for s in range(count):
                tally[i, s] += p[s] / total
        if len(uniform):
            chosen, left = 0, uniform[step] * total - p[0]
            while left >= 0 and chosen < count - 1:
                chosen += 1
                left -= p[chosen]
            for t in range(starts[i], starts[i + 1]):
                cell[at(factor[at(t)])] += (chosen - np.int64(x[i])) * stride[at(t)]
            x[i] = chosen


@allocating_kernel
def _run(
    flat: Flat, free: Ints, xs: Ints, cells: Ints, betas: Floats, rung: Ints, uniform: Floats, out: Ints, tally: Floats
) -> None:
    """Sweep all replicas for each row of `out`, which receives the cold one. `rung[r]` is the replica at β_r."""
    p, energy = np.zeros(tally.shape[1]), np.zeros(len(betas))
    for replica in range(len(betas)):
        _locate(flat, xs[replica], cells[replica])
    for sweep in range(len(out)):
        for r in range(len(betas)):
            x, cell = xs[rung[r]], cells[rung[r]]
            _sweep(flat, free, x, cell, betas[r], uniform[sweep, r], p, tally[: len(tally) if r == 0 else 0])
            energy[r] = 0
            for f in range(len(cell) if len(betas) > 1 else 0):
                energy[r] += flat.logs[at(cell[f])]
        for i in range(out.shape[1]):
            out[sweep, i] = xs[rung[0], i]
        for r in range(sweep % 2, len(betas) - 1, 2):
            if np.log(uniform[sweep, r, -1]) < (betas[r] - betas[r + 1]) * (energy[r + 1] - energy[r]):
                rung[r], rung[r + 1] = rung[r + 1], rung[r]


@allocating_kernel
def _conditionals(flat: Flat, free: Ints, draws: Ints, out: Floats) -> None:
    cell, p = np.zeros(len(flat.origin), np.int64), np.zeros(out.shape[2])
    for d in range(len(draws)):
        _locate(flat, draws[d], cell)
        _sweep(flat, free, draws[d], cell, 1.0, p[:0], p, out[d])


def full_conditionals(flat: Flat, free: Ints, draws: Ints) -> Floats:
    """p(θᵢ = s | the rest) with shape (draws, variables, most states), and 0 where i is not free."""
    out = np.zeros((*draws.shape, flat.states.max()))
    _conditionals(flat, free, np.ascontiguousarray(draws), out)
    return out


def temperatures(graph: FactorGraph) -> Floats:
    """From 1 down to where chains mix, in steps that shrink as 1/√n so that neighbouring rungs still swap."""
    hottest = 1 / max(1, graph.coupling if graph.positive else max(graph.coupling, _FORBIDDEN))
    rungs = int(np.ceil(-np.log(hottest) * np.sqrt(len(graph.free)) / 2)) + 1
    tempered = hottest < 0.8 and rungs < 4 * _MOST_RUNGS
    return np.geomspace(1, hottest, min(rungs, _MOST_RUNGS) if tempered else 1)


class Walker:
    """One chain, with its tempered replicas."""

    def __init__(self, flat: Flat, free: Ints, start: Ints, betas: Floats, rng: np.random.Generator) -> None:
        self._flat, self._free, self._betas, self._rng = flat, free, betas, rng
        self._xs, self._rung = np.tile(start.astype(np.uint8), (len(betas), 1)), np.arange(len(betas))
        self._cells = np.empty((len(betas), len(flat.origin)), np.int64)
        self.tally = np.zeros((len(start), flat.states.max()))

    def advance(self, sweeps: int) -> Ints:
        out = np.empty((sweeps, self._xs.shape[1]), np.uint8)
        step = max(2, 2**20 // self._xs.size // 2 * 2)
        for start in range(0, sweeps, step):
            part = out[start : start + step]
            uniform = self._rng.random((len(part), len(self._betas), len(self._free) + 1))
            _run(self._flat, self._free, self._xs, self._cells, self._betas, self._rung, uniform, part, self.tally)
        return out


def sample(graph: FactorGraph, flat: Flat, draws: int, rng: np.random.Generator) -> tuple[Ints, Floats, Mixing]:
    """At least `draws` draws from chains with random starts, the Rao-Blackwellised marginals, and their mixing."""
    betas, free, each = temperatures(graph), graph.free, -(-draws // (CHAINS * _STAGES))
    starts = np.where(graph.evidence < 0, rng.integers(graph.states, size=(CHAINS, graph.size)), graph.evidence)
    walkers = [Walker(flat, free, start, betas, own) for start, own in zip(starts, rng.spawn(CHAINS), strict=True)]
    chains = np.empty((CHAINS, _STAGES * each, graph.size), np.uint8)
    for stage in progress(range(-3, _STAGES), "Sampling"):
        latest = in_parallel(lambda walker: walker.advance(each), walkers)
        if stage >= 0:
            chains[:, stage * each : (stage + 1) * each] = latest
        else:
            for walker in walkers:
                walker.tally[:] = 0
    marginals = np.eye(graph.states.max())[np.maximum(graph.evidence, 0)]
    marginals[free] = sum(walker.tally[free] for walker in walkers) / (CHAINS * _STAGES * each)
    watched = chains[:, :: -(-chains.shape[1] // 1000), free[:: -(-len(free) // 500) or 1]]
    return chains.reshape(-1, graph.size), marginals, Mixing.of(watched.astype(float))


@allocating_kernel
def weighted_products(features: Floats, weights: Floats, rows: Ints, columns: Ints) -> Floats:
    """Σ_d w_d f_di f_dj for each listed pair (i, j)."""
    sums = np.zeros(len(rows))
    for d in range(len(features)):
        for pair in range(len(rows)):
            sums[pair] += weights[d] * features[d, at(rows[pair])] * features[d, at(columns[pair])]
    return sums
