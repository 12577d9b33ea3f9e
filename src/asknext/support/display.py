"""Tables as text for people to read."""

import html

import numpy as np
import pandas as pd

from asknext.support.errors import printable


def formatted(column: pd.Series) -> list[str]:
    """Floats share a number of decimals, enough for three digits of a typical one."""
    if column.dtype.kind == "b":
        return ["yes" if value else "" for value in column]
    if column.dtype.kind != "f":
        return ["" if blank else printable(value) for value, blank in zip(column, column.isna(), strict=True)]
    sizes = column.abs()[np.isfinite(column) & (column != 0)]
    whole = sizes.empty or (sizes % 1 == 0).all()
    decimals = 0 if whole else int(max(0, 2 - np.floor(np.log10(max(sizes.median(), sizes.max() / 100)))))
    form = ".2e" if decimals > 7 or sizes.max() > 1e12 else f"z.{decimals}f"
    return ["" if np.isnan(value) else format(value, form) for value in column]


def as_html(sentence: str, table: pd.DataFrame) -> str:
    """A result as a notebook shows it."""
    rows = table.to_html(index=False, max_rows=30, float_format="{:.3g}".format, na_rep="")
    return f"<p>{html.escape(sentence)}</p>{rows}"
