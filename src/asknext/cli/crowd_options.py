"""The options that numeric and categorical crowds share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from asknext.cli.job import Job
from asknext.cli.options import TABLE
from asknext.cli.records import Load
from asknext.cli.terminal import progress_bars
from asknext.cli.verbs import predict as predicting
from asknext.io.write import write_table

Wide = Annotated[bool, Option("--wide", help="FILE has a row for each item and a column for each worker.")]
ItemColumn = Annotated[str | None, Option(metavar="NAME", help="The column of items, if it is not item or task.")]
WorkerColumn = Annotated[str | None, Option(metavar="NAME", help="The column of workers, if not worker or annotator.")]
AnswerColumn = Annotated[
    str | None, Option(metavar="NAME", help="The column of answers, if not answer, label or rating.")
]


WorkerStats = Annotated[Path | None, Option(metavar="F", help="Also write what was learnt of each worker."), TABLE]


def predict_with_workers(
    job: Job, load: Load, /, show: predicting.Show = None, worker_stats: WorkerStats = None
) -> None:
    with progress_bars():
        model = load()
        if worker_stats:
            write_table(model.worker_stats().reset_index(), worker_stats)
    predicting.predict(job, lambda: model, show)
