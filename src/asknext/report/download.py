"""A workbook that the page cuts down to the slider's budget. `assets/download.js` does the cutting."""

import io
import zipfile
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from asknext.support.arrays import Ints
from asknext.support.errors import InputError, warn


class Download(NamedTuple):
    """`parts` are the files inside the workbook, and `since` is the stop at which each of its rows appears.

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
