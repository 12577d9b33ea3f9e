from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from asknext.cli import headings, next_steps, searches
from asknext.cli.job import Job, shown_names
from asknext.cli.options import TABLE
from asknext.cli.outputs import write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say
from asknext.support.errors import InputError, warn

if TYPE_CHECKING:
    from asknext.contracts.models import Model

Show = Annotated[
    str | None,
    Option(metavar="A,B", help="Your own columns to carry along, or 'all'. It adds who gave each row, as 'source'."),
]

Confusions = Annotated[Path | None, Option(metavar="F", help="Also write which classes the labels confuse."), TABLE]


def predict(job: Job, load: Load, /, show: Show = None) -> None:
    import numpy as np
    import pandas as pd

    from asknext.contracts.capabilities import MeasuresFigure
    from asknext.data.items import shown_columns
    from asknext.inference.survey.scant import too_few_known
    from asknext.problem.design import described
    from asknext.problem.matching import VALUE_NAMES

    with progress_bars():
        job.check_places(model := load())
        seeks = (goal := job.search.goal) is not None
        rows = model.items.get_indexer((table := model.predict(find=goal) if seeks else model.predict()).index)
        table, figures = table.reset_index(), searches.measured(job, model) if seeks else None
        details = described(model.catalogue, job.terms).details(rows) if show else pd.DataFrame()
        own = shown_columns(details, shown_names(show), [*table, "source", *VALUE_NAMES])
        scant = too_few_known(model.known, len(model.items))
        delivers = not isinstance(model, MeasuresFigure)
        measured = _measured(job, model) if delivers and not seeks and model.known.sampled.any() and not scant else ""
    # A setting's mean is the model's, however often it was run.
    told = table.known & ("runs" not in table)
    sourced = pd.concat([table[["item"]], own, table.iloc[:, 1:]], axis=1)
    sourced.insert(sourced.columns.get_loc("estimate") + 1, "source", np.where(told, "expert", "model"))
    hidden = ["known"] if told.any() else ["known", "source"]
    job.deliver(sourced if show else table, model, lambda: headings.of_predictions(sourced.drop(columns=hidden)))
    if figures is not None:
        return searches.conclude(job, model, figures, saved=bool(job.output))
    if measured:
        say(measured)
    elif scant and delivers:
        say(f"This table is not measured yet. {scant}.")
    if not job.output:
        next_steps.saving(job, "to save this table with your own columns", "delivered").suggest()
    elif model.known.asked < len(model.items):
        again = next_steps.like_last_round(job, model)
        next_steps.picking(job, model, "to improve it with another round", **again).suggest()
    return write_report(
        job.report, lambda pages: pages.of_estimates(model, job.terms, table, measured, job.assumptions)
    )


def _measured(job: Job, model: "Model") -> str:
    """What `estimate` says of this table, if it can."""
    try:
        return str(model.estimate(items=job.terms).attrs["summary"])
    except InputError as error:
        warn(f"the table could not be measured: {error}")
        return ""


def say_confusions(model: Any, path: Path | None) -> None:
    from asknext.io.write import write_table

    table = model.confusions()
    if path:
        write_table(table, path)
    pairs = [f"{str(row.given)!r} for {str(row.true)!r} (about {row.expected:,.0f})" for row in table[:3].itertuples()]
    say(f"The commonest wrong labels should be {', '.join(pairs)}." if pairs else "No classes seem to be confused.")


VERB = Verb(predict, "--known plan.csv", by_item=True)
