"""Checks of what `select`, `backtest` and `risk` are given."""

from numbers import Integral

import numpy as np

from asknext.contracts.models import Model
from asknext.criteria.goals import Sought, goal_of
from asknext.criteria.goals.goal import Goal
from asknext.engine.greedy import Limits
from asknext.support.errors import InputError

_MOST_PICKS = 10**15


def require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError(
            f"the first argument must be a model, not a {type(model).__name__}; build one from your data, as in "
            "Ratings(answers), Labels(answers) or Graph(edges)"
        )


def goal_for(model: Model, find: Sought, criterion: object = None, target_error: float | None = None) -> Goal | None:
    if find is None:
        return None
    goal = goal_of(find, model)
    if criterion:
        raise InputError("a goal is a criterion of its own; leave out one of the two")
    if target_error is not None and goal.words.score:
        other = "k, a budget or a target recall" if goal.words.counts else "k or a budget"
        raise InputError(f"this goal has no error to bring down; give {other}")
    return goal


def limits_of(
    k: int | None, budget: float | None, target_error: float | None = None, target_recall: float | None = None
) -> Limits:
    if k is None and budget is None and target_error is None and target_recall is None:
        raise InputError("say how much to pick: give k, a budget or a target error")
    if k is not None and not isinstance(k, Integral):
        raise InputError(f"k must be a whole number, not {k!r}")
    if k is not None and k > _MOST_PICKS:
        raise InputError(f"k must be at most {_MOST_PICKS:,}")
    for name, value in (("k", k), ("the budget", budget), ("the target error", target_error)):
        if value is not None and not value >= 0:
            raise InputError(f"{name} must be 0 or more, not {value}")
    return Limits(np.inf if k is None else k, np.inf if budget is None else budget)
