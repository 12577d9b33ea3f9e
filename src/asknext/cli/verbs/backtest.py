from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import asknext
from asknext.cli import headings, next_steps
from asknext.cli.job import Budget, Count, Job
from asknext.cli.options import VALUES
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say
from asknext.support.errors import InputError

if TYPE_CHECKING:
    from asknext.contracts.models import Model
    from asknext.selection.verdict import Verdict


@dataclass(frozen=True)
class Replay:
    truth: Annotated[Path, Option(metavar="F", help="True values of some or all items."), VALUES]
    k: Count = None
    budget: Budget = None
    criterion: Annotated[list[str] | None, Option(help="A rule to test beside random picks. Repeatable.")] = None
    repeats: Annotated[
        int | None, Option(metavar="N", help="How many random plans to replay.", show_default="20; 200 for a figure")
    ] = None


def backtest(job: Job, load: Load, /, replay: Replay, later: Callable[[Path, Any], Any] = lambda *_: None) -> None:
    """`later` reads the truth, if that is something other than a value for each item."""
    from asknext.selection.arguments import limits_of
    from asknext.selection.backtest import comparison_of, words_of
    from asknext.selection.verdict import DEFAULT_PICKER

    limits_of(replay.k, replay.budget)
    if job.search.target_recall is not None:
        raise InputError("a replay goes as far as -k or --budget says; leave out --target-recall")
    with progress_bars():
        truth = later(replay.truth, model := load())
        values = job.values(replay.truth, model) if truth is None else None
        with values.blame(rows_only=True) if values else nullcontext():
            result = asknext.backtest(
                model,
                values.frame if values else truth,
                replay.k,
                budget=replay.budget,
                find=job.search.goal,
                criteria=replay.criterion,
                items=job.terms,
                repeats=replay.repeats,
                rng=job.seed,
            )
    table, words = result.to_frame(), words_of(result)
    hidden = ["spent"] if table.spent.equals(table.picks.astype(float)) else []
    shown = table.drop(columns=hidden)
    if not (replay.criterion or job.verbose):
        shown["criterion"] = shown.criterion.where(shown.criterion == "random", DEFAULT_PICKER)
    deliver(table, job.output, lambda: headings.of_backtest(shown, words))
    job.explain(words.meaning)
    say(result.summary())
    comparison = comparison_of(result)
    next_step = partial(_next_step, job, model, streams=truth is not None)
    (step := next_step(replay, comparison.verdicts[-1])).suggest()

    def page(pages: Any) -> Any:
        smaller = zip(comparison.budgets[:-1].tolist(), comparison.verdicts, strict=False)
        steps = [next_step(_cut_to(replay, budget), verdict) if budget else None for budget, verdict in smaller]
        return pages.of_backtest(words, result, [*steps, step], job.assumptions)

    write_report(job.report, page)


def _cut_to(replay: Replay, budget: float) -> Replay:
    return (
        replace(replay, k=round(budget)) if replay.budget is None else replace(replay, budget=float(f"{budget:.10g}"))
    )


def _next_step(job: Job, model: "Model", replay: Replay, verdict: "Verdict", streams: bool) -> next_steps.NextStep:
    """If the truth `streams`, the picks are sites that go on reporting, and no expert needs a sheet."""
    limits: dict[str, Any] = {"k": replay.k, "budget": replay.budget} | ({"sheet": None} if streams else {})
    if verdict.lacks_repeats:
        return next_steps.NextStep("to get a verdict", job.invocation.as_verb("backtest", repeats=None, **limits))
    if not verdict.favours_random:
        tested = replay.criterion[0] if replay.criterion else None
        return next_steps.picking(job, model, "to pick in earnest", criterion=tested, **limits)
    return next_steps.at_random(job, model, **limits)


VERB = Verb(backtest, "--truth truth.csv -k 20", needs=("-k", "--budget"))
