"""Forecasts from a covariance."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from asknext.contracts.covariances import Belief
from asknext.contracts.criteria import Record
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.covariance.sequential import in_turn
from asknext.engine.trace import TraceObjective
from asknext.support.arrays import Floats, ratio
from asknext.support.runtime import progress


def replayed(belief: Belief, proposal: Proposal) -> Record:
    """What the picks do to the belief. That is the criterion's own record, if it used the same belief."""
    sequence, record = proposal.sequence, proposal.record
    if record and record.belief is belief and [step.item for step in record.steps] == sequence:
        return record
    objective = TraceObjective(belief, proposal.design)
    for item in progress(sequence, "Forecasting"):
        objective.add(item)
    return objective.record()


def open_weight(proposal: Proposal) -> Floats:
    """The total weight of the unrevealed items, before the picks and after each."""
    last = proposal.design.open_weights(proposal.items).sum()
    return last + np.r_[np.cumsum(proposal.design.weight[proposal.items[::-1]])[::-1], 0]


def linear_forecast(belief: Belief, proposal: Proposal, kind: Literal["exact", "bound", "estimate"]) -> Forecast:
    """The root mean squared error of the best linear predictor, which is the best of all for a Gaussian."""
    record, start = replayed(belief, proposal), len(proposal.design.pending)
    steps, risks = record.steps[start:], [record.first_risk, *(step.open_risk for step in record.steps)]
    error, doubt = np.sqrt(ratio(risks[start:], open_weight(proposal))), record.risk_error
    return Forecast(
        gain=np.array([step.gain for step in steps]),
        own_gain=np.array([step.own_gain for step in steps]),
        error=error,
        type=kind if doubt is None else "estimate",
        solver=belief.covariance.solver,
        variances=record.first_variances,
        standard_error=None if doubt is None else float(ratio(doubt, 2 * error[-1] * open_weight(proposal)[-1])),
        submodular_gains=record.submodular_gains,
    )


def open_means(amounts: Floats, proposal: Proposal) -> Floats:
    """The weighted mean of `amounts` over the unrevealed items, before the picks and after each."""
    weighted = (proposal.design.weight * amounts)[proposal.items[::-1]]
    return ratio(
        proposal.design.open_weights(proposal.items) @ amounts + np.r_[np.cumsum(weighted)[::-1], 0],
        open_weight(proposal),
    )


def open_count(proposal: Proposal) -> Floats:
    """How many items of equal weight the unrevealed ones are worth."""
    return ratio(open_weight(proposal), open_means(proposal.design.weight, proposal))


def replayed_losses(
    belief: Belief, proposal: Proposal, loss: Callable[[Floats], Floats], dtype: type = np.float32
) -> Forecast:
    """`loss` maps the items' variances to their expected errors. The forecast's error is its weighted mean."""
    design, covariance = proposal.design, belief.covariance
    sequence, variances = proposal.sequence, covariance.variances()
    turns = in_turn(covariance, sequence, belief.noise + design.noise[sequence], dtype)
    weights = np.where(design.revealed, 0, design.weight)
    gains, losses = [], [weights @ loss(variances)]
    for item, u in zip(sequence, turns.effects, strict=True):
        variances, weights[item] = np.maximum(variances - u * u, 0), 0
        gains.append((design.weight @ (u * u), design.weight[item] * u[item] ** 2))
        losses.append(weights @ loss(variances))
    gain, own_gain = np.reshape(gains, (-1, 2))[len(design.pending) :].T
    return Forecast(gain, own_gain, ratio(losses[len(design.pending) :], open_weight(proposal)), "estimate")


def class_forecast(belief: Belief, proposal: Proposal, wrong: Floats, linear: Forecast | None = None) -> Forecast:
    """The share wrong, given each item's chance of being `wrong` now. Gains are falls in the Brier risk.

    A pick takes its own chance away, and shrinks the others' as it shrinks their Brier risk.
    `linear` is the belief's linear forecast, if that has been made.
    """
    linear, owned = linear or linear_forecast(belief, proposal, "estimate"), belief.owner >= 0
    assert linear.variances is not None
    brier = np.bincount(belief.owner[owned], linear.variances[owned], len(wrong)).astype(float)
    shrinkage = np.minimum(ratio(linear.error**2, open_means(brier, proposal)), 1)
    return Forecast(linear.gain, linear.own_gain, open_means(wrong, proposal) * shrinkage, "estimate", linear.solver)


def realised_range(belief: Belief, proposal: Proposal, errors: Floats, rng: np.random.Generator) -> Floats:
    """The 5% and 95% points of the RMSE that the linear predictor really leaves, with shape (2, picks + 1).

    `errors` holds draws of truth minus estimate, one to a row, and is overwritten.
    """
    design = proposal.design
    sequence, weights = proposal.sequence, np.where(design.revealed, 0, design.weight)
    turns = in_turn(belief.covariance, sequence, noise := design.noise[sequence] + belief.noise)
    measured = errors[:, sequence] + rng.normal(0, np.sqrt(noise)[:, None], (len(sequence), len(errors))).T
    effects, innovations, picked = turns.effects, turns.innovations(measured), errors[:, sequence]
    of_picks, weights[sequence] = weights[sequence], 0
    errors -= innovations @ effects
    # Undoing the picks from the last adds to the risk, so a small one is never the difference of large ones.
    gram, risk = effects * weights @ effects.T, np.square(errors) @ weights
    steps = innovations * (2 * (errors * weights) @ effects.T + innovations @ (np.tril(gram) + np.tril(gram, -1)))
    risks = risk + np.vstack([np.cumsum(steps.T[::-1], axis=0)[::-1], np.zeros(len(risk))])
    for step, (effect, innovation) in enumerate(zip(effects[:, sequence], innovations.T, strict=True)):
        risks[step] += np.square(picked[:, step:]) @ of_picks[step:]
        picked -= np.outer(innovation, effect)
    ends = np.quantile(np.maximum(risks[len(design.pending) :], 0), RANGE, axis=1)
    return np.sqrt(ratio(ends, open_weight(proposal)))
