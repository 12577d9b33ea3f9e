"""What picks buy on a graph, from the kernel's columns at the picks alone."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, fdtri, gammaincinv, logit, ndtri

from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.covariance.sequential import in_turn
from asknext.engine.forecast import open_count, open_means, replayed_losses
from asknext.inference.gaussian_process import constants
from asknext.support.arrays import Floats, ratio

# How many classes a graph is taken to have, with equal chances, if the user does not say.
CLASS_COUNTS = np.array([2, 2, 3, 4, 5, 7, 12, 30])
_STANDARD_LABELS = 20


def blindness(variances: Floats) -> Floats:
    """How often a unit field's sign is misjudged when that much variance is left, over how often a blind guess errs."""
    return np.arcsin(np.sqrt(np.clip(variances, 0, 1))) * 2 / np.pi


def information(blind: Floats) -> Floats:
    return -np.log(np.clip(blind, 1e-12, 1))


def standard_information(belief: Belief, degrees: Floats) -> float:
    """What the ends of some typical edges bring. Its worth differs between graphs."""
    count = min(_STANDARD_LABELS, -(-len(degrees) // 5))
    order = np.argsort(degrees, kind="stable")
    ends = np.cumsum(degrees[order])
    typical = np.unique(order[np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])])
    effects = in_turn(belief.covariance, typical.tolist(), np.full(len(typical), belief.noise), np.float32).effects
    return float(information(blindness(1 - (effects**2).sum(axis=0)).mean()))


def prior_errors(blind: Floats, guesses: Floats, standard: float) -> Floats:
    """Equally likely shares wrong, with shape (guesses, falls, blind). `guesses` are the errors of a blind guess."""
    shape = (constants.FALL / constants.FALL_SD) ** 2
    # Where links do not help, labels leave the error where it was.
    levels = np.maximum(1 - (np.arange(40) + 0.5) / 40 / constants.LINKS_HELP, 0)
    falls = gammaincinv(shape, levels) * constants.FALL / shape
    gained = (information(blind) / standard) ** constants.RETURNS
    return guesses[:, None, None] * np.exp(-np.outer(falls, gained))


def prior_forecast(belief: Belief, proposal: Proposal, guesses: Floats, standard: float, seen: int) -> Forecast:
    """A label shows at most one class beyond those `seen`, and the nodes of a class not shown are all wrong."""
    found = replayed_losses(belief, proposal, blindness)
    shown = np.maximum(seen + len(proposal.design.pending) + np.arange(len(found.error)), 1)
    least = 1 - np.outer(1 - guesses, shown)[:, None]
    errors = np.maximum(prior_errors(found.error, guesses, standard), least) * (found.error > 0)
    low, high = np.quantile(errors, RANGE, axis=(0, 1))
    return replace(found, error=errors.mean(axis=(0, 1)), low=low, high=high, is_prior=True)


def class_forecast(belief: Belief, proposal: Proposal, wrong: Floats, guess: float, labels: int) -> Forecast:
    """Each node starts from its chance of being `wrong`. The fall from a blind `guess` goes on as information grows."""
    blind = np.maximum(blindness(belief.covariance.variances()), 1e-9)
    found, now = (
        replayed_losses(belief, proposal, lambda variances: wrong * blindness(variances) / blind),
        open_means(wrong, proposal),
    )
    growth = 1 + ratio(information(ratio(found.error, now)), information(blind.mean()))
    error = now * np.minimum(now[0] / guess, 1) ** (growth**constants.RETURNS - 1)
    # Labels that were chosen stay untypical however many there are, so only part of the doubt goes.
    doubt = constants.MISS**2 * (0.5 + _STANDARD_LABELS / (_STANDARD_LABELS + labels))
    luck = ratio(1, open_count(proposal) * error * (1 - error))
    low, high = expit(logit(error) + ndtri(RANGE)[:, None] * np.sqrt(doubt + np.minimum(luck, 4)))
    return replace(found, error=error, low=low, high=high)


def number_forecast(belief: Belief, proposal: Proposal, variance: float, values: int) -> Forecast:
    """`variance` is that of the smooth field, as estimated from so many `values`. With under two, it is a unit."""
    found = replayed_losses(belief, proposal, lambda variances: variances + belief.noise)
    error = np.sqrt(variance * found.error)
    if values < 2:
        nuggets = constants.NUGGET * np.exp(constants.NUGGET_SD * ndtri(RANGE))[:, None]
        low, high = np.sqrt(np.maximum(found.error - belief.noise + nuggets, 0) / (1 + nuggets)) * (error > 0)
    else:
        # Neighbours err together, and the nugget is estimated too, so each side has half its degrees of freedom.
        low, high = error * np.sqrt(
            fdtri(np.maximum(open_count(proposal) / 2, 1), values / 2, np.array(RANGE)[:, None])
        )
    return Forecast(
        variance * found.gain, variance * found.own_gain, error, "estimate", low=low, high=high, is_prior=values < 2
    )
