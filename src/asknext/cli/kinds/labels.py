from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asknext.cli.crowd_options import AnswerColumn, ItemColumn, Wide, WorkerColumn, predict_with_workers
from asknext.cli.job import Classes, Job, WithValues
from asknext.cli.mixture_options import names_in
from asknext.cli.options import INPUT
from asknext.cli.records import Kind
from asknext.io.crowds import read_crowd
from asknext.models.labels import Labels


def load(
    job: Job,
    /,
    file: Annotated[Path, Argument(help="A table of item, worker and class, or a crowd platform's export."), INPUT],
    classes: Classes = None,
    multi: Annotated[bool, Option("--multi", help="An answer may hold several tags, each a yes or no.")] = False,
    wide: Wide = False,
    item_column: ItemColumn = None,
    worker_column: WorkerColumn = None,
    answer_column: AnswerColumn = None,
) -> WithValues:
    """Class labels from a crowd."""
    table, gold = read_crowd(
        file, "tags" if multi else "class", wide=wide, item=item_column, worker=worker_column, answer=answer_column
    )
    with table.blame():
        model = Labels(table.frame, classes=names_in(classes), missing=job.codes, multi=multi, rng=job.seed)
    return WithValues(model, gold)


ASSUMPTIONS = (
    "Each item has one true class, and the expert is always right. Several ways of counting the answers are averaged. "
    "Which of them suits this crowd, and how often they all fail, is learnt from the true labels."
)
LABELS = Kind(load, (Labels,), "answers.csv", ASSUMPTIONS, {"predict": predict_with_workers})
