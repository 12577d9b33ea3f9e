"""An example's true values stand in for the expert."""

from collections.abc import Mapping
from itertools import dropwhile
from pathlib import Path

import pandas as pd

from asknext.examples.sets import EXAMPLES
from asknext.io.files import replacing
from asknext.io.tables import read_table
from asknext.io.write import write_table
from asknext.support.errors import FileError, InputError


def fill_in(path: Path, example: str) -> int:
    """Fill in a sheet's blanks, and count them."""
    truth, sheet = _truth(example), read_table(path).frame
    if not {"item", "value"} <= {*sheet}:
        raise FileError(path, "this is no sheet, since it lacks the column 'item' or 'value'; write one with --sheet")
    if (answers := sheet["item"].astype(str).map(truth)).isna().any():
        raise FileError(path, f"its items are not those of the example {example!r}")
    blank = sheet.value.isna()
    if blank.any() and path.suffix.lower() == ".xlsx":
        _fill_workbook(path, dict(zip(sheet["item"][blank], answers[blank], strict=True)))
    elif blank.any():
        write_table(sheet.assign(value=answers.where(blank, sheet.value)), path)
    return int(blank.sum())


def _truth(example: str) -> pd.Series:
    for name, table in EXAMPLES[example].files().items():
        if name.endswith("-truth.csv") and isinstance(table, pd.DataFrame):
            return table.astype(str).set_index("item").value
    raise InputError(f"the example {example!r} has no true values to fill in")


def _fill_workbook(path: Path, values: Mapping[str, str]) -> None:
    """In place, as an expert would, so that its hidden columns stay hidden."""
    import openpyxl

    book = openpyxl.load_workbook(path)
    header, *rows = dropwhile(lambda row: "value" not in [cell.value for cell in row], book.worksheets[0].iter_rows())
    for row in ({heading.value: cell for heading, cell in zip(header, each, strict=True)} for each in rows):
        row["value"].value = values.get(str(row["item"].value), row["value"].value)
    with replacing(path, precious=True) as scratch:
        book.save(scratch)
