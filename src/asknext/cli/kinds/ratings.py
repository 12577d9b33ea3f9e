from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from asknext.cli.crowd_options import AnswerColumn, ItemColumn, Wide, WorkerColumn, predict_with_workers
from asknext.cli.job import Job, WithValues
from asknext.cli.options import INPUT
from asknext.cli.records import Kind
from asknext.io.crowds import read_crowd
from asknext.models.ratings import Ratings


def load(
    job: Job,
    /,
    file: Annotated[Path, Argument(help="A table of item, worker and number."), INPUT],
    errors: Annotated[
        Literal["shared", "independent"], Option(help="Whether workers may err together. The paper's are independent.")
    ] = "shared",
    log: Annotated[bool, Option("--log", help="Model the logarithms: for prices, counts and sizes.")] = False,
    draws: Annotated[int | None, Option(metavar="N", help="Gibbs draws in each chain.", show_default="by size")] = None,
    wide: Wide = False,
    item_column: ItemColumn = None,
    worker_column: WorkerColumn = None,
    answer_column: AnswerColumn = None,
) -> WithValues:
    """Numeric answers from a crowd."""
    table, gold = read_crowd(
        file, "number", wide=wide, item=item_column, worker=worker_column, answer=answer_column, missing=job.codes
    )
    with table.blame():
        return WithValues(Ratings(table.frame, errors=errors, log=log, draws=draws, rng=job.seed), gold)


ASSUMPTIONS = (
    "Each worker has a steady bias and noise. Unless errors are set to be independent, the whole crowd may also be "
    "off in the same way, which only true values can reveal. The items that are measured behave like the rest."
)
RATINGS = Kind(load, (Ratings,), "answers.csv", ASSUMPTIONS, {"predict": predict_with_workers})
