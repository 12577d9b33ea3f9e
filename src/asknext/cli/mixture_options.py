"""The options that `rows` and the kind `clusters` share."""

import re
from typing import Annotated, Literal

from typer import Option

from asknext.support.errors import InputError

Columns = Annotated[str | None, Option(metavar="A,B", help="The columns to model.", show_default="the numeric ones")]
Components = Annotated[
    str | None,
    Option(metavar="K", help="A number of classes, or a range such as 3-8.", show_default="by message length"),
]
CovarianceForm = Annotated[
    Literal["diagonal", "full"] | None, Option(help="Of each class.", show_default="by message length")
]


def names_in(columns: str | None) -> list[str] | None:
    return [name.strip() for name in columns.split(",")] if columns else None


def classes_in(classes: str | None) -> int | list[str] | None:
    """Their number, or their names."""
    return int(classes) if classes and classes.isdecimal() else names_in(classes)


def counts_in(components: str | None) -> range | None:
    if components is None:
        return None
    match = re.fullmatch(r"(\d{1,4})(?:\s*[-–]\s*(\d{1,4}))?", components.strip())
    if not match or not (counts := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise InputError(f"--components takes a number or a rising range such as 3-8, not {components!r}")
    return counts
