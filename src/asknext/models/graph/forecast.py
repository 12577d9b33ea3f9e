"""What picks buy on a graph, from the kernel's columns at the picks alone."""

from collections.abc import Callable

import numpy as np

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.sequential import in_turn
from asknext.engine.forecast import open_weight
from asknext.support.arrays import Floats, ratio


def share_wrong(explained: Floats, classes: int) -> Floats:
    """The chance that the largest of several independent fields is misjudged, when that share of each is explained.

    For two classes it is arccos(√explained)/π. For more, the same curve runs down from the error of a blind guess.
    """
    return np.arccos(np.sqrt(np.clip(explained, 0, 1))) * 2 / np.pi * (1 - 1 / classes)


def replay(belief: Belief, proposal: Proposal, loss: Callable[[Floats], Floats]) -> Forecast:
    """`loss` maps the nodes' variances to their expected errors. The forecast's error is its weighted mean."""
    design, covariance = proposal.design, belief.covariance
    sequence, variances = proposal.sequence, covariance.variances()
    turns = in_turn(covariance, sequence, belief.noise + design.noise[sequence], np.float32)
    weights = np.where(design.revealed, 0, design.weight)
    gains, losses = [], [weights @ loss(variances)]
    for item, u in zip(sequence, turns.effects, strict=True):
        variances, weights[item] = np.maximum(variances - u * u, 0), 0
        gains.append((design.weight @ (u * u), design.weight[item] * u[item] ** 2))
        losses.append(weights @ loss(variances))
    gain, own_gain = np.reshape(gains, (-1, 2))[len(design.pending) :].T
    return Forecast(gain, own_gain, ratio(losses[len(design.pending) :], open_weight(proposal)), "estimate")
