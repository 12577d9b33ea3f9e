"""A command's options are the annotated parameters of the functions that make it up, and of their dataclasses."""

import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from typer.models import OptionInfo

from asknext.support.errors import FileError

Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class PathRole:
    """What a command does with a path. Every path is annotated with one, so that no output can go unguarded.

    An output's name ends in one of the `suffixes`, or in that of any format for tables if it is `tabular`.
    """

    noun: str
    suffixes: tuple[str, ...] = ()
    tabular: bool = False


INPUT, VALUES = PathRole("an input"), PathRole("a file of true values")
INPUT_OR_WORDS = PathRole("a file, or words in its place")
NEW_ROWS = PathRole("an input, or a folder of parts that may hold its own estimates too")
TABLE, PAGE = PathRole("an output table", tabular=True), PathRole("a report", (".html", ".htm"))
TABLE_OR_MAP = PathRole("an output table", (".geojson", ".ris"), tabular=True)
SHEET = PathRole("a sheet", tabular=True)
LOG = PathRole("a sheet to answer in", (".csv", ".tsv", ".xlsx", ".parquet"))
FOLDER = PathRole("a folder for outputs")


@dataclass(frozen=True)
class Options:
    parameters: Mapping[str, inspect.Parameter]

    @classmethod
    def of(cls, *functions: Function) -> "Options":
        """Raises TypeError if two options share a name or a flag, or if a path has no role."""
        found = [parameter for function in functions for parameter in _declared(function)]
        for parameter in found:
            if Path in _types(parameter.annotation) and not _role(parameter):
                raise TypeError(f"the path {parameter.name!r} needs a role, such as INPUT or TABLE")
        names = Counter(name for parameter in found for name in {parameter.name, *_flags(parameter)})
        for name, count in names.items():
            if count > 1:
                raise TypeError(f"{count} options of one command are named {name!r}")
        return cls({each.name: each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in found})

    def paths(self, given: Mapping[str, Any], *roles: PathRole) -> list[Path]:
        values = [given.get(name) for name, parameter in self.parameters.items() if _role(parameter) in roles]
        lists = (value if isinstance(value, list | tuple) else [value] for value in values if value is not None)
        return [path for each in lists for path in each]

    def guard(self, given: Mapping[str, Any]) -> None:
        """Refuse, before any work, an output that is misnamed or that would destroy an input."""
        from asknext.io.files import check_outputs
        from asknext.io.write import WRITERS, is_blank_sheet

        for role in TABLE, TABLE_OR_MAP, PAGE, SHEET, LOG:
            for path in self.paths(given, role):
                if path.suffix.lower() not in (suffixes := [*WRITERS] * role.tabular + [*role.suffixes]):
                    raise FileError(path, f"the name of {role.noun} must end in one of {', '.join(suffixes)}")
        inputs = [file for path in self.paths(given, INPUT, VALUES) for file in (path, *path.rglob("*"))]
        inputs += [Path(words) for words in self.paths(given, INPUT_OR_WORDS) if names_a_file(words)]
        outputs = self.paths(given, TABLE, TABLE_OR_MAP, PAGE, SHEET)
        for path in self.paths(given, NEW_ROWS):
            from asknext.io.parts import is_prediction

            earlier = {each.resolve() for each in outputs if path.is_dir() and each.is_file() and is_prediction(each)}
            inputs += [path, *(file for file in path.rglob("*") if file.resolve() not in earlier)]
        check_outputs(outputs, inputs)
        # Such a sheet is resumed, so it may be among the known values too.
        check_outputs(self.paths(given, LOG), [path for path in inputs if path not in self.paths(given, VALUES)])
        for path in self.paths(given, SHEET):
            if path.exists() and not is_blank_sheet(path):
                raise FileError(path, "this file exists and is not a blank sheet; choose another name")

    def spelt(self, given: Mapping[str, Any]) -> list[str]:
        """The arguments that would give these options those values."""
        words = []
        for name, parameter in self.parameters.items():
            if (value := given.get(name, parameter.default)) == parameter.default:
                continue
            # Of a pair such as --exchange/--no-exchange, the longer says no.
            flags = sorted(_flags(parameter), key=len)
            flag = [flags[-(value is False)]] * isinstance(get_args(parameter.annotation)[1], OptionInfo)
            for each in value if isinstance(value, list | tuple) else [value]:
                text = str(each).removesuffix(".0") if isinstance(each, float) else str(each)
                # Path drops the ./ that kept such a name from being read as an option.
                text = f"./{text}" if isinstance(each, Path) and text.startswith("-") else text
                words += flag if isinstance(each, bool) else [*flag, text]
        return words


def names_a_file(words: str | Path) -> bool:
    """A long list of names is too long for a path, at which pathlib would raise."""
    return os.path.isfile(words)  # noqa: PTH113


def arguments_for(function: Function, given: Mapping[str, Any]) -> dict[str, Any]:
    own = {parameter.name: given[parameter.name] for parameter in _own(function)}
    return own | {name: bundle(**arguments_for(bundle, given)) for name, bundle in _bundles(function).items()}


@cache
def _own(function: Function) -> list[inspect.Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [each for each in parameters if get_origin(each.annotation) is Annotated]


@cache
def _bundles(function: Function) -> dict[str, Any]:
    """Parameters that are dataclasses of further options. Positional-only ones are the caller's to give."""
    named = (each for each in inspect.signature(function).parameters.values() if each.kind != each.POSITIONAL_ONLY)
    return {each.name: each.annotation for each in named if is_dataclass(each.annotation)}


def _declared(function: Function) -> Iterator[inspect.Parameter]:
    for bundle in _bundles(function).values():
        yield from _declared(bundle)
    yield from _own(function)


def _flags(parameter: inspect.Parameter) -> set[str]:
    info = get_args(parameter.annotation)[1]
    # Inside an annotation, Typer keeps the first flag as the default.
    flags = [info.default, *(info.param_decls or ())] if isinstance(info, OptionInfo) else []
    spelt = {flag for each in flags if isinstance(each, str) for flag in each.split("/")}
    return spelt or {f"--{parameter.name.replace('_', '-')}"}


def _role(parameter: inspect.Parameter) -> PathRole | None:
    return next((each for each in get_args(parameter.annotation) if isinstance(each, PathRole)), None)


def _types(annotation: Any) -> list[Any]:
    """The annotation and all that it is made of."""
    return [annotation, *(part for each in get_args(annotation) for part in _types(each))]
