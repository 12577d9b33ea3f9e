"""The command `example`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asknext.cli.options import FOLDER
from asknext.cli.terminal import say
from asknext.support.errors import FileError, InputError, counted, listing

EXAMPLE = "digits"


def example(
    name: Annotated[str, Argument(help="One of {examples.sets:EXAMPLES}.")],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FOLDER", help="Where to write the files."), FOLDER
    ] = Path(),
) -> None:
    """Write the files of a tutorial. No file is ever replaced."""
    from asknext.examples.sets import EXAMPLES
    from asknext.io.write import write_table

    if (found := EXAMPLES.get(name)) is None:
        raise InputError(f"there is no example {name!r}; choose from {listing(EXAMPLES)}")
    tables = {output / file: table for file, table in found.tables().items()}
    for path in tables:
        if os.path.lexists(path):
            raise FileError(path, "this file exists, so nothing was written; name another folder with -o")
    output.mkdir(parents=True, exist_ok=True)
    for path, table in tables.items():
        write_table(table, path)
        say(f"Wrote {path}, with {counted(len(table), 'row')}.")
    say(found.credit)
