from typing import Annotated, Any

from typer import Option

from asknext.cli.job import Job
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say

Level = Annotated[float, Option(metavar="P", help="The share of intervals that should hold the real figure.")]


def estimate(job: Job, load: Load, /, level: Level = 0.9, **more: Any) -> None:
    with progress_bars():
        table = load().estimate(level=level, items=job.terms, **more)
    hidden = [name for name in table if table[name].isna().all()] + ["estimate"] * ("chance_best" in table)
    deliver(table, job.output, hidden)
    say(table.attrs["summary"])
    write_report(job.report, lambda pages: pages.of_figures(table, hidden, job.assumptions))


VERB = Verb(estimate, "--known sheet.csv")
