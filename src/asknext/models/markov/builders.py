"""Factor graphs from users' tables and from weighted graphs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from asknext.data.classes import MOST_CLASSES
from asknext.inference.discrete.factor_graph import FactorGraph, Factors
from asknext.support.arrays import Floats
from asknext.support.errors import InputError
from asknext.support.runtime import require_memory


def from_tables(factors: Iterable[tuple[Sequence[int], Any]], states: Sequence[int] | None) -> FactorGraph:
    by_shape: dict[tuple[int, ...], list[tuple[int, Sequence[int], Floats]]] = {}
    for number, (scope, table) in enumerate(factors):
        table = np.asarray(table, float)
        if table.ndim != len(scope) or len(set(scope)) < len(scope) or min(scope, default=0) < 0:
            raise InputError(f"factor {number} needs distinct variables from 0 up, and an axis of its table for each")
        by_shape.setdefault(table.shape, []).append((number, scope, table))
    batches = []
    for shape, members in sorted(by_shape.items()):
        numbers, scopes, tables = map(np.array, zip(*members, strict=True))
        cells = tables.reshape(len(tables), -1)
        if (bad := ~(np.isfinite(cells) & (cells >= 0)).all(axis=1) | ~cells.any(axis=1)).any():
            raise InputError(f"factor {numbers[bad.argmax()]} must hold finite numbers, none negative and not all zero")
        if shape:
            with np.errstate(divide="ignore"):
                batches.append(Factors(scopes, np.log(tables)))
    sizes = _sizes(batches, states)
    return FactorGraph(sizes, tuple(batches), np.full(len(sizes), -1))


def _sizes(batches: list[Factors], states: Sequence[int] | None) -> np.ndarray:
    count = 1 + max((int(batch.scopes.max()) for batch in batches), default=-1)
    sizes = np.zeros(count, int) if states is None else np.array(states, int)
    if len(sizes) < max(count, 1):
        raise InputError(f"the factors use {count} variables, and the model has {len(sizes)}")
    for scopes, logs in batches if states is None else []:
        sizes[scopes] = logs.shape[1:]
    for scopes, logs in batches:
        if (wrong := sizes[scopes] != logs.shape[1:]).any():
            raise InputError(f"the tables disagree on how many states variable {scopes[wrong][0]} has")
    if (wrong := (sizes < 1) | (sizes > MOST_CLASSES)).any():
        raise InputError(f"variable {wrong.argmax()} must have from 1 to {MOST_CLASSES} states")
    return sizes


def pairwise(weights: sp.csr_array, pattern: Floats, fields: Floats) -> FactorGraph:
    """An edge's log table is its weight times `pattern`."""
    edges, (size, states) = sp.triu(weights, 1).tocoo(), fields.shape
    if states > MOST_CLASSES or not (np.isfinite(fields).all() and np.isfinite(edges.data).all()):
        raise InputError(f"the fields and couplings must be finite, with at most {MOST_CLASSES} classes")
    batches = [Factors(np.arange(size)[:, None], fields.astype(float))] if fields.any() else []
    if edges.nnz:
        require_memory(32 * edges.nnz * pattern.size, "the edges' tables", "use fewer classes")
        strengths = edges.data[:1] if np.ptp(edges.data) == 0 else edges.data
        logs = np.broadcast_to(strengths[:, None, None] * pattern, (edges.nnz, states, states))
        batches.append(Factors(np.c_[edges.row, edges.col].astype(int), logs))
    return FactorGraph(np.full(size, states), tuple(batches), np.full(size, -1))


def subcritical(weights: sp.csr_array, classes: int) -> float:
    """A mean-field Potts model orders near the coupling (1 + log₂ classes) / λ, with λ the top eigenvalue."""
    vector, top = np.ones(weights.shape[0]), 0.0
    for _ in range(30):
        vector = abs(weights) @ (vector / (np.linalg.norm(vector) or 1))
        top = float(np.linalg.norm(vector))
    return float(0.8 * min(classes, 1 + np.log2(classes)) / top) if top else 0.0
