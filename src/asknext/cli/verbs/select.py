import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import asknext
from asknext.cli import headings, next_steps, searches
from asknext.cli.job import Budget, Count, Job, shown_names
from asknext.cli.next_steps import NextStep
from asknext.cli.options import SHEET
from asknext.cli.outputs import free_name, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say
from asknext.support.errors import InputError

if TYPE_CHECKING:
    from asknext.contracts.models import Model

_LIMITS = "-k", "--budget", "--target-error", "--target-recall", "--close", "--site-errors"
_RANGE = " The real one should lie within the 90% range nine times in ten."


@dataclass(frozen=True)
class PickOptions:
    k: Count = None
    budget: Budget = None
    target_error: Annotated[float | None, Option(metavar="E", help="Pick until the forecast error is this low.")] = None
    criterion: Annotated[str | None, Option(help="The rule that orders the items.")] = None
    exchange: Annotated[
        bool | None,
        Option("--exchange/--no-exchange", help="Improve the set by swaps.", show_default="sensors, formulas"),
    ] = None
    audit: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Draw N of the k picks at random. From {inference.survey.table:FEW_LOTS} in all, "
            "`estimate` can measure the result.",
            show_default="up to half for labels",
        ),
    ] = None

    def plan(self, model: "Model", job: Job) -> "asknext.Plan":
        find, recall = job.search.goal, job.search.target_recall
        return asknext.select(model, **asdict(self), find=find, target_recall=recall, items=job.terms, rng=job.seed)


@dataclass(frozen=True)
class Handout:
    sheet: Annotated[
        Path | None,
        Option(metavar="F", help="Also write the picks for an expert: .xlsx, .csv, or .json for Label Studio."),
        SHEET,
    ] = None
    show: Annotated[
        str | None,
        Option(metavar="A,B", help="Your own columns to put in the sheet.", show_default="no prediction or label"),
    ] = None


def select(job: Job, load: Load, /, request: PickOptions, handout: Handout, streams: bool = False) -> None:
    """If it `streams`, the picks are sites that will go on reporting, and not questions for an expert."""
    from asknext.contracts.capabilities import MeasuresFigure
    from asknext.io.write import write_sheet
    from asknext.problem.stamps import STAMP
    from asknext.selection.arguments import limits_of
    from asknext.selection.plan import pictures_behind, table_behind

    sheet, show = handout.sheet, handout.show
    limits_of(request.k, request.budget, request.target_error, job.search.target_recall)
    if show and not (sheet or job.report):
        raise InputError("--show chooses the columns of the sheet, so it needs --sheet or --report")
    with progress_bars():
        job.check_places(model := load())
        plan = request.plan(model, job)
    table, words, seeks = table_behind(plan), pictures_behind(plan).words, job.search.goal is not None
    hidden = ["error_before", "forecast_type", "chance", "round", STAMP, *table.filter(["drawn_with", "out_of_reach"])]
    hidden += ["reason"] if (table.reason == "chosen").all() else []
    # A gain is a chance or a sum of money, or else a fall in risk, which only the criterion cares for.
    in_risk = not (words.score or words.money)
    hidden += ["gain", "own_gain"] * bool((table.reason == "sampled").any() or (in_risk and not job.verbose))
    hidden += ["own_gain"] * (words.money or seeks)
    hidden += [name for name in ("gain", "error_after") if seeks and table[name].isna().all()]
    hidden += ["cost", "spent"] if (table.cost == 1).all() else []
    hidden += list(table.filter(["error_low", "error_high"])) if plan.forecast_type == "exact" else []
    if sheet and (len(plan) or not seeks):
        write_sheet(plan.sheet(shown_names(show)), model.outcome.question, sheet, job.seed)
    if delivered := bool(job.output or not (sheet and sys.stdout.isatty())):
        job.deliver(plan.to_frame(), model, lambda: headings.of_plan(table.drop(columns=hidden), words))
    ranged = delivered and "error_low" in table.drop(columns=hidden) and not (words.bounds or seeks)
    job.explain(words.meaning + _RANGE * ranged)
    job.explain(f"Criterion: {plan.criterion}." + (f" Solver: {plan.solver}." if plan.solver else ""))
    for note in plan.notes:
        say(f"note: {note}")
    say(plan.summary())
    verb = "estimate" if isinstance(model, MeasuresFigure) or words.counts else "predict"
    name = sheet.with_suffix(".xlsx").name if sheet else next_steps.sheet_name(job, model, ".xlsx")
    if streams:
        command = job.invocation.as_verb("predict", readings="readings.csv", show=None)
    else:
        command = next_steps.reading(job, verb, name)
    if len(plan) and streams:
        NextStep("save these sites' readings as readings.csv, laid out like the history, and run", command).suggest()
    elif len(plan):
        _handing_out(job, model, sheet, verb, sampled=(table.reason == "sampled").any().item()).suggest()
    elif words.counts:
        searches.saving(job).suggest()
    handover = shown_names(show), job.seed, name, command, streams
    write_report(job.report, lambda pages: pages.of_plan(plan, pages.Handover(*handover), job.assumptions))


def _handing_out(job: Job, model: "Model", sheet: Path | None, verb: str, sampled: bool) -> NextStep:
    from asknext.io.write import config_path
    from asknext.problem.slips import CANNOT_TELL

    if sheet and sheet.suffix.lower() == ".json":
        export = free_name(str(sheet.with_name(f"{sheet.stem}-export")), ".json")
        steps = f"paste {config_path(sheet)} into a Label Studio project's labelling interface, and import {sheet}"
        return NextStep(f"{steps}. Save its JSON export as {export}, and run", next_steps.reading(job, verb, export))
    if filled := sheet or job.output:
        step = f"fill in the column 'value' of {sheet}" if sheet else f"add a column 'value' to {filled} and fill it in"
        step += " from the top" * sampled
        return NextStep(f"{step}, with '{CANNOT_TELL}' where need be, and run", next_steps.reading(job, verb, filled))
    return next_steps.picking(job, model, "to get these picks as a sheet for the expert")


VERB = Verb(select, "-k 10 --sheet round-1.xlsx", by_item=True, needs=_LIMITS)
