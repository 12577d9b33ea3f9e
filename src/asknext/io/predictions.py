"""A table of predictions."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from asknext.io.grids import TEXT
from asknext.io.margins import without_margins
from asknext.io.tables import Table, read_table


def read_predictions(path: Path, expected: list[str], text: list[str], numeric: bool) -> Table:
    """Names, the columns in `text` and whole-number classes stay as typed. With no names, the rows count from 0."""
    table = read_table(path, ("item", "id", *expected) if len(expected) > 1 else ())
    table.distinct_columns()
    table = without_margins(table, units=numeric)
    key = table.find("item", "id")
    key = table.labels[0] if key is None and len(table.labels) == 1 and table.frame[table.labels[0]].is_unique else key
    key = "" if key is None and "" in table.columns else key
    kept, numbers = {key, *(table.find(name) for name in text)}, table.numeric_columns()

    def typed(name: str, cells: pd.Series) -> pd.Series:
        if cells.dtype != TEXT or name in kept or name not in numbers:
            return cells
        return table.numbers(name) if numeric or cells.drop_duplicates().str.contains(r"[.,]").any() else cells

    frame = pd.DataFrame({name: typed(name, cells) for name, cells in table.frame.items() if name != key}, copy=False)
    frame.insert(0, "item", range(len(frame)) if key is None else table.text(key))
    return replace(table, frame=frame)
