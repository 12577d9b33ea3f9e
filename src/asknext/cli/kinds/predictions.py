from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import asknext
from asknext.cli.job import Classes, Job
from asknext.cli.mixture_options import names_in
from asknext.cli.options import INPUT
from asknext.cli.records import Kind
from asknext.cli.terminal import say
from asknext.support.errors import counted, listing


def load(
    job: Job,
    /,
    file: Annotated[Path, Argument(help="A row for each item, and a column for each prediction or judge."), INPUT],
    figure: Annotated[str, Option(metavar="NAME", help="One of {models.predictions.figures:FIGURES}.")],
    of: Annotated[list[str] | None, Option(metavar="A[,B]", help="The column to score, or those to compare.")] = None,
    positive: Annotated[
        list[str] | None, Option(metavar="A[,B]", help="The class, or classes, that the figure is about.")
    ] = None,
    probability: Annotated[
        str | None, Option(metavar="NAME", help="A column with the chance of --positive, or the confidence of --of.")
    ] = None,
    by: Annotated[str | None, Option(metavar="NAME", help="A column whose groups get a row each.")] = None,
    columns: Annotated[
        list[str] | None, Option(metavar="A,B", help="The judges.", show_default="all that could be")
    ] = None,
    classes: Classes = None,
) -> "asknext.Predictions":
    """Measure a model, a judge or a share with few true values."""
    from asknext.data.keys import Named
    from asknext.io.mixed import read_predictions

    scored, wanted, judges = (names_in(",".join(each or ())) for each in (of, positive, columns))
    named = [*(scored or ()), *(judges or ()), *filter(None, [probability, by])]
    table, naming = read_predictions(file, named, scored or [], [by] if by else [], figure == "mean")
    with table.blame(rows_only=True):
        model = asknext.Predictions(
            Named(table.frame, naming),
            figure,
            of=scored,
            positive=wanted,
            probability=probability,
            by=by,
            columns=judges,
            classes=names_in(classes),
            missing=job.codes,
        )
    others = [name for name in table.columns if name not in model.judges and name != by]
    unused = f" Not used as judges: {listing(others, 6)}." if others else ""
    items = counted(len(model.items), "item") + naming.phrase * (naming.key not in ("item", "id"))
    say(f"Read {items}. Predictions: {listing(model.judges, 6) or 'none'}.{unused}")
    return model


ASSUMPTIONS = (
    "The expert is right. The judges need not be: poor ones only make the interval wider. The figure is about the "
    "items of this table, not about others like them."
)
PREDICTIONS = Kind(load, ("Predictions",), "results.csv --figure accuracy --of model_a", ASSUMPTIONS)
