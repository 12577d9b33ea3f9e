"""The command `example`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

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
        Option(metavar="SHEET", help="Stand in for the expert, and fill in this sheet's blanks instead."),
        LOG,
    ] = None,
) -> None:
    """Write the files of one of the manual's examples. None of them replaces a file."""
    from asknext.examples.sets import EXAMPLES
    from asknext.io.write import write_table

    if (found := EXAMPLES.get(name)) is None:
        raise InputError(f"there is no example {name!r}; choose from {listing(EXAMPLES, len(EXAMPLES))}")
    if fill:
        return _fill(fill, name, found.files())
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


def _fill(path: Path, name: str, files: Mapping[str, Any]) -> None:
    from asknext.io.tables import read_table
    from asknext.io.write import write_table

    truths = [table for file, table in files.items() if file.endswith("-truth.csv")]
    if not truths:
        raise InputError(f"the example {name!r} has no true values to fill in")
    truth, sheet = truths[0].astype(str).set_index("item").value, read_table(path).frame
    if not {"item", "value"} <= {*sheet} or (answers := sheet["item"].astype(str).map(truth)).isna().any():
        raise FileError(path, f"this is no sheet of the items of the example {name!r}")
    blank = sheet.value.isna()
    write_table(sheet.assign(value=answers.where(blank, sheet.value)), path)
    say(f"Filled in {counted(blank.sum(), 'true value')}.")
