"""The covariance of the draws, and what the linear predictor built on it really achieves."""

from itertools import islice

import numpy as np
import scipy.sparse as sp

from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Proposal
from asknext.covariance.choice import Precision, choose
from asknext.covariance.low_rank import LowRank
from asknext.covariance.sequential import in_turn
from asknext.engine.forecast import open_weight
from asknext.inference.discrete.factor_graph import FactorGraph
from asknext.inference.discrete.posterior import WeightedStates
from asknext.models.markov.coding import Coding
from asknext.support.arrays import Floats, Partition, ratio
from asknext.support.errors import InputError
from asknext.support.runtime import require_memory

_CHUNK_CELLS = 1 << 22


def covariance(draws: WeightedStates, coding: Coding) -> Belief:
    size, count = len(coding.owner), len(draws.states)
    require_memory(24 * size * min(size, count), "the covariance of the draws", "use residual-bound")
    # Centring on one draw leaves exact zeros for variables that never vary.
    origin = coding.encode(draws.states[:1])
    if count < size:
        features = coding.encode(draws.states) - origin
        spread = (features - draws.weights @ features).T * np.sqrt(draws.weights)
        return Belief(choose(LowRank(np.zeros(size), spread, np.eye(count))), coding.owner)
    mean, second, step = np.zeros(size), np.zeros((size, size)), max(1, _CHUNK_CELLS // size)
    for start in range(0, count, step):
        root = np.sqrt(draws.weights[start : start + step])
        features = (coding.encode(draws.states[start : start + step]) - origin) * root[:, None]
        mean, second = mean + root @ features, second + features.T @ features
    return Belief(choose(second - np.outer(mean, mean)), coding.owner)


def share_wrong(
    sigma: Covariance, draws: WeightedStates, coding: Coding, marginals: Floats, proposal: Proposal
) -> Floats:
    """The error of naming the class that the linear predictor favours, before the picks and after each.

    The chance of each error is taken from a subsample of the draws, as a change from the marginals' own error.
    """
    design, (size, most) = proposal.design, marginals.shape
    stride = 1 if draws.complete else -(-len(draws.states) * size * most // _CHUNK_CELLS)
    states, shares = draws.states[::stride], draws.weights[::stride] / draws.weights[::stride].sum()
    predicted = np.repeat(marginals.T[:, None], len(states), axis=1)
    surprise, owned = coding.encode(states) - coding.expect(marginals[None]), Partition(coding.owner, size)

    def wrong() -> Floats:
        truth = np.take_along_axis(predicted, states[None], axis=0)[0]
        # Tied classes share the credit.
        leaders = predicted >= predicted.max(axis=0) - 1e-9
        return shares @ (1 - (truth >= predicted.max(axis=0) - 1e-9) / leaders.sum(axis=0))

    sequence, weights = proposal.sequence, np.where(design.revealed, 0, design.weight)
    coordinates = [coordinate for item in sequence for coordinate in owned[item]]
    turns = in_turn(sigma, coordinates, np.zeros(len(coordinates)))
    steps = zip(turns.effects, turns.innovations(surprise[:, coordinates]).T, strict=True)
    offset = 1 - marginals.max(axis=1) - wrong()
    errors = [weights @ (1 - marginals.max(axis=1))]
    for item in sequence:
        for effect, innovation in islice(steps, len(owned[item])):
            predicted += (effect @ coding.matrix).reshape(size, most).T[:, None] * innovation[:, None]
        weights[item] = 0
        errors.append(max(0, weights @ (wrong() + offset)))
    return ratio(errors[len(design.pending) :], open_weight(proposal))


def relaxation(graph: FactorGraph, coding: Coding, solver: str | None) -> Belief:
    """N(0, (Λ − J)⁻¹) with Λᵢᵢ = 1 + Σⱼ|Jᵢⱼ|, which is positive definite and has unit variances when uncoupled."""
    couplings = sp.csr_array((graph.size, graph.size))
    for batch, _, _ in graph.links():
        if batch.scopes.shape[1] > 2 or not np.isfinite(batch.logs).all():
            raise InputError("gaussian-relaxation needs pairwise factors without zeros; use best-linear")
        (rows, columns), values = batch.logs.shape[1:], coding.values
        pattern = np.eye(rows, columns) if values is None else np.outer(values[:rows], values[:columns])
        pattern = pattern - pattern.mean(axis=0)
        pattern -= pattern.mean(axis=1, keepdims=True)
        # The least-squares coefficient of θᵢθⱼ, with θ scaled to unit variance.
        strength = ratio(np.tensordot(batch.logs, pattern, 2), np.linalg.norm(pattern) * np.sqrt(pattern.size))
        couplings += sp.csr_array((strength, tuple(batch.scopes.T)), shape=couplings.shape)
    couplings += couplings.T
    field = choose(Precision(sp.diags_array(1 + abs(couplings).sum(axis=1)) - couplings), solver)
    fixed = np.flatnonzero(graph.evidence >= 0)
    return Belief.over_items(field.condition(fixed, np.zeros(len(fixed))).covariance)
