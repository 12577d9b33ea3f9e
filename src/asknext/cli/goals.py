"""The options that turn a command into a search."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from typer import Option

import asknext
from asknext.support.errors import InputError, listing

_COUNTED = "features", "graph", "labels"
KINDS = {
    "find": _COUNTED,
    "find_errors": ("features", "labels"),
    "highest": ("features",),
    "lowest": ("features",),
    "above": ("features", "sensors"),
    "below": ("features", "sensors"),
    "target_recall": _COUNTED,
}
"""For which each option makes sense. The help of the others leaves it out."""


@dataclass(frozen=True)
class SearchOptions:
    find: Annotated[str | None, Option(metavar="CLASS", help="Look for the items of this class.")] = None
    find_errors: Annotated[bool, Option("--find-errors", help="Look for wrong labels: given ones, or a crowd's.")] = (
        False
    )
    target_recall: Annotated[
        float | None, Option(metavar="R", help="Go on until this share of them is shown to be found, such as 0.95.")
    ] = None
    highest: Annotated[bool, Option("--highest", help="Look for the setting with the highest mean.")] = False
    lowest: Annotated[bool, Option("--lowest", help="Look for the setting with the lowest mean.")] = False
    above: Annotated[float | None, Option(metavar="X", help="Settle which items are above this limit.")] = None
    below: Annotated[float | None, Option(metavar="X", help="Settle which items are below this limit.")] = None

    def check(self, kind: str, numeric: bool) -> None:
        """Before any file is read."""
        given = [each.name for each in fields(self) if getattr(self, each.name) is not each.default]
        for name in (name for name in given if kind not in KINDS[name]):
            raise InputError(f"{_flag(name)} makes no sense for {kind}; it is for {listing(KINDS[name])}")
        if len(goals := [name for name in given if name != "target_recall"]) > 1:
            raise InputError(f"{' and '.join(map(_flag, goals))} are different goals; keep one")
        counts = self.find is not None or self.find_errors
        if self.target_recall is not None and not counts:
            raise InputError("--target-recall is a share of what is sought, so it needs --find or --find-errors")
        if goals and kind != "sensors" and counts == numeric:
            remedy = "classes; leave out --numeric, or use --highest or --above" if counts else "numbers; add --numeric"
            raise InputError(f"{_flag(goals[0])} is for {remedy}")

    @property
    def goal(self) -> Any:
        """As the library's `find` takes it."""
        if self.above is not None:
            return asknext.Above(self.above)
        if self.below is not None:
            return asknext.Below(self.below)
        if self.highest or self.lowest:
            return asknext.Highest() if self.highest else asknext.Lowest()
        return asknext.Errors() if self.find_errors else self.find


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
