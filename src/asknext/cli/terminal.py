"""Everything that is shown to a person: tables, warnings and progress."""

from __future__ import annotations

import logging
import shlex
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from asknext.support.errors import AsknextWarning, printable

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS, _WIDEST_CELL = 200, 60


@dataclass
class Transcript:
    """What this run was asked and has said, for its report."""

    command: str = ""
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    advice: str = ""
    next_command: str = ""


transcript = Transcript()


def say(line: str) -> None:
    if line.startswith(("Read ", "note: ")):
        transcript.remarks.append(line.removeprefix("note: "))
    print(printable(line), file=sys.stderr)


@contextmanager
def talking(arguments: Sequence[str]) -> Iterator[None]:
    """Show each distinct warning once, as a line."""
    transcript.command, transcript.warnings, transcript.remarks = shlex.join(["asknext", *arguments]), [], []
    transcript.advice = transcript.next_command = ""

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in transcript.warnings:
            transcript.warnings.append(str(message))
            say(f"warning: {message}")

    with warnings.catch_warnings(action="always", category=AsknextWarning):
        warnings.showwarning = show
        log = logging.getLogger("asknext")
        log.setLevel(logging.INFO)
        log.handlers = [_Notes()]
        yield


class _Notes(logging.Handler):
    """Says each distinct remark once."""

    def emit(self, record: logging.LogRecord) -> None:
        if (remark := record.getMessage()) not in transcript.remarks:
            say(f"note: {remark}")


@contextmanager
def progress_bars() -> Iterator[None]:
    """On a terminal: a clock for the whole work, and a bar for each part of it that has lasted a moment."""
    if not sys.stderr.isatty():
        yield
        return
    from asknext.cli.bars import Bars
    from asknext.support.runtime import reporter

    with Bars() as bars:
        token = reporter.set(bars.report)
        try:
            yield
        finally:
            reporter.reset(token)


def show_table(frame: pd.DataFrame, more: int = 0) -> None:
    """So many `more` rows follow those of the frame."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from asknext.support.display import formatted

    shown = frame.head(_MOST_ROWS)
    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, column in shown.items():
        numeric = column.dtype.kind in "iuf" or column.dropna().astype(str).str.fullmatch(r"[\d.]+%").all()
        heading = "\n".join(map(printable, str(name).split("\n", 1)))
        table.add_column(Text(heading), justify="right" if numeric else "left", max_width=_WIDEST_CELL, overflow="fold")
    for row in zip(*(formatted(column) for _, column in shown.items()), strict=True):
        table.add_row(*map(Text, row))
    # A line that is too long wraps. Rich would cut digits off.
    Console(width=10_000).print(table)
    if rest := len(frame) + more - len(shown):
        print(f"... and {rest:,} more rows; use -o FILE to save them all")
