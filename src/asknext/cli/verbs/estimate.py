from typing import TYPE_CHECKING, Annotated

from typer import Option

from asknext.cli import headings, next_steps, searches
from asknext.cli.job import Job
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say

if TYPE_CHECKING:
    import pandas as pd

    from asknext.contracts.models import Model

Show = Annotated[str | None, Option(metavar="A,B", help="Your own columns, for the command that is suggested next.")]
Level = Annotated[float, Option(metavar="P", help="The share of intervals that should hold the real figure.")]


def estimate(job: Job, load: Load, /, level: Level = 0.9, show: Show = None) -> None:
    from asknext.inference.survey.scant import too_few_known

    with progress_bars():
        model, seeks = load(), job.search.goal is not None
        table = searches.measured(job, model, level) if seeks else model.estimate(level=level, items=job.terms)
    hidden = [name for name in table if table[name].isna().all()]
    deliver(table, job.output, lambda: headings.of_figures(table.drop(columns=hidden), level))
    if seeks:
        return searches.conclude(job, model, table, saved=False)
    say(table.attrs["summary"])
    if step := _next_step(job, model, table):
        step.suggest()
    scant = too_few_known(model.known, len(model.items))
    return write_report(job.report, lambda pages: pages.of_figures(table, level, scant, job.assumptions))


def _next_step(job: Job, model: "Model", table: "pd.DataFrame") -> next_steps.NextStep | None:
    from asknext.contracts.capabilities import MeasuresFigure
    from asknext.inference.survey.summary import Summary
    from asknext.inference.survey.table import limited

    more = Summary.of(limited(table)).widest.to_halve
    if more > 0 and (step := next_steps.halving(job, model, more)):
        return step
    if not isinstance(model, MeasuresFigure):
        return next_steps.saving(job, "to save the table", "delivered")
    if model.known.asked < len(model.items):
        return next_steps.picking(job, model, "to be surer", **next_steps.like_last_round(job, model))
    return None


VERB = Verb(estimate, "--known sheet.csv")
