"""The options that numeric and categorical crowds share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from asknext.cli.job import Job, WithValues
from asknext.cli.options import TABLE
from asknext.cli.records import Load
from asknext.cli.terminal import progress_bars, say
from asknext.cli.verbs import predict as predicting
from asknext.support.errors import counted, listing

if TYPE_CHECKING:
    import pandas as pd

    from asknext.io.crowds import Form


@dataclass(frozen=True)
class CrowdFormat:
    wide: Annotated[bool, Option("--wide", help="FILE has a row for each item and a column for each worker.")] = False
    item_column: Annotated[str | None, Option(metavar="NAME", help="The column of items, if not item or task.")] = None
    worker_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of workers, if not worker or annotator.")
    ] = None
    answer_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of answers, if not answer, label or rating.")
    ] = None

    def load(self, files: list[Path], form: "Form", job: Job, build: "Callable[[pd.DataFrame], Any]") -> WithValues:
        from asknext.data.exports import Columns
        from asknext.io.crowds import read_crowds
        from asknext.io.known import joined

        named = Columns(self.item_column, self.worker_column, self.answer_column)
        crowds = read_crowds(files, form, self.wide, named, job.codes)
        with joined([crowd.answers for crowd in crowds], typed=True) as answers:
            model = build(answers)
        classes = (
            ""
            if form == "number"
            else f" {'Tags' if form == 'tags' else 'Classes'} ({len(model.classes)}): {listing(model.classes, 6)}."
        )
        sizes = f"{counted(len(model.items), 'item')} and {counted(len(model.workers), 'worker')}"
        source = " and ".join(dict.fromkeys(crowd.source for crowd in crowds))
        say(f"Read {sizes}, from {source}.{classes}")
        return WithValues(model, [crowd.gold for crowd in crowds if crowd.gold])


WorkerStats = Annotated[Path | None, Option(metavar="F", help="Also write what was learnt of each worker."), TABLE]


def predict_with_workers(
    job: Job, load: Load, /, show: predicting.Show = None, worker_stats: WorkerStats = None
) -> None:
    from asknext.io.write import write_table

    with progress_bars():
        model = load()
        if worker_stats:
            write_table(model.worker_stats().reset_index(), worker_stats)
    predicting.predict(job, lambda: model, show)
