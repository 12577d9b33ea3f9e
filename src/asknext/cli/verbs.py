"""What each command does with a model. `load` reads the model and gives it the known values."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from asknext.cli.job import Job, deliver, write_report
from asknext.cli.terminal import progress_bars, say
from asknext.io.tables import Table
from asknext.selection import select as selection
from asknext.selection.backtest import backtest as run_backtest

Load = Callable[[], Any]
Count = Annotated[int | None, Option("-k", metavar="N", help="How many true values you can afford.")]
Budget = Annotated[float | None, Option(metavar="B", help="How much you can spend, at the costs in --items.")]


@dataclass(frozen=True)
class Request:
    k: Count = None
    budget: Budget = None
    target_error: Annotated[float | None, Option(metavar="E", help="Pick until the forecast error is this low.")] = None
    criterion: Annotated[str | None, Option(help="The rule that orders the items.")] = None
    exchange: Annotated[
        bool | None, Option("--exchange/--no-exchange", help="Improve the set by swaps.", show_default="on for sensors")
    ] = None


def select(job: Job, load: Load, request: Request, **more: Any) -> None:
    selection.limits_of(request.k, request.budget, request.target_error)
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
    write_report(job.report, lambda pages: pages.of_plan(model, plan, table.drop(columns=hidden), job.kind.assumptions))


def predict(job: Job, load: Load) -> None:
    with progress_bars():
        table = (model := load()).predict().reset_index()
    deliver(table, job.output, [] if table.known.any() else ["known"])
    write_report(job.report, lambda pages: pages.of_estimates(model, table, job.kind.assumptions))


@dataclass(frozen=True)
class Replay:
    truth: Annotated[Path, Option(metavar="F", help="True values of some or all items.")]
    k: Count = None
    budget: Budget = None
    criterion: Annotated[list[str] | None, Option(help="A rule to test beside random picks. Repeatable.")] = None
    repeats: Annotated[int, Option(metavar="N", help="How many random plans to compare with.")] = 20


def backtest(job: Job, load: Load, replay: Replay, read: Callable[[Path, Any], Table] | None = None) -> None:
    selection.limits_of(replay.k, replay.budget)
    with progress_bars():
        truth = (read or job.values)(replay.truth, model := load())
        with truth.blame(rows_only=True):
            result = run_backtest(
                model,
                truth.frame,
                replay.k,
                budget=replay.budget,
                criteria=replay.criterion,
                items=job.terms,
                repeats=replay.repeats,
                rng=job.seed,
            )
    table = result.to_frame()
    deliver(table, job.output, ["spent"] if table.spent.equals(table.picks.astype(float)) else [])
    say(result.summary())
    write_report(job.report, lambda pages: pages.of_backtest(model, result, job.kind.assumptions))
