"""What `predict` and `estimate` say of a search."""

from typing import TYPE_CHECKING, Any

from asknext.cli import next_steps
from asknext.cli.job import Job
from asknext.cli.outputs import free_name, write_report
from asknext.cli.terminal import say
from asknext.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def measured(job: Job, model: Any, level: float = 0.9) -> "pd.DataFrame":
    """The goal's figures. Their sentences start with whether a target recall is shown."""
    from asknext.criteria.goals import goal_of
    from asknext.criteria.goals.proof import LEVEL
    from asknext.problem.design import Design, permitted
    from asknext.selection.recall import counting, standing

    figures, recall = model.estimate(level=level, items=job.terms, find=job.search.goal), job.search.target_recall
    if recall is not None:
        if level != LEVEL:
            raise InputError(f"a target recall is judged at the level {LEVEL}; leave out --level, or the target")
        goal = counting(goal_of(job.search.goal, model), recall, Design.of(model.catalogue, model.known, job.terms))
        figures.attrs["sentences"].insert(
            0, standing(goal.audits(model, permitted(model.catalogue, job.terms)), recall)
        )
    return figures


def conclude(job: Job, model: Any, figures: "pd.DataFrame", saved: bool) -> None:
    """The summary, the next step and the report. The table of the items may have been `saved` already."""
    from asknext.criteria.goals import goal_of

    say(" ".join(figures.attrs["sentences"]))
    recall, first = job.search.target_recall, figures.iloc[0]
    if model.known.asked < len(model.items) and not (recall and first.low >= recall):
        next_steps.finding_more(job, model, counts=first.figure == "share found").suggest()
    elif not saved:
        saving(job).suggest()
    goal = goal_of(job.search.goal, model)
    write_report(job.report, lambda pages: pages.of_search(model, goal, job.terms, figures, job.assumptions))


def saving(job: Job) -> next_steps.NextStep:
    if not job.references:
        return next_steps.saving(job, "to save what was found", "found")
    command = job.invocation.as_verb("predict", output=free_name("decisions", ".ris"))
    return next_steps.NextStep("to save the decisions for your reference manager", command)
