"""Each item's own estimate: the judges' opinions, recalibrated on the known values."""

from dataclasses import replace

import numpy as np
import scipy
from scipy.special import logsumexp, softmax

from asknext.inference.survey.question import Question
from asknext.inference.survey.rare import LEAST_DOUBT
from asknext.inference.survey.regression import Regression
from asknext.models.predictions.figures import Figure
from asknext.models.predictions.judges import Judges
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints, Mask


def class_probabilities(figure: Figure, judges: Judges, known: Known, count: int) -> Floats:
    """A conditional logit. A class scores by its guess, by the judges that vote for it, and by an intercept.

    Under the prior the guess stands as it is. Values were picked by their predictions alone, so they need no weights.
    """
    guess, (voters, size) = np.log(_guessed(figure, judges, count)), judges.votes.shape

    def scores(weights: Floats, items: Ints) -> Floats:
        total = np.pad((1 + weights[0]) * guess[items] + weights[1 + voters :], [(0, 0), (0, 1)])
        # A gap votes for the spare last column.
        for weight, votes in zip(weights[1 : 1 + voters], judges.votes, strict=True):
            total[np.arange(len(items)), votes[items]] += weight
        return total[:, :-1]

    precision = np.r_[4, np.full(voters, max(voters, 1)), np.ones(count)]
    truth = known.value[:, None] == np.arange(count + 1)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = (found := scores(weights, known.index)) - logsumexp(found, axis=1, keepdims=True)
        miss = np.pad(np.exp(logs), [(0, 0), (0, 1)]) - truth
        by_voter = miss[np.arange(len(known)), judges.votes[:, known.index]].sum(axis=1)
        gradient = np.r_[np.sum(miss[:, :-1] * guess[known.index]), by_voter, miss[:, :-1].sum(axis=0)]
        return precision @ weights**2 / 2 - logs[truth[:, :-1]].sum(), gradient + precision * weights

    weights = np.zeros(len(precision))
    if len(known):
        weights = scipy.optimize.minimize(loss, weights, jac=True, method="L-BFGS-B").x
    return np.asarray(softmax(scores(weights, np.arange(size)), axis=1))


def _guessed(figure: Figure, judges: Judges, count: int) -> Floats:
    size, yes = judges.votes.shape[1], np.isin(np.arange(count), figure.yes(judges))
    votes = np.full((size, count + 1), 0.5 / count)
    for said in judges.votes:
        votes[np.arange(size), said] += 1
    guess = votes[:, :-1] / votes[:, :-1].sum(axis=1, keepdims=True)
    # Where a probability speaks of some classes, the votes only share it out among them, and among the rest.
    stated: Floats | None
    spoken: Mask
    if yes.any() and not yes.all():
        question, _ = next(replace(figure, name="share").questions(judges, judges.classes))
        stated, spoken = question.guess, yes
    elif (stated := figure.stated_chance(judges, None)) is not None:
        spoken = judges.votes[figure.of[0], :, None] == np.arange(count)
    else:
        return guess
    mass = np.sum(guess * spoken, axis=1, keepdims=True).clip(1e-12, 1 - 1e-12)
    stated = np.where(np.isnan(stated)[:, None], mass, stated[:, None]).clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
    return np.asarray(guess * np.where(spoken, stated / mass, (1 - stated) / (1 - mass)))


def numbers(question: Question, known: Known, group: Ints) -> tuple[Floats, Floats]:
    """Means, and one variance for all: that of the residuals when each value is left out, or the judges' own."""
    guess, judges = question.guess, question.judges
    prior = np.mean(judges**2) if judges.shape[1] > 1 else guess.var() / 2
    if len(known) < 2:
        return guess if judges.shape[1] else guess + known.value.sum(), np.full(len(guess), prior or np.nan)
    fit = Regression.of(question, known.index, np.ones(len(known)), known.value, group)
    mean = fit.fitted(known.index, known.value)
    misses = (known.value - mean[known.index]) / (1 - np.minimum(fit.leverage, 0.75))
    return mean, np.full(len(guess), misses @ misses / max(len(known) - 2, 1))
