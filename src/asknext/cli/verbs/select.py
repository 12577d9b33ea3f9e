from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Option

from asknext.cli.job import Budget, Count, Job
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say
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


def select(job: Job, load: Load, /, request: Request, **more: Any) -> None:
    limits_of(request.k, request.budget, request.target_error)
    with progress_bars():
        plan = selection.select(model := load(), **asdict(request), **more, items=job.terms, rng=job.seed)
    table = plan.to_frame()
    hidden = ["error_before", "forecast_type", "chance", "round"]
    hidden += ["reason"] if (table.reason == "chosen").all() else []
    hidden += ["cost", "spent"] if (table.cost == 1).all() else []
    deliver(table, job.output, hidden)
    say(plan.summary())
    say(f"Criterion: {plan.criterion}." + (f" Solver: {plan.solver}." if plan.solver else ""))
    for note in plan.notes:
        say(f"note: {note}")
    write_report(job.report, lambda pages: pages.of_plan(model, plan, table.drop(columns=hidden), job.assumptions))


VERB = Verb(select, "-k 10 -o plan.csv")
