from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import asknext
from asknext.cli.crowd_options import CrowdFormat, predict_with_workers
from asknext.cli.job import Job, WithValues
from asknext.cli.options import INPUT
from asknext.cli.records import Kind


def load(
    job: Job,
    /,
    file: Annotated[
        list[Path],
        Argument(help="Tables of item, worker and number, a platform's export, or a file for each worker."),
        INPUT,
    ],
    layout: CrowdFormat,
    errors: Annotated[
        Literal["shared", "independent"], Option(help="Whether workers may err together. The paper's are independent.")
    ] = "shared",
    log: Annotated[bool, Option("--log", help="Model the logarithms: for prices, counts and sizes.")] = False,
    draws: Annotated[int | None, Option(metavar="N", help="Gibbs draws in each chain.", show_default="by size")] = None,
) -> WithValues:
    """Numeric answers from a crowd."""
    return layout.load(file, "number", job, partial(asknext.Ratings, errors=errors, log=log, draws=draws, rng=job.seed))


ASSUMPTIONS = (
    "Each worker has a steady bias and noise. Unless errors are set to be independent, the whole crowd may also be "
    "off in the same way, which only true values can reveal. The items that are measured behave like the rest."
)
RATINGS = Kind(load, ("Ratings",), "answers.csv", ASSUMPTIONS, {"predict": predict_with_workers})
