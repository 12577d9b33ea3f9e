"""Columns of numbers that name or count the rows, and would ruin any distance between them."""

import re

import numpy as np
import pandas as pd

from asknext.data.dates import holds_dates
from asknext.support.errors import warn

_COUNTER = re.compile(r"(?i:index|row|unnamed.*|__index_level_0__|level_0|)")
_NAME = re.compile(
    rf"(?i:(.*[\W_])?(id|idx|uid|uuid|key|sku)|id[\W_].*)|{_COUNTER.pattern}|.*[a-z]I[dD]"
    r"|(?i:(row|sample|record|serial|case|subject|patient|order|item|doc|user|customer)[\W_]?(id|no|nr|num|number)\.?)"
)


def named_as_identifier(name: object) -> bool:
    return bool(_NAME.fullmatch(str(name)))


def named_as_counter(name: object) -> bool:
    """Such a column is written anew with each file, so two files that have one need not number their rows alike."""
    return bool(_COUNTER.fullmatch(str(name)))


def has_fractions(cells: pd.Series) -> bool:
    """As a measurement such as refractive_idx has."""
    numbers = pd.to_numeric(cells.iloc[:2000].astype(str).str.replace(",", "."), errors="coerce")
    return bool((numbers.astype(float) % 1 > 0).any())


def is_identifier(cells: pd.Series, distinct: float = 1) -> bool:
    return named_as_identifier(cells.name) and cells.nunique() >= distinct * len(cells) and not has_fractions(cells)


def counts_rows(cells: pd.Series) -> bool:
    return len(cells) > 9 and steps_by_one(cells) and cells.array[0] in (0, 1)


def steps_by_one(cells: pd.Series) -> bool:
    heads = (each.to_numpy(float, na_value=np.nan) for each in (cells.array[:3], cells.array))
    return cells.dtype.kind in "iuf" and all((np.diff(each) == 1).all() for each in heads)


def warn_of_identifiers(features: pd.DataFrame, remedy: str) -> None:
    """Of features that may be none: by their name, or as whole numbers that all differ and look like a code."""
    head = features.iloc[:2000].select_dtypes("number", exclude="timedelta")
    if head.shape[1] < 2 or len(head) < 10:
        return
    values = head.to_numpy(float, na_value=np.nan)
    whole = ((values == np.round(values)) & (np.abs(values) < 1e20)).all(axis=0)
    for name, cells in head.loc[:, whole].items():
        stands_out = whole.sum() == 1 or (cells.min() >= 10_000 and cells.astype(str).str.len().nunique() == 1)
        stands_out = stands_out and not holds_dates(cells)
        if is_identifier(cells) or counts_rows(cells) or (stands_out and len(cells) >= 30 and cells.is_unique):
            warn(f"column {str(name)!r} looks like an identifier, and is used as a feature; if it is one, {remedy}")
