"""The matrix of a regression's terms. Formulaic expands and codes them, and is given no factor to run as code."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.classes import level_codes
from asknext.data.dates import holds_dates, seconds_of
from asknext.data.naming import finite_numbers, reject
from asknext.support.arrays import Floats
from asknext.support.errors import InputError, listing, warn
from asknext.support.runtime import require_memory

_MOST_PRODUCTS, _MOST_COLUMNS, _MOST_CROSSED = 100_000, 10_000, 8
# They show whether a column holds dates.
_FIRST_ROWS = 200


def names_in(formula: str) -> set[str] | None:
    """The columns that the terms mention, or None if a dot stands for all of them."""
    with _explained(formula):
        names = _checked(formula)[2]
    return None if "." in names else names


def model_matrix(
    table: pd.DataFrame, formula: str, pool: int | None = None, learnt: dict[str, Any] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """A column for each term, and the table's columns that they use. What stands before a ~ is no term.

    Only the `pool` of so many first rows has a say in centres, scales and knots. A dict that is given as `learnt`
    keeps them, and if it is given again no rows have a say.
    """
    from formulaic import Formula
    from formulaic.parser import DefaultFormulaParser
    from formulaic.parser.types import Factor

    from asknext.support.expressions import Expression

    with _explained(formula):
        response, text, names = _checked(formula)
        if absent := names - {".", *map(str, table)}:
            raise InputError(f"no column is named `{min(absent)}`; the columns are {listing(table)}")
        columns = {str(name): _coded(cells.reset_index(drop=True), pool) for name, cells in table.items()}
        dot = {"__formulaic_variables_available__": [name for name in columns if name not in response]}
        _count_terms(DefaultFormulaParser().get_ast(text), len(columns))
        terms: Any = Formula(text, _context=dot)
        factors = [factor for term in terms for factor in term.factors if factor.eval_method.value != "literal"]
        called = {} if learnt is None else learnt
        if not called:
            called |= {each.expr: Expression(each.expr) for each in factors if each.eval_method.value == "python"}
        used = {name for each in factors for name in (called[each.expr].names if each.expr in called else [each.expr])}
        for name in sorted(used):
            if columns[name].hasnans:
                raise InputError(f"column {name!r} has gaps; fill them in, or leave it out")
        values = dict(columns)
        for written in dict.fromkeys(each.expr for each in factors):
            names = called[written].names if written in called else {written}
            own = {name: _counted(columns[name], written, pool) for name in names}
            if pool and written in called:
                called[written].evaluate({name: cells[:pool] for name, cells in own.items()})
            values[written] = called[written].evaluate(own) if written in called else own[written]
        widths = {name: _width(values[name]) for name in {each.expr for each in factors}}
        _require_room([[widths.get(each.expr, 1) for each in term.factors] for term in terms], len(table))
        for factor in factors:
            factor.eval_method = Factor.EvalMethod.LOOKUP
        matrix = terms.get_model_matrix(pd.DataFrame(index=range(len(table))), context=values, na_action="raise")
    return pd.DataFrame(matrix), [name for name in columns if name in used]


def abridged(pool: pd.DataFrame, formula: str, basis: Floats) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A few rows that stand for the pool in `later_matrix`, and what was learnt from all. `basis` spans its terms."""
    from scipy.linalg import qr

    used = model_matrix(pool, formula, learnt=(learnt := dict[str, Any]()))[1]
    kept = np.arange(len(pool)) < _FIRST_ROWS
    # Rows that tell all the terms apart have every level of every factor.
    kept[qr(basis.T, mode="r", pivoting=True)[1][: basis.shape[1]]] = True
    for cells in (cells for name, cells in pool.items() if str(name) in used):
        if cells.dtype.kind in "iufM":
            kept[[cells.argmin(), cells.argmax()]] = True
        if cells.dtype.kind == "O" or (cells.dtype.kind != "M" and holds_dates(cells)):
            kept |= ~cells.duplicated().to_numpy()
    return pool[kept], learnt


def later_matrix(pool: pd.DataFrame, learnt: dict[str, Any], formula: str, later: pd.DataFrame) -> pd.DataFrame:
    """The same terms for `later` rows."""
    pool, later = pool.copy(deep=False), later.copy(deep=False)
    for name in later:
        if holds_dates(own := pool[name]):
            if own.dtype != later[name].dtype:
                pool[name], later[name] = (each.astype("string").astype(object) for each in (own, later[name]))
        elif own.dtype.kind in "iuf":
            later[name] = finite_numbers(later[name])
        elif own.dtype.kind == "O":
            levels = pd.Index(own.dropna().unique())
            codes = np.nan_to_num(level_codes(levels, later[name]), nan=-1).astype(int)
            reject(later[name], codes < 0, f"is not one of the levels {listing(levels)}, so it has no term")
            later[name] = levels[codes].array
    return model_matrix(pd.concat([pool, later]), formula, len(pool), learnt)[0][len(pool) :]


@contextmanager
def _explained(formula: str) -> Iterator[None]:
    from formulaic.errors import FormulaicError, FormulaicWarning

    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error", category=FormulaicWarning):
            yield
    except (
        FormulaicError,
        FormulaicWarning,
        ValueError,
        SyntaxError,
        TypeError,
        ArithmeticError,
        RuntimeError,
    ) as error:
        cause = re.sub(r"\x1b\[[\d;]*m", "", str(error)).partition("\n")[0]
        raise InputError(f"the formula {formula[:200]!r} cannot be worked out: {cause}") from None


def _checked(formula: str) -> tuple[set[str], str, set[str]]:
    """The names before the ~, the text after it, and the names in that."""
    from formulaic.parser.algos.tokenize import tokenize

    from asknext.support.expressions import Expression, refusal

    tokens: list[Any] = list(tokenize(formula))
    start = next(
        (each.source_start + 1 for each in tokens if each.kind.value == "operator" and each.token[0] == "~"), 0
    )
    response, text, names = set(re.findall(r"(?<=`)[^`]+(?=`)|[\w.]+", formula[:start])), formula[start:], set()
    for token in tokenize(text):
        if text[token.source_start] == "{":
            raise refusal(f"{{{token}}}")
        if token.kind.value == "operator" and {"~", "|"} & set(token.token):
            raise InputError("it has several parts; join its terms with +")
        if token.kind.value == "python":
            names |= Expression(token.token).names
        elif token.kind.value == "name" or token.token == ".":
            names.add(token.token)
    return response, text, names


def _count_terms(node: Any, columns: int) -> int:
    """At most how many there are. Expanding too many would never end."""
    if not hasattr(node, "operator") or node.operator.symbol == ".":
        return columns if hasattr(node, "operator") else 1
    counts, sign = [_count_terms(each, columns) for each in node.args], node.operator.symbol
    count = {"*": sum(counts) + math.prod(counts), ":": math.prod(counts)}.get(sign, sum(counts))
    if sign in ("**", "^"):
        base, power = node.args
        if not str(power).isdecimal() or not int(str(power)):
            raise InputError(f"{sign} must be followed by a whole number from 1 up; put arithmetic in I(...)")
        if not hasattr(base, "operator"):
            warn(f"in a formula, {base}{sign}{power} is just {base}; for its power, write I({base}**{power})")
        count = max(counts[0], 2) ** min(int(str(power)), 20)
    if count > _MOST_PRODUCTS:
        raise InputError(f"it expands to over {_MOST_PRODUCTS:,} products; use fewer interactions")
    return count


def _require_room(widths: list[list[int]], rows: int) -> None:
    """Given the width of each factor of each term. Coding a term takes a step for every subset of its categories."""
    crossed = max((sum(width > 1 for width in term) for term in widths), default=0)
    if (columns := sum(map(math.prod, widths))) > _MOST_COLUMNS or crossed > _MOST_CROSSED:
        raise InputError(f"it spans over {_MOST_COLUMNS:,} columns, or crosses over {_MOST_CROSSED} categories")
    require_memory(24 * columns * rows, "its matrix", "use fewer terms or rows")


def _coded(cells: pd.Series, pool: int | None) -> pd.Series:
    """A category keeps its declared order, whose first level is the baseline. Dates count days from the first."""
    if cells.dtype.kind == "M":
        return (cells - cells[:pool].min()) / pd.Timedelta(days=1)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.cat.remove_unused_categories()
    return cells.astype(object) if cells.dtype.kind == "O" else cells


def _counted(cells: pd.Series, factor: str, pool: int | None) -> pd.Series:
    """Written dates as days from the first, unless the factor makes them categories or compares them with text."""
    name = rf"(?<![\w.])`?{re.escape(str(cells.name))}`?(?![\w.])"
    if cells.dtype == "category" or not holds_dates(cells) or re.match(rf"C\(\s*{name}\s*[,)]", factor):
        return cells
    # Only dates with the year first sort as their text does.
    sign = "[=!<>]=?" if cells.astype(str).str.match(r"\d{4}-\d\d-\d\d").all() else "[=!]="
    if re.search(rf"""{name}\s*{sign}\s*['"]|['"]\s*{sign}\s*{name}""", factor):
        return cells
    [seconds] = seconds_of(cells, both=False)
    # A number such as 20000000 only looks like a date, and so does one that is held against 20240301.
    if cells.dtype != object and (np.isnan(seconds).any() or re.search(r"\b\d{8}\b", factor)):
        return cells
    reject(cells, np.isnan(seconds), f"is not a date, as the others are; correct it, or write C({cells.name})")
    return pd.Series((seconds - seconds[:pool].min()) / 86_400, name=cells.name)


def _width(value: Any) -> int:
    """The levels of a category, the columns of a basis, or 1."""
    coded = getattr(value, "__formulaic_metadata__", None)
    if (coded and coded.kind.value == "categorical") or getattr(value, "dtype", np.dtype(float)).kind == "O":
        return len(set(value))
    return len(value) if isinstance(value, dict) else math.prod(np.shape(value)[1:])
