"""A command as it was typed, from which the next one is made."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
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
        report = self.given["report"] and _next_name(self.given["report"])
        given = {**self.given, "output": None, "report": report, **changes}
        return shlex.join(["asknext", verb, self.kind, *self.options_of(verb).spelt(given)])


def _next_name(path: Path) -> str:
    """plan-3 follows plan-2 only if there is a plan. Otherwise that number is the user's, as a year is."""
    first = path.with_name(re.sub(r"(?<=.)-\d+$", "", path.stem) + path.suffix)
    return free_name(str((first if first.exists() else path).with_suffix("")), path.suffix, taken=path)
