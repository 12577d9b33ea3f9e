"""Files of true values: plain pairs, and filled plans and sheets."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.fill_values import without_fill_values
from asknext.data.items import Items
from asknext.data.naming import ITEM_NAMES
from asknext.data.structures import joined_ticks, unpacked
from asknext.data.tags import NO_TAG
from asknext.io.cells import GAPS
from asknext.io.formats import RIS, form_of
from asknext.io.label_studio import Export, with_plain_values
from asknext.io.references import decisions_on
from asknext.io.tables import Table, read_table
from asknext.problem.known import as_table
from asknext.problem.matching import VALUE_NAMES, value_column
from asknext.problem.measurements import Parts
from asknext.problem.outcomes import Outcome
from asknext.problem.picks import DRAWN, PROVENANCE, spelt_reasons
from asknext.problem.slips import cannot_tell
from asknext.support.errors import Disagreement, FileError, InputError, listing

# These must be numbers in drawn rows. In others they may be the user's own remarks.
_NUMBERS = ("chance", "out_of_reach")


def read_sheet(path: Path, expected: Sequence[str] = ()) -> Table:
    """Any file of true values as it stands."""
    export = Export.read(path)
    headings = (*ITEM_NAMES, *VALUE_NAMES, "rank", "reason", *expected)
    return export.sheet() if export else with_plain_values(read_table(path, headings))


def read_values(path: Path, items: Items, outcome: Outcome, sought: object = None) -> Table:
    """A table as from `as_table`, with a plan's provenance and the user's own columns, if it has any.

    References with no decision are examples of the class that is `sought`.
    """
    if form_of(path) == RIS:
        with (table := read_table(path)).blame():
            return replace(table, frame=decisions_on(table.frame, items, sought))
    table = read_sheet(path, [str(name) for name in items.naming.columns] if items.naming else ())
    if {"estimate", "known"} <= set(table.columns) and "value" not in table.columns:
        raise FileError(path, "this is a table of estimates; give the expert's sheets themselves")
    if len(table.columns) == 2 and _lacks_header(table, items, outcome):
        table = table.headless(["item", "value"])
    with table.blame():
        value = value_column(table.columns, items)
    if value is None:
        raise FileError(
            path, f"add a column named 'value' with the true values; the columns are {listing(table.columns)}"
        )
    columns = {"value": _values(table, value, outcome)}
    found = {name: column for name in PROVENANCE if (column := table.find(name)) is not None}
    columns |= {name: table.text(column) for name, column in found.items()}
    for name in _NUMBERS:
        if name in found and "reason" in found:
            rows = spelt_reasons(columns["reason"]).isin(DRAWN)
            columns[name] = replace(table, frame=table.frame[rows]).numbers(found[name])
    others = table.others([value, *found.values(), *columns])
    with table.blame():
        return replace(table, frame=as_table(pd.concat([others, pd.DataFrame(columns)], axis=1), items))


def _values(table: Table, column: Hashable, outcome: Outcome) -> pd.Series:
    with table.blame():
        if (cells := unpacked(table.frame[column])).dtype == object:
            empty = NO_TAG if outcome.question.form == "tags" else None
            cells = cells.map(lambda cell: empty if cell == () else joined_ticks(cell))
    table = replace(table, frame=cells.to_frame()).blanking([column], outcome.missing)
    untold = cannot_tell(text := table.text(column), outcome.classes)
    told = _numbers(replace(table, frame=table.frame[~untold]), column) if outcome.cell == "number" else text[~untold]
    if not untold.any():
        return told
    return pd.concat([told.astype(object), text[untold].astype(object)]).loc[text.index]


def _numbers(table: Table, column: Hashable) -> pd.Series:
    """A detection limit, or several values in a cell, stay text. Their decimal mark is read with the others'."""
    if not (text := table.text(column)).str.contains(r"^\s*[<≤]|\d\s*&", na=False).any():
        return without_fill_values(table.numbers(column).to_frame())[column]
    parts = Parts.of(text)
    numbers = replace(table, frame=pd.DataFrame({column: parts.value}, text.index[parts.row])).matrix([column])
    return parts._replace(value=numbers[:, 0]).cells().set_axis(text.index)


def _lacks_header(table: Table, items: Items, outcome: Outcome) -> bool:
    """People leave the header out. Taking their first value for one would lose it in silence."""
    first, second = table.columns
    if not first or second.lower() in VALUE_NAMES or first.lower() in VALUE_NAMES:
        return False
    is_number = bool(table.numeric_headings[1]) or second.lower() in GAPS or second.startswith("<")
    return (
        any(first in names.astype(str) for names in (items.names, *(items.naming.former if items.naming else ())))
        or (outcome.cell == "number" and is_number)
        or second in outcome.classes.astype(str)
    )


@contextmanager
def joined(tables: Sequence[Table], *, typed: bool = False) -> Iterator[pd.DataFrame]:
    """The files as one frame, of objects unless they are `typed` alike. An error about a row names its line."""
    starts = np.cumsum([0, *(len(table.frame) for table in tables)])

    def origin(row: Any) -> tuple[Path, str]:
        table = tables[number := int(np.searchsorted(starts, row, "right")) - 1]
        return table.path, table.place(int(table.frame.index[row - starts[number]]))

    try:
        yield pd.concat([table.frame if typed else table.frame.astype(object) for table in tables], ignore_index=True)
    except InputError as error:
        if not isinstance(error.row, int | np.integer):
            raise InputError(f"{', '.join(str(table.path) for table in tables)}: {error}") from error
        path, place = origin(error.row)
        other = " (the other is in {}, {})".format(*origin(error.other)) if isinstance(error, Disagreement) else ""
        raise FileError(path, f"{error}{other}", place) from error
