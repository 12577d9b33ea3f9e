"""From the user's names for items and columns to positions."""

import difflib
import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from asknext.support.arrays import Floats, Ints
from asknext.support.errors import InputError, listing, warn

ITEM_NAMES = ("item", "site", "node")
LIMIT = r"\s*[<≤>≥]=?\s*[-+]?[.,]?\d[-+\d.,eE]*\s*"
_NO_COLUMN = "no column is named {name}; the columns are {columns}"


def plain(name: object) -> str:
    """A column name without its letter case, spaces and punctuation."""
    return text if (text := str(name).casefold()).isalnum() else re.sub(r"[\W_]+", "", text)


def require_frame(table: object, what: str, layout: str) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{what} must be a DataFrame with {layout}, not a {type(table).__name__}")


def find_column(columns: Iterable[Hashable], names: Sequence[str]) -> Hashable | None:
    """The column that goes by the earliest of `names`, however it is spelt."""
    columns = list(columns)
    matches: list[Hashable]
    for name in names:
        matches = [c for c in columns if c == name] or [c for c in columns if plain(c) == plain(name)]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {name!r}; rename or remove all but one")
        if matches:
            return matches[0]
    return None


def require_columns(columns: Collection[Hashable], names: Iterable[Any], complaint: str = _NO_COLUMN) -> list[Hashable]:
    """The columns that the user means, once each. The `complaint` has places for a {name} and the {columns}."""
    found = {name: name if name in columns else find_column(columns, [str(name)]) for name in names}
    if lost := [name for name, column in found.items() if column is None]:
        raise InputError(complaint.format(name=repr(str(lost[0])), columns=listing(columns)))
    return list(dict.fromkeys(found.values()))


def encode(names: pd.Series, noun: str | None = None) -> tuple[Ints, pd.Index]:
    """Number the distinct names in an order that does not depend on the order of the rows.

    Given a `noun` for them, warns of names that are probably one name typed in two ways.
    """
    codes, distinct = pd.factorize(names)
    distinct = pd.Index(np.asarray(distinct))
    if distinct.dtype.kind in "iufbM":
        order = distinct.argsort()
    else:
        text = distinct.astype(str)
        order = text.argsort()
        if text.str.fullmatch(r"[0-9]+").all():
            order = order[np.argsort(text.str.len().to_numpy()[order], kind="stable")]
        elif noun:
            _warn_of_lookalikes(text[order], noun)
    return np.argsort(order)[codes], distinct[order]


def _warn_of_lookalikes(names: pd.Index, noun: str) -> None:
    folded = names.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True).str.rstrip(".")
    # Generated codes do differ by letter case alone, and then many of them do.
    if 0 < (twins := folded.duplicated()).sum() <= max(3, len(names) / 10):
        pair = names[folded == folded[twins.argmax()]][:2]
        warn(f"{pair[0]!r} and {pair[1]!r} look alike, but are taken as different {noun}s")


def locate(items: pd.Index, names: pd.Series, noun: str = "item") -> Ints:
    """The position of each name among `items`. The number 7 and the text "7" name the same item."""
    positions = items.get_indexer(pd.Index(names))
    if (lost := positions < 0).any():
        text = items.astype(str)
        if text.is_unique:
            positions[lost] = text.get_indexer(pd.Index(names[lost]).astype(str))
        if (positions < 0).any():
            first = int(np.argmin(positions))
            name = str(names.iloc[first])
            raise InputError(f"there is no {noun} {name!r}{_suggestion(name, text)}", row=names.index[first])
    return positions


def _suggestion(name: str, known: pd.Index) -> str:
    # Spreadsheets drop leading zeros, so 7 is nearer to 007 than to 17.
    folded = {other.casefold().lstrip("0"): other for other in known[:200_000]}
    nearest = difflib.get_close_matches(name.casefold().lstrip("0"), folded, n=1, cutoff=0.3)
    return f"; the nearest is {folded[nearest[0]]!r}" if nearest else f"; there are {listing(known, 3)}"


def finite_numbers(column: pd.Series) -> Floats:
    """A column as floats, with NaN for its gaps. Text and infinity are errors."""
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    reject_as_numbers(column, ~np.isfinite(numbers) & column.notna().to_numpy())
    return numbers


def reject_as_numbers(column: pd.Series, wrong: np.ndarray) -> None:
    limit = wrong.any() and re.fullmatch(LIMIT, str(column.iloc[wrong.argmax()]))
    remedy = " but a limit, which cannot be used here; give a number, such as half of a detection limit"
    reject(column, wrong, "is not a finite number" + (remedy if limit else ""))


def number_matrix(table: pd.DataFrame) -> Floats:
    """A new array of a table's floats, checked as by `finite_numbers`."""
    if all(dtype.kind in "iufb" for dtype in set(table.dtypes)):
        values = np.array(table.to_numpy(float, na_value=np.nan), order="C")
        if not np.isinf(values).any():
            return values
    return np.column_stack([finite_numbers(column) for _, column in table.items()])


def reject(column: pd.Series, wrong: np.ndarray, complaint: str) -> None:
    """Raise an error that names the first cell of `column` that is `wrong`, if there is one."""
    if wrong.any():
        first = int(np.argmax(wrong))
        value = column.iloc[first]
        shown = f"{value:g}" if isinstance(value, float) else repr(str(value))
        raise InputError(f"{shown} in column {str(column.name)!r} {complaint}", row=column.index[first])


def unique_names(names: Iterable[Hashable] | None, size: int) -> pd.Index:
    """The user's names for `size` items, or their positions."""
    counts = names is None or (isinstance(names, pd.RangeIndex) and names.equals(pd.RangeIndex(size)))
    index = pd.RangeIndex(size) if names is None or counts else pd.Index(list(names))
    if len(index) != size:
        raise InputError(f"there are {len(index)} names for {size} items")
    if not index.is_unique:
        raise InputError(f"the name {str(index[index.duplicated()][0])!r} is used twice; give each item its own")
    return index
