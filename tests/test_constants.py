"""A benchmark varies a constant by setting it in its module, which only reaches code that looks it up at each call."""

import ast
from pathlib import Path

import pytest

import asknext

SOURCES = sorted(Path(asknext.__file__).parent.rglob("*.py"))
# numba compiles a global in, and `cache` keeps the first result for every later model.
FREEZING = "kernel", "cache", "lru_cache", "njit"


def bound_early(node, early=True):
    """The constants that are read once: at import, as a default argument, or in a compiled or memoised function."""
    if isinstance(node, ast.ImportFrom) and (node.module or "").endswith("constants"):
        yield from (name.name for name in node.names)
    elif isinstance(node, ast.Attribute) and early and ast.unparse(node.value).endswith("constants"):
        yield node.attr
    body = []
    if isinstance(node, ast.Lambda):
        body = [node.body]
    elif isinstance(node, ast.FunctionDef):
        frozen = any(ast.unparse(each).split("(")[0].split(".")[-1] in FREEZING for each in node.decorator_list)
        body, early = ([], True) if frozen else (node.body, early)
    for child in ast.iter_child_nodes(node):
        yield from bound_early(child, early and child not in body)


def test_no_constant_is_bound_before_its_use():
    found = [f"{path}: {name}" for path in SOURCES for name in bound_early(ast.parse(path.read_text("utf-8")))]
    assert not found


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("CURVE = Curve(constants.A)", ["A"]),
        ("from asknext.models.labels.constants import A", ["A"]),
        ("def fit(rounds=constants.A): return constants.B", ["A"]),
        ("class Fit:\n  sd = constants.A\n  @cached_property\n  def mean(self): return constants.B", ["A"]),
        ("@cache\ndef draws(): return constants.A", ["A"]),
        ("fit = lambda: constants.B", []),
    ],
)
def test_each_way_of_binding_early_is_noticed(code, found):
    assert list(bound_early(ast.parse(code))) == found
