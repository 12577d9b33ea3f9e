"""What the rows of a table are called. Every kind asks here, in Python and on the command line."""

import re
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from asknext.data.dates import holds_dates
from asknext.data.identifiers import has_fractions, named_as_counter, named_as_identifier
from asknext.data.naming import ITEM_NAMES, find_column, plain
from asknext.support.errors import InputError, counted, note, warn

# The heading under which Label Studio's own number for a task travels, so that it is never taken for an id.
TASK_NUMBER = "Label Studio task"
# In the `attrs` of a crowd's answers: what the column item was called in their file, or None if it counts its rows.
HEADING = "item_heading"
_PROSE = ("text", "message", "sentence", "prompt", "input", "comment", "review", "content", "body")
_AMOUNT = r"(?!0\d+$)[-+−$€£¥₹ ]*[\d.,'’ ]+(?:[eE][-+]?\d+)?[ %$€£¥₹]*"
_SHORT = r"(?!\d{4}-\d\d-\d\d|\[|[\w({]*-?\d*\.\d+[,;|])(?:.{1,40}|\S+)"
_HEAD = 100


@dataclass(frozen=True, eq=False)
class Naming:
    """The rows' names, and all else by which a table of known values may point at them.

    Attributes
    ----------
    names
        A RangeIndex if, and only if, the rows go by position.
    key
        The heading of the names, if they have one.
    columns
        By position, the columns that may tell the rows apart, under any heading.
    former
        What files without stamps call the rows, likeliest first. Their release did not see every identifier.
    repeated
        The identifier that would have named the rows, had it no blanks and no repeats.
    labels
        A DataFrame's index, where a program may look up names that are whole numbers, and find other rows.
    """

    names: pd.Index
    key: Hashable | None = None
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    former: tuple[pd.Index, ...] = ()
    repeated: Hashable | None = None
    labels: pd.Index | None = None

    @cached_property
    def identifiers(self) -> list[Hashable]:
        """The columns that say which row it is, and nothing about it."""
        return [name for name, cells in self.columns.items() if name in (self.key, self.repeated) or _is_key(cells)]

    @cached_property
    def in_doubt(self) -> bool:
        """Whether the heading `item` could stand over anything but the names."""
        return self.repeated is not None or not all(map(self.names.equals, self.former))

    @property
    def phrase(self) -> str:
        return f", named by {str(self.key)!r}" if self.key is not None else ""


class Named(NamedTuple):
    """A table without the column that names its rows, unless that is wanted for something else too."""

    frame: pd.DataFrame
    naming: Naming


def named(
    table: pd.DataFrame,
    *,
    wanted: Callable[[Hashable], bool] | None = None,
    strict: Collection[str] = (),
    formerly: Sequence[Hashable] = (),
    stored: Sequence[Hashable] | None = None,
    scored: Collection[Hashable] = (),
) -> Named:
    """The first of these whose cells all differ names the rows: a column item; a column id; an index with a name or
    with text; a column named like an identifier; a first column of short text. Else the index does.

    Parameters
    ----------
    wanted
        Whether an option names a column. That changes no name.
    strict
        Which of item and id cannot be categories, so that a repeat is a mistake.
    formerly
        The headings that named the rows in files without stamps, in order.
    stored
        For a file, the columns that were its index. The frame's own only leads to the lines.
    scored
        Columns of predictions, which are no names even if they all differ.
    """
    index = _index(table.index) if stored is None else pd.RangeIndex(len(table))
    found, wanted = keys_of(table, stored or ()), wanted or (lambda _: False)
    found = [name for name in found if plain(name) not in map(plain, scored)]
    if "item" in strict and (item := find_column(table.columns, ["item"])) is not None and item not in found:
        raise _not_distinct(table[item])
    indexed = index.is_unique and (index.name is not None or index.dtype.kind not in "iu")
    key = found[0] if found and (not indexed or plain(found[0]) in ("item", "id")) else None
    names = index if key is None else _names(table[key], stored is not None)
    if not names.is_unique or (key is None and index.nlevels == 1 and index.hasnans):
        wrong = str(index[index.duplicated() | pd.isna(index.to_flat_index())][0])
        raise InputError(f"the name {wrong!r} is blank or used twice in the index; give each item its own")
    columns = table.loc[:, _may_identify(table, key)].reset_index(drop=True)
    repeated, level = _repeated(table, [name for name in columns if name not in found and not wanted(name)])
    if repeated is not None:
        settled = key is not None or indexed
        if not settled and plain(repeated) in strict:
            raise _not_distinct(table[repeated], level)
        _tell_of(table[repeated], level, settled, level is not None and wanted(level))
    old = (each for name in formerly for each in found if plain(each) == plain(name))
    former = index if (before := next(old, None)) is None else _names(table[before], stored is not None)
    renumbered = stored is None and before is None and names.dtype.kind in "iuf" and not names.equals(index)
    naming = Naming(names, names.name, columns, (former,) * former.is_unique, repeated, index if renumbered else None)
    return Named(table if key is None or wanted(key) or _is_dated(table[key]) else table.drop(columns=[key]), naming)


def keys_of(table: pd.DataFrame, stored: Sequence[Hashable] = ()) -> list[Hashable]:
    """The columns that could name the rows, best first."""
    once = table.columns[~table.columns.duplicated(keep=False)]
    own = [find_column(once, [name]) for name in ("item", "id")] + list(stored) * (len(stored) == 1)
    found = [name for name in own if name is not None and is_distinct(table[name])]
    others = [name for name in once if name not in found and _is_heading(name) and _is_key(table[name])]
    found += sorted(others, key=named_as_counter)
    if len(once) and (first := table.columns[0]) in once and first not in found and _holds_names(table[first]):
        found.append(first)
    return list(dict.fromkeys(found))


def own_id(tasks: pd.DataFrame) -> Hashable | None:
    """The field of Label Studio's tasks that identifies them in any project."""
    return next((name for name in keys_of(tasks) if _is_heading(name) and not named_as_counter(name)), None)


def is_distinct(cells: pd.Series) -> bool:
    try:
        return cells.iloc[:_HEAD].is_unique and not cells.hasnans and cells.is_unique and not _holds_lists(cells)
    except TypeError:
        return False


def could_be_names(cells: pd.Series) -> np.ndarray:
    """For each text. Under a heading such as id, any will do."""
    if _is_heading(cells.name):
        return np.ones(len(cells), bool)
    return np.fromiter(map(re.compile(_SHORT).fullmatch, cells.to_list()), bool, len(cells))


def _is_dated(key: pd.Series) -> bool:
    return not _is_heading(key.name) and holds_dates(key)


def _holds_lists(cells: pd.Series) -> bool:
    head = cells.iloc[:_HEAD]
    return cells.dtype == object and any(is_list_like(cell) and not isinstance(cell, tuple) for cell in head)


def _is_heading(name: Hashable) -> bool:
    return named_as_identifier(name) or plain(name) in ITEM_NAMES


def _is_key(cells: pd.Series) -> bool:
    return _is_heading(cells.name) and is_distinct(cells) and not has_fractions(cells)


def _holds_names(cells: pd.Series) -> bool:
    last = plain(str(cells.name).rpartition(".")[2])
    if last in (*_PROSE, "value", "truth") or infer_dtype(cells) != "string" or not is_distinct(cells):
        return False
    amounts = [bool(re.fullmatch(_AMOUNT, cell)) for cell in cells.iloc[: 10 * _HEAD]]
    coded = any(re.fullmatch(r"0\d+", cell) for cell in cells.iloc[: 10 * _HEAD])
    return (coded or sum(amounts) < len(amounts) / 2) and all(map(re.compile(_SHORT).fullmatch, cells.to_list()))


def _index(index: pd.Index) -> pd.Index:
    """Pandas keeps any run of whole numbers as a range, which here means that there are no names."""
    counts = index.name is None and index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))
    if counts or not isinstance(index, pd.RangeIndex):
        return pd.RangeIndex(len(index)) if counts else index
    return pd.Index(index.to_numpy(), name=index.name)


def _names(cells: pd.Series, as_text: bool) -> pd.Index:
    cells = cells.astype(str) if as_text else cells
    values = np.asarray(cells) if cells.dtype == "category" else cells.array
    return pd.Index(values, name=cells.name, tupleize_cols=False)


def _may_identify(table: pd.DataFrame, key: Hashable | None) -> np.ndarray:
    """A table can have thousands of columns, so this goes by the first rows."""
    kept = np.array([name == key or _is_heading(name) for name in table.columns], bool)
    others = ~kept & np.array([dtype.kind not in "fbc" for dtype in table.dtypes], bool)
    for at, cells in zip(np.flatnonzero(others), table.iloc[:_HEAD, others].to_numpy(object).T, strict=True):
        single = (
            len(cells) and not any(map(is_list_like, cells[:5])) and not re.fullmatch(r"-?\d*[.,]\d+", str(cells[0]))
        )
        kept[at] = single and len(set(map(str, cells))) == len(cells)
    return kept & ~table.columns.duplicated(keep=False)


def _repeated(table: pd.DataFrame, offered: list[Hashable]) -> tuple[Hashable | None, Hashable | None]:
    """An identifier of the rows that repeats, and the column for each of whose levels it occurs once, if one does.

    One with few values, such as a store's, is a category.
    """
    for name in sorted(filter(named_as_identifier, offered), key=lambda name: plain(name) != "id"):
        if named_as_counter(name) or _holds_lists(cells := table[name]) or has_fractions(cells) or not cells.count():
            continue
        level = _crossed_with(table, cells)
        if level is not None or plain(name) == "id" or cells.nunique() > len(cells) / 2:
            return name, level
    return None, None


def _crossed_with(table: pd.DataFrame, cells: pd.Series) -> Hashable | None:
    counts = cells.value_counts()
    if cells.hasnans or counts.nunique() > 1 or not 1 < (times := counts.iloc[0]) <= len(counts):
        return None
    few = (other for _, other in table.items() if not _holds_lists(other) and other.iloc[:_HEAD].nunique() <= times)
    crossed = (each for each in few if each.nunique() == times and pd.MultiIndex.from_arrays([cells, each]).is_unique)
    return next((each.name for each in crossed), None)


def _fault(cells: pd.Series, level: Hashable | None) -> str:
    if level is not None:
        values = counted(cells.nunique(), "value")
        times = len(cells) // cells.nunique()
        return f"each of the {values} in column {str(cells.name)!r} is in {times} rows, one for each {str(level)!r}"
    if cells.hasnans:
        return f"column {str(cells.name)!r} is blank in {counted(int(cells.isna().sum()), 'row')}"
    return f"{str(cells[cells.astype(str).duplicated()].iloc[0])!r} in column {str(cells.name)!r} is listed twice"


def _not_distinct(cells: pd.Series, level: Hashable | None = None) -> InputError:
    remedy = "give each row its own" if level is None else f"keep the rows of one {str(level)!r}"
    wrong = (cells.astype(str).duplicated() | cells.isna()).to_numpy()
    return InputError(f"{_fault(cells, level)}; {remedy}, or rename the column", row=cells.index[wrong.argmax()])


def _tell_of(cells: pd.Series, level: Hashable | None, settled: bool, meant: bool) -> None:
    message = f"{_fault(cells, level)}, so " + ("it names no row" if settled else "the rows go by position")
    if level is not None and not meant:
        warn(f"{message}; each is an item of its own, unless you keep the rows of one {str(level)!r}")
    else:
        (note if settled or meant else warn)(message)
