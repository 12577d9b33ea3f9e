from typing import Annotated

from typer import Option

from asknext.cli import headings, searches
from asknext.cli.job import Job
from asknext.cli.outputs import deliver, free_name, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say

Level = Annotated[float, Option(metavar="P", help="The share of intervals that should hold the real figure.")]


def estimate(job: Job, load: Load, /, level: Level = 0.9) -> None:
    from asknext.contracts.capabilities import MeasuresFigure
    from asknext.inference.survey.scant import too_few_known

    with progress_bars():
        model, seeks = load(), job.search.goal is not None
        table = searches.measured(job, model, level) if seeks else model.estimate(level=level, items=job.terms)
    hidden = [name for name in table if table[name].isna().all()]
    deliver(table, job.output, lambda: headings.of_figures(table.drop(columns=hidden), level))
    if seeks:
        return searches.conclude(job, model, table, saved=False)
    say(table.attrs["summary"])
    delivers = not isinstance(model, MeasuresFigure)
    if delivers:
        job.suggest("to save the table", "predict", "--show", "all", "-o", free_name("delivered", ".xlsx"))
    elif model.known.asked < len(model.items):
        job.suggest_round(model, "to be surer", *job.last_limit(model))
    scant = too_few_known(model.known, len(model.items))
    return write_report(job.report, lambda pages: pages.of_figures(table, level, scant, job.assumptions))


VERB = Verb(estimate, "--known sheet.csv")
