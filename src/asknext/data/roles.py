"""Which items can be measured and which matter, named by patterns."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd

from asknext.support.arrays import Mask
from asknext.support.errors import InputError, listing

Patterns: TypeAlias = str | Iterable[str] | None


def as_patterns(patterns: Patterns) -> list[str] | None:
    return None if patterns is None else list(map(str, [patterns] if isinstance(patterns, str | int) else patterns))


def hits(names: Iterable[object], patterns: list[str]) -> Mask:
    """`*` and `?` are wildcards, brackets are not, and a variable's name stands for all its elements."""
    spelt = "|".join(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".") for pattern in patterns)
    expression = re.compile(rf"({spelt})([\[.].*)?")
    return np.array([bool(patterns and expression.fullmatch(str(name))) for name in names], bool)


def matching(names: pd.Index, patterns: Patterns, noun: str = "parameter") -> Mask:
    """All of them, if there is no pattern. A pattern that matches nothing is an error."""
    if (listed := as_patterns(patterns)) is None:
        return np.ones(len(names), bool)
    for pattern in listed:
        if not hits(names, [pattern]).any():
            raise InputError(f"no {noun} matches {pattern!r}; there are {listing(names)}")
    return hits(names, listed)
