"""A command as it was typed, from which the next one is made."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from asknext.cli.options import Options
from asknext.cli.outputs import free_name


@dataclass(frozen=True)
class Invocation:
    """`options_of` gives the options that each verb takes on this `kind`."""

    verb: str
    kind: str
    given: Mapping[str, Any]
    options_of: Callable[[str], Options]

    def changed(self, **changes: Any) -> Self:
        return replace(self, given={**self.given, **changes})

    def as_verb(self, verb: str, **changes: Any) -> str:
        """With every option that the verb takes. It would write over neither this run's table nor its report."""
        report = self.given["report"]
        if report:
            stem = report.stem.rstrip("0123456789").removesuffix("-") or "report"
            report = free_name(str(report.with_name(stem)), report.suffix, taken=report)
        given = {**self.given, "output": None, "report": report, **changes}
        return shlex.join(["asknext", verb, self.kind, *self.options_of(verb).spelt(given)])
