"""What a command ends by suggesting."""

from dataclasses import asdict
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from asknext.cli.goals import SearchOptions
from asknext.cli.job import Job, shown_names
from asknext.cli.outputs import free_name
from asknext.cli.terminal import say, transcript

if TYPE_CHECKING:
    from asknext.contracts.models import Model
    from asknext.problem.design import Design

# Picks in a round, where no earlier round says how many.
_ROUND = 20


class NextStep(NamedTuple):
    """`advice` follows "Next,"."""

    advice: str
    command: str

    def suggest(self) -> None:
        transcript.advice, transcript.next_command = self
        say(f"Next, {self.advice}:")
        say(f"  {self.command}")


def reading(job: Job, verb: str, filled: str | Path) -> str:
    """The command that takes a `filled` sheet beside the earlier ones."""
    return job.invocation.as_verb(verb, known=[*(job.known or ()), filled])


def saving(job: Job, advice: str, stem: str) -> NextStep:
    show = job.invocation.given.get("show") or "all"
    return NextStep(advice, job.invocation.as_verb("predict", show=show, output=free_name(stem, ".xlsx")))


def picking(job: Job, model: "Model", advice: str, **options: Any) -> NextStep:
    if job.invocation.verb == "predict":
        options["show"] = _fit_for_experts(job, model)
    return NextStep(advice, job.invocation.as_verb("select", **{"sheet": sheet_name(job, model), **options}))


def at_random(job: Job, model: "Model", **options: Any) -> NextStep:
    """A goal is a criterion of its own, so a search draws its round as an audit, or else gives up its goal."""
    advice = "to pick at random, since that did better here"
    if job.search.goal is None:
        return picking(job, model, advice, criterion="random", **options)
    if options["budget"] is None and not _design(job, model).grouped:
        return picking(job, model, advice, audit=options["k"], **options)
    advice += " (a random round takes no goal, so give it again afterwards)"
    return picking(job, model, advice, criterion="random", **options, **asdict(SearchOptions()))


def sheet_name(job: Job, model: "Model", suffix: str | None = None) -> str:
    """By default in the format of the last round's sheet."""
    from asknext.io.write import WRITERS

    number = model.known.picks.next_round
    last = job.known[-1].suffix.lower() if job.known and number > 1 else None
    return free_name(f"round-{number}", suffix or (last if last in WRITERS else ".xlsx"))


def like_last_round(job: Job, model: "Model") -> dict[str, Any]:
    """The options of `select` that the known values bear witness to: the size of a round, and its audit."""
    import numpy as np

    from asknext.problem.picks import Reason

    picks, design = model.known.picks, _design(job, model)
    # Each question of a loop is a round, so the latest few stand for one.
    is_loop = picks.next_round > 2 and len(np.unique(picks.lot[picks.round >= picks.next_round - 2])) == 2
    latest = (picks.round > 0) & (picks.round >= picks.next_round - (_ROUND if is_loop else 1))
    last, audit = np.unique(picks.item[latest]), len(np.unique(picks.item[latest & (picks.reason == Reason.AUDIT)]))
    k = min(len(set(design.lot[last])) or _ROUND, len(model.items) - model.known.asked)
    if audit and not (model.default_audit or design.grouped or job.search.goal is not None):
        return {"k": k, "audit": min(audit, k)}
    declined = model.default_audit and job.search.goal is None and len(last) > 1 and not picks.sampled.any()
    size = {"budget": float(f"{design.cost[last].sum():g}")} if len(last) and np.ptp(design.cost) else {"k": k}
    return size | {"audit": 0 if declined else None}


def finding_more(job: Job, model: "Model", counts: bool) -> NextStep:
    """A search that `counts` its hits can go on to a proof, but not among groups."""
    if job.search.target_recall:
        return picking(job, model, "to go on")
    if counts and not _design(job, model).grouped:
        return picking(job, model, "to go on until 95% are shown to be found", target_recall=0.95)
    return picking(job, model, "to go on", **like_last_round(job, model))


def halving(job: Job, model: "Model", values: float) -> NextStep | None:
    """The round that draws so many more `values`, if one can."""
    from asknext.contracts.capabilities import MeasuresFigure

    design, advice = _design(job, model), f"to halve the margin with about {values:,.0f} more true values"
    if isinstance(model, MeasuresFigure):
        return picking(job, model, advice, k=ceil(values / design.lots.sizes.mean()))
    return None if design.grouped else picking(job, model, advice, k=ceil(values), audit=ceil(values))


def _fit_for_experts(job: Job, model: "Model") -> str | None:
    """The columns of a delivered table, without the labels and predictions that a sheet should hide."""
    from asknext.data.naming import plain
    from asknext.problem.design import described
    from asknext.selection.sheet import harmless_columns

    if not (shown := shown_names(job.invocation.given["show"])):
        return None
    harmless = set(map(plain, harmless_columns(described(model.catalogue, job.terms), model)))
    return ",".join(name for name in shown if plain(name) in harmless) or None


def _design(job: Job, model: "Model") -> "Design":
    from asknext.problem.design import Design
    from asknext.problem.known import Known

    return Design.of(model.catalogue, Known(), job.terms)
