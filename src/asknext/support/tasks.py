"""Tasks, run here or by the workers of a Dask client. Either way their results, remarks and errors come in order."""

import pickle
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any, TypeVar

from asknext.support.errors import ClusterError, InputError, note
from asknext.support.remarks import Remark, held_remarks

R = TypeVar("R")
Attempt = tuple[Any, list[Remark]]

# So many tasks wait for each thread of the cluster. No more are made, so memory does not grow with their number.
_AHEAD = 3


def is_dask_frame(table: Any) -> bool:
    return hasattr(type(table), "to_delayed") and hasattr(type(table), "columns")


def holder_of(table: Any) -> Any:
    """The client on whose workers a Dask frame was persisted, if it was. It can be computed nowhere else."""
    if not (is_dask_frame(table) and "distributed" in sys.modules):
        return None
    return next((each.client for each in sys.modules["distributed"].futures_of(table)), None)


def in_order(client: Any, work: Callable[..., R], tasks: Iterable[tuple], *, bulky: bool = False) -> Iterator[R]:
    """`work` on the arguments in each task. If it is `bulky`, as a model is, each worker is sent it once.

    That is done when the first task has been made, so it takes along whatever it learnt from that.
    """
    if client is None:
        yield from (work(*task) for task in tasks)
        return
    with _watched(client):
        sent, waiting = None if bulky else work, deque[Any]()
        for task in tasks:
            if sent is None:
                [sent] = client.scatter([work], broadcast=True, hash=False)
            # Dask takes bytes as they are, and would warn of a large chunk as of a mistake.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                waiting.append(client.submit(_attempt_packed, sent, pickle.dumps(task), pure=False))
            while len(waiting) > _AHEAD * sum(client.nthreads().values()):
                yield _outcome(waiting.popleft().result())
        while waiting:
            yield _outcome(waiting.popleft().result())


def in_order_delayed(client: Any, work: Callable[..., R], tasks: Iterable[tuple]) -> Iterator[R]:
    """The same, where some arguments are Dask's delayed values. They are computed where the work is done."""
    from dask import delayed

    calls = (delayed(_attempt, pure=False)(delayed(work, pure=False, traverse=False), *task) for task in tasks)
    if client is None:
        yield from (_outcome(call.compute(scheduler="sync")) for call in calls)
        return
    with _watched(client):
        # They go as one graph, so that what they share is computed once.
        waiting = deque(client.compute(list(calls)))
        while waiting:
            yield _outcome(waiting.popleft().result())


def _attempt(work: Callable[..., Any], *arguments: Any) -> Attempt:
    """An error in the input is a result. If it were raised, the worker would log it as a failure of its own."""
    with held_remarks() as remarks:
        try:
            result = work(*arguments)
        except InputError as error:
            result = error
    return result, remarks


def _attempt_packed(work: Callable[..., Any], task: bytes) -> Attempt:
    return _attempt(work, *pickle.loads(task))


def _outcome(attempt: Attempt) -> Any:
    result, remarks = attempt
    for give, message in remarks:
        give(message)
    if isinstance(result, InputError):
        raise result
    return result


@contextmanager
def _watched(client: Any) -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        if not client.nthreads():
            note("the cluster has no workers yet; waiting for one")
            # A cluster that grows on demand starts none until it has a task.
            client.submit(int, pure=False).result()
        _require_asknext(client)
        yield
    except (KilledWorker, CancelledError, CommClosedError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ClusterError(f"the cluster lost its work ({cause}); see its logs, and whether memory ran out") from error


def _require_asknext(client: Any) -> None:
    """Without it, a task would fail as it is unpickled. The scheduler unpickles tasks too."""
    try:
        for run in client.run_on_scheduler, client.run:
            run(resolve_name, f"{__name__}:__name__")
    except ImportError as error:
        remedy = "install this release of asknext on its scheduler and its workers"
        raise ClusterError(f"the cluster cannot run the work ({error}); {remedy}") from error
