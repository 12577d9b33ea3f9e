"""The kinds `features` and `clusters`, which both read a row for each item."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import asknext
from asknext.cli.job import Classes, Job
from asknext.cli.mixture_options import Columns, Components, CovarianceForm, classes_in, counts_in, names_in
from asknext.cli.options import INPUT, TABLE
from asknext.cli.records import Kind, Load
from asknext.cli.terminal import progress_bars, say
from asknext.cli.verbs import predict as predicting
from asknext.support.errors import about, counted, listing

_MATTERS = 5


def load_features(
    job: Job,
    /,
    file: Annotated[Path, Argument(help="A table with a row for each item, or a .npy, .npz or .mtx matrix."), INPUT],
    numeric: Annotated[bool, Option("--numeric", help="Predict a number for each row, not a class.")] = False,
    classes: Annotated[str | None, Option(metavar="A,B", help="The classes, or how many there are.")] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B", help="The features.", show_default="all but identifiers and text")
    ] = None,
    coordinates: Annotated[
        str | None, Option(metavar="X,Y", help="One to three columns of places, for kriging.", show_default="lon,lat")
    ] = None,
    formula: Annotated[
        str | None, Option(metavar="TERMS", help="A regression, such as 'a + b + a:b', for an optimal design.")
    ] = None,
    replicates: Annotated[int, Option(min=1, metavar="N", help="With a formula, how often a row may be run.")] = 1,
) -> "asknext.Features":
    """Which rows of a table to label or measure: features, embeddings, places, or an experiment's runs."""
    from asknext.data.features import wanted_by
    from asknext.data.keys import Naming
    from asknext.io.mixed import read_mixed
    from asknext.problem.design import is_term

    with read_mixed(file, job.codes, wanted_by(names_in(columns), names_in(coordinates), formula)) as table:
        # One file may serve as both tables.
        both = job.item_table and job.item_table.path.samefile(file)
        terms = list(filter(is_term, table.frame)) if both and not (columns or formula) else []
        model = asknext.Features(
            table._replace(frame=table.frame.drop(columns=terms)) if terms else table,
            numeric=numeric,
            columns=names_in(columns),
            coordinates=names_in(coordinates),
            formula=formula,
            replicates=replicates,
            classes=classes_in(classes),
            rng=job.seed,
        )
    naming = model.catalogue.naming or Naming(model.items)
    left_out = model.left_out | dict.fromkeys(terms, "terms of --items")
    left_out.pop(naming.key, None)
    reasons = dict.fromkeys(left_out.values())
    unused = [f"{listing((name for name, why in left_out.items() if why == each), 6)} ({each})" for each in reasons]
    rest = f" Left out: {'; '.join(unused)}." if unused else ""
    say(f"Read {counted(len(model.items), 'item')}{naming.phrase}. Features: {listing(model.columns, 8)}.{rest}")
    return model


def predict(
    job: Job,
    load: Load,
    /,
    show: predicting.Show = None,
    parameters: Annotated[
        Path | None,
        Option(metavar="F", help="Also write a formula's coefficients, or kriging's range and nugget."),
        TABLE,
    ] = None,
) -> None:
    from asknext.io.write import write_table

    with progress_bars():
        shares = (model := load()).importance()
        if parameters:
            write_table(model.parameters().rename_axis("parameter").reset_index(), parameters)
    if len(shares) > 1 and shares.any():
        leading = ", ".join(f"{name!r} ({share:.0%})" for name, share in shares[:_MATTERS].items() if share >= 0.005)
        say(f"So far the estimates follow {leading}.")
    predicting.predict(job, lambda: model, show)


def load_clusters(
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


_OF_FEATURES = (
    "Rows with similar features have similar values, or with a formula the formula is right. How far that holds, and "
    "for which columns, is learnt from the true values. Only classes that have been seen can be predicted."
)
FEATURES = Kind(load_features, ("Features",), "table.csv", _OF_FEATURES, {"predict": predict})
_OF_CLUSTERS = (
    "The rows form bell-shaped clusters, and most of a cluster shares one class. Only classes that have been seen "
    "can be predicted."
)
CLUSTERS = Kind(load_clusters, ("Clusters",), "table.csv", _OF_CLUSTERS)
