"""The covariance of a crowd's true classes, whose costly part grows with neither the items nor the classes.

A confident item teaches little and has little to learn, so only the most doubtful are tied to one another.
"""

from collections.abc import Callable

import numpy as np

from asknext.contracts.covariances import Belief
from asknext.covariance.blocks import class_belief
from asknext.covariance.layers import Layers
from asknext.covariance.low_rank import LowRank
from asknext.models.labels import constants
from asknext.models.labels.rivals import Average
from asknext.support.arrays import Floats, Ints


def crowd_belief(average: Average, centre: Floats, shifts_of: Callable[[Ints, Ints], np.ndarray]) -> Belief:
    """`centre` holds the probabilities. `shifts_of` draws shifts in some items' log odds of some classes each."""
    brier = 1 - np.einsum("ic,ic->i", centre, centre)
    brier[average.known.index] = 0
    tied = np.sort(np.argsort(-brier, kind="stable")[: min(constants.TIED, np.count_nonzero(brier))])
    alone = np.ones(len(brier), bool)
    alone[tied] = False
    own = LowRank(brier[alone], np.empty((alone.sum(), 0)), np.empty((0, 0)))
    if not len(tied):
        return Belief.over_items(own)

    ranked = np.argsort(-centre[tied], axis=1, kind="stable")
    plausible = ranked if centre.shape[1] <= constants.PLAUSIBLE + 1 else ranked[:, : constants.PLAUSIBLE]
    opinions, kept = (each[tied[:, None], plausible] for each in (average.opinions, centre))
    shifts = shifts_of(tied, plausible)
    if plausible.shape != ranked.shape:
        # The other classes count as one. So many confusions decide its odds that their doubts cancel.
        opinions, kept = (np.hstack([each, 1 - each.sum(axis=1, keepdims=True)]) for each in (opinions, kept))
        shifts = np.pad(shifts, [(0, 0), (0, 1), (0, 0)])
    among = class_belief(average.scattered(opinions, kept, shifts), brier[tied])
    if not alone.any():
        return among
    sizes = np.where(alone, 1, kept.shape[1] - 1)
    layers = Layers([among.covariance, own], alone.repeat(sizes).astype(int))
    return Belief(layers, np.arange(len(brier)).repeat(sizes), layer=layers.layer)
