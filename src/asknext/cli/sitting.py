"""The options of `label`, and the desk that they set up."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import asknext
from asknext.cli.job import Job, shown_names
from asknext.cli.mixture_options import names_in
from asknext.cli.options import LOG, names_a_file

if TYPE_CHECKING:
    import pandas as pd

    from asknext.page.desk import Desk
    from asknext.problem.outcomes import Prompt


@dataclass(frozen=True)
class Sitting:
    sheet: Annotated[Path, Option(metavar="F", help="Where the answers go. One that exists is resumed."), LOG]
    k: Annotated[int | None, Option("-k", min=1, metavar="N", help="Stop once the sheet has so many answers.")] = None
    target_error: Annotated[
        float | None, Option(metavar="E", help="Stop once the measured error is shown to be this low.")
    ] = None
    show: Annotated[
        str | None, Option(metavar="A,B", help="Your own columns to show.", show_default="no prediction or label")
    ] = None
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Of the page.", show_default="any free one")] = 0
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the page's address.")] = False


def desk_for(job: Job, base: Any, sitting: Sitting) -> "Desk":
    import numpy as np
    import pandas as pd

    from asknext.criteria.goals.hits import Members
    from asknext.io.known import joined
    from asknext.page.desk import Brief, Desk
    from asknext.page.gauge import Gauge
    from asknext.page.store import Store

    model, earlier = base, pd.DataFrame({"item": []})
    if resumed := sitting.sheet.exists() and sitting.sheet.stat().st_size > 0:
        with joined([job.values(sitting.sheet, base)]) as earlier:
            model = base.condition(earlier, job.noise(base))
    own = model.items[model.known.picks.item[len(base.known.picks) :]]
    find, recall = job.search.goal, job.search.target_recall
    loop = asknext.Loop(
        model, find=find, target_error=sitting.target_error, target_recall=recall, items=job.terms, rng=job.seed
    )
    show = shown_names(sitting.show)
    show = [str(name).removesuffix(" (input)") for name in loop.describe([], show)][1:] if show is None else show
    elsewhere = model.items[np.r_[base.known.index, base.known.untold]].difference(own)
    folders = [path.parent for path in [*np.ravel([job.own["file"]]), job.items] if path] + [Path()]
    question, log = _question(job, base), loop.log(show)
    store = Store(sitting.sheet, question, _additions(earlier, model, log))
    if not resumed:
        store.save(log[~log["item"].isin(elsewhere)])
    sought = job.search.find
    found = 0 if sought is None else int(Members(sought).hits(model)[model.items.isin(elsewhere)].sum())
    search = sought is not None or job.search.find_errors, sought, found
    brief = Brief(model.items, question, show, elsewhere, folders, *search, sitting.k, sitting.target_error, recall)
    return Desk(loop, brief, store, Gauge(find, job.terms))


def _additions(earlier: "pd.DataFrame", model: Any, log: "pd.DataFrame") -> "pd.DataFrame":
    """The sheet's columns that the loop's log lacks, by item."""
    from asknext.problem.matching import MATCHED
    from asknext.problem.picks import Reason, spelt_reasons

    if "reason" in earlier and not spelt_reasons(earlier.reason.dropna()).isin(["", *Reason]).all():
        earlier = earlier.rename(columns={"reason": "reason (yours)"})
    extras = earlier.drop(columns=[*log, MATCHED], errors="ignore")
    positions = model.known.picks.item[len(model.known.picks) - len(extras) :] if extras.shape[1] else []
    extras = extras.iloc[: len(positions)].set_axis(model.items[positions])
    return extras[~extras.index.duplicated()]


def _question(job: Job, model: Any) -> "Prompt":
    """The choices are in the order in which they were declared, or else sorted."""
    from asknext.data.classes import class_key
    from asknext.data.tags import NO_TAG
    from asknext.io.class_lists import read_classes

    question, sought, classes = model.outcome.question, job.search.find, job.own.get("classes")
    declared = read_classes(Path(classes)) if classes and names_a_file(classes) else names_in(classes) or ()
    choices = {class_key(name): name for name in question.choices if name != NO_TAG or question.form != "tags"}
    if sought is not None and not question.closed:
        # A search needs a way to say no.
        choices = {class_key(sought): sought} | choices
        choices |= {"other": "other"} if len(choices) == 1 else {}
    order = dict.fromkeys([*(key for key in map(class_key, declared) if key in choices), *choices])
    return question._replace(choices=tuple(choices[key] for key in order))
