"""Opening and replacing files."""

import filecmp
import hashlib
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, filterfalse
from pathlib import Path
from typing import Any

import pyarrow as pa
import webencodings

from asknext.io.formats import COMPRESSIONS, binary_format, foreign_name
from asknext.support.errors import FileError, InputError, about, warn
from asknext.support.runtime import require_memory

_CODECS, _PART = dict(zip(COMPRESSIONS, ("gzip", "bz2", "zstd", "lz4"), strict=True)), 1 << 24
# In nanoseconds: the finest step of a time on Windows, and a million of them.
_TICK, _SEAL_SPAN = 100, 100_000_000
_PRECIOUS = _SEAL_SPAN // 2


@contextmanager
def parsing(path: Path, form: str) -> Iterator[None]:
    """Wrap another library's parser, whose ways of failing on a damaged file cannot be listed."""
    try:
        with about(path):
            yield
    except (InputError, MemoryError, FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except Exception as error:
        raise FileError(path, f"cannot be read as {form}: {' '.join(str(error).split())[:200]}") from error


def stream(path: Path) -> Any:
    """The file's bytes, unpacked if its name says that it is compressed."""
    return pa.input_stream(path.open("rb"), _CODECS.get(path.suffix.lower()))


def read_bytes(path: Path) -> bytes:
    with about(path):
        require_memory(8 * path.stat().st_size, "reading this file", "split it, or use Parquet")
    if path.suffix.lower() not in COMPRESSIONS:
        return path.read_bytes()
    parts: list[bytes] = []
    with parsing(path, f"a {path.suffix} file"), stream(path) as source:
        while part := source.read(_PART):
            parts.append(part)
            require_memory(8 * _PART * (len(parts) - 1), "this file, once unpacked,", "split it, or use Parquet")
    return b"".join(parts)


def read_text(path: Path) -> str:
    """UTF-8, or whatever a byte-order mark declares."""
    if name := foreign_name(path):
        raise FileError(path, f"this is {name}, which is not read here; save its contents as CSV, .xlsx or Parquet")
    if name := binary_format(data := read_bytes(path)):
        raise FileError(path, f"this is {name}, though its name does not say so; give it the right extension")
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(path, "the text is not UTF-8; save it as 'CSV UTF-8' or .xlsx", f"line {line}") from error
    if "\0" in text:
        raise FileError(path, "this is not text; check the file's extension, or save it as 'CSV UTF-8'")
    return text


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, outputs that would destroy an input or one another, or that have no folder."""
    sources, taken = [path for path in inputs if path.exists()], set()
    for path in outputs:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise FileError(path, "this is an input, and writing the result would destroy it; choose another name")
        if path.resolve() in taken:
            raise FileError(path, "two outputs have this name")
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise FileError(path, "this is a folder" if path.is_dir() else "its folder does not exist")
        taken.add(path.resolve())


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[str]:
    """While it exists, SIGTERM unwinds the stack, which removes it. At other times SIGTERM ends the run at once."""
    ours = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with tempfile.TemporaryDirectory(dir=parent, prefix=".asknext-") as folder:
            yield folder
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _sync(folder: Path) -> None:
    """So that a new name outlasts a power cut. Not every system can do this to a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _seal(path: Path) -> int:
    """A hash of the contents, which we put in the last digits of the file's time: CSV has no other room for one."""
    with path.open("rb") as file:
        return int(hashlib.file_digest(file, "sha256").hexdigest(), 16) * _TICK % _SEAL_SPAN


def _may_hold_work(path: Path) -> bool:
    """An edit breaks the seal. So does a copy, or a disk with coarse times, which errs on the safe side."""
    return path.exists() and path.stat().st_size > 0 and path.stat().st_mtime_ns % _SEAL_SPAN != _seal(path)


def is_as_written(path: Path) -> bool:
    """Whether we wrote it so, precious or not."""
    return path.exists() and (path.stat().st_mtime_ns - _seal(path)) % _SEAL_SPAN in (0, _PRECIOUS)


@contextmanager
def replacing(path: Path, *, precious: bool = False, keep_old: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once it is whole.

    The old file is kept under another name unless it is as we wrote it. A `precious` one will be kept even so. Only
    a caller whose new file holds all that the old one did may turn `keep_old` off.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise FileError(path, "this is not a regular file")
    try:
        with scratch_folder(target.parent) as folder:
            yield (scratch := Path(folder, target.name))
            with scratch.open("r+b") as written:
                os.fsync(written)
            seal = _seal(scratch) + _PRECIOUS * precious
            os.utime(scratch, ns=(now := time.time_ns(), now - (now - seal) % _SEAL_SPAN))
            if keep_old and _may_hold_work(target) and not filecmp.cmp(scratch, target, shallow=False):
                names = (target.with_stem(f"{target.stem}.old-{number}") for number in count(1))
                target.rename(kept := next(filterfalse(os.path.lexists, names)))
                warn(f"{path} may hold edits, true values or other work, so the old file is kept as {kept.name}")
            scratch.replace(target)
            _sync(target.parent)
    except OSError as error:
        raise FileError(path, f"could not be written, and was left as it was: {error.strerror or error}") from error
