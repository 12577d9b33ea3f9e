"""Where a command's results go."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from asknext.cli.terminal import progress_bars, show_table, transcript
from asknext.io.files import replacing
from asknext.io.write import as_csv, write_table


def write_report(path: Path | None, page: Callable[[Any], Any]) -> None:
    """`page` takes the module `report.contents`, which is imported late because Matplotlib is slow to load."""
    if path:
        from asknext.report import contents
        from asknext.report.page import render

        with progress_bars():
            text = render(page(contents), lambda: transcript.warnings, transcript.command)
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")


def deliver(frame: pd.DataFrame, output: Path | None, hidden: Sequence[str] = ()) -> None:
    """To the file, or as CSV down a pipe, or as a table without the `hidden` columns on a terminal."""
    if output:
        write_table(frame, output)
    elif sys.stdout.isatty():
        show_table(frame.drop(columns=list(hidden), errors="ignore"))
    else:
        sys.stdout.buffer.write(as_csv(frame).encode())
        sys.stdout.flush()
