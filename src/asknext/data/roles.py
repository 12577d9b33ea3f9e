"""Which items can be measured and which matter, named by patterns."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd

from asknext.support.arrays import Mask
from asknext.support.errors import InputError, listing

Patterns: TypeAlias = str | Iterable[str] | None


def matching(names: pd.Index, patterns: Patterns, noun: str = "parameter") -> Mask:
    """`*` and `?` are wildcards, brackets are not, and a variable's name stands for all its elements."""
    if patterns is None:
        return np.ones(len(names), bool)
    found = np.zeros(len(names), bool)
    for pattern in [patterns] if isinstance(patterns, str | int) else patterns:
        expression = re.compile(re.escape(str(pattern)).replace(r"\*", ".*").replace(r"\?", ".") + r"([\[.].*)?")
        if not any(hits := [bool(expression.fullmatch(str(name))) for name in names]):
            raise InputError(f"no {noun} matches {pattern!r}; there are {listing(names)}")
        found |= hits
    return found
