"""The kinds `features` and `clusters`, which both read a row for each item."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import asknext
from asknext.cli.cluster import Jobs, Scheduler, cluster
from asknext.cli.job import Classes, Job, Loaded, Log, of_columns
from asknext.cli.mixture_options import Columns, Components, CovarianceForm, classes_in, counts_in, names_in
from asknext.cli.options import INPUT, INPUT_OR_WORDS, NEW_ROWS, TABLE, names_a_file
from asknext.cli.records import Kind, Load
from asknext.cli.terminal import progress_bars, say
from asknext.cli.verbs import predict as predicting
from asknext.support.errors import InputError, warn

if TYPE_CHECKING:
    from asknext.models.features import Features

_MATTERS = 5


def load_features(
    job: Job,
    /,
    file: Annotated[Path, Argument(help="A table of items, a .ris file, or a .npy, .npz or .mtx matrix."), INPUT],
    numeric: Annotated[bool, Option("--numeric", help="Predict a number for each row, not a class.")] = False,
    log: Log = None,
    classes: Annotated[
        str | None,
        Option(metavar="A,B", help="The classes, their number, or a file of names and perhaps descriptions."),
        INPUT_OR_WORDS,
    ] = None,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For free text: a model on Hugging Face, a folder, or 'words', which needs no download.",
            show_default="all-MiniLM-L6-v2",
        ),
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B", help="The features.", show_default="all but identifiers and labels")
    ] = None,
    coordinates: Annotated[
        str | None, Option(metavar="X,Y", help="One to three columns of places, for kriging.", show_default="lon,lat")
    ] = None,
    formula: Annotated[
        str | None, Option(metavar="TERMS", help="A regression, such as 'a + b + a:b', for an optimal design.")
    ] = None,
    replicates: Annotated[int, Option(min=1, metavar="N", help="How often a row may be run.")] = 1,
    given: Annotated[str | None, Option(metavar="COLUMN", help="Labels that exist, but may be wrong.")] = None,
) -> Loaded:
    """Which rows of a table to label or measure: texts, features, embeddings, places, or an experiment's runs."""
    from asknext.data.features import wanted_by
    from asknext.io.item_rows import read_features
    from asknext.io.references import READ
    from asknext.models.features import formula as terms_of
    from asknext.problem.design import is_term

    if job.search.find_errors and given is None:
        raise InputError("--find-errors checks labels that you have; name their column with --given")
    declared = _declared(classes)
    wanted = wanted_by(terms_of.names_in(formula) if formula else names_in(columns), names_in(coordinates), given)
    with read_features(file, job.codes, wanted) as table:
        if job.references and not (columns or formula):
            columns = ",".join(name for name in READ if name in [*table.frame, table.naming.key])
            if "abstract" not in table.frame:
                warn("no record has an abstract, so there are only titles to go by; export the abstracts too")
        # One file may serve as both tables.
        both = job.item_table and job.item_table.path.samefile(file)
        terms = list(filter(is_term, table.frame)) if both and not (columns or formula) else []
        model = asknext.Features(
            table._replace(frame=table.frame.drop(columns=terms)) if terms else table,
            numeric=numeric,
            log=log,
            columns=names_in(columns),
            coordinates=names_in(coordinates),
            formula=formula,
            replicates=replicates,
            classes=declared,
            encoder=encoder,
            given=given,
            missing=job.codes,
            rng=job.seed,
        )
    taken = dict.fromkeys(terms, "terms of --items")
    decided = [job.values(file, model)] if job.references and "value" in table.frame else []
    return Loaded(model, decided, lambda model: of_columns(model, "Features", model.columns, model.left_out | taken))


def _declared(classes: str | None) -> int | list[str] | dict[str, str] | None:
    from asknext.io.class_lists import read_classes

    if classes and not classes.isdecimal() and names_a_file(classes):
        return read_classes(Path(classes))
    if isinstance(found := classes_in(classes), list) and len(found) == 1:
        raise InputError(f"--classes takes two names or more, their number, or a file; there is no file {classes!r}")
    return found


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
    confusions: predicting.Confusions = None,
    new: Annotated[
        Path | None,
        Option(metavar="F", help="Predict the rows of this file or folder of parts, with the same features, instead."),
        NEW_ROWS,
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    if new and (job.report or job.maps):
        raise InputError("a report and GeoJSON describe the table's own rows; leave them out, or --new")
    if new and job.search.goal is not None:
        raise InputError("a search is among the table's own rows; leave out its goal, or --new")
    if not new:
        if jobs or scheduler:
            raise InputError("a cluster predicts new rows; name them with --new, or leave out --jobs and --scheduler")
        model = _fitted(job, load, parameters, confusions, own_rows=True)
        return predicting.predict(job, lambda: model, show)
    from asknext.cli.new_rows import predict_new

    with cluster(jobs, scheduler) as client:
        return predict_new(job, _fitted(job, load, parameters, confusions, own_rows=False), new, show, client)


def _fitted(job: Job, load: Load, parameters: Path | None, confusions: Path | None, *, own_rows: bool) -> "Features":
    from asknext.io.write import write_table

    with progress_bars():
        model: Features = load()
        shares = model.importance() if len(model.known) and job.search.goal is None else None
        if confusions or (job.own["given"] and own_rows):
            predicting.say_confusions(model, confusions)
        if parameters:
            write_table(model.parameters().rename_axis("parameter").reset_index(), parameters)
    if shares is not None and len(shares) > 1 and shares.any():
        leading = ", ".join(f"{name!r} ({share:.0%})" for name, share in shares[:_MATTERS].items() if share >= 0.005)
        say(f"So far the estimates follow {leading}.")
    return model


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
) -> Loaded:
    """Which rows of a table to label, so that all of it is classified best."""
    from asknext.data.features import wanted_by
    from asknext.io.item_rows import read_clusters

    counts, named = counts_in(components), names_in(columns)
    with read_clusters(file, job.codes, wanted_by(named)) as table:
        model = asknext.Clusters(
            table,
            columns=named,
            components=counts,
            covariance=covariance,
            classes=names_in(classes),
            missing=job.codes,
            rng=job.seed,
        )
    return Loaded(model, summary=lambda model: of_columns(model, "Features", model.columns, model.left_out))


_OF_FEATURES = (
    "Rows with similar features have similar values, or with a formula the formula is right. How far that holds, and "
    "for which columns, is learnt from the true values. Only classes that have been seen can be predicted, unless "
    "the rows are texts and the classes have names."
)
FEATURES = Kind(load_features, ("Features",), "table.csv", _OF_FEATURES, {"predict": predict})
_OF_CLUSTERS = (
    "The rows form bell-shaped clusters, and most of a cluster shares one class. Only classes that have been seen "
    "can be predicted."
)
CLUSTERS = Kind(load_clusters, ("Clusters",), "table.csv", _OF_CLUSTERS)
