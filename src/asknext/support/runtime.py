"""What long work needs from its surroundings: threads, memory and somewhere to report progress."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from operator import length_hint
from pathlib import Path
from threading import Event, Thread
from typing import Any, TypeVar

import psutil
from threadpoolctl import ThreadpoolController

from asknext.support.errors import InputError, held_warnings, warn

T = TypeVar("T")
R = TypeVar("R")

# Asking what memory is free takes longer than working on this many bytes.
_TRIFLE = 1e6
# How long the process waits, as it ends, for work in the background to notice.
_LAST_SECONDS = 2

Reporter = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)
_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)
_aside: ContextVar[bool] = ContextVar("aside", default=False)


def progress(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Pass `steps` through, showing a bar if the command line has set a reporter."""
    report, abandoned = reporter.get(), _abandoned.get()
    if abandoned:
        steps, total = _until(abandoned, steps), total or length_hint(steps)
    return report(steps, description, total) if report else steps


def _until(abandoned: Event, steps: Iterable[T]) -> Iterator[T]:
    """A thread cannot be interrupted, so its long loops look whether anyone still waits for them."""
    for step in steps:
        if abandoned.is_set():
            raise CancelledError
        yield step


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are already loaded)

    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """BLAS's thread count, so that OMP_NUM_THREADS and threadpoolctl govern our threads as well."""
    return _threads.get() or _blas_threads()


def _blas_threads() -> int:
    return min((library.num_threads for library in _blas().lib_controllers), default=0) or psutil.cpu_count() or 1


def serial_blas() -> AbstractContextManager[None]:
    """Many small products run faster without BLAS's own threads. Ours stay as many as they were."""
    return _using(thread_count(), 1)


def limited_threads(count: int | None) -> AbstractContextManager[None]:
    """BLAS is never given more threads than it has: some builds of OpenBLAS crash on that."""
    return _using(count, min(count, _blas_threads())) if count else nullcontext()


@contextmanager
def _using(ours: int, blas: int) -> Iterator[None]:
    token = _threads.set(ours)
    try:
        # BLAS's limit is the whole process's. Two threads that each set and restore it could leave it at 1.
        with nullcontext() if _aside.get() else _blas().limit(limits=blas):
            yield
    finally:
        _threads.reset(token)


def in_parallel(work: Callable[[T], R], tasks: Sequence[T], description: str | None = None) -> list[R]:
    """Map `work`, which should release the GIL, over `tasks`. With a description, their progress is reported."""

    def collected(results: Iterable[R]) -> list[R]:
        return list(progress(results, description, len(tasks)) if description else results)

    if (threads := thread_count()) == 1 or len(tasks) <= 1:
        return collected(map(work, tasks))
    with _using(1, 1):
        # A thread starts with no context, and so would report no progress.
        contexts, pool, abandoned = [copy_context() for _ in tasks], _pool(threads, os.getpid()), Event()
        for context in contexts:
            context.run(_abandoned.set, abandoned)
        try:
            return collected(pool.map(lambda context, task: context.run(work, task), contexts, tasks))
        finally:
            abandoned.set()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since starting a thread takes longer than many tasks do. A forked `process` inherits no threads."""
    return ThreadPoolExecutor(threads)


def in_background(work: Callable[[], R]) -> Callable[[], R]:
    """Start `work` in one thread that shows no progress. The result waits for it, and gives its warnings or error."""
    future, abandoned = Future[tuple[R, list[str]]](), Event()

    def run() -> None:
        _aside.set(True), _threads.set(1), _abandoned.set(abandoned)
        try:
            with held_warnings() as held:
                future.set_result((work(), held))
        except BaseException as error:
            future.set_exception(error)
        atexit.unregister(stop)

    def stop() -> None:
        """BLAS frees its memory at exit, and would crash a thread that is in the middle of a product."""
        abandoned.set()
        thread.join(_LAST_SECONDS)

    def result() -> R:
        value, held = future.result()
        while held:
            warn(held.pop(0))
        return value

    thread = Thread(target=run, name="asknext", daemon=True)
    atexit.register(stop)
    thread.start()
    return result


def free_memory() -> int:
    """The least of what the machine, the container and the process's own limits leave."""
    room, process = [psutil.virtual_memory().available], psutil.Process()
    if hasattr(process, "rlimit"):
        used = process.memory_info()
        limits = (process.rlimit(psutil.RLIMIT_AS)[0], used.vms), (process.rlimit(psutil.RLIMIT_DATA)[0], used.data)
        room += [limit - taken for limit, taken in (*limits, (_container_limit(), used.rss)) if limit > 0]
    return max(0, int(min(room)))


@cache
def _container_limit() -> int:
    """Of the control group, in version 2 or 1. It is 0 if there is none."""
    files = Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes")
    return next((int(text) for file in files if file.exists() and (text := file.read_text().strip()).isdigit()), 0)


def require_memory(size: float, purpose: str, way_out: str) -> None:
    """Refuse before an allocation of `size` bytes that could not succeed."""
    if size > _TRIFLE and size > (free := free_memory()):
        raise InputError(f"{purpose} needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free; {way_out}")
