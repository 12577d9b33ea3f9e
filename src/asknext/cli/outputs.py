"""Where a command's results go."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asknext.cli.terminal import progress_bars, show_table, transcript
from asknext.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_CLOSED = "standard output is closed; name a file with -o"


def write_report(path: Path | None, page: Callable[[Any], Any]) -> None:
    """`page` takes the package `report.contents`, which is imported late. Call it last: it repeats what was said."""
    from asknext.io.files import replacing

    if path:
        from asknext.report import contents
        from asknext.report.page import render

        with progress_bars():
            text = render(page(contents), **asdict(transcript))
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")


def deliver(frame: "pd.DataFrame", output: Path | None, for_people: "Callable[[], pd.DataFrame] | None" = None) -> None:
    """To the file, or as CSV down a pipe, or to a terminal, which may get a version of its own."""
    from asknext.io.write import as_csv, write_table

    if output:
        with progress_bars():
            write_table(frame, output)
    elif sys.stdout is None:
        raise InputError(_CLOSED)
    elif sys.stdout.isatty():
        show_table(for_people() if for_people else frame)
    else:
        _pipe(as_csv(frame).encode())


def deliver_chunks(
    chunks: "Iterator[pd.DataFrame]", output: Path | None, for_people: "Callable[[pd.DataFrame], pd.DataFrame]"
) -> None:
    """The same for a table that is made as it is written. A terminal gets its first rows."""
    from asknext.io.streams import csv_chunks, write_chunks

    if not output and sys.stdout is None:
        raise InputError(_CLOSED)
    with progress_bars():
        if output:
            return write_chunks(chunks, output)
        if not sys.stdout.isatty():
            for data in csv_chunks(chunks):
                _pipe(data)
            return None
        first, more = next(chunks), sum(map(len, chunks))
    return show_table(for_people(first), more)


def _pipe(data: bytes) -> None:
    try:
        # An unbuffered stream may take only a part, and say so by its count alone.
        while data:
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Otherwise the interpreter would try again as it exits, and complain a second time.
        with suppress(OSError):
            sys.stdout.close()
        raise InputError(f"standard output could not be written: {error.strerror}") from error


def free_name(stem: str, suffix: str, taken: Path | None = None) -> str:
    """For a command that is suggested, and must not replace a file. One that is `taken` is yet to be written."""
    names = chain([f"{stem}{suffix}"], (f"{stem}-{number}{suffix}" for number in count(2)))
    return next(name for name in names if not Path(name).exists() and Path(name) != taken)
