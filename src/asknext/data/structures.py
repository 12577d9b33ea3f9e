"""Cells that hold a list or a record, as objects or written out. They are unpacked or refused, and never a class."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from asknext.support.errors import InputError, listing

# Label Studio's names for an answer about a whole task.
ANSWER_KEYS = ("choices", "taxonomy", "rating", "number", "selected", "text")
# A class may be an interval such as [0, 10],
# so lists of numbers count only in a column of lists that are not all pairs.
_WRITTEN = r"""\[\s*(["'{\[].*)?\]|\{\s*["'].*\}"""
_NUMBERS = r"\[[-+.\deE,\s]*\]"


def structure_of(cell: Any, numbers: bool = False) -> Any:
    """The list or dict that a cell holds, or None."""
    if isinstance(cell, np.ndarray | tuple | set | list):
        return cell.tolist() if isinstance(cell, np.ndarray) else list(cell)
    if isinstance(cell, dict):
        return cell
    if not (isinstance(cell, str) and re.fullmatch(f"{_WRITTEN}|{_NUMBERS}" if numbers else _WRITTEN, cell, re.S)):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    # NumPy writes a list of words with no commas, which Python would join into one word.
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return ast.literal_eval(re.sub(r"(?<=[^\[,\s]')\s+(?=')", ", ", cell))
    return None


def answer_in(value: Any) -> str | tuple[str, ...]:
    """Several ticks are a tuple, and a path through a taxonomy is one class."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict):
        if len(keys := [key for key in value if value[key] is not None]) != 1 or keys[0] not in ANSWER_KEYS:
            raise InputError(
                f"holds a record with {listing(keys, 6)}, such as a box, a span or a region has; only one choice or "
                "number for the whole item can be used"
            )
        value = [" > ".join(path) for path in value["taxonomy"]] if keys == ["taxonomy"] else value[keys[0]]
    if not isinstance(value, list | np.ndarray):
        return str(value)
    if any(isinstance(each, list | dict | np.ndarray) for each in value):
        raise InputError(
            "holds several records, such as boxes or spans; only one answer for the whole item can be used"
        )
    return tuple(map(str, value))


def unpacked(cells: pd.Series) -> pd.Series:
    """With an answer in place of each structure. A column that has none is returned as it is."""
    if cells.dtype.kind != "O" or cells.dtype == "category":
        return cells
    text = cells.dropna().astype("string")
    if not (marked := text.str.startswith(("[", "{")).to_numpy(bool)).any():
        return cells
    found, numbers = cells.to_numpy(object, copy=True), bool(marked.all() and (text.str.count(",") != 1).any())
    for at in np.flatnonzero(cells.notna())[marked]:
        if (structure := structure_of(found[at], numbers)) is not None:
            try:
                found[at] = answer_in(structure)
            except InputError as error:
                raise InputError(f"column {str(cells.name)!r} {error}", row=cells.index[at]) from None
    return pd.Series(found, cells.index, object, cells.name)


def joined_ticks(answer: object) -> object:
    """Several ticks as one class."""
    return "+".join(sorted(answer)) or None if isinstance(answer, tuple) else answer
