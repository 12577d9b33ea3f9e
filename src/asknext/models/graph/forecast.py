"""What picks buy on a graph, from the kernel's columns at the picks alone."""

from collections.abc import Callable

import numpy as np

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Picks
from asknext.engine.forecast import open_weight
from asknext.support.arrays import Floats, ratio, unit_columns
from asknext.support.runtime import require_memory

_GROUP = 16


def share_wrong(explained: Floats, classes: int) -> Floats:
    """The chance that the largest of several independent fields is misjudged, when that share of each is explained.

    For two classes it is arccos(√explained)/π. For more, the same curve runs down from the error of a blind guess.
    """
    return np.arccos(np.sqrt(np.clip(explained, 0, 1))) * 2 / np.pi * (1 - 1 / classes)


def replay(belief: Belief, picks: Picks, noise: Floats, loss: Callable[[Floats], Floats]) -> Forecast:
    """`loss` maps the nodes' variances to their expected errors. The forecast's error is its weighted mean."""
    design, covariance = picks.design, belief.covariance
    sequence, variances = [*design.pending, *picks.items], covariance.variances()
    require_memory(4 * len(sequence) * covariance.size, "the forecast", "ask for fewer picks at a time")
    removed, weights = (
        np.zeros((len(sequence), covariance.size), np.float32),
        np.where(design.revealed, 0, design.weight),
    )
    gains, losses = [], [weights @ loss(variances)]
    for step, item in enumerate(sequence):
        if step % _GROUP == 0:
            units = unit_columns(covariance.size, group := sequence[step : step + _GROUP])
            columns = covariance.multiply(units).T - removed[:step, group].T @ removed[:step]
        recent = removed[step - step % _GROUP : step]
        column = columns[step % _GROUP] - recent[:, item] @ recent
        removed[step] = u = column / np.sqrt(column[item] + belief.noise + noise[item])
        variances, weights[item] = np.maximum(variances - u * u, 0), 0
        gains.append((design.weight @ (u * u), design.weight[item] * u[item] ** 2))
        losses.append(weights @ loss(variances))
    gain, own_gain = np.reshape(gains, (-1, 2))[len(design.pending) :].T
    return Forecast(gain, own_gain, ratio(losses[len(design.pending) :], open_weight(picks)), "estimate")
