"""Damped loopy belief propagation, for several sets of evidence at once."""

import numpy as np
import scipy.sparse as sp

from asknext.inference.discrete.factor_graph import FactorGraph
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import warn

_DAMPING, _MOST_ROUNDS = 0.3, 500
_IMPOSSIBLE = 1e-30


class Propagation:
    """Keeps its messages between calls, since a little more evidence changes them little."""

    def __init__(self, graph: FactorGraph, copies: int = 1, tolerance: float = 1e-8) -> None:
        self._graph, self._tolerance = graph, tolerance
        self._tables, self._gather, self._messages = [], [], []
        for scopes, logs in graph.factors:
            self._tables.append(np.exp(logs - logs.max(axis=tuple(range(1, logs.ndim)), keepdims=True)))
            shape, ones = (graph.size, len(scopes)), np.ones(len(scopes))
            self._gather.append([sp.csr_array((ones, (ends, np.arange(len(ends)))), shape) for ends in scopes.T])
            self._messages.append([np.full((len(scopes), states, copies), 1 / states) for states in logs.shape[1:]])

    def cavities(self, evidence: Ints) -> Floats:
        """Each variable's distribution given the evidence on the others, with shape (variables, most states, copies).

        `evidence` has shape (copies, variables), with -1 for a variable that is not observed.
        """
        state = np.arange(self._graph.states.max())[:, None]
        exists = state < self._graph.states[:, None, None]
        permitted = exists & ((evidence.T[:, None] < 0) | (evidence.T[:, None] == state))
        for _ in range(_MOST_ROUNDS):
            change = self._update(np.where(permitted, self._incoming(permitted.shape), -np.inf))
            if change < self._tolerance:
                break
        else:
            warn(
                f"belief propagation has not converged (messages still move by {change:.1g}); its results may be wrong"
            )
        return _normalised(np.where(exists, self._incoming(permitted.shape), -np.inf))

    def _incoming(self, shape: tuple[int, ...]) -> Floats:
        total = np.zeros(shape)
        for gathers, messages in zip(self._gather, self._messages, strict=True):
            for gather, message in zip(gathers, messages, strict=True):
                logs = gather @ np.log(message).reshape(len(message), -1)
                total[:, : message.shape[1]] += logs.reshape(-1, *message.shape[1:])
        return total

    def _update(self, log_beliefs: Floats) -> float:
        change, beliefs = 0.0, _normalised(log_beliefs)
        for (scopes, _), table, messages in zip(self._graph.factors, self._tables, self._messages, strict=True):
            outgoing = [beliefs[ends, : old.shape[1]] / old for ends, old in zip(scopes.T, messages, strict=True)]
            for axis, old in enumerate(messages):
                new = np.moveaxis(table, axis + 1, 1)[..., None]
                for other in reversed([part for position, part in enumerate(outgoing) if position != axis]):
                    shape = (len(other), *[1] * (new.ndim - 3), -1)
                    new = sum(new[..., s, :] * other[:, s].reshape(shape) for s in range(other.shape[1]))
                new = np.maximum(new / np.maximum(new.sum(axis=1, keepdims=True), 1e-300), _IMPOSSIBLE)
                change = max(change, float(np.abs(new - old).max()))
                old += (1 - _DAMPING) * (new - old)
        return change


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
