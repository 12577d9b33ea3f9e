"""Writing result tables, whole or not at all."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from asknext.io.cells import defused
from asknext.io.files import about, replacing
from asknext.support.errors import InputError

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def as_csv(frame: pd.DataFrame, delimiter: str = ",") -> str:
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "iufbM":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(defused))
    return str(safe.rename(columns=defused).to_csv(sep=delimiter, index=False, lineterminator="\n"))


def _delimited(delimiter: str) -> Callable[[pd.DataFrame, Path], object]:
    def write(frame: pd.DataFrame, path: Path) -> None:
        text = as_csv(frame, delimiter)
        # Without the mark, Excel garbles every accent.
        path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")

    return write


def _plain_rows(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).where(frame.notna(), None)


def _json(frame: pd.DataFrame, path: Path) -> None:
    records = _plain_rows(frame).to_dict("records")
    path.write_text(json.dumps(records, indent=1, ensure_ascii=False, default=str) + "\n", encoding="utf-8")


def _workbook(frame: pd.DataFrame, path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise InputError("the table is too large for a worksheet; write .csv or .parquet")
    rows = [list(frame.columns), *_plain_rows(frame).to_numpy().tolist()]
    if any(isinstance(value, str) and ILLEGAL_CHARACTERS_RE.search(value) for row in rows for value in row):
        raise InputError("a worksheet cannot hold the control characters in this table; write .csv or .parquet")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type, text.number_format = "s", "@"
        return text

    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(path)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".json": _json,
    ".xlsx": _workbook,
    ".parquet": lambda frame, path: frame.to_parquet(path, index=False),
}


def write_table(frame: pd.DataFrame, path: Path) -> None:
    with about(path), replacing(path) as scratch:
        WRITERS[path.suffix.lower()](frame, scratch)
