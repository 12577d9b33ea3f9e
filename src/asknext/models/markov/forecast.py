"""Exact inference on every outcome of the picks; or a floor from the residual bound and a linear ceiling."""

from dataclasses import replace

import numpy as np

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.engine.forecast import class_forecast, linear_forecast, open_means, open_weight
from asknext.inference.discrete.outcomes import Outcomes
from asknext.inference.discrete.posterior import DiscretePosterior
from asknext.models.markov.coding import Coding
from asknext.models.markov.linear import share_wrong
from asknext.support.arrays import Floats, ratio
from asknext.support.runtime import progress


def exact_forecast(outcomes: Outcomes, coding: Coding, proposal: Proposal) -> Forecast:
    """The share wrong or the RMSE of the Bayes estimates. A gain is the mean squared move of those estimates."""
    design, gains = proposal.design, []
    weights = np.where(design.revealed, 0, design.weight)
    losses = [weights @ _losses(outcomes, coding)]
    for item in progress(proposal.sequence, "Forecasting"):
        before, outcomes, weights[item] = outcomes, outcomes.revealing(item), 0
        moves = coding.features(outcomes.marginals - before.marginals[outcomes.parent])
        falls = design.weight * np.einsum("r,rvf,rvf->v", outcomes.weights, moves, moves)
        gains.append((falls.sum(), falls[item]))
        losses.append(weights @ _losses(outcomes, coding))
    gain, own_gain = np.reshape(gains, (-1, 2))[len(design.pending) :].T
    mean = np.maximum(ratio(losses[len(design.pending) :], open_weight(proposal)), 0)
    error = mean if coding.values is None else np.sqrt(mean)
    return Forecast(gain, own_gain, error, "exact" if outcomes.complete else "estimate")


def _losses(outcomes: Outcomes, coding: Coding) -> Floats:
    marginals = outcomes.marginals
    return outcomes.weights @ (1 - marginals.max(axis=2) if coding.values is None else coding.risks(marginals))


def bracketed(
    posterior: DiscretePosterior, coding: Coding, residual: Belief, linear: Belief | None, proposal: Proposal
) -> Forecast:
    """With no `linear` belief, the ceiling is that the picks teach nothing, and the error follows the floor's fall."""
    marginals, numeric = posterior.marginals, coding.values is not None
    floor = linear_forecast(residual, proposal, "estimate")
    if linear:
        found = linear_forecast(linear, proposal, "bound" if numeric and posterior.draws.complete else "estimate")
        high = found.error
        error = high if numeric else share_wrong(linear.covariance, posterior.draws, coding, marginals, proposal)
    else:
        risks = coding.risks(marginals)
        found = class_forecast(residual, proposal, risks if numeric else 1 - marginals.max(axis=1), floor)
        high, error = np.sqrt(open_means(risks, proposal)), np.sqrt(found.error) if numeric else found.error
    # An item's chance of being wrong lies between half its Brier risk and the whole.
    low, high = (floor.error, high) if numeric else (floor.error**2 / 2, np.minimum(high**2, 1))
    low = np.minimum(low, high)
    return Forecast(found.gain, found.own_gain, np.clip(error, low, high), found.type, found.solver, low, high)


def within_bounds(exact: Forecast, bounds: Forecast) -> Forecast:
    """Bounds from draws carry Monte Carlo error, and give way to an exact figure."""
    assert bounds.low is not None and bounds.high is not None
    low, high = np.minimum(bounds.low, exact.error), np.maximum(bounds.high, exact.error)
    return replace(exact, solver=bounds.solver, low=low, high=high)
