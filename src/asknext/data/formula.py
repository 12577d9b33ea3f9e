"""The matrix of a regression's terms."""

import re

import numpy as np
import pandas as pd

from asknext.support.errors import InputError, warn


def model_matrix(table: pd.DataFrame, formula: str) -> tuple[pd.DataFrame, list[str]]:
    """A column for each term, and the table's columns that they use. What stands before a ~ is passed over."""
    import formulaic

    terms = formula.rpartition("~")[2]
    if power := re.search(r"(\w+)\s*(?:\^|\*\*)\s*(\d)", re.sub(r"\w\(.*?\)|\{.*?\}", "", terms)):
        warn(f"in a formula, {power[0]} is just {power[1]}; for its power, write I({power[1]}**{power[2]})")
    text = {name: object for name, dtype in table.dtypes.items() if dtype.kind == "O"}
    try:
        data = table.astype(text).rename(columns=str).reset_index(drop=True)
        with np.errstate(all="ignore"):
            matrix = formulaic.model_matrix(terms, data, context={}, na_action="raise")
    except (formulaic.errors.FormulaicError, ValueError, SyntaxError, TypeError) as error:
        cause = re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()[0]
        hint = "; write a power as a**2" * ("^" in terms)
        raise InputError(f"the formula {formula!r} cannot be worked out: {cause}{hint}") from None
    if not isinstance(matrix, formulaic.ModelMatrix):
        raise InputError(f"the formula {formula!r} has several parts; join its terms with +")
    used = {str(name) for name in matrix.model_spec.variables_by_source.get("data", ())}
    return pd.DataFrame(matrix), [name for name in map(str, table) if name in used]
