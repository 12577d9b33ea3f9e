"""The kinds `ratings` and `labels`, which read a crowd alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import asknext
from asknext.cli.job import Classes, Job, Loaded
from asknext.cli.mixture_options import names_in
from asknext.cli.options import INPUT, TABLE
from asknext.cli.records import Kind, Load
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

    def load(self, files: list[Path], form: "Form", job: Job, build: "Callable[[pd.DataFrame], Any]") -> Loaded:
        from asknext.data.exports import Columns
        from asknext.io.crowds import read_crowds
        from asknext.io.known import joined

        named = Columns(self.item_column, self.worker_column, self.answer_column)
        crowds = read_crowds(files, form, self.wide, named, job.codes)
        with joined([crowd.answers for crowd in crowds], typed=True) as answers:
            model = build(answers)
        noun = {"class": "Classes", "tags": "Tags"}.get(form)
        classes = f" {noun} ({len(model.classes)}): {listing(model.classes, 6)}." if noun else ""
        sizes = f"{counted(len(model.items), 'item')} and {counted(len(model.workers), 'worker')}"
        source = " and ".join(dict.fromkeys(crowd.source for crowd in crowds))
        say(f"Read {sizes}, from {source}.{classes}")
        return Loaded(model, [crowd.gold for crowd in crowds if crowd.gold])


def load_ratings(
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
) -> Loaded:
    """Numeric answers from a crowd."""
    return layout.load(file, "number", job, partial(asknext.Ratings, errors=errors, log=log, draws=draws, rng=job.seed))


def load_labels(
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
) -> Loaded:
    """Class labels from a crowd."""
    build = partial(asknext.Labels, classes=names_in(classes), missing=job.codes, multi=multi, rng=job.seed)
    return layout.load(file, "tags" if multi else "class", job, build)


WorkerStats = Annotated[Path | None, Option(metavar="F", help="Also write what was learnt of each worker."), TABLE]


def predict(job: Job, load: Load, /, show: predicting.Show = None, worker_stats: WorkerStats = None) -> None:
    from asknext.io.write import write_table

    with progress_bars():
        model = load()
        if worker_stats:
            write_table(model.worker_stats().reset_index(), worker_stats)
    predicting.predict(job, lambda: model, show)


def predict_labels(
    job: Job,
    load: Load,
    /,
    show: predicting.Show = None,
    worker_stats: WorkerStats = None,
    confusions: predicting.Confusions = None,
) -> None:
    with progress_bars():
        model = load()
        if confusions or job.search.find_errors:
            predicting.say_confusions(model, confusions)
    predict(job, lambda: model, show, worker_stats)


_OF_RATINGS = (
    "Each worker has a steady bias and noise. Unless errors are set to be independent, the whole crowd may also be "
    "off in the same way, which only true values can reveal. The items that are measured behave like the rest."
)
RATINGS = Kind(load_ratings, ("Ratings",), "answers.csv", _OF_RATINGS, {"predict": predict})
_OF_LABELS = (
    "Each item has one true class, and the expert is always right. Several ways of counting the answers are averaged. "
    "Which of them suits this crowd, and how often they all fail, is learnt from the true labels."
)
LABELS = Kind(load_labels, ("Labels",), "answers.csv", _OF_LABELS, {"predict": predict_labels})
