"""The share of classes that will be wrong after some picks. It is an estimate, and its range says how rough a one."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, ndtri, polygamma

from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.engine.forecast import open_count, open_means, replayed_losses
from asknext.inference.gaussian_process import constants
from asknext.problem.picks import Picks
from asknext.support.arrays import Floats, ratio

# Later picks gain little more than random ones, and a lead of tenfold comes from a sample that gained nothing.
_COMPARED, _MOST_LEAD = 48, 10
_USUAL_CLASSES = 4


def effective_labels(belief: Belief, proposal: Proposal, gain: Floats, seed: int) -> Floats:
    """How many random labels the pending items and each prefix of the picks are worth, by their gains."""
    design, count = proposal.design, min(len(gain), _COMPARED)
    drawn = np.random.default_rng(seed).permutation(np.flatnonzero(design.open_weights([]) + design.allowed))[:count]
    random = replayed_losses(belief, Proposal(Picks.of(drawn.tolist()), design), np.asarray)
    lead = ratio(np.cumsum(gain[:count]), np.cumsum(random.gain)).clip(1 / _MOST_LEAD, _MOST_LEAD)
    worth = np.maximum.accumulate(np.r_[0, np.arange(1, count + 1) * lead])
    return len(design.pending) + np.r_[worth, worth[-1] + np.arange(1, len(gain) - count + 1)]


def blind_error(labels: int, classes: float | None) -> float:
    """Of a guess, before two classes are seen. Many labels of one class suggest that it is by far the commonest."""
    return min(1, 3 / (labels + 2)) * (1 - 1 / (classes or _USUAL_CLASSES))


def untested(found: Forecast, proposal: Proposal, worth: Floats, labels: int, classes: int | None) -> Forecast:
    """Before two classes are seen. The range reaches up to a blind guess, since the labels may teach nothing.

    Its foot is Laplace's rule of succession, times the share of the variance that the picks leave.
    """
    guess, added = blind_error(labels, classes), len(proposal.design.pending) + np.arange(len(worth))
    error = guess * (constants.STUBBORN + (1 - constants.STUBBORN) / (1 + worth / (classes or _USUAL_CLASSES)))
    low = ratio(found.error, found.error[0]).clip(0, 1) / (labels + added + 2)
    if classes:
        # A label shows at most one class, and the items of a class that none has shown are all wrong.
        low = np.maximum(low, guess * (classes - np.maximum(added + bool(labels), 1)) / (classes - 1))
    high = np.where((left := open_count(proposal)) > 0, blind_error(labels, classes or np.inf), 0)
    low = np.minimum(low * (low * left >= 1), high)
    return replace(found, error=error.clip(low, high), low=low, high=high, is_prior=True)


def tested(found: Forecast, proposal: Proposal, growth: Floats, wrong: Floats, unseen: Floats, tests: int) -> Forecast:
    """From each item's chance of being `wrong` now, of which a part is that its class is `unseen`.

    The labels grow by the factors `growth`. The first part's odds fall as a small power of that, and the second as its
    inverse. So many `tests` leave the log odds as doubtful as they would those of a coin that errs so often.
    """
    missing = open_means(unseen, proposal)
    confused = ratio(open_means(wrong, proposal) - missing, 1 - missing).clip(1e-9, 1 - 1e-9)
    error = 1 - (1 - missing / growth) * (1 - expit(logit(confused) - constants.LEARNING * np.log(growth)))
    left = open_count(proposal)
    luck = np.minimum(ratio(1, left * error * (1 - error)), 4)
    doubt = polygamma(1, 1 + tests * error) + polygamma(1, 1 + tests * (1 - error))
    spread = np.sqrt(constants.MISS**2 + doubt + luck)
    low, high = expit(logit(error) + ndtri(RANGE)[:, None] * spread) * (left > 0)
    # A foot of less than one item is none.
    return replace(found, error=error * (left > 0), low=low * (low * left >= 1), high=high, is_prior=not tests)
