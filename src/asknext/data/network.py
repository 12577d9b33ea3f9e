"""A user's graph, in any of its forms, as named nodes and a symmetric matrix of weights."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from asknext.data.items import Items
from asknext.data.naming import encode, find_column, finite_numbers, locate, number_matrix, reject, unique_names
from asknext.support.arrays import Floats, Ints, first_rows
from asknext.support.errors import InputError, counted, note, warn

SOURCES = ("source", "from", "src", "node1", "node_1", "from_node_id", "id1", "start")
TARGETS = ("target", "to", "dst", "node2", "node_2", "to_node_id", "id2", "end")
WEIGHTS = ("weight", "value", "w", "weights", "strength")


class Network(NamedTuple):
    """`about` has the user's own columns about the nodes, and whatever else is known of their names."""

    nodes: pd.Index
    adjacency: sp.csr_array
    about: Items | None = None

    @property
    def catalogue(self) -> Items:
        return self.about or Items(self.nodes)

    def described_by(self, attributes: Mapping[Any, Mapping[str, Any]]) -> "Network":
        given = {node: each for node, each in attributes.items() if each}
        positions = locate(self.nodes, pd.Series(list(given), dtype=object), "node")
        columns = pd.DataFrame(list(given.values()), positions)
        return self._replace(about=replace(self.catalogue, columns=columns)) if given else self


def as_network(graph: Any, names: Iterable[Any] | None = None, *, signed: bool = False) -> Network:
    """From an edge list, a square matrix or a NetworkX graph. Directions and loops are dropped.

    An edge that is given several times keeps its largest weight.
    """
    if isinstance(graph, Network):
        return graph
    if hasattr(graph, "edges") and hasattr(graph, "nodes") and not isinstance(graph, pd.DataFrame):
        rows = [*graph.edges(data="weight", default=1.0), *((node, None, 1.0) for node in graph.nodes)]
        edges = pd.DataFrame(rows, columns=["source", "target", "weight"], dtype=object)
        return as_network(edges, names, signed=signed).described_by(graph.nodes)
    if isinstance(graph, pd.DataFrame) and _is_labelled_matrix(graph):
        weights = np.nan_to_num(number_matrix(graph[graph.index]))
        return as_network(weights, graph.index if names is None else names, signed=signed)
    if isinstance(graph, pd.DataFrame):
        if names is not None:
            raise InputError("an edge list names its own nodes; items is for a matrix")
        return _from_edges(graph, signed)
    matrix = sp.coo_array(graph, dtype=float)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise InputError(f"an adjacency matrix must be square, not {matrix.shape}; pass an edge list as a DataFrame")
    if not np.isfinite(matrix.data).all() or (not signed and (matrix.data < 0).any()):
        raise InputError("the adjacency matrix has weights that are negative or not finite")
    nodes = unique_names(names, matrix.shape[0])
    links = _simple(matrix.row, matrix.col, matrix.data, len(nodes))
    return Network(nodes, links, Items(nodes).known_by_matrix(links.sum(axis=1), np.r_[np.nan, links.diagonal(1)]))


def is_adjacency(square: np.ndarray) -> bool:
    """A small square table of numbers could as well be a short edge list, unless its diagonal is all 0 or all 1."""
    return len(square) > 8 or (len(square) > 2 and set(square.diagonal()) in ({0}, {1}))


def _is_labelled_matrix(table: pd.DataFrame) -> bool:
    if len(table) != table.shape[1] or not len(table) or set(table.index) != set(table.columns):
        return False
    return table.columns.dtype.kind not in "iu" or is_adjacency(table.to_numpy())


def _from_edges(edges: pd.DataFrame, signed: bool) -> Network:
    if edges.shape[1] < 2 or edges.empty:
        raise InputError("an edge list needs at least one row, with the two ends of an edge")
    ends = find_column(edges.columns, SOURCES), find_column(edges.columns, TARGETS)
    if None in ends and edges.shape[1] > 2 and edges.columns[0] == "Unnamed: 0":
        edges = edges.iloc[:, 1:]
    source, target = (edges.iloc[:, 0], edges.iloc[:, 1]) if None in ends else (edges[end] for end in ends)
    if (blank := source.isna().to_numpy()).any():
        raise InputError("the edge has no source", row=edges.index[blank.argmax()])
    linked, weight = target.notna().to_numpy(), np.ones(len(edges))
    if (column := find_column(edges.columns.drop([source.name, target.name]), WEIGHTS)) is not None:
        weight = np.nan_to_num(finite_numbers(edges[column]), nan=1.0)
        reject(edges[column], (weight < 0) & (not signed), "is negative")
    codes, nodes = encode(pd.concat([source, target[linked]]).infer_objects(), "node")
    adjacency = _simple(codes[: len(edges)][linked], codes[len(edges) :], weight[linked], len(nodes))
    arrival = first_rows(codes, np.r_[: len(edges), np.flatnonzero(linked)], len(nodes))
    return Network(nodes, adjacency, Items(nodes, arrival=arrival))


def _simple(one: Ints, other: Ints, weight: Floats, size: int) -> sp.csr_array:
    kept = (one != other) & (weight != 0)
    if not kept.all():
        note(f"left out {counted(int((~kept).sum()), 'edge')} from a node to itself or of weight 0")
    pair, weight = (np.minimum(one, other).astype(np.int64) * size + np.maximum(one, other))[kept], weight[kept]
    order = np.argsort(pair) if np.all(weight == weight[:1]) else np.lexsort((weight, pair))
    pair, weight = pair[order], weight[order]
    last = np.diff(pair, append=-1) != 0
    if (weight[:-1] != weight[1:])[~last[:-1]].any():
        warn("some edges are given more than once with different weights; each keeps its largest")
    ends = tuple(end.astype(np.int32) for end in np.divmod(pair[last], size))
    upper = sp.csr_array((weight[last], ends), (size, size))
    return (upper + upper.T).tocsr()
