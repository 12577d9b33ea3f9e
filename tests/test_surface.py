"""The public interface, and the reference that is made from it."""

import inspect
import re
from pathlib import Path

from reference import PAGE, entries, markdown, reference

# The reference explains these once, for all.
EVERYWHERE = {"self", "model", "rng", "ax"}


def test_the_public_surface_is_the_promised_one():
    """Each line of surface.txt is a promise. It is edited by hand, so that no script can break one."""
    lines = []
    for entry in entries():
        lines += [entry.name + entry.signature, *(f"    .{each.name}{each.signature}" for each in entry.members)]
    assert lines == Path(__file__).with_name("surface.txt").read_text().splitlines()


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run make manual"


def test_the_reference_has_every_promised_signature():
    page = " ".join(PAGE.read_text("utf-8").split())
    for line in Path(__file__).with_name("surface.txt").read_text().splitlines():
        assert "(" not in line or line.strip() in page


def test_every_name_and_parameter_is_described():
    missing = set()
    for entry in entries():
        for each in entry, *entry.members:
            if not (each.doc or re.search(rf"(?m)^(\w+, )*{each.name}(, \w+)*$", entry.doc)):
                missing.add(f"{entry.name}.{each.name}")
            parameters = set(inspect.signature(each.thing).parameters) - EVERYWHERE if each.signature else ()
            listed = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\w+(?:, \w+)*$|`\w+`", each.doc))))
            missing |= {f"{entry.name}.{each.name}({name})" for name in parameters if name not in listed}
    assert not missing


def test_a_docstring_becomes_markdown():
    docstring = "Is a < `b<c`?\n\nParameters\n----------\na, b\n    One |\n    two.\n\nExamples\n--------\n>>> 1\n1"
    assert markdown(docstring) == ["Is a &lt; `b<c`?", "- `a`, `b`: One | two."]
