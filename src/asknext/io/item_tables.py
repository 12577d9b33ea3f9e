"""The table with the terms of each item."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from asknext.data.keys import keys_of
from asknext.data.naming import ITEM_NAMES
from asknext.data.places import LATITUDES, LONGITUDES
from asknext.io.tables import Table, read_table
from asknext.problem.matching import POSITION
from asknext.support.errors import FileError, listing

_AMOUNTS = ("cost", "weight", "noise", "x", "y", "lon", "lat")
_WORDS = ("allowed", "required", "group")


def read_items(path: Path) -> Table:
    """The columns that mean something, typed, and then the user's own."""
    table = read_table(path, (*ITEM_NAMES, *_AMOUNTS, *_WORDS))
    # An identifier stays under its own heading too, by which it is matched.
    named = table.find(*ITEM_NAMES)
    own = [] if named else [*keys_of(table.frame, table.labels), *table.columns.intersection([POSITION])][:1]
    used = [] if own else [table.require(*ITEM_NAMES)]
    columns = {"item": table.text([*own, *used][0])}
    for name in (*_AMOUNTS, *_WORDS):
        if (found := table.find(name, f"{name}s", *{"lon": LONGITUDES, "lat": LATITUDES}.get(name, []))) is not None:
            columns[name] = table.numbers(found) if name in _AMOUNTS else table.text(found)
            used.append(found)
    if (z := table.find("z")) in table.numeric_columns():
        columns["z"], used = table.numbers(z), [*used, z]
    # A column of text is there for the expert. Numbers alone are more likely a term under another name.
    if len(columns) == 1 and not set(table.columns) - {*own, *used, *table.numeric_columns()}:
        raise FileError(path, f"none of the columns is one of {listing(_AMOUNTS + _WORDS)}")
    return replace(table, labels=own, frame=pd.concat([pd.DataFrame(columns), table.others([*used, *columns])], axis=1))
