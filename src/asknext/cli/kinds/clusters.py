from pathlib import Path
from typing import Annotated

from typer import Argument

import asknext
from asknext.cli.job import Classes, Job
from asknext.cli.mixture_options import Columns, Components, CovarianceForm, counts_in, names_in
from asknext.cli.options import INPUT
from asknext.cli.records import Kind
from asknext.cli.terminal import say
from asknext.support.errors import about


def load(
    job: Job,
    /,
    file: Annotated[
        Path, Argument(help="A table of features. An identifier names the rows; else they count from 0."), INPUT
    ],
    columns: Columns = None,
    components: Components = None,
    covariance: CovarianceForm = None,
    classes: Classes = None,
) -> "asknext.Clusters":
    """Which rows of a table to label, so that all of it is classified best."""
    import pandas as pd

    from asknext.io.features import read_features

    counts = counts_in(components)
    with about(file):
        found = read_features(file, names_in(columns))
        say(f"Read {found.summary}.")
        table = found.named(pd.concat([found.numbers, found.others], axis=1))
        return asknext.Clusters(
            table, components=counts, covariance=covariance, classes=names_in(classes), missing=job.codes, rng=job.seed
        )


ASSUMPTIONS = (
    "The rows form bell-shaped clusters, and most of a cluster shares one class. Only classes that have been seen "
    "can be predicted."
)
CLUSTERS = Kind(load, ("Clusters",), "table.csv", ASSUMPTIONS)
