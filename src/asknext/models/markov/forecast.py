"""The residual bound gives a forecast its floor, and the best linear predictor its ceiling."""

from dataclasses import replace

import numpy as np

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.engine.forecast import class_forecast, linear_forecast, open_means
from asknext.inference.discrete.posterior import DiscretePosterior
from asknext.models.markov.coding import Coding
from asknext.models.markov.linear import share_wrong


def bracketed(
    posterior: DiscretePosterior, coding: Coding, residual: Belief, linear: Belief | None, proposal: Proposal
) -> Forecast:
    """With no `linear` belief, the ceiling is that the picks teach nothing, and the error follows the floor's fall."""
    floor = linear_forecast(residual, proposal, "estimate")
    between = _of_classes if coding.values is None else _of_numbers
    found = between(posterior, coding, residual, linear, proposal, floor)
    assert found.low is not None and found.high is not None
    low = np.minimum(found.low, found.high)
    return Forecast(
        found.gain, found.own_gain, np.clip(found.error, low, found.high), found.type, found.solver, low, found.high
    )


def within_bounds(exact: Forecast, bounds: Forecast) -> Forecast:
    """Bounds from draws carry Monte Carlo error, and give way to an exact figure."""
    assert bounds.low is not None and bounds.high is not None
    low, high = np.minimum(bounds.low, exact.error), np.maximum(bounds.high, exact.error)
    return replace(exact, solver=bounds.solver, low=low, high=high)


def _of_numbers(
    posterior: DiscretePosterior,
    coding: Coding,
    residual: Belief,
    linear: Belief | None,
    proposal: Proposal,
    floor: Forecast,
) -> Forecast:
    if linear:
        found = linear_forecast(linear, proposal, "bound" if posterior.draws.complete else "estimate")
        return replace(found, low=floor.error, high=found.error)
    found = class_forecast(residual, proposal, risks := coding.risks(posterior.marginals), floor)
    return replace(found, error=np.sqrt(found.error), low=floor.error, high=np.sqrt(open_means(risks, proposal)))


def _of_classes(
    posterior: DiscretePosterior,
    coding: Coding,
    residual: Belief,
    linear: Belief | None,
    proposal: Proposal,
    floor: Forecast,
) -> Forecast:
    """An item's chance of being wrong lies between half its Brier risk and the whole."""
    marginals = posterior.marginals
    if linear:
        found = linear_forecast(linear, proposal, "estimate")
        ceiling = found.error**2
        found = replace(found, error=share_wrong(linear.covariance, posterior.draws, coding, marginals, proposal))
    else:
        found = class_forecast(residual, proposal, 1 - marginals.max(axis=1), floor)
        ceiling = open_means(coding.risks(marginals), proposal)
    return replace(found, low=floor.error**2 / 2, high=np.minimum(ceiling, 1))
