"""A command is a kind's options followed by a verb's, so that neither is written twice."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from asknext import criteria
from asknext.cli import verbs
from asknext.cli.job import Job, Kind
from asknext.io.files import FileError, check_outputs
from asknext.io.write import check_format
from asknext.support.errors import MatrixError
from asknext.support.runtime import limited_threads

_TABLE_OUTPUTS = ("output", "worker_stats")
_OUTPUTS = (*_TABLE_OUTPUTS, "report")
_EXAMPLES = {
    "select": "-k 10 -o plan.csv",
    "predict": "--known plan.csv",
    "backtest": "--truth truth.csv -k 20",
}


def composed(verb: str, kind: Kind) -> tuple[Callable[..., None], str]:
    """The command's function, with the signature that Typer reads, and an example of its arguments."""
    action = kind.verbs.get(verb, getattr(verbs, verb))
    parameters: dict[str, inspect.Parameter] = {}
    for function in (kind.load, action, Job):
        for name, parameter in _options(function).items():
            parameters.setdefault(name, parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))
    if "criterion" in parameters:
        parameters["criterion"] = _listing_criteria(parameters["criterion"], kind)

    def command(**given: Any) -> None:
        def passed(function: Callable[..., Any]) -> dict[str, Any]:
            own = {name: given[name] for name in _own_options(function)}
            return own | {name: bundle(**passed(bundle)) for name, bundle in _bundles(function).items()}

        guard_files(given)
        job = Job(kind, **passed(Job), value_files=[given.get("known"), given.get("truth")])
        try:
            with limited_threads(job.threads):
                action(job, lambda: job.conditioned(kind.load(job, **passed(kind.load))), **passed(action))
        except MatrixError as error:
            # A precision is judged only once it is factored, since known values can make a singular one valid.
            raise FileError(given["file"], error) from error

    command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    command.__doc__ = kind.load.__doc__
    return command, f"{kind.example} {_EXAMPLES[verb]}"


def guard_files(given: dict[str, Any]) -> None:
    for name in _TABLE_OUTPUTS:
        check_format(given.get(name))
    if (report := given.get("report")) and report.suffix.lower() not in (".html", ".htm"):
        raise FileError(report, "the name of a report must end in .html")
    outputs = [given.get(name) for name in _OUTPUTS]
    rest = [value for name, value in given.items() if name not in _OUTPUTS]
    inputs = [path for value in rest for path in (value if isinstance(value, list | tuple) else [value])]
    check_outputs(outputs, [path for path in inputs if isinstance(path, Path)])


def _options(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    bundled = {name: each for bundle in _bundles(function).values() for name, each in _options(bundle).items()}
    return bundled | _own_options(function)


def _bundles(function: Callable[..., Any]) -> dict[str, Any]:
    """Parameters that are dataclasses of further options."""
    annotations = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}
    return {name: each for name, each in annotations.items() if is_dataclass(each) and each not in (Job, Kind)}


def _own_options(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(function).parameters
    return {name: parameter for name, parameter in parameters.items() if hasattr(parameter.annotation, "__metadata__")}


def _listing_criteria(parameter: inspect.Parameter, kind: Kind) -> inspect.Parameter:
    names = dict.fromkeys(name for model in kind.models for name in criteria.fitting(model))
    text = f"{parameter.annotation.__metadata__[0].help} One of {', '.join(names)}."
    default = kind.models[0].default_criterion
    option = typer.Option(metavar="NAME", help=text, show_default=default if isinstance(default, str) else "by size")
    return parameter.replace(annotation=Annotated[parameter.annotation.__origin__, option])
