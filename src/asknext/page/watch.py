"""A thread that keeps the gauge up with the answers."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Lock
from typing import Any

from asknext.page.gauge import Gauge, Reading
from asknext.selection.loop import Loop
from asknext.support.errors import held_warnings
from asknext.support.runtime import in_background


class Watch:
    """Only the latest request counts. `shown` is replaced whole, so any thread may read it.

    `met` is called with the request's mark if the loop has met its target.
    """

    def __init__(self, gauge: Gauge, judges: bool, met: Callable[[int], None]) -> None:
        self.shown: dict[str, Any] = {"answers": 0, "headline": "", "details": [], "picture": "", "busy": True}
        self._gauge, self._judges, self._met = gauge, judges, met
        self._request: tuple[Loop, int, int] | None = None
        self._changed, self._running = Lock(), False

    def request(self, loop: Loop, answers: int, mark: int) -> None:
        """The loop must be a copy that nothing else will use."""
        with self._changed:
            self._request, self.shown = (loop, answers, mark), self.shown | {"busy": True}
            if not self._running:
                self._running = True
                in_background(self._run)

    def _run(self) -> None:
        while True:
            with self._changed:
                if (request := self._request) is None:
                    self._running, self.shown = False, self.shown | {"busy": False}
                    return
                self._request = None
            try:
                with held_warnings():
                    self._measure(*request)
            except CancelledError:
                return
            except Exception as error:
                # Nobody waits for this thread, and the answers matter more than their figures.
                self._show(headline="The figures could not be worked out", details=[str(error)], picture="")

    def _measure(self, loop: Loop, answers: int, mark: int) -> None:
        """The most useful comes first, and the rest only while nothing newer waits."""
        self._display(reading := self._gauge.read(loop, answers), loop)
        if self._judges and loop.done:
            self._met(mark)
        if not self._request:
            self._display(reading := reading._replace(details=reading.details + self._gauge.outlook(loop)), loop)
        for _ in () if self._request else self._gauge.recall(loop):
            self._display(reading, loop)
            if self._request:
                break

    def _display(self, reading: Reading, loop: Loop) -> None:
        picture = self._gauge.picture(reading, loop)
        self._show(answers=reading.answers, headline=reading.headline, details=reading.details, picture=picture)

    def _show(self, **changes: Any) -> None:
        with self._changed:
            self.shown = self.shown | changes
