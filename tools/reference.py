"""Write the Python reference, below its introduction, from the signatures and docstrings of the public names."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

import asknext
from asknext import mixtures
from asknext.criteria.goals.goal import Goal
from asknext.models.base import BaseModel

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/python.md"

# How the layers talk to a model, which is not for users.
_INTERNAL = {
    *("adjusted", "allocation", "among", "catalogue", "contest", "count", "covariance", "curved", "default_audit"),
    *("default_exchange", "expected_information", "factor_graph", "forecast", "gaussian", "gaussian_relaxation"),
    *("information_at_mode", "known", "laplacian_field", "later_readings", "map", "nested_risk", "outcome", "outlook"),
    *("places", "predicts_unaided", "residual_information", "sample", "scene", "score_information", "study"),
    *("chances_above", "checked", "prospects", "surface"),
    *("guide", "territories", "with_mean", "with_open_classes", "words"),
}
# The same for a mixture.
_FITTING = {"in_units", "log_joint", "matrices", "maximise", "model_length", "prepare", "scores", "statistics"}
_METHODS = "predict", "condition", "estimate"
_OF_EVERY_MODEL = {*_METHODS, "default_criterion", "items"}
# A user gets these from a function.
_NOT_CALLED = {"Backtest", "GaussianField", "Plan", "RowSelection"}
_SECTION = re.compile(r"(?m)^(\w+)\n-{3,}\n")
_WIDTH = 100
_MARK = "<!-- `make manual` writes the rest from the docstrings. Edit those. -->"


class Entry(NamedTuple):
    """A public name. `signature` is empty if it is not called."""

    name: str
    thing: Any
    signature: str

    @property
    def members(self) -> list["Entry"]:
        if not inspect.isclass(self.thing) or issubclass(self.thing, Exception):
            return []
        if issubclass(self.thing, Goal):
            return []
        hidden = _INTERNAL | _OF_EVERY_MODEL if issubclass(self.thing, BaseModel) else _FITTING
        if issubclass(self.thing, BaseEstimator):
            hidden = set(dir(self.thing)) - {"fit", "predict", "predict_proba"}
        names = {*dir(self.thing), *getattr(self.thing, "__dataclass_fields__", ())} - hidden
        return [self.member(name) for name in sorted(names) if not name.startswith("_")]

    def member(self, name: str) -> "Entry":
        found = getattr(self.thing, name, None)
        return Entry(name, found, _signature(found) if callable(found) else "")

    @property
    def doc(self) -> str:
        """A plain attribute has none of its own, and is described by its class."""
        return (inspect.getdoc(self.thing) or "") if callable(self.thing) or isinstance(self.thing, property) else ""


def _signature(function: Any) -> str:
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature([each for each in parameters if each.name != "self"]))


def entries() -> Iterator[Entry]:
    for prefix, module in ("", asknext), ("mixtures.", mixtures):
        for name in module.__all__:
            found = getattr(module, name)
            bare = name in _NOT_CALLED or (inspect.isclass(found) and issubclass(found, Exception))
            yield Entry(prefix + name, found, "" if bare else _signature(found))


def _part(entry: Entry) -> str:
    if entry.name.startswith("mixtures."):
        return "Mixtures"
    if not inspect.isclass(entry.thing) or entry.name == "Loop":
        return "Functions"
    if issubclass(entry.thing, Exception):
        return "Errors and warnings"
    if issubclass(entry.thing, Goal):
        return "Goals"
    if issubclass(entry.thing, BaseEstimator):
        return "Estimators"
    return "Models" if entry.signature or issubclass(entry.thing, BaseModel) else "Results"


def markdown(docstring: str) -> list[str]:
    """Its prose as one paragraph, and then a list entry for each name that it describes. Doctests are left out."""
    prose, *sections = _SECTION.split(docstring)
    entries = []
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Parameters", "Attributes"):
            entries += [_entry(*found) for found in re.findall(r"(?m)^(\S.*)\n((?:    .*\n)+)", body + "\n")]
        elif title == "Returns":
            entries.append(f"- Returns: {_prose(body)}")
    return [_prose(prose), *entries]


def _entry(names: str, meaning: str) -> str:
    return f"- {', '.join(f'`{name}`' for name in names.split(', '))}: {_prose(meaning)}"


def _prose(text: str) -> str:
    return _escaped(" ".join(text.partition(">>>")[0].split()))


def _escaped(text: str) -> str:
    """Outside code, these would be read as markup."""
    return re.sub(r"`[^`]*`|[<*]", lambda found: {"<": "&lt;", "*": r"\*"}.get(found[0], found[0]), text)


def _described(entry: Entry) -> Iterator[str]:
    yield f"### {_title(entry)}"
    if entry.signature:
        yield f"```text\n{textwrap.fill(entry.name + entry.signature, _WIDTH, subsequent_indent='    ')}\n```"
    yield from _paragraphs(markdown(entry.doc))


def _members(members: list[Entry]) -> Iterator[str]:
    for member in (each for each in members if each.signature or each.doc):
        prose, *entries = markdown(member.doc)
        yield from _paragraphs([f"**`.{member.name}{member.signature}`** {prose}", *entries])


def _paragraphs(lines: list[str]) -> tuple[str, str]:
    return lines[0], "\n".join(lines[1:])


def _own_versions(model: Entry) -> list[Entry]:
    """Those of every model's methods that this one describes in its own words."""
    shared = Entry("", BaseModel, "")
    return [model.member(name) for name in _METHODS if model.member(name).doc != shared.member(name).doc]


def _title(entry: Entry) -> str:
    """Without the word, Backtest and backtest would share an anchor."""
    return "class " * inspect.isclass(entry.thing) + entry.name


def reference() -> str:
    parts: dict[str, list[Entry]] = {
        name: []
        for name in ("Functions", "Results", "Models", "Goals", "Estimators", "Mixtures", "Errors and warnings")
    }
    for entry in entries():
        parts[_part(entry)].append(entry)
    blocks = [PAGE.read_text("utf-8").partition(_MARK)[0] + _MARK]
    for part, found in parts.items():
        blocks.append(f"## {part}")
        if part == "Models":
            blocks += ["### Every model", "Each has `predict()`, the name of its `default_criterion`, and these."]
            blocks += _members([Entry("", BaseModel, "").member(name) for name in ("items", *_METHODS[1:])])
        for entry in found:
            is_model = inspect.isclass(entry.thing) and issubclass(entry.thing, BaseModel)
            blocks += [*_described(entry), *_members(entry.members + (_own_versions(entry) if is_model else []))]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
