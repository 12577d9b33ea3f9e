import os
import signal
import sys
import tempfile
import time
import webbrowser
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock, Timer
from typing import TYPE_CHECKING

from asknext.cli import next_steps
from asknext.cli.job import Job
from asknext.cli.outputs import free_name
from asknext.cli.records import Load, Verb
from asknext.cli.sitting import Sitting, desk_for
from asknext.cli.terminal import say
from asknext.cli.verbs.estimate import estimate
from asknext.cli.verbs.predict import predict
from asknext.support.errors import InputError, counted

if TYPE_CHECKING:
    from asknext.page.desk import Desk

# Seconds. A mistake in the input usually shows sooner, and should not open a page.
_GRACE = 2


def label(job: Job, load: Load, /, sitting: Sitting) -> None:
    from asknext.page.server import Site, serving
    from asknext.page.store import claimed
    from asknext.support.runtime import reporter

    if job.output or job.report:
        raise InputError("the page has buttons for the table and the report; leave out -o and --report")
    site = Site(sitting.sheet.name)
    known = list(dict.fromkeys([*(job.known or ()), sitting.sheet]))
    after = replace(job, invocation=job.invocation.changed(known=known, k=None, target_error=None))
    with claimed(sitting.sheet), serving(site, sitting.port) as address:
        say("Answer at this address, and keep it to yourself. Ctrl-C stops the page; every answer is saved at once.")
        print(address, flush=True)
        (opening := Timer(_GRACE, _open, [address, sitting.no_browser])).start()
        token = reporter.set(site.report)
        try:
            desk = desk_for(job, load(), sitting)
        finally:
            reporter.reset(token)
            waiting = not opening.finished.is_set()
            opening.cancel()
        site.command, busy = _command(after, desk), Lock()
        site.downloads = {name: partial(_written, name, after, desk, busy) for name in ("labelled.csv", "report.html")}
        site.desk = desk
        Timer(0, _open, [address, sitting.no_browser or not waiting]).start()
        with suppress(KeyboardInterrupt):
            desk.look_ahead()
            wait()
    say(f"{sitting.sheet} has {counted(desk.state()['answered'], 'answer')}. The same command goes on from there.")
    next_steps.saving(after, "to save the table", "labelled").suggest()


def wait() -> None:
    """Until Ctrl-C. A request to terminate counts as that, so that a save is finished first."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    while True:
        time.sleep(1)


def _open(address: str, skipped: bool) -> None:
    """With no display, Python would start a browser for text in this very terminal."""
    headless = sys.platform == "linux" and not os.environ.keys() & {
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "BROWSER",
        "WSL_DISTRO_NAME",
    }
    if not (skipped or headless):
        webbrowser.open(address)


def _command(job: Job, desk: "Desk") -> dict[str, str]:
    if "columns" in job.own and "encoder" in job.own and job.search.goal is None:
        show = job.invocation.given["show"] or "all"
        line = job.invocation.as_verb("predict", new="new.csv", show=show, output=free_name("predicted", ".csv"))
        return {"purpose": "To label new rows that have the same columns, run:", "line": line}
    purpose, line = next_steps.saving(job, "To make the table again without this page, run:", "labelled")
    return {"purpose": purpose, "line": line}


def _written(name: str, job: Job, desk: "Desk", busy: Lock) -> bytes:
    """Just what the commands would write."""
    from asknext.contracts.capabilities import MeasuresFigure

    with busy, tempfile.TemporaryDirectory() as folder:
        table, wanted, model = Path(folder, "labelled.csv"), Path(folder, name), desk.loop.model
        job = replace(job, output=table, report=None if wanted == table else wanted)
        if job.report and isinstance(model, MeasuresFigure):
            estimate(job, lambda: model)
        else:
            predict(job, lambda: model, "all")
        return wanted.read_bytes()


VERB = Verb(label, "--sheet mine.csv")
