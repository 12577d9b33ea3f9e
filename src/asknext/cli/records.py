"""A kind and a verb are one record each. A command is the kind's options, then the verb's, then the job's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from asknext.cli import goals
from asknext.cli.command import Command
from asknext.cli.invocation import Invocation
from asknext.cli.job import Job
from asknext.cli.options import INPUT, VALUES, Options, arguments_for
from asknext.cli.verbs import VERBS
from asknext.support.errors import FileError, InputError, MatrixError

Load = Callable[[], Any]
"""Reads the model, and gives it the known values."""


@dataclass(frozen=True)
class Verb:
    """`run` takes the `Job` and a `Load` by position only, and then its own options.

    If its table is `by_item`, it can be written as a map. It `needs` one of those options, if any is listed.
    """

    run: Callable[..., None]
    example: str
    by_item: bool = False
    needs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        Options.of(self.run, Job)


@dataclass(frozen=True)
class Kind:
    """One kind of input.

    Attributes
    ----------
    load
        Takes the `Job` by position only, and then the kind's own options, and returns the model. Its docstring is
        the help.
    models
        The public names of the classes that `load` may return, the usual one first.
    assumptions
        What the model takes for granted, in plain words, for the report.
    verbs
        Replacements for verbs' `run`, where the kind adds options.
    item_file
        Given the kind's options, an input that is also the table of items unless the user names another.
    """

    load: Callable[..., Any]
    models: tuple[str, ...]
    example: str
    assumptions: str
    verbs: Mapping[str, Callable[..., None]] = field(default_factory=dict)
    item_file: Callable[..., Path | None] = lambda **_: None

    def __post_init__(self) -> None:
        for name in {*VERBS, *self.verbs}:
            self._options(name)

    def command(self, name: str, kind: str) -> Command:
        """The command that runs a verb on this `kind`."""
        verb, options = self._verb(name), self._options(name)

        def run(**given: Any) -> None:
            from asknext.support.runtime import limited_threads

            job = Job(Invocation(name, kind, given, self._options), **arguments_for(Job, given))
            own = arguments_for(self.load, given)
            items, values = job.items or self.item_file(**own), options.paths(given, VALUES)
            job = replace(job, items=items, assumptions=self.assumptions, value_files=values, own=own)
            if job.maps and not verb.by_item:
                raise InputError(f"the rows of {name}'s table are not places; write it in another format than GeoJSON")
            job.search.check(kind, bool(own.get("numeric")))
            if job.cites and not (name == "predict" and job.references and not given.get("new")):
                raise InputError("RIS holds the decisions on a RIS file's own records, which predict writes")
            try:
                with limited_threads(job.threads):
                    verb.run(job, lambda: job.conditioned(self.load(job, **own)), **arguments_for(verb.run, given))
            except MatrixError as error:
                # A precision is judged only once it is factored, since known values can make a singular one valid.
                raise FileError(options.paths(given, INPUT)[0], error) from error

        command = Command.of(f"{name} {kind}", options, run, self.load.__doc__, f"{self.example} {verb.example}")
        command.needs, command.models = verb.needs, self.models
        for option in command.params:
            option.hidden = kind not in goals.KINDS.get(option.name, [kind])
        return command

    def _options(self, verb: str) -> Options:
        return Options.of(self.load, self._verb(verb).run, Job)

    def _verb(self, name: str) -> Verb:
        verb: Verb = import_module(f"asknext.cli.verbs.{name}").VERB
        return replace(verb, run=self.verbs.get(name, verb.run))
