"""What a cell can hold in place of a true value: a word for no answer, or a class that is mistyped."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from asknext.data.classes import class_codes
from asknext.data.naming import plain
from asknext.support.arrays import Mask
from asknext.support.errors import listing, warn

CANNOT_TELL = "cannot tell"
_CANNOT_TELL = ("cannottell", "canttell", "unsure", "notsure", "dontknow", "skip", "skipped")
_GAPS = ("na", "n/a", "#n/a", "nan", "null", "?")


def cannot_tell(values: pd.Series, classes: pd.Index) -> Mask:
    """Which values say that the expert looked and could not decide. A class of that name stays a class."""
    phrases, (codes, distinct) = set(_CANNOT_TELL) - set(map(plain, classes)), pd.factorize(values)
    return np.array([*(isinstance(each, str) and plain(each) in phrases for each in distinct), False])[codes]


def screened(values: pd.Series, classes: pd.Index, missing: Iterable[object]) -> tuple[pd.Series, Mask]:
    """The values with a gap for each that is no answer, and which of those the expert could not tell."""
    untold, codes = cannot_tell(values, classes), pd.Index([*missing, ""], dtype=object)
    declared = class_codes(codes, values) >= 0
    guessed = (class_codes(pd.Index(_GAPS), values) >= 0) & (class_codes(classes, values) < 0) & ~declared
    if guessed.any():
        warn(f"took {listing(values[guessed].unique())} for no answer; to keep such a class, declare the classes")
    return values.mask(untold | declared | guessed), untold


def one_slip_apart(one: object, other: object) -> bool:
    """Whether a word has one letter added, changed or swapped. Codes such as B and C, or 10 and 11, differ on purpose.

    >>> [one_slip_apart("dog", name) for name in ("dgo", "Dogs", "do", "god")], one_slip_apart("type A", "type B")
    ([True, True, True, False], False)
    """
    words = [re.findall(r"[^\W\d_]+|\d+|\S", str(name).casefold()) for name in (one, other)]
    if len(words[0]) != len(words[1]) or len(differing := [(a, b) for a, b in zip(*words, strict=True) if a != b]) != 1:
        return False
    a, b = differing[0]
    if not (a + b).isalpha() or max(len(a), len(b)) < 3:
        return False
    for _ in "front", "back":
        same = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
        a, b = a[same:][::-1], b[same:][::-1]
    return max(len(a), len(b)) == 1 or (len(a) == 2 and a == b[::-1])
