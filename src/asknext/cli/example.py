"""The command `example`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asknext.cli.options import FOLDER, LOG
from asknext.cli.terminal import say
from asknext.support.errors import FileError, InputError, counted, listing

EXAMPLE = "digits"


def example(
    name: Annotated[str, Argument(help="One of {examples.sets:EXAMPLES}.")],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FOLDER", help="Where to write the files."), FOLDER
    ] = Path(),
    fill: Annotated[
        Path | None,
        Option(metavar="SHEET", help="Fill in this sheet's blanks from the example's file of truth."),
        LOG,
    ] = None,
) -> None:
    """Write the files of one of the manual's examples. None of them replaces a file."""
    from asknext.examples.sets import EXAMPLES
    from asknext.examples.stand_in import fill_in
    from asknext.io.write import write_table

    if (found := EXAMPLES.get(name)) is None:
        raise InputError(f"there is no example {name!r}; choose from {listing(EXAMPLES, len(EXAMPLES))}")
    if fill:
        return say(f"Filled in {counted(fill_in(fill, name), 'true value')}.")
    files = {output / file: content for file, content in found.files().items()}
    for path in files:
        if os.path.lexists(path):
            raise FileError(path, "this file exists, so nothing was written; name another folder with -o")
    output.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        if isinstance(content, str):
            path.write_text(content, "utf-8")
        else:
            write_table(content, path)
    say(f"Wrote {', '.join(map(str, files))}. {found.credit}")
    return None
