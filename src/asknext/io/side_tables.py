"""The tables that accompany every kind: known values, and the terms of each item."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from asknext.data.naming import ITEM_NAMES
from asknext.data.places import LATITUDES, LONGITUDES
from asknext.io.cells import GAPS, looks_numeric
from asknext.io.files import FileError
from asknext.io.grids import TEXT
from asknext.io.tables import Table, read_table
from asknext.problem.known import cannot_tell
from asknext.problem.outcomes import Outcome
from asknext.problem.picks import DRAWN, PROVENANCE, Reason, spelt_reasons
from asknext.support.errors import listing

_AMOUNTS = ("cost", "weight", "noise", "x", "y", "lon", "lat")
_WORDS = ("allowed", "required", "group")
_VALUE_NAMES = ("value", "truth")
# The reasons for which each must be a number. In other rows it may be the user's own remark.
_NUMBERS = {"chance": DRAWN, "out_of_reach": DRAWN, "cost": (Reason.SAMPLED.value,)}


def read_values(path: Path, items: pd.Index, outcome: Outcome) -> Table:
    """A table with the columns item and value, then a plan's provenance and the user's own columns, if it has any."""
    table = read_table(path, (*ITEM_NAMES, *_VALUE_NAMES, "rank", "reason"))
    if len(table.columns) == 2:
        table = _by_position(table, items, outcome)
    elif table.find(*_VALUE_NAMES) is None:
        raise FileError(
            path, f"add a column named 'value' with the true values; the columns are {listing(table.columns)}"
        )
    item, value = table.text(key := table.require(*ITEM_NAMES)), table.require(*_VALUE_NAMES)
    if item.isna().any():
        raise FileError(path, "the item is blank", table.place(int(item.isna().idxmax())))
    columns = {"item": item, "value": _values(table, value, outcome)}
    found = {name: column for name in PROVENANCE if (column := table.find(name)) is not None}
    columns |= {name: table.text(column) for name, column in found.items()}
    for name, reasons in _NUMBERS.items():
        if name in found and "reason" in found:
            rows = spelt_reasons(columns["reason"]).isin(reasons)
            columns[name] = replace(table, frame=table.frame[rows]).numbers(found[name])
    others = table.others([key, value, *found.values(), *columns])
    return replace(table, frame=pd.concat([pd.DataFrame(columns), others], axis=1))


def is_blank_sheet(path: Path) -> bool:
    table = read_table(path, ("item", "value"))
    return (value := table.find("value")) is not None and bool(table.frame[value].isna().all())


def _values(table: Table, column: Hashable, outcome: Outcome) -> pd.Series:
    if not (untold := cannot_tell(text := table.text(column), outcome.classes)).any():
        return table.typed(column, outcome.cell)
    told = replace(table, frame=table.frame[~untold]).typed(column, outcome.cell)
    return pd.concat([told.astype(object), text[untold].astype(object)]).loc[text.index]


def _by_position(table: Table, items: pd.Index, outcome: Outcome) -> Table:
    if table.find(*ITEM_NAMES) == table.columns[1] and table.find(*_VALUE_NAMES) == table.columns[0]:
        return table
    first, second = table.columns
    is_number = bool(looks_numeric(pd.Series([second], dtype=TEXT))[0]) or second.lower() in GAPS
    # People leave the header out. Taking their first value for one would lose it in silence.
    if (
        first
        and second.lower() not in _VALUE_NAMES
        and (first in items.astype(str) or (outcome.cell == "number" and is_number))
    ):
        return table.headless(["item", "value"])
    return replace(table, frame=table.frame.set_axis(["item", "value"], axis=1))


def read_items(path: Path) -> Table:
    """The columns that mean something, typed, and then the user's own."""
    table = read_table(path, (*ITEM_NAMES, *_AMOUNTS, *_WORDS))
    used = [table.require(*ITEM_NAMES)]
    columns = {"item": table.text(used[0])}
    for name in (*_AMOUNTS, *_WORDS):
        if (found := table.find(name, f"{name}s", *{"lon": LONGITUDES, "lat": LATITUDES}.get(name, []))) is not None:
            columns[name] = table.numbers(found) if name in _AMOUNTS else table.text(found)
            used.append(found)
    if len(columns) == 1:
        raise FileError(path, f"none of the columns is one of {listing(_AMOUNTS + _WORDS)}")
    return replace(table, frame=pd.concat([pd.DataFrame(columns), table.others([*used, *columns])], axis=1))
