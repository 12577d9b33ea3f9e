"""One self-contained page: no fonts, scripts or images from elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jinja2

from asknext.report.download import Download
from asknext.report.drawing import PageFigure
from asknext.report.markup import Stepped, element
from asknext.report.tables import PageTable
from asknext.support.display import capitalised
from asknext.support.errors import printable


class Answer(NamedTuple):
    """To one of the reader's questions: in a few words, and then in full."""

    question: str
    headline: Stepped
    detail: Stepped = ""


@dataclass(frozen=True)
class Page:
    """The warnings stand with `sureness`. With no `next_step`, the page repeats what the terminal suggested.

    `stops` names each position of the slider.
    """

    title: str
    findings: Sequence[Answer]
    sureness: Answer
    figures: Sequence[PageFigure]
    table: PageTable
    assumptions: str
    stops: Sequence[str] = ()
    next_step: Answer | None = None
    next_command: str = ""
    download: Download | None = None


NEXT, SURE = "What do I do next?", "How sure is that?"


def render(page: Page, command: str, warnings: list[str], remarks: list[str], advice: str, next_command: str) -> str:
    suggested = (
        Answer(NEXT, capitalised(advice.removeprefix("to ")), "Run this:")
        if advice
        else Answer(NEXT, "Nothing is left to do")
    )
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "assets"), autoescape=True)
    return templates.get_template("page.html").render(
        page=page,
        element=element,
        next_step=page.next_step or suggested,
        next_command=page.next_command if page.next_step else next_command,
        warnings=list(map(_sentence, warnings)),
        remarks=list(map(_sentence, remarks)),
        command=command,
    )


def _sentence(text: str) -> str:
    return capitalised(printable(text)).removesuffix(".") + "."
