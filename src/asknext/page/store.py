"""The sheet on disk. It is whole at every moment, and one server at a time may write it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from asknext.io.files import is_as_written, replacing
from asknext.io.write import WRITERS
from asknext.problem.outcomes import Prompt
from asknext.support.errors import FileError, about


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """The system releases the lock however the process ends."""
    target = path.resolve()
    try:
        lock = FileLock(target.with_name(f".{target.name}.lock"), timeout=0).acquire()
    except Timeout:
        raise FileError(path, "another `asknext label` has this sheet open; use its page, or stop it first") from None
    with lock:
        yield


class Store:
    """`extras` are the user's own additions to the sheet, by item. They are written back beside their rows."""

    def __init__(self, path: Path, question: Prompt, extras: pd.DataFrame) -> None:
        self._path, self._question, self._extras = path, question, extras
        self._written: tuple[int, int] | None = None

    def save(self, log: pd.DataFrame) -> None:
        """A file that anyone else has touched is kept under another name."""
        extras = self._extras.reindex(log["item"]).set_axis(log.index)
        place, suffix = log.columns.get_loc("value"), self._path.suffix.lower()
        sheet = pd.concat([log.iloc[:, :place], extras, log.iloc[:, place:]], axis=1)
        ours = self._state() == self._written or is_as_written(self._path)
        with about(self._path), replacing(self._path, precious=True, keep_old=not ours) as scratch:
            if suffix == ".xlsx":
                from asknext.io import workbook

                workbook.write_sheet(sheet, self._question, scratch)
            else:
                # A column of Parquet has one type, and "cannot tell" may stand among numbers.
                WRITERS[suffix](sheet.astype({"value": "string"}) if suffix == ".parquet" else sheet, scratch)
        self._written = self._state()

    def _state(self) -> tuple[int, int] | None:
        return ((found := self._path.stat()).st_mtime_ns, found.st_size) if self._path.exists() else None
