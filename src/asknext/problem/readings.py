"""Whole numbers under the heading `item` may be an identifier's values or positions. Which, and when nothing tells."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from asknext.data.items import Items
from asknext.data.keys import Naming
from asknext.data.naming import plain
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import InputError, note, warn

Source = Literal["sheet", "table", "index", "dict"]
"""A sheet or plan without stamps, any other table, the index of a Series or frame, or the keys of a dict."""


def spelt(cells: pd.Series | pd.Index) -> pd.Series:
    """As text. A gap elsewhere in its column turns 7 into 7.0, which is still 7."""
    cells = pd.Series(cells.to_flat_index()) if isinstance(cells, pd.Index) else cells
    if cells.dtype.kind == "f" or cells.dtype == object:
        whole = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
        cells = pd.Series(whole, cells.index, object, cells.name).map(str, na_action="ignore")
    return cells.astype(str).where(cells.notna())


def positions_among(names: pd.Index, cells: pd.Series) -> Ints:
    """Or -1. The number 7 and the text "7" name the same row."""
    if names.dtype.kind in "iu" and cells.dtype.kind in "iu" and not cells.hasnans:
        return names.get_indexer(pd.Index(cells))
    if isinstance(names, pd.RangeIndex):
        text = spelt(cells).str.removesuffix(".0")
        numbers = pd.to_numeric(text.where(text.str.fullmatch(r"0|[1-9][0-9]{0,14}", na=False)))
        return names.get_indexer(pd.Index(numbers.fillna(-1).astype(int)))
    if not (ours := pd.Index(spelt(names))).is_unique:
        return names.get_indexer(pd.Index(cells))
    found = ours.get_indexer(pd.Index(text := spelt(cells)))
    found[found < 0] = ours.get_indexer(pd.Index(text[found < 0].str.removesuffix(".0")))
    return found


def read_names(cells: pd.Series, beside: pd.DataFrame, items: Items, source: Source) -> pd.Series:
    """The cells as the model's names. `beside` has the other columns of their rows."""
    if (naming := items.naming) is None or cells.empty:
        return cells
    # Only numbers can be in doubt, and a name that is there shows what the others are.
    if (not naming.in_doubt or np.isnan(_numbers(cells)).all()) and cells.iloc[0] in naming.names:
        return cells
    rows, copy = without_copies(cells, items)
    by_name = positions_among(naming.names, rows)
    if naming.repeated is not None and isinstance(naming.names, pd.RangeIndex) and source == "table":
        _check_not_repeated(rows, beside, items, naming)
    former = [(each, by_name if each.equals(naming.names) else positions_among(each, rows)) for each in naming.former]
    if (by_name < 0).all():
        former += [(each, positions_among(each, rows)) for each in _other_names(rows, naming)]
    fitting = [(each, found) for each, found in former if (found >= 0).all()]
    if all(np.array_equal(found, by_name) for _, found in fitting):
        return cells
    found = _chosen(rows, beside, items, naming, by_name, fitting, source)
    if found is by_name:
        return cells
    return pd.Series(items.names[found + copy * len(naming.names)].to_flat_index(), cells.index, name=cells.name)


def _chosen(
    cells: pd.Series,
    beside: pd.DataFrame,
    items: Items,
    naming: Naming,
    by_name: Ints,
    fitting: list[tuple[pd.Index, Ints]],
    source: Source,
) -> Ints:
    (likeliest, found), named = fitting[0], bool((by_name >= 0).all())
    rival, by_rival = next(each for each in fitting if not np.array_equal(each[1], by_name))
    ours, theirs = _described(naming.names), _described(rival)
    if (shown := _borne_out([by_rival, *[by_name] * named], beside, items)) is not None:
        if shown is by_rival:
            note(f"the items of the values are {theirs}, as their other columns show")
        return shown
    # A spreadsheet turns 007 into 7, which is then no position.
    apart = (by_name < 0).all() and not np.isin(_numbers(cells), _numbers(naming.names)).any()
    aligned = source == "index" and np.array_equal(by_rival, np.arange(len(rival)))
    if source == "sheet" or aligned or apart or (named and found is by_name):
        if named or not (source == "sheet" or aligned):
            warn(f"the items of the values are taken as {_described(likeliest)}; {_remedy(naming, source)}")
        else:
            note(f"the items of the values are {theirs}")
        return found
    if named and (source == "dict" or (source == "table" and plain(cells.name) == plain(naming.key))):
        warn(f"the items of the values are taken as {ours}, though they could be {theirs}; {_remedy(naming, source)}")
        return by_name
    raise InputError(f"cannot tell whether the items are {ours} or {theirs}; {_remedy(naming, source)}")


def _numbers(cells: pd.Series | pd.Index) -> Floats:
    return np.asarray(pd.to_numeric(spelt(cells), errors="coerce").to_numpy(float, na_value=np.nan))


def _described(names: pd.Index) -> str:
    if isinstance(names, pd.RangeIndex):
        return "positions from 0"
    return "the labels of the table's index" if names.name in (None, "") else f"the table's {str(names.name)!r}"


def _remedy(naming: Naming, source: Source) -> str:
    key = "item" if naming.key is None else str(naming.key)
    if source in ("sheet", "table"):
        return f"to say which they are, head their column {key!r} or 'position'"
    return f"to say which they are, name their index with rename_axis({key!r}) or rename_axis('position')"


def without_copies(cells: pd.Series, items: Items) -> tuple[pd.Series, Ints]:
    """Each name's row, and which of its runs it is, from 0."""
    if items.copies == 1:
        return cells, np.zeros(len(cells), int)
    parts = spelt(cells).str.extract(rf"^(.*?)(?: #({'|'.join(map(str, range(2, items.copies + 1)))}))?$", re.DOTALL)
    return parts[0].rename(cells.name), parts[1].fillna("1").astype(int).to_numpy() - 1


def _other_names(cells: pd.Series, naming: Naming) -> list[pd.Index]:
    """Words can only have come from the column that holds them."""
    if not np.isnan(_numbers(cells)).all():
        return []
    return [each for _, column in naming.columns.items() if (each := pd.Index(spelt(column))).is_unique]


def _borne_out(readings: list[Ints], beside: pd.DataFrame, items: Items) -> Ints | None:
    """The reading under which more columns agree with the table in every row."""
    scores = []
    for positions in readings:
        own = items.details(positions)
        shared = own.columns.intersection(beside.columns).drop("item", errors="ignore")
        scores.append(sum(_agree(own[name], beside[name]) for name in shared))
    return readings[int(np.argmax(scores))] if max(scores) and scores.count(max(scores)) == 1 else None


def _agree(ours: pd.Series, theirs: pd.Series) -> bool:
    given = theirs.notna().to_numpy()
    one, other = spelt(ours[given]), spelt(theirs[given])
    close = np.isclose(_numbers(one), _numbers(other), atol=0)
    return bool(given.any() and (close | (one.to_numpy() == other.to_numpy())).all())


def _check_not_repeated(cells: pd.Series, beside: pd.DataFrame, items: Items, naming: Naming) -> None:
    ours, found = spelt(naming.columns[naming.repeated]), positions_among(naming.names, cells)
    if spelt(cells).isin(ours).all() and _borne_out([found], beside, items) is None:
        raise InputError(
            f"cannot tell whether the items are positions from 0 or the table's {str(naming.repeated)!r}, which does "
            f"not tell its rows apart; to say which they are, head their column {str(naming.repeated)!r} or 'position'"
        )
