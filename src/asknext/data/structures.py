"""Cells that hold a list or a record, as objects or written out. They are unpacked or refused, and never a class."""

import ast
import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from asknext.support.errors import InputError, listing

# Label Studio's names for an answer about a whole task.
ANSWER_KEYS = ("choices", "taxonomy", "rating", "number", "selected", "text")
_WRITTEN = r"""\[\s*(["'{\[].*)?\]|\{\s*["'].*\}"""
_NUMBERS = r"(?i:\[([-+.\de,\s]|true|false)*\])"
# A class may be an interval such as [0, 10], so lists of numbers count only in a column that has others too.
_INTERVAL, _HOT = r"\[[^,]+,[^,]+\]", r"(?i)\[(\s*([01](\.0*)?|true|false)\b\.?\s*,?){2,}\]"
_HEAD = 100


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
    # NumPy writes a list with no commas, and Python would join its words into one.
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        spaces = r"(?<=[^\[,\s]['}])\s+(?=['{])" if "'" in cell else r"(?<=[\w.])\s+(?=[-\w])"
        return ast.literal_eval(re.sub(spaces, ", ", re.sub(r"\barray(?=\(\[)|(?<=\]),\s*dtype=[^)]*", "", cell)))
    return None


def first_list(cells: pd.Series) -> list[Any] | None:
    """What the first list in a column holds, if it has any. A record counts as a list of itself."""
    if cells.dtype != object or not infer_dtype(cells).startswith("mixed"):
        return None
    found = [structure_of(cell) for cell in islice(filter(is_list_like, cells), _HEAD)]
    return next(([each] if isinstance(each, dict) else each for each in found if each), [] if found else None)


def flattened_records(table: pd.DataFrame, *, fully: bool) -> pd.DataFrame:
    """With a column for each field of a record, under a dotted name. Repeated headings are numbered as pandas does.

    If not `fully`, lists, text and the records that hold one answer stay as they are, and so do the headings.
    """
    if any(_may_nest(table.iloc[:, at], fully) for at, dtype in enumerate(table.dtypes) if dtype.kind == "O"):
        table = pd.concat([_fields(cells, fully) for _, cells in table.items()], axis=1)
    return table if not fully or table.columns.is_unique else flattened_records(numbered_headings(table), fully=True)


def numbered_headings(table: pd.DataFrame) -> pd.DataFrame:
    if table.columns.is_unique:
        return table
    times = table.columns.rename(None).to_series().groupby(level=0, sort=False).cumcount()
    return numbered_headings(table.set_axis([f"{k}.{n}" if n else k for k, n in times.items()], axis=1))


def _may_nest(cells: pd.Series, fully: bool) -> bool:
    if (listed := first_list(cells) is not None) or not fully or cells.empty:
        return listed
    return any(structure_of(cell) is not None for cell in cells.array[cells.array.isna().argmin() :][:5])


def _fields(cells: pd.Series, fully: bool) -> pd.DataFrame:
    if not _may_nest(cells, fully):
        return cells.to_frame()
    if fully:
        cells = pd.Series([_simplest(cell) for cell in cells], cells.index, object, cells.name)
    records = [cell if isinstance(cell, dict) else {} for cell in cells]
    keys = set[str]().union(*records)
    # Keys that differ from row to row are data, and would each make a column.
    if keys <= {*([] if fully else ANSWER_KEYS)} or len(keys) > _HEAD + max(map(len, records)):
        return cells.infer_objects().to_frame()
    fields = flattened_records(pd.DataFrame(records, cells.index, dtype=object), fully=fully)
    rest = cells.mask([isinstance(cell, dict) for cell in cells]).to_frame().dropna(axis=1, how="all")
    return pd.concat([rest, fields.add_prefix(f"{cells.name}.").convert_dtypes()], axis=1)


def _simplest(cell: Any) -> Any:
    """A list of one is that one, and a conversation is its text."""
    if isinstance(cell, np.ndarray) and cell.dtype.kind == "f" and cell.size > 1:
        return cell
    if not isinstance(found := structure_of(cell), list):
        return cell if found is None else found or None
    for who, what in ("role", "content"), ("from", "value"):
        if found and all(isinstance(turn, dict) and {who, what} <= turn.keys() for turn in found):
            return "\n".join(f"{turn[who]}: {turn[what]}" for turn in found)
    return _simplest(found[0]) if len(found) == 1 else found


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
    """With an answer in place of each structure. Lists of 0 and 1, all of one length, tick their positions."""
    if cells.dtype.kind != "O" or cells.dtype == "category":
        return cells
    text = cells.dropna().astype("string")
    if not (marked := text.str.startswith(("[", "{")).to_numpy(bool)).any():
        return cells
    lists, found = text[marked].drop_duplicates(), cells.to_numpy(object, copy=True)
    hot = (
        not text.str.isdigit().any() and lists.str.fullmatch(_HOT).all() and lists.str.count(r"\w[\w.]*").nunique() == 1
    )
    numbers = bool(hot or not lists.str.fullmatch(_INTERVAL).all())
    for at in np.flatnonzero(cells.notna())[marked]:
        if (structure := structure_of(found[at], numbers)) is not None:
            try:
                found[at] = answer_in(np.flatnonzero(structure) if hot else structure)
            except InputError as error:
                raise InputError(f"column {str(cells.name)!r} {error}", row=cells.index[at]) from None
    return pd.Series(found, cells.index, object, cells.name)


def joined_ticks(answer: object) -> object:
    """Several ticks as one class."""
    return "+".join(sorted(answer)) or None if isinstance(answer, tuple) else answer
