"""Positions for drawing a graph."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components, dijkstra

from asknext.contracts.capabilities import Scene

_PIVOTS, _SPRING_NODES = 20, 400


def graph_scene(adjacency: sp.csr_array) -> Scene:
    """Classical scaling of hop counts from a few pivots, which is linear in the edges. Springs refine a small graph."""
    size, rng = adjacency.shape[0], np.random.default_rng(0)
    edges, part = np.column_stack(sp.triu(adjacency).nonzero()), connected_components(adjacency, directed=False)[1]
    main = np.flatnonzero(part == np.bincount(part).argmax())
    squared = dijkstra(adjacency, unweighted=True, indices=rng.choice(main, _PIVOTS))[:, main] ** 2
    squared -= squared.mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    core = squared.T @ np.linalg.eigh(squared @ squared.T)[1][:, -2:]
    # The smaller parts go on a ring round the largest.
    angle = 2 * np.pi * rng.random(part.max() + 1)[part]
    points = 3.5 * np.c_[np.cos(angle), np.sin(angle)]
    points[main] = core / np.maximum(core.std(axis=0), 1e-9)
    points += rng.normal(0, 0.04, points.shape)
    if size <= _SPRING_NODES:
        import networkx

        graph, start = networkx.from_scipy_sparse_array(adjacency), dict(enumerate(points / 7))
        points = np.array(list(networkx.spring_layout(graph, pos=start, weight=None, seed=0).values()))
    return Scene(points, edges)
