"""The text of cells: numbers as people write them, and text that a spreadsheet would run."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asknext.data.naming import reject, reject_as_numbers
from asknext.data.numerals import plain_numbers
from asknext.support.arrays import Floats

GAPS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?")
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_FORMULA = r"'*[=+\-@\t\r]"


def _written_with(decimal: str, grouping: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping} '’\x{{a0}}\x{{202f}}][0-9]{{3}})+)"
    return rf"^[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


def _matches(cells: pd.Series, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(pa.array(cells, pa.large_string()), pattern).fill_null(False))


def looks_numeric(cells: pd.Series) -> np.ndarray:
    if (numbers := plain_numbers(cells)) is not None:
        return ~np.isnan(numbers)
    cells = cells.str.replace("−", "-")
    return _matches(cells, _written_with(".", ",")) | _matches(cells, _written_with(",", "."))


def parse_numbers(cells: pd.Series, usual_decimal: str | None) -> Floats:
    """Floats, with NaN for gaps. The cells decide together whether their decimal mark is a point or a comma.

    `usual_decimal` is the mark that goes with the file's delimiter. It settles 1,234 or 1.234 only in favour of a
    fraction, since people seldom group thousands in data.
    """
    if usual_decimal != "," and (numbers := plain_numbers(cells)) is not None:
        return numbers
    numbers, given = np.full(len(cells), np.nan), (cells.notna() & ~cells.str.lower().isin(GAPS)).to_numpy()
    text = cells[given]
    if usual_decimal == "," or not _matches(text, rf"^{_PLAIN}$").all():
        text = _with_decimal_points(text, usual_decimal)
    numbers[given] = np.asarray(pa.array(text, pa.large_string()).cast(pa.float64()))
    reject(cells, np.isinf(numbers), "is not a finite number")
    return numbers


def _with_decimal_points(typed: pd.Series, usual: str | None) -> pd.Series:
    text = typed.str.replace("−", "-")
    point, comma = _matches(text, _written_with(".", ",")), _matches(text, _written_with(",", "."))
    reject_as_numbers(typed, ~point & ~comma)
    if point.all() and comma.all():
        decimal, other = (",", ".") if usual == "," else (".", ",")
        doubt = "could be a fraction or have a thousands separator; save the numbers without separators, or as .xlsx"
        reject(typed, text.str.contains(other, regex=False).to_numpy(bool), doubt)
    else:
        decimal, fits = (".", point) if point.sum() >= comma.sum() else (",", comma)
        reject(typed, ~fits, f"does not use the decimal mark {decimal!r} of the other numbers")
    return text.str.replace(f"[^0-9eE+{decimal}-]", "", regex=True).str.replace(",", ".")


def defused(text: object) -> object:
    """Text that a spreadsheet would take for a formula, with the apostrophe that keeps it text.

    >>> defused("=1+1"), defused("-5")
    ("'=1+1", '-5')
    """
    risky = isinstance(text, str) and re.match(_FORMULA, text) and not re.fullmatch(rf"{_PLAIN}|[+-]", text)
    return f"'{text}" if risky else text


def restored(cells: pd.Series) -> pd.Series:
    """Undo `defused`."""
    if not cells.str.startswith("'").any():
        return cells
    return cells.mask(_matches(cells, f"^'{_FORMULA}"), cells.str[1:])
