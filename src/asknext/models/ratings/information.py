"""The information matrix of (θ, b, v), and the θ block of its inverse (Wang et al., eqs. 3 and 4)."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, eigsh

from asknext.covariance.low_rank import LowRank
from asknext.models.ratings.sampler import RatingPosterior
from asknext.support.arrays import Floats
from asknext.support.errors import InputError
from asknext.support.runtime import progress

# A core that is not cheap is cut to a few modes, unless most of those are strong enough to triple a variance.
_CHEAP_CORE, _LARGEST_CORE, _FEW_MODES, _MANY_MODES, _STRONG = 1000, 4096, 16, 256, 3.0
# Weak modes lie close together, so any mix of them serves.
_MODE_TOLERANCE = 0.02
# The search for the mode visits about this many answers. Its last rounds only sort out a few ambiguous items.
_MODE_WORK = 1e7
_INDEFINITE = "the information matrix is not positive definite; use more draws, or best-linear"


class Information(NamedTuple):
    """The entries of a Hessian of −log p. The rest follow from these and the priors.

    Attributes
    ----------
    weight, coupling
        For each answer, its part of ∂²/∂θ∂b and of ∂²/∂θ∂v.
    of_variance
        For each worker, ∂²/∂v².
    """

    weight: Floats
    coupling: Floats
    of_variance: Floats


def hessian(posterior: RatingPosterior, theta: Floats, bias: Floats, variance: Floats, t_weight: Floats) -> Information:
    layout, priors = posterior.layout, posterior.priors
    residual, power = layout.residuals(theta, bias), priors.shape + layout.by_worker() / 2 + 1
    squares = 2 * priors.scale + layout.by_worker(t_weight * residual**2)
    weight = t_weight / variance[layout.worker]
    return Information(weight, weight * residual / variance[layout.worker], (squares / variance - power) / variance**2)


def mode(posterior: RatingPosterior, weight: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """θ, b, v and the answers' Student-t weights at a mode, by conditional maximisation from `weight`."""
    layout, priors = posterior.layout, posterior.priors
    variance, bias = (count := layout.by_worker()) / layout.by_worker(weight), None
    for _ in progress(range(int(np.clip(_MODE_WORK / len(weight), 20, 200))), "Finding the mode"):
        theta, bias = posterior.joint(weight).mean(bias)
        squared = layout.residuals(theta, bias) ** 2
        t_weight, squares = layout.student_weights(squared, posterior.freedom * variance, 1 + 1 / posterior.freedom)
        before, variance = variance, (priors.scale + squares / 2) / (priors.shape + count / 2 + 1)
        weight = t_weight / variance[layout.worker]
        if np.allclose(variance, before, rtol=1e-5, atol=0):
            break
    assert bias is not None
    return theta, bias, variance, t_weight


def inverse_information(posterior: RatingPosterior, information: Information, modes: int | None = None) -> LowRank:
    """Any multiple of v can be added to b without changing the result. One multiple makes their block diagonal."""
    layout, joint = posterior.layout, posterior.joint(information.weight)
    slope = layout.by_worker(information.coupling) / joint.bias_precision
    coupling = layout.matrix(information.coupling - slope[layout.worker] * information.weight)
    workers = np.r_[joint.bias_precision, information.of_variance - slope**2 * joint.bias_precision]
    return _item_block(joint.own_variance, sp.hstack([joint.links, coupling], format="csr"), workers, modes)


def covariance_given_weights(posterior: RatingPosterior, weight: Floats) -> LowRank:
    """The covariance of θ if the answers' precisions were known."""
    joint = posterior.joint(weight)
    block = partial(_item_block, joint.own_variance, joint.links, joint.bias_precision)
    # Separate batches of work each have a shift of their own, and can outnumber the few modes.
    if min(joint.links.shape) > _CHEAP_CORE and np.median((few := block(_FEW_MODES)).core.diagonal()) < _STRONG:
        return few
    return block(None)


def modes_of(block: LowRank) -> int | None:
    """How many modes it was cut to, or None if it holds every tie between items."""
    return None if sp.issparse(block.basis) else len(block.core)


def _item_block(own: Floats, links: sp.csr_array, nuisance: Floats, modes: int | None) -> LowRank:
    """The first block of [[diag(1/own), links], [linksᵀ, diag(nuisance)]]⁻¹, by eliminating the larger side."""
    root = sp.diags_array(np.sqrt(own), format="csr")
    scaled = root @ links @ sp.diags_array(1 / np.sqrt(nuisance))
    if modes or min(links.shape) > _LARGEST_CORE:
        return _strongest_ties(own, scaled, modes or _MANY_MODES)
    if links.shape[1] < links.shape[0]:
        return LowRank(own, root @ scaled, _inverse_of_rest(scaled.T @ scaled))
    return LowRank(np.zeros(len(own)), root, _inverse_of_rest(scaled @ scaled.T))


def _strongest_ties(own: Floats, scaled: sp.csr_array, count: int) -> LowRank:
    """√own (I − SSᵀ)⁻¹ √own, where only the strongest modes of S tie the items. The rest adds to their own doubt."""
    gram = LinearOperator((scaled.shape[1],) * 2, lambda vector: scaled.T @ (scaled @ vector), dtype=float)
    start = np.random.default_rng(0).standard_normal(scaled.shape[1])
    values, axes = eigsh(gram, count, which="LA", v0=start, tol=_MODE_TOLERANCE)
    if values.max() >= 1:
        raise InputError(_INDEFINITE)
    modes = scaled @ axes
    rest = np.maximum((scaled**2).sum(axis=1) - np.vecdot(modes, modes), 0)
    return LowRank(own / (1 - rest), modes * np.sqrt(own)[:, None], np.diag(1 / (1 - values)))


def _inverse_of_rest(gram: sp.csr_array) -> Floats:
    """(I − gram)⁻¹."""
    factor, failed = lapack.dpotrf(np.eye(gram.shape[0]) - gram.toarray(), lower=True, overwrite_a=True)
    if failed:
        raise InputError(_INDEFINITE)
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    return np.ascontiguousarray(lower + np.tril(lower, -1).T)
