"""The options that put a command's work on a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

from typer import Option

from asknext.support.errors import InputError, needs_extra

Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Share the rows among a local Dask cluster's N workers.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Share the rows among that Dask cluster's workers.")]

# An interpreter with pandas and Arrow in it.
_BYTES_PER_JOB = 2e8


def cluster(jobs: int | None, scheduler: str | None) -> AbstractContextManager[Any]:
    """A client, or None if neither option is given."""
    from asknext.support.runtime import require_memory

    if jobs and scheduler:
        raise InputError("--jobs starts a cluster and --scheduler joins one; give only one of them")
    if not (jobs or scheduler):
        return nullcontext()
    require_memory((jobs or 0) * _BYTES_PER_JOB, f"a cluster of {jobs} workers", "lower --jobs")
    with needs_extra("dask", "a cluster"):
        from distributed import Client
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=jobs, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50)
