"""Floors on the Bayes risk from full conditionals. Both matrices are zero between variables that share no factor."""

from collections.abc import Callable

import numpy as np
import scipy
import scipy.sparse as sp
from scipy.sparse.linalg import eigsh

from asknext.contracts.covariances import Belief
from asknext.covariance.blocks import contrasts
from asknext.covariance.choice import SMALL, Precision, choose
from asknext.inference.discrete.posterior import DiscretePosterior
from asknext.models.markov.coding import Coding
from asknext.support.arrays import Floats, Ints, Partition, ratio
from asknext.support.errors import InputError, warn
from asknext.support.runtime import in_parallel, progress

_CHUNK_CELLS = 1 << 21
_DETERMINED = 1e-9
_LEAST_EIGENVALUE = 0.02

# From states (draws, variables) and their full conditionals to one number for each coordinate.
Statistic = Callable[[Ints, Floats], Floats]


def anchor(values: Floats) -> float:
    """The paper's a*, with Σ 1/(a − a*) = 0. One lies in each gap between values, and this is the middle one."""
    low, high = np.sort(values)[(len(values) - 1) // 2 :][:2]
    margin = 1e-9 * (high - low)
    return float(scipy.optimize.brentq(lambda a: (1 / (values - a)).sum(), low + margin, high - margin, xtol=1e-15))


def scores(coding: Coding) -> Statistic:
    """sᵢ = 1 / (d (θᵢ − a*) p(θᵢ | the rest)), of Proposition 3."""
    most = coding.states.max()
    if coding.values is None and most > 2:
        raise InputError("discrete-bound treats states as numbers; make the model numeric, or use residual-bound")
    # Two classes are numbers whose squared error is the Brier score.
    values, factors = contrasts(2)[:, 0] if coding.values is None else coding.values, np.zeros((most + 1, most))
    for size in np.unique(coding.states[coding.states > 1]):
        factors[size, :size] = 1 / (size * (values[:size] - anchor(values[:size])))

    def statistic(states: Ints, conditionals: Floats) -> Floats:
        own = np.take_along_axis(conditionals, states[:, :, None], axis=2)[:, :, 0]
        return ratio(factors[coding.states, states], own)

    return statistic


def residuals(coding: Coding) -> Statistic:
    def statistic(states: Ints, conditionals: Floats) -> Floats:
        free = conditionals[0].any(axis=1)[coding.owner]
        return (coding.encode(states) - coding.expect(conditionals)) * free

    return statistic


def second_moments(posterior: DiscretePosterior, coding: Coding, statistic: Statistic) -> sp.csr_array:
    """E[ffᵀ], estimated only where it is not known to be zero."""
    from asknext.inference.discrete.gibbs import full_conditionals, weighted_products

    graph, (states, weights, _), flat = posterior.graph, posterior.draws, posterior.flat
    size, free = len(coding.owner), graph.free
    spread = sp.csr_array((np.ones(size, bool), coding.owner, np.arange(size + 1)), shape=(size, graph.size))
    upper = sp.triu(spread @ (graph.neighbours + sp.eye_array(graph.size, dtype=bool)) @ spread.T).tocoo()
    rows, columns = upper.row.astype(np.int64), upper.col.astype(np.int64)
    step, total = max(1, _CHUNK_CELLS // (graph.size * graph.states.max())), np.zeros(len(rows))

    def part(start: int) -> Floats:
        chunk = states[start : start + step]
        features = np.ascontiguousarray(statistic(chunk, full_conditionals(flat, free, chunk)))
        return weighted_products(features, weights[start : start + step], rows, columns)

    for first in progress(range(0, len(states), 4 * step), "Estimating the bound"):
        total += sum(in_parallel(part, range(first, min(first + 4 * step, len(states)), step)))
    half = sp.csr_array((np.where(rows == columns, total / 2, total), (rows, columns)), shape=(size, size))
    return half + half.T


def score_bound(posterior: DiscretePosterior, coding: Coding, solver: str | None) -> Belief:
    if not posterior.graph.positive:
        raise InputError("discrete-bound needs p > 0 for every state, and this model has zeros; use residual-bound")
    return _inverse(second_moments(posterior, coding, scores(coding)), coding.owner, posterior.draws.complete, solver)


def residual_bound(posterior: DiscretePosterior, coding: Coding, solver: str | None) -> Belief:
    """Each variable is turned to the eigenvectors of its block of D. A direction that the rest determines drops out."""
    moments, blocks = second_moments(posterior, coding, residuals(coding)), Partition(coding.owner, len(coding.states))
    parts = []
    for width in np.unique(blocks.sizes):
        members = blocks.of_size(width)[1].T
        rows, columns = np.repeat(members, width, axis=1).ravel(), np.tile(members, width).ravel()
        values, axes = np.linalg.eigh(np.reshape(moments[rows, columns], (-1, width, width)))
        least = _DETERMINED * (1 if coding.values is None else np.ptp(coding.values) ** 2)
        parts.append(((axes * ratio(values > least, values)[:, None]).ravel(), rows, columns))
    entries, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    turn = sp.csr_array((entries, (rows, columns)), shape=moments.shape)
    return _inverse(turn.T @ moments @ turn, coding.owner, posterior.draws.complete, solver)


def _inverse(information: sp.csr_array, owner: Ints, exact: bool, solver: str | None) -> Belief:
    """A coordinate with no entries has no doubt that the bound can see."""
    information = sp.csr_array((information + information.T) / 2)
    idle = information.diagonal() == 0
    information = information + sp.diags_array(idle * 1.0)
    if not exact and (least := _least_eigenvalue(information)) < _LEAST_EIGENVALUE / 10:
        warn("Monte Carlo noise made the bound's matrix indefinite, so its couplings were shrunk; use more draws")
        kept = (1 - _LEAST_EIGENVALUE) / (1 - least)
        information = kept * information + (1 - kept) * sp.diags_array(information.diagonal())
    covariance = choose(Precision(information), solver)
    return Belief(covariance.condition(np.flatnonzero(idle), np.zeros(idle.sum())).covariance, owner)


def _least_eigenvalue(matrix: sp.csr_array) -> float:
    """Of the matrix scaled to unit diagonal, or a positive floor on it."""
    scale = sp.diags_array(matrix.diagonal() ** -0.5)
    scaled = scale @ matrix @ scale
    if (floor := float(2 - abs(scaled).sum(axis=1).max())) > _LEAST_EIGENVALUE:
        return floor
    if scaled.shape[0] <= SMALL:
        return float(np.linalg.eigvalsh(scaled.toarray())[0])
    start = np.random.default_rng(0).normal(size=scaled.shape[0])
    return float(2 - eigsh(2 * sp.eye_array(len(start)) - scaled, 1, which="LA", v0=start, tol=2e-3)[0][0])
