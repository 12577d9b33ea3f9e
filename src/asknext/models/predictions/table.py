"""The user's table of predictions: which columns are judges, and what each one says."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from asknext.data.classes import MOST_CLASSES, class_codes, with_classes_of
from asknext.data.features import wanted_by
from asknext.data.items import Items
from asknext.data.keys import Named, Naming, named
from asknext.data.naming import encode, find_column, finite_numbers, plain, reject, require_frame
from asknext.inference.survey.table import Groups
from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.errors import InputError, counted, listing, warn

_GAPS = ("", "na", "n/a", "#n/a", "nan", "null")
_MOST_GROUPS = 500


@dataclass(frozen=True, eq=False)
class _Column:
    cells: pd.Series

    @cached_property
    def coded(self) -> tuple[Ints, pd.Series]:
        """Each cell's number among the distinct values, or -1 for a gap."""
        try:
            codes, found = pd.factorize(self.cells)
        except TypeError:
            codes, found = pd.factorize(self.cells.astype(str))
        distinct = pd.Series(np.asarray(found))
        if distinct.dtype.kind == "f" and (distinct.abs() < 2**53).all() and (distinct % 1 == 0).all():
            distinct = distinct.astype(int)
        if distinct.dtype.kind in "iufb":
            return codes, distinct
        given = ~distinct.astype(str).str.strip().str.lower().isin(_GAPS).to_numpy()
        return np.r_[np.where(given, np.cumsum(given) - 1, -1), -1][codes], distinct[given]

    @cached_property
    def numbers(self) -> Floats | None:
        if self.cells.dtype.kind in "iufb":
            return finite_numbers(self.cells)
        codes, distinct = self.coded
        if self.cells.dtype.kind in "mM" or pd.to_numeric(distinct[:100], errors="coerce").isna().any():
            return None
        parsed = pd.to_numeric(distinct, errors="coerce").to_numpy(float, na_value=np.nan)
        return np.r_[parsed, np.nan][codes] if np.isfinite(parsed).all() else None

    @cached_property
    def has_fractions(self) -> bool:
        if self.cells.dtype.kind == "f":
            return bool((self.cells % 1 > 0).any())
        first = pd.to_numeric(self.coded[1][: 20 * MOST_CLASSES], errors="coerce").to_numpy(float, na_value=np.nan)
        return bool((first % 1 > 0).any() and not np.isnan(first).any())

    def overlap(self, classes: pd.Index) -> float:
        """The share of its distinct values that are among `classes`."""
        distinct = self.coded[1]
        return float(np.mean(class_codes(classes, distinct) >= 0)) if 0 < len(distinct) <= 20 * len(classes) else 0


@dataclass(frozen=True, eq=False)
class Judges:
    """`votes` holds classes by number, with -1 for a gap, and `scores` numbers, with NaN. A row is a judge."""

    classes: pd.Index
    voters: list[Hashable]
    votes: Ints
    scorers: list[Hashable]
    scores: Floats

    @classmethod
    def of(cls, columns: dict[Hashable, _Column], voters: list[Hashable], positive: Sequence[Any], size: int) -> Self:
        classes, votes = pd.Index([]), np.empty((len(voters), size), np.int32)
        for row, name in enumerate(voters):
            codes, distinct = columns[name].coded
            classes = with_classes_of(classes, distinct)
            votes[row] = np.r_[class_codes(classes, distinct), -1][codes]
        scores = {name: each.numbers for name, each in columns.items() if name not in voters}
        scores = {name: each for name, each in scores.items() if each is not None and not np.isnan(each).all()}
        classes = with_classes_of(classes, pd.Series(positive, dtype=object))
        return cls(classes, voters, votes, list(scores), np.array(list(scores.values())).reshape(len(scores), size))

    def part(self, voters: list[int], scorers: list[int], items: Mask) -> Self:
        scores = self.scores[scorers][:, items]
        scores[np.isnan(scores).all(axis=1)] = 0.5
        voting = [self.voters[row] for row in voters], self.votes[voters][:, items]
        return type(self)(self.classes, *voting, [self.scorers[row] for row in scorers], scores)

    @property
    def fractions(self) -> list[int]:
        """The scores that could be probabilities."""
        return [row for row, each in enumerate(self.scores) if not ((each < 0) | (each > 1)).any()]


def column_named(table: pd.DataFrame, name: Any) -> Hashable:
    if (found := find_column(table.columns, [name])) is None:
        raise InputError(f"there is no column {str(name)!r}; the columns are {listing(table.columns)}")
    return found


def named_rows(table: pd.DataFrame | Named, scored: list[Any], others: list[Any]) -> Named:
    """A column that is among the `others` that options name stays in the table, even if it names the rows."""
    if not isinstance(table, Named):
        require_frame(table, "the predictions", "a row for each item and a column for each prediction")
        if table.columns.has_duplicates:
            raise InputError(f"two columns are named {str(table.columns[table.columns.duplicated()][0])!r}")
        wanted, usual = wanted_by(others, None, None), ("item", "id")
        table = named(table, wanted=wanted, strict=usual, formerly=usual, scored=scored)
    if not len(table.frame):
        raise InputError("the table has no rows")
    return table


def groups_of(column: pd.Series) -> Groups:
    codes, names = encode(column.astype(object).where(column.notna(), "(blank)"), "group")
    if len(names) > _MOST_GROUPS:
        raise InputError(
            f"column {str(column.name)!r} has {len(names):,} groups, over the limit of {_MOST_GROUPS}; merge some. "
            "For items that are bought together, use the column group of the table of items"
        )
    return Groups(codes, list(names))


def sorted_columns(
    naming: Naming,
    table: pd.DataFrame,
    *,
    numeric: bool,
    of: list[Hashable],
    positive: list[Any],
    probability: list[Hashable],
    by: list[Hashable],
    only: list[Hashable] | None,
) -> tuple[Judges, Items]:
    """The judges, and the items with the columns that are for people. An expert is shown nothing like a prediction."""
    items, wanted = naming.names, [*of, *probability, *(only or ())]
    leaks = [name for name in table if plain(name) in ("truth", "value") and name not in wanted]
    if leaks and only is None:
        warn(f"column {str(leaks[0])!r} looks like the true values, so it is not used as a judge")
    unused = [*leaks, *by, *naming.identifiers]
    columns = {name: _Column(table[name]) for name in table if name in wanted or name not in unused}
    for name in [name for name, each in columns.items() if name not in wanted and _counts_rows(each)]:
        del columns[name]
    for name in probability:
        numbers = finite_numbers(table[name])
        reject(table[name], (numbers < 0) | (numbers > 1), "is not a probability from 0 to 1")
        if np.isnan(numbers).all():
            raise InputError(f"column {str(name)!r} is empty")
    voters = [] if numeric else _voters({n: c for n, c in columns.items() if n not in probability}, of, positive)
    usable = [name for name, each in columns.items() if name in voters or each.numbers is not None]
    if odd := [name for name in only or () if name not in usable]:
        holds = "does not hold numbers" if numeric else "holds neither numbers nor the classes of the other columns"
        raise InputError(f"column {str(odd[0])!r} {holds}, so it cannot be a judge")
    used = {name: columns[name] for name in usable if only is None or name in wanted}
    judges = Judges.of(used, [name for name in voters if name in used], positive, len(items))
    for name in of:
        if (gaps := int((judges.votes[judges.voters.index(name)] < 0).sum())) == len(items):
            raise InputError(f"column {str(name)!r} is empty, so there is nothing to score")
        if gaps:
            warn(f"column {str(name)!r} has no prediction for {counted(gaps, 'item')}, which counts as a miss")
    for_people = table.drop(columns=[*usable, *leaks])
    return judges, Items(items, naming=naming).described_by(for_people, np.arange(len(items)))


def _counts_rows(column: _Column) -> bool:
    return column.cells.dtype.kind in "iuf" and len(column.cells) > 9 and (column.cells.diff()[1:] == 1).all()


def _voters(columns: dict[Hashable, _Column], of: list[Hashable], positive: list[Any]) -> list[Hashable]:
    """The columns that hold classes: those of `of`, or else of the column that most others resemble."""
    for name in of:
        if columns[name].has_fractions and len(columns[name].coded[1]) > 20:
            raise InputError(f"column {str(name)!r} holds fractions, not classes; give it as the probability")
    discrete = {name: each for name, each in columns.items() if name in of or not each.has_fractions}
    classes = with_classes_of(pd.Index([]), pd.Series(positive, dtype=object))
    few = [name for name, each in discrete.items() if len(each.coded[1]) <= MOST_CLASSES]
    likely = [name for name in few if not positive or (class_codes(classes, discrete[name].coded[1]) >= 0).any()]

    def rank(name: Hashable) -> tuple[int, int]:
        return -len(_alike(discrete, _classes_of(discrete, [name]))), len(discrete[name].coded[1])

    anchors = of or sorted(likely, key=rank)[:1]
    alike = _alike(discrete, with_classes_of(_classes_of(discrete, anchors), classes.to_series()))
    return [name for name in columns if name in of or name in alike]


def _classes_of(columns: dict[Hashable, _Column], names: list[Hashable]) -> pd.Index:
    found = [value for name in names for value in columns[name].coded[1]]
    return with_classes_of(pd.Index([]), pd.Series(found, dtype=object))


def _alike(columns: dict[Hashable, _Column], classes: pd.Index) -> list[Hashable]:
    return [name for name, each in columns.items() if each.overlap(classes) >= 0.5]
