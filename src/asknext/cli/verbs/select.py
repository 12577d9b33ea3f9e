import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from asknext.cli.job import Budget, Count, Job
from asknext.cli.options import SHEET
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say
from asknext.io.write import write_table
from asknext.selection import select as selection
from asknext.selection.arguments import limits_of


@dataclass(frozen=True)
class Request:
    k: Count = None
    budget: Budget = None
    target_error: Annotated[float | None, Option(metavar="E", help="Pick until the forecast error is this low.")] = None
    criterion: Annotated[str | None, Option(help="The rule that orders the items.")] = None
    exchange: Annotated[
        bool | None, Option("--exchange/--no-exchange", help="Improve the set by swaps.", show_default="on for sensors")
    ] = None
    audit: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Draw N of the k picks at random, so that `estimate` can measure the result.",
            show_default="up to half for labels",
        ),
    ] = None


def select(
    job: Job,
    load: Load,
    /,
    request: Request,
    sheet: Annotated[
        Path | None, Option(metavar="F", help="Also write the picks for an expert to fill in, with no forecast."), SHEET
    ] = None,
) -> None:
    limits_of(request.k, request.budget, request.target_error)
    with progress_bars():
        plan = selection.select(model := load(), **asdict(request), items=job.terms, rng=job.seed)
    table = plan.to_frame()
    hidden = ["error_before", "forecast_type", "chance", "round", *table.filter(["drawn_with", "out_of_reach"])]
    hidden += ["reason"] if (table.reason == "chosen").all() else []
    hidden += ["gain", "own_gain"] if (table.reason == "sampled").any() else []
    hidden += ["cost", "spent"] if (table.cost == 1).all() else []
    if sheet:
        write_table(plan.sheet(), sheet)
    if job.output or not (sheet and sys.stdout.isatty()):
        deliver(table, job.output, hidden)
    say(plan.summary())
    say(f"Criterion: {plan.criterion}." + (f" Solver: {plan.solver}." if plan.solver else ""))
    for note in plan.notes:
        say(f"note: {note}")
    if sheet and len(plan):
        say(f"Fill in the column 'value' of {sheet}, or write 'cannot tell' there. Then give that file to --known.")
    write_report(job.report, lambda pages: pages.of_plan(model, plan, table.drop(columns=hidden), job.assumptions))


VERB = Verb(select, "-k 10 -o plan.csv")
