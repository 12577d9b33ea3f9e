"""Chooses the coming questions while the present one is being read."""

import time
from copy import copy
from threading import Lock
from typing import Any

from asknext.selection.loop import Loop, catch_up, has_waiting
from asknext.support.errors import held_warnings

# A choice that takes longer than so many seconds could keep a quick reader waiting, so more are then held ready.
_SLOW, _MOST_AHEAD = 0.2, 8


class Scout:
    """It works on copies, so an answer waits for it only if no question is ready."""

    def __init__(self, loop: Loop) -> None:
        self._ahead, self._depth, self._choosing = copy(loop), 2, Lock()

    def look_ahead(self, loop: Loop) -> None:
        if not self._choosing.acquire(blocking=False):
            return
        try:
            catch_up(ahead := copy(loop), self._ahead)
            start = time.perf_counter()
            # One at a time, so that each is ready as soon as it is chosen.
            for count in range(2, self._depth + 1):
                with held_warnings():
                    ahead.ask(count)
                self._ahead = copy(ahead)
            step = 2 if time.perf_counter() - start > _SLOW else -1
            self._depth = max(2, min(self._depth + step, _MOST_AHEAD))
        finally:
            self._choosing.release()

    def next_of(self, loop: Loop) -> list[Any]:
        """As `ask` gives it."""
        while True:
            catch_up(loop, self._ahead)
            if has_waiting(loop):
                return loop.ask()
            if self._choosing.acquire(timeout=0.01):
                try:
                    catch_up(loop, self._ahead)
                    return loop.ask()
                finally:
                    self._choosing.release()
