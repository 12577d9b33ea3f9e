"""The warnings and notes of work that is done in chunks, and would repeat them for each."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from asknext.support.errors import held_notes, held_warnings, note, warn

T = TypeVar("T")
Remark = tuple[Callable[[str], None], str]

_COUNT = re.compile(r"(?<![\w'])(\d[\d,]*) (estimate|row|text|time|value)s?\b")


@contextmanager
def held_remarks() -> Iterator[list[Remark]]:
    """Once it ends, the list has each message, with the function that gives it."""
    remarks: list[Remark] = []
    with held_warnings() as warnings, held_notes() as notes:
        try:
            yield remarks
        finally:
            remarks += [*((note, each) for each in notes), *((warn, each) for each in warnings)]


def silently(steps: Iterator[T]) -> Iterator[T]:
    """For a second pass over what has been remarked on."""
    return _heard(steps, lambda _: None)


@dataclass
class Once:
    """Gives each remark once, whatever it counts. If the work is `in_chunks`, one chunk's count is a lower limit."""

    in_chunks: bool
    said: set[str] = field(default_factory=set)

    def over(self, steps: Iterator[T]) -> Iterator[T]:
        return _heard(steps, self._give)

    def _give(self, remark: Remark) -> None:
        give, message = remark
        if (gist := _COUNT.sub(r"\2", message)) not in self.said:
            self.said.add(gist)
            give(_COUNT.sub(r"at least \g<0>", message) if self.in_chunks else message)


def _heard(steps: Iterator[T], hear: Callable[[Remark], None]) -> Iterator[T]:
    """Nothing is held between the steps, where the caller's own code runs."""
    while True:
        try:
            with held_remarks() as remarks:
                step = next(steps)
        except StopIteration:
            return
        finally:
            for remark in remarks:
                hear(remark)
        yield step
