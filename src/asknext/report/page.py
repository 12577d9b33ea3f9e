"""One self-contained page: no fonts, scripts or images from elsewhere."""

import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import jinja2
import numpy as np

from asknext.problem.outcomes import Words
from asknext.report.drawing import PageFigure
from asknext.report.markup import Stepped, element, typed
from asknext.report.tables import PageTable
from asknext.support.arrays import Ints
from asknext.support.display import amount, capitalised
from asknext.support.errors import InputError, printable, warn

LEADS = {"exact": "", "bound": "at most ", "estimate": "about "}
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "assets"), autoescape=True)


class Download(NamedTuple):
    """A workbook that `assets/download.js` cuts down to the slider's budget.

    `parts` are the files inside it, and `since` is the stop at which each of its rows appears.
    `audit` has the columns of reason, chance and stamp, each row's last stop in the audit, the chance at each stop, and
    the parts of the stamps.
    """

    name: str
    parts: dict[str, str]
    since: list[int]
    audit: dict[str, Any] | None = None


def download(
    name: str, write: Callable[[BinaryIO], None], since: Ints, audit: dict[str, Any] | None = None
) -> Download | None:
    try:
        write(book := io.BytesIO())
    except InputError as error:
        warn(f"the report has no download: {error}")
        return None
    with zipfile.ZipFile(book) as archive:
        parts = {part: archive.read(part).decode() for part in archive.namelist()}
    return Download(name, parts, since.tolist(), audit)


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
    next_command: Stepped = ""
    download: Download | None = None


NEXT, SURE = "What do I do next?", "How sure is that?"


def render(page: Page, command: str, warnings: list[str], remarks: list[str], advice: str, next_command: str) -> str:
    return _TEMPLATES.get_template("page.html").render(
        page=page,
        element=element,
        typed=typed,
        next_step=page.next_step or Answer(NEXT, *advised(advice)),
        next_command=page.next_command if page.next_step else next_command,
        warnings=list(map(_sentence, warnings)),
        remarks=list(map(_sentence, remarks)),
        command=command,
    )


def advised(advice: str) -> tuple[str, str]:
    """The terminal's advice, as a headline and the words before its command."""
    return (capitalised(advice.removeprefix("to ")), "Run this:") if advice else ("Nothing is left to do", "")


def figure_html(figure: PageFigure) -> str:
    """For another page that has `shared.css`."""
    return _TEMPLATES.get_template("figure.html").render(figure=figure, element=element)


def _sentence(text: str) -> str:
    return capitalised(printable(text)).removesuffix(".") + "."


def error_in_words(words: Words, basis: str, verb: str, error: float, low: float, high: float) -> str:
    """`basis` is the type of the forecast. An end of the range is NaN if there is none."""
    subject = capitalised(words.subject)
    if np.isnan(error):
        return f"{subject} cannot be forecast yet"
    start, end = amount(low, words.form), amount(high, words.form)
    within = "with bounds that put it" if words.bounds else "and nine times in ten"
    span = f", {within} between {start} and {end}" * (start != end and basis != "exact")
    return f"{subject} {verb} {LEADS[basis] * bool(error)}{amount(error, words.form)}{span}"


def explained(words: Words) -> str:
    """What an error is, and its unit."""
    meaning = "That is what you lose on average by not knowing everything." if words.money else words.meaning
    return meaning + f" It is in {words.unit}." * (not words.form.endswith("%"))
