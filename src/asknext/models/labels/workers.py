"""Each worker's accuracy, with an interval."""

import numpy as np
from scipy.special import betaincinv

from asknext.contracts.models import RANGE
from asknext.inference.calibration import Calibration
from asknext.models.labels import constants
from asknext.models.labels.votes import Votes
from asknext.support.arrays import Floats, Mask


def accuracies(
    votes: Votes, right: Floats, agrees: Mask, calibration: Calibration, doubts: Floats
) -> dict[str, np.ndarray]:
    """From the chance that each answer is `right`, and whether it `agrees` with its item's estimate.

    The interval is that of a beta distribution with three kinds of doubt: few answers, each item's truth, and how
    often the estimates fail, which does not average out over items.
    """
    usual, strength = (votes.weight @ right + 1) / (votes.weight.sum() + 2), 2 * constants.PSEUDO_COUNT
    count = votes.by_worker() + strength
    mean = (votes.by_worker(right) + strength * usual) / count
    # What each answer's chance gains as its item's estimate becomes likelier to be wrong.
    slope = np.where(agrees, -1, np.minimum(right / calibration.chances(doubts)[votes.item], 1)) * (right % 1 > 0)
    shared = calibration.variances(doubts[votes.item], votes.weight * slope, votes.worker, votes.workers)
    variance = mean * (1 - mean) / (count + 1) + (votes.by_worker(right * (1 - right)) + shared) / count**2
    size = np.maximum(mean * (1 - mean) / variance - 1, 1)
    low, high = betaincinv(mean * size, (1 - mean) * size, np.array(RANGE)[:, None])
    return {"answers": np.bincount(votes.worker), "accuracy": mean, "accuracy_low": low, "accuracy_high": high}
