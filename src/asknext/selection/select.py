"""From a model and a limit to a plan."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asknext.contracts.models import Forecast, Model, Proposal
from asknext.criteria.goals import Sought
from asknext.engine.greedy import Limits, most_gain
from asknext.inference.survey.scant import draws_in, too_few, took_all
from asknext.problem.design import Design, ItemTable, permitted
from asknext.selection.arguments import goal_for, limits_of, require_model
from asknext.selection.plan import Plan, plan_of
from asknext.selection.recall import counting, next_round
from asknext.selection.search import Request, search
from asknext.support.arrays import Seed, fixed_seed
from asknext.support.errors import InputError, counted, listing, warn


def select(
    model: Model,
    k: int | None = None,
    *,
    budget: float | None = None,
    target_error: float | None = None,
    find: Sought = None,
    target_recall: float | None = None,
    criterion: str | None = None,
    items: pd.DataFrame | None = None,
    exchange: bool | None = None,
    audit: int | None = None,
    rng: Seed = 0,
) -> Plan:
    """Choose the true values to get next.

    Parameters
    ----------
    k, budget, target_error
        The most picks, the most total cost, and an error at which to stop. Give at least one. A group is one pick.
    find
        Look for something, instead of learning about everything: a class by its name, `Errors()`, `Highest()`,
        `Lowest()`, `Above(x)` or `Below(x)`.
    target_recall
        With a class or `Errors()`, the share of them that must be shown to be found. The plan is the cheapest next
        round, of reading or of random draws, and is empty once that is shown. It needs no k.
    criterion
        The name of the rule that orders the items. Each model has its own default.
    items
        A table keyed by its index or by a column item, with any of the columns cost, weight, noise, allowed,
        required and group.
    exchange
        After the greedy pass, swap picks while that helps, and rank the result greedily. A plan's first j picks are
        then no longer the plan for k = j. On by default only for sensors and for a formula.
    audit
        How many of the k picks to draw at random from what the others leave, for an unbiased check. A measurement
        takes at least 10, over all rounds. By default a plan for `Labels` spreads some through its ranks, since chosen
        labels cannot calibrate a forecast, and other plans draw none.

    Examples
    --------
    >>> import asknext
    >>> field = asknext.GaussianField.from_covariance([[1, 0.6, 0], [0.6, 1, 0.6], [0, 0.6, 1]])
    >>> asknext.select(field, 1).items
    [1]
    """
    require_model(model)
    limits, goal = limits_of(k, budget, target_error, target_recall), goal_for(model, find, criterion, target_error)
    design, reason = model.adjusted(Design.of(model.catalogue, model.known, items)), ""
    design, name = (goal.adjusted(design), goal.name) if goal else (design, criterion or model.default_criterion)
    if audit and (k is None or not 0 < audit <= k or budget is not None or target_error is not None or design.grouped):
        raise InputError(
            "an audit takes between 0 and k of the k picks, and does not go with a budget, target or groups"
        )
    if target_recall is not None:
        if audit is not None:
            raise InputError("a target recall plans its own audit; leave out one of the two")
        audits = (hits := counting(goal, target_recall, design)).audits(model, permitted(model.catalogue, items))
        limits, audit, reason = next_round(model, hits, audits, design, limits, target_recall)
        design = replace(design, required=design.required & (limits.lots > 0))
    request = Request(goal or name, limits, fixed_seed(rng), target_error, exchange, audit)
    proposal, forecast = search(model, design, request)
    _warn_of_labels(model, proposal)
    share = _share_of_best(proposal, forecast, limits, target_error)
    notes = _notes(proposal, forecast, limits, target_error) + _cost_notes(model, proposal, items, request)
    notes += _sample_notes(model, proposal, audit)
    return plan_of(model, proposal, forecast, items, name, share, notes, goal, reason)


def _sample_notes(model: Model, proposal: Proposal, audit: int | None) -> list[str]:
    picks, earlier = proposal.design.recorded(proposal.picks, model.known.asked), draws_in(model.known.picks)
    # An audit that nobody asked for grows by itself, so it is remarked on only as it starts.
    growing = earlier and audit is None and proposal.chances is None
    if growing or not picks.sampled.any() or took_all(picks):
        return []
    return [note] if (note := too_few(earlier + draws_in(picks))) else []


def _warn_of_labels(model: Model, proposal: Proposal) -> None:
    """Looked up in the table's index, such picks would bring the values of other rows, and no error."""
    naming, picks = model.catalogue.naming, model.items[proposal.picks.item]
    if naming and naming.labels is not None and len(picks) and picks.isin(naming.labels).all():
        key = str(naming.key)
        warn(f"the picks are values of {key!r}, not labels of the table's index; use set_index({key!r})")


def _cost_notes(model: Model, proposal: Proposal, items: pd.DataFrame | None, request: Request) -> list[str]:
    if items is None or (table := ItemTable(model.catalogue, items)).column("cost") is None:
        return []
    design, notes = proposal.design, []
    if (unpriced := ~np.isin(table.sources[proposal.items], table.positions)).any():
        names = listing(model.items[proposal.items][unpriced], 3)
        notes.append(f"the table gives no cost for {names}, so that is 1; to rule an item out, set allowed to no")
    costs = design.per_lot(design.cost)[design.open_lots]
    if np.isinf(request.limits.budget) and request.target is None and len(np.unique(costs.round(9))) > 1:
        notes.append("with k alone, costs do not sway the picks; a budget weighs each gain against its cost")
    return notes


def _share_of_best(proposal: Proposal, forecast: Forecast, limits: Limits, target: float | None) -> float | None:
    """With shrinking gains, no set can add more to any other than the sum of its members' gains there."""
    if forecast.submodular_gains is None or target is not None or not (gained := forecast.gain.sum()) > 0:
        return None
    before, after = (most_gain(gains, proposal.design, limits) for gains in forecast.submodular_gains)
    return float(min(1, gained / min(before, gained + after)))


def _notes(proposal: Proposal, forecast: Forecast, limits: Limits, target: float | None) -> list[str]:
    design, notes = proposal.design, []
    available, bought = design.open_lots, len(set(design.lot[proposal.items]))
    if proposal.chances is not None and proposal.chances.any():
        available = (proposal.chances > 0) | (design.per_lot(design.required) > 0)
    if target is not None and forecast.error[-1] > target:
        warn(f"the target error of {target:g} cannot be reached; the forecast stops at {forecast.error[-1]:.3g}")
    elif target is not None and not design.open_weights(proposal.items).any():
        warn(f"the target error of {target:g} cannot be reached short of measuring every item")
    elif target is None and available.sum() == bought < limits.lots < np.inf:
        warn(f"k is {limits.lots:g}, but there {'is' if bought == 1 else 'are'} only {counted(bought, 'candidate')}")
    if not bought and available.any() and (cheapest := design.per_lot(design.cost)[available].min()) > limits.budget:
        warn(f"the budget of {limits.budget:g} buys nothing: the cheapest pick costs {cheapest:g}")
    if forecast.caveat:
        warn(forecast.caveat)
    if forecast.standard_error is not None:
        notes.append(
            f"the gains are exact, but the errors are estimated from random probes (standard error "
            f"{forecast.standard_error:.2g}), and a slightly better pick may have been missed"
        )
    if proposal.chances is not None or np.isnan(forecast.gain).any():
        return notes
    useful = np.flatnonzero(forecast.gain > 1e-12 * forecast.gain.max(initial=0))
    if (spare := len(proposal.items) - useful.max(initial=-1) - 1) > 0:
        notes.append(f"the gain is zero for the last {counted(spare, 'pick')}: nothing is left to learn there")
    return notes
