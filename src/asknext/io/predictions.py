"""A table of predictions."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from asknext.data.features import wanted_by
from asknext.data.keys import Naming
from asknext.io.grids import TEXT
from asknext.io.margins import without_margins
from asknext.io.tables import Table, read_table


def read_predictions(
    path: Path, expected: list[str], scored: list[str], text: list[str], numeric: bool
) -> tuple[Table, Naming]:
    """Identifiers, the columns in `text` and whole-number classes stay as typed."""
    table = read_table(path, ("item", "id", *expected) if len(expected) > 1 else ())
    table.distinct_columns()
    table = without_margins(table, units=numeric)
    wanted, formerly = wanted_by(expected, None, None), ["item", "id", *table.labels, ""]
    frame, naming = table.named(wanted=wanted, strict=("item", "id"), formerly=formerly, scored=scored)
    kept, numbers = {*naming.identifiers, *(table.find(name) for name in text)}, table.numeric_columns()

    def typed(name: str, cells: pd.Series) -> pd.Series:
        if cells.dtype != TEXT or name in kept or name not in numbers:
            return cells
        return table.numbers(name) if numeric or cells.drop_duplicates().str.contains(r"[.,]").any() else cells

    columns = {name: typed(name, cells) for name, cells in frame.items()}
    return replace(table, frame=pd.DataFrame(columns, frame.index, copy=False)), naming
