"""Criteria that look for something, where the others learn about everything."""

from collections.abc import Hashable
from typing import Any, TypeAlias

from asknext.criteria.goals.goal import Goal
from asknext.criteria.goals.hits import Members
from asknext.support.errors import InputError

Sought: TypeAlias = Goal | Hashable | None
"""A goal, or the name of a class."""


def goal_of(find: Sought, model: Any) -> Goal:
    """Raises an error unless it makes sense for the model."""
    if isinstance(find, type) and issubclass(find, Goal):
        raise InputError(f"give the goal itself, as in find={find.__name__}(...)")
    (goal := find if isinstance(find, Goal) else Members(find)).check(model)
    return goal
