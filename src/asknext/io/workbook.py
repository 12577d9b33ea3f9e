"""Excel workbooks: a plain table, and a sheet for an expert to fill in."""

import datetime
import re
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.utils.indexed_list import IndexedList
from openpyxl.worksheet.datavalidation import DataValidation
from rich.cells import cell_len

from asknext.io.json_text import single_value
from asknext.problem.outcomes import Prompt
from asknext.problem.slips import CANNOT_TELL
from asknext.support.errors import InputError

# Excel's own limits.
_ROWS, _COLUMNS, _CELL_CHARACTERS, _TALLEST = 1_048_576, 16_384, 32_767, 409
_LINK = re.compile(r"https?://\S{1,2000}")
_NARROWEST, _WIDEST, _LINE_POINTS = 10, 70, 15
_PROMPTS = {
    "number": f"Type the true number, or choose '{CANNOT_TELL}'.",
    "class": f"Choose or type the true class, or '{CANNOT_TELL}'.",
    "tags": f"Choose a tag, or type several with + between them, or choose '{CANNOT_TELL}'.",
}


class _OrderedFont(Font):
    """openpyxl writes a font's properties in an order that Microsoft's schema does not allow."""

    __elements__ = ("b", "u", "sz", "color", "name", "family", "scheme")
    __nested__ = Font.__nested__


def _new_book(write_only: bool = False) -> Any:
    book = openpyxl.Workbook(write_only)
    # There is no public way to replace the first font, which every plain cell has.
    book._fonts = IndexedList([_OrderedFont("Calibri", 11, family=2, scheme="minor")])  # noqa: SLF001
    return book


def _rows(frame: pd.DataFrame) -> list[list[Any]]:
    if len(frame) >= _ROWS or frame.shape[1] > _COLUMNS:
        raise InputError("the table is too large for a worksheet; write .csv or .parquet")
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]
    return [[value if _is_native(value) else _text(value) for value in row] for row in rows]


def _is_native(value: object) -> bool:
    """Excel has no time zones, no dates before 1900, and 15 digits. openpyxl leaves infinity blank."""
    if isinstance(value, datetime.date | datetime.time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    if isinstance(value, int | np.integer):
        return abs(int(value)) < 10**15
    return value is None or isinstance(value, float | np.floating | np.bool_ | Decimal | datetime.timedelta)


def _text(value: object) -> str:
    if ILLEGAL_CHARACTERS_RE.search(text := str(single_value(value))) or len(text) > _CELL_CHARACTERS:
        fault = "control characters" if len(text) <= _CELL_CHARACTERS else f"cells of {len(text):,} characters"
        raise InputError(f"a worksheet cannot hold the {fault} in this table; write .csv or .parquet")
    return text


def _cell(sheet: Any, value: object) -> Any:
    """Text stays text, whatever it starts with."""
    cell = WriteOnlyCell(sheet, value)
    if isinstance(value, str):
        cell.data_type, cell.number_format = "s", "@"
    return cell


def write_plain(frame: pd.DataFrame, path: Path | BinaryIO) -> None:
    rows, book = _rows(frame), _new_book(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([_cell(sheet, value) if isinstance(value, str) else value for value in row])
    book.save(path)


def write_sheet(frame: pd.DataFrame, question: Prompt, path: Path | BinaryIO) -> None:
    """The columns after `value` are hidden, but lie inside the filter, so that they follow their rows in a sort."""
    answer = frame.columns.get_loc("value")
    legible = {name: frame[name].astype(object).map(_legible, na_action="ignore") for name in frame.columns[1:answer]}
    frame = pd.DataFrame({**frame, **legible, "item": frame["item"].map(str)})
    rows, book = _rows(frame), _new_book()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Items", "B2"
    for row in rows:
        sheet.append([_cell(sheet, value) for value in row])
    sheet.auto_filter.ref = sheet.dimensions
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0
    sheet.page_setup.orientation, sheet.print_title_rows = "landscape", "1:1"
    lines = np.ones(len(rows))
    for position, cells in enumerate(sheet.columns):
        typed = [CANNOT_TELL, *question.choices] if position == answer else [cell.value for cell in cells[1:]]
        column = sheet.column_dimensions[get_column_letter(position + 1)]
        column.width, column.hidden = _width(cells[0].value, typed), position > answer
        _style(cells)
        if position < answer:
            lines = np.maximum(lines, [_lines(str(cell.value), column.width) for cell in cells])
    # LibreOffice does not fit the rows to wrapped text by itself.
    for number, count in enumerate(lines.tolist(), 1):
        sheet.row_dimensions[number].height = min(_LINE_POINTS * count + 4, _TALLEST)
    _ask(book, list(sheet.columns)[answer][1:], question)
    book.save(path)


def _legible(value: object) -> object:
    """The user's own columns are only for reading, so what a cell cannot hold may go."""
    if isinstance(value, int | float | np.number):
        return value
    return ILLEGAL_CHARACTERS_RE.sub(" ", str(value))[:_CELL_CHARACTERS]


def _width(header: object, values: list[object]) -> int:
    """With room for the buttons of the filter and the drop-down."""
    longest = max(cell_len(str(value)) for value in [header, *values])
    return int(np.clip(longest + 5, _NARROWEST, _WIDEST))


def _lines(text: str, width: float) -> int:
    """Words wrap early, so a line holds a little less than its width."""
    return sum(1 + int(cell_len(line) / (0.95 * width)) for line in text.split("\n"))


def _style(column: tuple[Any, ...]) -> None:
    wrapped, rule = Alignment(wrap_text=True, vertical="top"), Border(bottom=Side("thin", color="D9D9D9"))
    column[0].font = _OrderedFont("Calibri", 11, bold=True, color="FFFFFF")
    column[0].fill = PatternFill("solid", fgColor="1F3A5F")
    for cell in column[1:]:
        cell.alignment, cell.border = wrapped, rule
        if isinstance(cell.value, str) and _LINK.fullmatch(cell.value):
            cell.hyperlink, cell.font = cell.value, _OrderedFont("Calibri", 11, color="0B57D0", underline="single")


def _ask(book: Any, cells: tuple[Any, ...], question: Prompt) -> None:
    """The choices lie on a hidden sheet, since a list within a rule can hold no comma and only 255 characters."""
    choices = book.create_sheet("Choices")
    choices.sheet_state = "hidden"
    for choice in *question.choices, CANNOT_TELL:
        choices.append([_cell(choices, _legible(choice))])
    rule = DataValidation("list", f"Choices!$A$1:$A${choices.max_row}", allow_blank=True)
    rule.showInputMessage, rule.prompt = True, _PROMPTS[question.form]
    rule.showErrorMessage = question.form == "class" and len(question.choices) > 1
    rule.errorStyle, rule.error = "stop" if question.closed else "warning", "This is not one of the classes so far."
    for cell in cells:
        cell.fill = PatternFill("solid", fgColor="FFF8DC")
        # A class such as 1-2 or 007 must not become a date or a number.
        cell.number_format = "General" if question.form == "number" else "@"
    if cells:
        rule.add(f"{cells[0].coordinate}:{cells[-1].coordinate}")
        book.active.add_data_validation(rule)
