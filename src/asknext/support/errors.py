"""The one error and the one warning that asknext raises on purpose."""

import logging
import re
import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)
_held_notes: ContextVar[list[str] | None] = ContextVar("held notes", default=None)
_held_untested: ContextVar[list[str] | None] = ContextVar("held untested", default=None)


class InputError(ValueError):
    """The input cannot be used. The message gives the cause and, where there is one, the way out.

    Attributes
    ----------
    row
        The index label of the table row at fault, if one is.
    """

    def __init__(self, message: str, *, row: Hashable | None = None) -> None:
        super().__init__(message)
        self.row = row


class Disagreement(InputError):
    """Two rows contradict each other. `other` is the index label of the earlier one."""

    def __init__(self, message: str, *, row: Hashable | None = None, other: Hashable | None = None) -> None:
        super().__init__(message, row=row)
        self.other = other


class FileError(InputError):
    """An error that already names its file."""

    def __init__(self, path: Path, cause: object, place: str | None = None) -> None:
        super().__init__(f"{path}{f', {place}' if place else ''}: {cause}")
        self._arguments = path, str(cause), place

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A cluster's worker sends its error back by pickle."""
        return type(self), self._arguments


class MatrixError(InputError):
    """A matrix is not a valid precision or covariance."""


class ClusterError(RuntimeError):
    """A Dask cluster failed, through no fault of the input."""


class AsknextWarning(UserWarning):
    """A result was produced, but some of it should not be taken at face value."""


def warn(message: str) -> None:
    if (held := _held.get()) is None:
        warnings.warn(message, AsknextWarning, stacklevel=3)
    else:
        held.append(message)


def warn_untested(message: str) -> None:
    """That too few true values are known to trust a figure. A replay is that very test, so it holds these back."""
    if (held := _held_untested.get()) is None:
        warn(message)
    else:
        held.append(message)


def held_untested() -> AbstractContextManager[list[str]]:
    return _holding(_held_untested)


def held_warnings() -> AbstractContextManager[list[str]]:
    """Collect our warnings in place of giving them. Unlike `catch_warnings`, it leaves other threads alone."""
    return _holding(_held)


def note(message: str) -> None:
    """A fact about the run that casts no doubt on its result. The command line shows it, and Python logs it."""
    if (held := _held_notes.get()) is None:
        logging.getLogger("asknext").info(message)
    else:
        held.append(message)


def held_notes() -> AbstractContextManager[list[str]]:
    return _holding(_held_notes)


@contextmanager
def _holding(messages: ContextVar[list[str] | None]) -> Iterator[list[str]]:
    token = messages.set(held := list[str]())
    try:
        yield held
    finally:
        messages.reset(token)


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name on input errors that lack one."""
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(path, error) from error


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        remedy = f'in the asknext folder, run: pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs the {extra} extra ({error}); {remedy}") from error


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: object) -> str:
    """Users' text with its control characters spelt out, so that it cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))
