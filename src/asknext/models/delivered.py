"""How good the table of `predict` really is, measured on the values that were drawn at random."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.models import Model
from asknext.inference.survey.question import SHARE, SQUARE, Question, Ratio
from asknext.inference.survey.sample import Sample
from asknext.inference.survey.table import Groups, estimates
from asknext.problem.known import Known
from asknext.support.arrays import Floats
from asknext.support.errors import AsknextWarning, InputError
from asknext.support.runtime import progress

_OF = "the delivered table"
# Each fold costs a fit and hides a share of the values, which makes the estimate a little gloomy.
_FOLDS, _FOLDS_IF_LARGE, _LARGE = 10, 3, 20_000


def delivered(knowing: Callable[[Known], Any], model: Any, sample: Sample, level: float) -> pd.DataFrame:
    """The total loss if no value were revealed is estimated from the draws. The known items' part is then taken off.

    A known item's loss is that of a model which has not seen it. `knowing` gives the model with other known values.
    """
    known, outcome, size = model.known, model.outcome, len(model.items)
    truth, loss = outcome.spelt(known.value), np.zeros(len(known))
    lot, folds = sample.lot[: len(known)], _FOLDS if size < _LARGE else _FOLDS_IF_LARGE
    fold = np.where(lot >= 0, lot, np.arange(len(known))) % folds
    # A chosen item with a weight of 1 cancels, whatever its loss.
    fold[(lot < 0) & np.isclose(sample.weight[: len(known)], 1)] = -1
    with warnings.catch_warnings(action="ignore", category=AsknextWarning):
        guess = model.predict().probability.to_numpy(copy=True) if outcome.right_or_wrong else np.zeros(size)
        for number in progress(np.unique(fold[fold >= 0]), "Testing on the sample"):
            hidden = fold == number
            if hidden.all() and not model.predicts_unaided:
                raise InputError("one value cannot both teach the model and test it; get some more")
            rows = knowing(known.only(~hidden)).predict().iloc[known.index[hidden]]
            loss[hidden] = outcome.losses(rows.estimate, truth[hidden].set_axis(rows.index))
            if outcome.right_or_wrong:
                guess[known.index[hidden]] = rows.probability
    if outcome.right_or_wrong:
        figure, span, values, revealed = "accuracy", SHARE, 1 - loss, np.ones(len(known))
    else:
        # A noisy value adds its own variance to the loss that is seen, and leaves at most that much in the table.
        revealed = _loss_of_noise(model)
        figure, span, values = "rmse", SQUARE, loss - revealed
    change = np.bincount(known.index, revealed - values, size)
    question = Question(figure, _OF, Ratio.of(size, a=change), guess, np.empty((size, 0)), span)
    return estimates([(question, values)], sample, Groups.none(size), level)


def _loss_of_noise(model: Model) -> Floats:
    known, outcome = model.known, model.outcome
    exact, off = (outcome.spelt(known.value + sd).set_axis(model.items[known.index]) for sd in (0, known.noise**0.5))
    return outcome.losses(off, exact)
