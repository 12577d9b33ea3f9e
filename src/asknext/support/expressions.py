"""Arithmetic on a table's columns, in Python's syntax. It is interpreted here, and Python never runs it."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
from formulaic.transforms import TRANSFORMS

from asknext.support.errors import InputError

Evaluator = Callable[[Mapping[str, Any]], Any]

_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
    ast.Invert: np.logical_not,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS = {"I": np.positive} | {
    name: getattr(np, name)
    for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos", "minimum", "maximum")
}
# Formulaic's transforms of one column, with the options that each may be given, in order.
_OPTIONS = {
    "center": (),
    "scale": (),
    "standardize": (),
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree", "include_intercept"),
    "cr": ("df", "knots"),
    "cc": ("df", "knots"),
    "C": ("contrasts", "levels"),
}
_CONTRASTS = re.compile(r"(?:contr\.)?(treatment|sum|helmert|poly|diff)", re.IGNORECASE)
_MOST_DEGREE = 50
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`([^`]*)`""")


def refusal(text: str) -> InputError:
    allowed = ", ".join([*_FUNCTIONS, *_OPTIONS])
    hint = "; write a power as a**2" * ("^" in text)
    return InputError(f"{text!r} is not allowed; use columns, numbers, arithmetic, comparisons and {allowed}{hint}")


class Expression:
    """Making one checks all of it. `evaluate` then takes the columns, of which it needs those in `names`.

    The first columns that it is given set its centres, scales and knots for good.

    >>> hinge = Expression("maximum(`a b` - 2, 0)")
    >>> hinge.names, hinge.evaluate({"a b": [1, 5]}).tolist()
    ({'a b'}, [0.0, 3.0])
    """

    def __init__(self, text: str, states: dict[str, dict] | None = None) -> None:
        self.names: set[str] = set()
        self._text, self._states = text, states or {}
        source = _QUOTED.sub(lambda part: part[0] if part[1] is None else f"Q({part[1]!r})", text)
        try:
            tree = ast.parse(source, mode="eval").body
        except SyntaxError:
            raise refusal(text) from None
        self.evaluate = self._evaluator(tree)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._text, self._states)

    def _evaluator(self, node: ast.expr) -> Evaluator:
        match node:
            case ast.Constant(int() | float() as number):
                return lambda _: float(number)
            case ast.Name() | ast.Attribute() if re.fullmatch(r"[\w.]+", name := ast.unparse(node)):
                # A dot is part of a name, as in a nested record's.
                return self._column(name)
            case ast.Call(ast.Name("Q"), [ast.Constant(str() as name)], []):
                return self._column(name)
            case ast.UnaryOp(sign, operand) if type(sign) in _ARITHMETIC:
                return self._of_numbers(_ARITHMETIC[type(sign)], [operand])
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return self._of_numbers(_ARITHMETIC[type(sign)], [left, right])
            case ast.Compare(left, signs, others) if set(map(type, signs)) <= set(_COMPARISONS):
                return self._comparison([_COMPARISONS[type(sign)] for sign in signs], [left, *others])
            case ast.Call(function, [first, *rest] as operands, keywords):
                name = ast.unparse(function).removeprefix("np.")
                if name in _FUNCTIONS and len(operands) == _FUNCTIONS[name].nin and not keywords:
                    return self._of_numbers(_FUNCTIONS[name], operands)
                given = dict(zip(_OPTIONS.get(name, ()), rest, strict=False)) | {k.arg: k.value for k in keywords}
                if name in _OPTIONS and set(given) <= set(_OPTIONS[name]) and len(given) == len(rest) + len(keywords):
                    column, options = self._evaluator(first), {str(key): _option(key, given[key]) for key in given}
                    options |= {"_state": self._states.setdefault(ast.unparse(node), {})} if name != "C" else {}
                    return lambda columns: TRANSFORMS[name](column(columns), **options)
        raise refusal(ast.unparse(node))

    def _column(self, name: str) -> Evaluator:
        self.names.add(name)
        return operator.itemgetter(name)

    def _of_numbers(self, function: np.ufunc, operands: list[ast.expr]) -> Evaluator:
        """In floats, a huge power is infinite at once, and no text can be repeated."""
        parts = [self._evaluator(each) for each in operands]
        return lambda columns: function(*(np.asarray(part(columns), float) for part in parts)).astype(float)

    def _comparison(self, tests: list[Callable[[Any, Any], Any]], operands: list[ast.expr]) -> Evaluator:
        parts = [_fixed(each.value) if isinstance(each, ast.Constant) else self._evaluator(each) for each in operands]

        def compared(columns: Mapping[str, Any]) -> Any:
            values = [part(columns) for part in parts]
            return np.asarray(reduce(operator.and_, map(operator.call, tests, values, values[1:])), float)

        return compared


def _fixed(value: object) -> Evaluator:
    return lambda _: value


def _option(name: str | None, node: ast.expr) -> Any:
    """A literal, or for C a coding such as Treatment('oak')."""
    try:
        if name == "contrasts":
            call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
            if not (coding := _CONTRASTS.fullmatch(ast.unparse(call.func))):
                raise ValueError
            settings = map(ast.literal_eval, [*call.args, *(keyword.value for keyword in call.keywords)])
            return getattr(TRANSFORMS["contr"], coding[1].lower())(*settings)
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        raise refusal(ast.unparse(node)) from None
    if name in ("degree", "df") and value not in range(_MOST_DEGREE + 1):
        raise InputError(f"{name} must be a whole number up to {_MOST_DEGREE}, not {ast.unparse(node)}")
    return value
