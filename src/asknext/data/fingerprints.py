"""Hashes by which rows and tables are known again. Stored stamps hold them, so none of them may ever change."""

import zlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from asknext.data.naming import plain
from asknext.data.numerals import plain_numbers
from asknext.support.arrays import Ints, Mask

Hashes = NDArray[np.uint64]
Part = slice | Ints

MARK_BITS, DIGEST_BITS, WITNESS_BITS, MOST_WITNESSES = 32, 16, 12, 3
_MOST_CANDIDATES, _HEAD = 32, 1000
_GAPS = ("", "na", "nan", "none", "null")


def tag(bits: int, *names: object) -> int:
    """A number for some names, however they are spelt. It is never 0, which stands for none."""
    return zlib.crc32("\0".join(plain(name) or str(name) for name in names).encode()) % (2**bits - 1) + 1


def hashed(cells: pd.Series | pd.Index) -> Hashes:
    """Alike for a cell in a DataFrame and for its text in a file: 1, 1.0, "1" and True have one hash."""
    if cells.dtype.kind in "iufb":
        return _of_numbers(cells.to_numpy(float, na_value=np.nan))
    flat = cells.to_flat_index() if isinstance(cells, pd.MultiIndex) else cells
    if isinstance(flat.dtype, pd.StringDtype) and (numbers := plain_numbers(pd.Series(flat.array))) is not None:
        return _of_numbers(numbers)
    codes, distinct = pd.factorize(pd.Series(flat.array).astype(str))
    texts = ["".join(text.casefold().split()) for text in distinct.tolist()]
    words = np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.uint64)
    numbers = np.array([_number(text) for text in texts], float)
    is_word = np.isnan(numbers) & ~pd.Index(texts).isin(_GAPS)
    return np.append(np.where(is_word, mixed(words), _of_numbers(numbers)), np.uint64(0))[codes]


def _number(text: str) -> float:
    if text[:1].isalpha():
        return {"true": 1, "false": 0}.get(text, np.nan)
    try:
        return float(text.lstrip("$€£").replace(",", ""))
    except ValueError:
        return np.nan


def _of_numbers(numbers: np.ndarray) -> Hashes:
    # Single precision drops the last digits, which files and spreadsheets do not keep.
    with np.errstate(over="ignore", invalid="ignore"):
        kept = np.where(numbers % 1 == 0, numbers, numbers.astype(np.float32)) + 0.0
    return np.where(np.isfinite(numbers), mixed(kept.view(np.uint64)), np.uint64(0))


def mixed(words: Hashes) -> Hashes:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return words ^ words >> np.uint64(31)


def digest(hashes: Hashes) -> int:
    """Of a set, in whatever order."""
    return int(mixed(hashes).sum() >> np.uint64(64 - DIGEST_BITS))


def candidates(table: pd.DataFrame) -> pd.DataFrame:
    """The few columns of a wide table that are kept. They go by their names, so that a new column displaces few."""
    if table.shape[1] <= _MOST_CANDIDATES:
        return table.copy(deep=False)
    keys = [(dtype.kind in "iufb", tag(31, name)) for name, dtype in table.dtypes.items()]
    return table.iloc[:, sorted(sorted(range(len(keys)), key=keys.__getitem__)[:_MOST_CANDIDATES])].copy()


class Origin(NamedTuple):
    """The table that a plan was made from.

    `witnesses` are the tags of the columns that its rows' marks cover. The digests are of its names, of its marks,
    and of which name had which mark.
    """

    size: int
    by_position: bool
    witnesses: tuple[int, ...]
    names: int
    content: int
    layout: int


@dataclass(frozen=True, eq=False)
class Marks:
    """For every item, the hash of its name, the mark of its row, and whether a cell of that is blank."""

    names: Hashes
    rows: Hashes
    blank: Mask

    @cached_property
    def alone(self) -> Mask:
        return ~pd.Index(self.rows).duplicated(keep=False)

    def digests(self, part: Part) -> tuple[int, int, int]:
        names, rows = self.names[part], self.rows[part]
        return digest(names), digest(rows), digest(names + rows)


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """`cells` has a row for each name. Without it, a row is known by its name alone.

    `derived` cells, such as a node's degree, change with other rows, and one row's may come to equal another's.
    """

    names: pd.Index
    cells: pd.DataFrame | None
    derived: bool = False
    arrival: Ints | None = None
    _marks: dict[tuple[int, ...], Marks] = field(default_factory=dict)

    @property
    def by_position(self) -> bool:
        return isinstance(self.names, pd.RangeIndex) and self.names.equals(pd.RangeIndex(len(self.names)))

    @cached_property
    def numbered(self) -> bool:
        """Names such as 1, 2, 3 may be given afresh whenever the table is saved."""
        return _counts(self._name_hashes)

    @cached_property
    def origin(self) -> Origin:
        witnesses = self._witnesses()
        return Origin(len(self.names), self.by_position, witnesses, *self.marks(witnesses).digests(slice(None)))

    def parts(self, size: int) -> list[Part]:
        """Where an earlier table of that size could lie: before the new rows, or after them."""
        if (new := len(self.names) - size) <= 0:
            return [slice(None)] * (new == 0)
        ends = [slice(size), slice(new, None)]
        order = None if self.arrival is None else np.argsort(self.arrival, kind="stable")
        return [*ends, *(order[end] for end in ends if order is not None)]

    def has(self, witnesses: Iterable[int]) -> bool:
        return all(each in self._columns for each in witnesses)

    def marks(self, witnesses: tuple[int, ...]) -> Marks:
        if witnesses not in self._marks:
            rows = np.zeros(len(self.names), np.uint64) if witnesses else self._name_hashes
            blank = np.zeros(len(rows), bool)
            for cells in (hashed(self._columns[each]) for each in witnesses):
                rows, blank = mixed(rows + cells), blank | (cells == 0)
            self._marks[witnesses] = Marks(self._name_hashes, rows >> np.uint64(64 - MARK_BITS), blank)
        return self._marks[witnesses]

    @cached_property
    def _name_hashes(self) -> Hashes:
        return hashed(self.names)

    @cached_property
    def _columns(self) -> dict[int, pd.Series]:
        columns: list[tuple[Hashable, pd.Series]] = [] if self.cells is None else list(self.cells.items())
        return {tag(WITNESS_BITS, name): column for name, column in reversed(columns)}

    def _witnesses(self) -> tuple[int, ...]:
        """The fewest columns that tell the rows apart, so that the others are free to change."""
        heads = {each: column.iloc[:_HEAD] for each, column in self._columns.items()}
        hashes = {each: hashed(head) for each, head in heads.items() if _keeps(head)}
        # A column that is mostly blank may be the one that the answers are copied into.
        usable = [
            each
            for each, found in hashes.items()
            if np.mean(found > 0) > 0.5 and not _is_rank(heads[each], len(self.names))
        ]

        def demerit(each: int) -> tuple[bool, bool, int, int]:
            """Scores are worked out afresh more often than texts are."""
            count = len(pd.unique(found := hashes[each]))
            return not (2 * count > len(found) and _has_words(heads[each])), not found.all(), -count, each

        usable.sort(key=demerit)
        chosen: list[int] = []
        rows, distinct = np.zeros(min(len(self.names), _HEAD), np.uint64), 0
        for each in usable:
            if (more := len(pd.unique(joined := mixed(rows + hashes[each])))) > distinct:
                chosen, rows, distinct = [*chosen, each], joined, more
            if distinct == len(rows) or len(chosen) == MOST_WITNESSES:
                break
        return tuple(chosen)


def _counts(hashes: Hashes) -> bool:
    run = _of_numbers(np.arange(len(hashes) + 1.0))
    return np.array_equal(hashes, run[:-1]) or np.array_equal(hashes, run[1:])


def _is_rank(head: pd.Series, size: int) -> bool:
    """Of a count of that many rows in any order, which a change to one row passes on to others."""
    numbers = pd.to_numeric(head, errors="coerce").astype(float)
    return numbers.is_unique and bool((numbers.between(0, size) & (numbers % 1 == 0)).all())


def _has_words(cells: pd.Series) -> bool:
    return cells.dtype.kind == "O" and bool(cells[:20].astype(str).str.contains(r"[^\W\d_]{2}", na=False).any())


def _keeps(cells: pd.Series) -> bool:
    """Whether a column reads the same once it is saved. Dates and lists do not."""
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "iufb"
    first = cells[:20].dropna()
    return (
        not any(map(pd.api.types.is_list_like, first)) and not first.astype(str).str.match(r"\d+([-/.:])\d+\1\d").any()
    )
