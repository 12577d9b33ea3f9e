"""The user's table of predictions: which columns are judges, and which are for people."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.classes import MOST_CLASSES, class_codes, with_classes_of
from asknext.data.columns import Role, is_amount, named_as_output, roles_of
from asknext.data.features import wanted_by
from asknext.data.identifiers import steps_by_one
from asknext.data.items import Items
from asknext.data.keys import Named, Naming, named
from asknext.data.naming import encode, find_column, finite_numbers, plain, reject, require_frame
from asknext.data.structures import first_list, flattened_records
from asknext.inference.survey.table import Groups
from asknext.models.predictions.judges import Judges, Opinions
from asknext.support.errors import InputError, counted, listing, warn
from asknext.support.limits import require_moderate, size_of

_MOST_GROUPS, _MOST_ECHOED, _HEAD = 500, 5, 300


def column_named(table: pd.DataFrame, name: Any) -> Hashable:
    if (found := find_column(table.columns, [name])) is None:
        raise InputError(f"there is no column {str(name)!r}; the columns are {listing(table.columns)}")
    return found


def named_rows(table: pd.DataFrame | Named, scored: list[Any], others: list[Any]) -> Named:
    """A column that is among the `others` that options name stays in the table, even if it names the rows."""
    if not isinstance(table, Named):
        require_frame(table, "the predictions", "a row for each item and a column for each prediction")
        wanted, usual = wanted_by(others), ("item", "id")
        table = named(flattened_records(table, fully=True), wanted=wanted, strict=usual, formerly=usual, scored=scored)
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
) -> tuple[Judges, Items, dict[Hashable, str]]:
    """The judges, the items, and why each other column is no judge."""
    items, wanted = naming.names, [*of, *probability, *(only or ())]
    roles = roles_of(table) | dict.fromkeys(naming.identifiers, Role.NAME)
    left_out = {name: why for name in table if name not in wanted and (why := _why_not(table[name], roles[name]))}
    if only is None and (leaks := [name for name in left_out if plain(name) in ("truth", "value")]):
        warn(f"column {str(leaks[0])!r} looks like the true values, so it is not used as a judge")
    columns = {name: Opinions.of(table[name]) for name in table if name in wanted or name not in [*left_out, *by]}
    if numeric and not wanted and all(each.numbers is None for each in columns.values()):
        # The mean may well be of a cost or a time.
        amounts = [name for name, why in left_out.items() if why == Role.BOOKKEEPING and is_amount(name)]
        columns |= {name: Opinions.of(table[name]) for name in amounts}
        left_out = {name: why for name, why in left_out.items() if name not in amounts}
    for name in probability:
        numbers = finite_numbers(table[name])
        reject(table[name], (numbers < 0) | (numbers > 1), "is not a probability from 0 to 1")
        if np.isnan(numbers).all():
            raise InputError(f"column {str(name)!r} is empty")
    voters = [] if numeric else _voters({n: c for n, c in columns.items() if n not in probability}, roles, of, positive)
    usable = [name for name, each in columns.items() if name in voters or each.numbers is not None]
    if odd := [name for name in only or () if name not in usable]:
        holds = "does not hold numbers" if numeric else "holds neither numbers nor the classes of the other columns"
        raise InputError(f"column {str(odd[0])!r} {holds}, so it cannot be a judge")
    used = {name: columns[name] for name in usable if only is None or name in wanted}
    for name, each in used.items() if numeric else ():
        require_moderate(size_of(each.numbers), "the largest value of column {}", [name])
    judges = Judges.of(used, [name for name in voters if name in used], positive, len(items))
    for name in of:
        if (gaps := int((judges.votes[judges.voters.index(name)] < 0).sum())) == len(items):
            raise InputError(f"column {str(name)!r} is empty, so there is nothing to score")
        if gaps:
            warn(f"column {str(name)!r} has no prediction for {counted(gaps, 'item')}, which counts as a miss")
    _require_common_classes(judges, of)
    rest = [name for name in table if name not in [*used, *left_out, *by]]
    left_out |= {name: "not named" if name in usable else "text" for name in rest}

    def is_for_experts(name: Hashable) -> bool:
        """A log repeats its settings in every record."""
        if left_out[name] in (Role.BOOKKEEPING, Role.RECORDS) or ("." in str(name) and _is_constant(table[name])):
            return False
        return table[name].notna().any() and not any(_echoes(table[name], columns[each], each in of) for each in told)

    told = [*of, *used][:_MOST_ECHOED]
    hidden = [*usable, *(name for name in left_out if not is_for_experts(name))]
    catalogue = Items(items, naming=naming, hidden=frozenset(hidden))
    return judges, catalogue.described_by(table, np.arange(len(items))), left_out


def _why_not(cells: pd.Series, role: Role) -> str | None:
    """Labels for every item are an opinion like any other. Those for some are the answers so far."""
    if role in (Role.NAME, Role.TRUTH, Role.BOOKKEEPING, Role.SHOWN, Role.RECORDS):
        return role.value
    if role is Role.GIVEN and ((head := cells[:_HEAD]).isna() | head.astype(str).isin(["-1", "-1.0"])).mean() > 0.5:
        return role.value
    if any(isinstance(each, float) and each % 1 for each in first_list(cells) or ()):
        return Role.RECORDS.value
    if len(cells) > 9 and steps_by_one(cells):
        return Role.NAME.value
    return "constant" if role is not Role.PREDICTION and len(cells) > 9 and _is_constant(cells) else None


def _is_constant(cells: pd.Series) -> bool:
    first = set(map(str, cells.array[:50].dropna()))
    return len(first) < 2 and all(each.astype(str).nunique(dropna=False) < 2 for each in (cells[:_HEAD], cells))


def _echoes(cells: pd.Series, scored: Opinions, is_scored: bool) -> bool:
    """Whether a column is the reply that the prediction was taken from, or changes just when the prediction does."""
    text, said = cells[:_HEAD].astype(str).fillna(""), scored.cells[:_HEAD].astype(str).fillna("")
    if named_as_output(cells.name) and is_scored:
        holds = [re.search(rf"\b{re.escape(a)}\b", b) is not None for a, b in zip(said, text, strict=True)]
        return sum(holds) > 0.8 * len(holds)
    codes = pd.factorize(said)[0]
    alike = (np.array_equal(pd.factorize(each)[0], codes) for each in (text, cells[:_HEAD].isna()))
    return 0 < codes.max() < len(codes) / 4 and any(alike)


def _require_common_classes(judges: Judges, of: list[Hashable]) -> None:
    """Models that answer in other words than each other cannot all match the true values."""
    said = {name: judges.said(name) for name in of}
    givers = pd.Series([each for own in said.values() for each in own], dtype=object).value_counts(sort=False)
    for name, own in said.items():
        if 1 < len(own) < len(givers) - 1 and (givers.reindex(own) == 1).all():
            raise InputError(
                f"column {str(name)!r} holds {listing(own, 6)}, and the others that are scored hold "
                f"{listing(givers.index.drop(own), 6)}; with no class in common, write them all as the true values are"
            )


def _voters(
    columns: dict[Hashable, Opinions], roles: dict[Hashable, Role], of: list[Hashable], positive: list[Any]
) -> list[Hashable]:
    """The columns that hold classes: those of `of`, or else of the column that most others resemble."""
    for name in of:
        if columns[name].has_fractions and len(columns[name].coded[1]) > 20:
            raise InputError(f"column {str(name)!r} holds fractions, not classes; give it as the probability")
    discrete = {name: each for name, each in columns.items() if name in of or not each.has_fractions}
    classes = with_classes_of(pd.Index([]), pd.Series(positive, dtype=object))
    few = [name for name, each in discrete.items() if len(each.coded[1]) <= MOST_CLASSES]
    likely = [name for name in few if not positive or (class_codes(classes, discrete[name].coded[1]) >= 0).any()]

    def rank(name: Hashable) -> tuple[bool, int, int]:
        return (
            roles[name] is not Role.PREDICTION,
            -len(_alike(discrete, _classes_of(discrete, [name]))),
            len(discrete[name].coded[1]),
        )

    anchors = of or sorted(likely, key=rank)[:1]
    alike = _alike(discrete, with_classes_of(_classes_of(discrete, anchors), classes.to_series()))
    return [name for name in columns if name in of or name in alike]


def _classes_of(columns: dict[Hashable, Opinions], names: list[Hashable]) -> pd.Index:
    found = [value for name in names for value in columns[name].coded[1]]
    return with_classes_of(pd.Index([]), pd.Series(found, dtype=object))


def _alike(columns: dict[Hashable, Opinions], classes: pd.Index) -> list[Hashable]:
    return [name for name, each in columns.items() if each.overlap(classes) >= 0.5]
