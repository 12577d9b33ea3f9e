"""Whether a loop has met its target."""

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import MeasuresFigure
from asknext.contracts.models import Model, Proposal
from asknext.criteria.goals.goal import Goal
from asknext.inference.survey.scant import draws_in, took_all
from asknext.inference.survey.table import FEW_LOTS, limited
from asknext.problem.design import Design
from asknext.problem.picks import Picks

# One who looks again and again will catch an interval on a lucky day. So looks are few, and the level is above 90%.
_GROWTH, _LEVEL = 1.1, 0.95
# Fewer draws too often show no sign of a heavy tail.
_FEW_NUMBERS = 30


def look(answers: int) -> int:
    """The number of the latest look at the target. There is one whenever the answers have grown by a tenth."""
    return int(np.log1p(answers) / np.log(_GROWTH))


def highest_error(model: Model, goal: Goal | None, design: Design, items: pd.DataFrame | None, audited: bool) -> float:
    """The upper end of the error that a plan would forecast, measured if possible. NaN if nothing can be said yet."""
    size, known = len(model.items), model.known
    if not (others := size - len(known) - len(known.strays)):
        return 0.0
    if goal:
        return float(goal.forecast(model, Proposal(Picks.of(), model.adjusted(design))).error[0])
    draws = draws_in(known.picks[np.isin(known.picks.item, known.index)])
    census = draws and took_all(known.picks) and not len(known.pending)
    if draws < (FEW_LOTS if model.outcome.right_or_wrong else _FEW_NUMBERS) and not census:
        if audited:
            return np.nan
        forecast = model.forecast(Proposal(Picks.of(), model.adjusted(design)))
        return np.nan if forecast.is_prior else float((forecast.error if forecast.high is None else forecast.high)[0])
    if isinstance(model, MeasuresFigure):
        found = limited(model.estimate(items=items)).iloc[0]
        return float(found.high - found.low) / 2
    found = limited(model.estimate(level=_LEVEL, items=items)).iloc[0]
    # The estimate is of the whole table, in which the known values are right.
    mean_loss = 1 - found.low if model.outcome.right_or_wrong else found.high**2
    return model.outcome.error(mean_loss * size / others)
