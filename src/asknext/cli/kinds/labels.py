from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import asknext
from asknext.cli.crowd_options import CrowdFormat, predict_with_workers
from asknext.cli.job import Classes, Job, WithValues
from asknext.cli.mixture_options import names_in
from asknext.cli.options import INPUT
from asknext.cli.records import Kind


def load(
    job: Job,
    /,
    file: Annotated[
        list[Path],
        Argument(help="Tables of item, worker and class, a platform's export, or a file for each worker."),
        INPUT,
    ],
    layout: CrowdFormat,
    classes: Classes = None,
    multi: Annotated[bool, Option("--multi", help="An answer may hold several tags, each a yes or no.")] = False,
) -> WithValues:
    """Class labels from a crowd."""
    build = partial(asknext.Labels, classes=names_in(classes), missing=job.codes, multi=multi, rng=job.seed)
    return layout.load(file, "tags" if multi else "class", job, build)


ASSUMPTIONS = (
    "Each item has one true class, and the expert is always right. Several ways of counting the answers are averaged. "
    "Which of them suits this crowd, and how often they all fail, is learnt from the true labels."
)
LABELS = Kind(load, ("Labels",), "answers.csv", ASSUMPTIONS, {"predict": predict_with_workers})
