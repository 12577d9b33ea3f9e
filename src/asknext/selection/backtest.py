"""Replaying select, reveal and predict against known true values."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import MeasuresFigure
from asknext.contracts.models import Forecast, Model, Proposal
from asknext.criteria.goals import Sought
from asknext.engine.greedy import Limits
from asknext.engine.sampler import random_plan
from asknext.plots import axes
from asknext.problem.design import Design
from asknext.problem.known import Values
from asknext.problem.outcomes import Words
from asknext.problem.picks import Picks
from asknext.selection import verdict
from asknext.selection.arguments import goal_for, limits_of, require_model
from asknext.selection.judges import judge_for
from asknext.selection.pursuit import Pursuit
from asknext.selection.replay import replayed_samples
from asknext.selection.search import Request, search
from asknext.support.arrays import Floats, Ints, Seed, fixed_seed
from asknext.support.display import as_html
from asknext.support.errors import AsknextWarning, InputError, held_untested
from asknext.support.limits import require_at_most
from asknext.support.runtime import progress

_CHECKPOINTS = 10
_COLUMNS = ["criterion", "picks", "spent", "error", "error_sd", "forecast"]
# Random picks are followed this many times as far, to see how many of them the chosen ones are worth.
_FURTHER = np.array([1.25, 1.5, 2, 3, 4])
# The full budget's verdict gets this many times the random plans, so that one lucky plan cannot hide a real gain.
_MORE_RIVALS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Real errors beside forecasts, for each criterion and for random picks."""

    _table: pd.DataFrame
    _words: Words
    _comparison: verdict.Comparison

    def to_frame(self) -> pd.DataFrame:
        """The columns criterion, picks, spent, error, error_sd, forecast and random_equivalent.

        A figure adds width, coverage and gain. A search has no random_equivalent, and may head its error found or best.
        """
        return self._words.headed(self._table).copy()

    def summary(self) -> str:
        """The first criterion's result at the full budget, in plain words."""
        return str(self._comparison.verdicts[-1])

    def plot(self, ax: Any = None) -> Any:
        """Draw the real error against the budget, and return the Matplotlib axes."""
        return axes.curves(self._comparison.picture(self._words), ax)

    def __repr__(self) -> str:
        return f"<Backtest: {self.summary()}>"

    def _repr_html_(self) -> str:
        return as_html(self.summary(), self.to_frame())


def comparison_of(result: Backtest) -> verdict.Comparison:
    """For the report, and no part of the public class."""
    return result._comparison  # noqa: SLF001


def words_of(result: Backtest) -> Words:
    return result._words  # noqa: SLF001


def backtest(
    model: Model,
    truth: Values,
    k: int | None = None,
    *,
    budget: float | None = None,
    find: Sought = None,
    criteria: str | Sequence[str] | None = None,
    items: pd.DataFrame | None = None,
    repeats: int | None = None,
    rng: Seed = 0,
) -> Backtest:
    """Measure what the picks would really have bought.

    Parameters
    ----------
    truth
        True values by item. Only items that have one are picked and scored. For `Sensors` it may be a later table
        of readings, laid out like the history.
    find
        A goal, as for `select`. The search goes in 20 rounds, each of which learns from those before.
    criteria
        By default the model's own. Random picks are always added.
    repeats
        How many random plans: by default 20. The verdict at the full budget draws up to five times as many. For
        `Predictions` every sample is drawn this often, by default 200.
    k, budget, items
        As for `select`. There is no exchange pass and no audit, so that the criteria alone are compared.
    """
    require_model(model)
    limits, generator = limits_of(k, budget), np.random.default_rng(seed := fixed_seed(rng))
    if model.words.money:
        raise InputError("a value of information is a mean over all possible truths, and one truth cannot test it")
    if repeats is not None and repeats < 2:
        raise InputError("the spread of random picks needs at least 2 repeats")
    require_at_most(repeats, 10_000, "repeats")
    if goal := goal_for(model, find, criteria):
        pursuit = Pursuit.of(model, goal, Design.of(model.catalogue, model.known, items), truth, generator)
        comparison = pursuit.compared(limits, repeats or (100 if goal.words.score else 20), seed)
        table = pd.concat(comparison.tables.values(), ignore_index=True)[_COLUMNS]
        return Backtest(table, goal.words, comparison.unnamed())
    names = [criteria] if isinstance(criteria, str) else list(criteria or [model.default_criterion])
    if isinstance(model, MeasuresFigure) and model.allocation():
        if not (limits.lots and limits.budget):
            raise InputError("a sample of nothing has no interval; raise k or the budget")
        table = replayed_samples(model, truth, limits, names, items, repeats := repeats or 200, seed)
        comparison = _of_samples(table, budget is not None, model.words, repeats)
        return Backtest(table.drop(columns="width_se"), model.words, comparison if criteria else comparison.unnamed())
    design = model.adjusted(given := Design.of(model.catalogue, model.known, items))
    model.outcome.check_noise(given.noise)
    judge = judge_for(model, design, truth, given.noise, generator)
    if not (design.open_weights([]) * judge.covered).any():
        raise InputError("no item that matters has a true value")
    if (design.required & ~judge.covered).any():
        raise InputError(
            f"item {str(model.items[(design.required & ~judge.covered).argmax()])!r} is required but has no true value"
        )
    # The criteria learn which items have a true value, and nothing else of the truth.
    design = replace(design, allowed=design.allowed & judge.covered)
    tested = [name for name in names if name != "random"]
    with held_untested():
        found = {name: search(model, design, Request(name, limits, seed)) for name in progress(tested, "Criteria")}

    size = design.cost if budget is not None else 1 / design.lots.sizes[design.lot]
    plans = [random_plan(design, limits, seed), *(each.proposal.picks for each in found.values())]
    most = max(size[picks.item].sum() for picks in plans)
    marks = np.linspace(0, most, _CHECKPOINTS + 1)
    marks = np.unique(marks.round() if budget is None else [float(f"{mark:.13g}") for mark in marks])
    further = np.unique(np.minimum(most * _FURTHER, 0.8 * size[design.allowed].sum()))
    reach = np.r_[marks, further[further > most]]

    own = plans[0] if names[0] == "random" else found[names[0]].proposal.picks
    luck, repeats = np.random.default_rng([seed, 4]), repeats or 20

    def bought(picks: Picks, at: Floats) -> Ints:
        return np.searchsorted(np.cumsum(size[picks.item]), at * (1 + 1e-9))

    def scored(picks: Picks, at: Floats) -> pd.DataFrame:
        """The real error at each budget. As a `rival`, it has as much room for luck as the tested picks have."""
        counts, others = bought(picks, at), (own.item[:count].tolist() for count in bought(own, at))
        with warnings.catch_warnings(action="ignore", category=AsknextWarning):
            distinct = progress(np.unique(counts), "Scoring")
            scores = {count: judge.score(picks.item[:count].tolist()) for count in distinct}
            rival = [scores[count].as_lucky(each, luck) for count, each in zip(counts, others, strict=True)]
        spent, error = np.r_[0, np.cumsum(design.cost[picks.item])][counts], [scores[each].error for each in counts]
        return pd.DataFrame({"picks": counts, "spent": spent, "error": error, "rival": rival})

    def replayed(picks: Picks, at: Floats, forecast: Forecast | None = None) -> pd.DataFrame:
        """With the forecast of the same picks, which ends at the last mark."""
        counts = bought(picks, marks)
        with held_untested():
            forecast = forecast or model.forecast(Proposal(picks[: counts[-1]], design))
        # One in a unit of its own cannot stand beside the real error.
        return scored(picks, at).assign(forecast=np.nan if forecast.unit else pd.Series(forecast.error[counts]))

    far = Limits(np.ceil(reach[-1] - 1e-9)) if budget is None else Limits(budget=reach[-1])
    runs = [replayed(random_plan(design, far, seed + run), reach) for run in progress(range(repeats), "Random picks")]
    grouped = pd.concat(runs).groupby(level=0)
    random = grouped.mean().assign(error_sd=grouped.error.std())
    tables = {"random": random[: len(marks)].assign(random_equivalent=random.picks[: len(marks)])}
    for name, (proposal, forecast) in found.items():
        table = replayed(proposal.picks, marks, forecast)
        tables[name] = table.assign(error_sd=np.nan, random_equivalent=_worth(table.error, random))
    tables = {name: tables[name].assign(criterion=name) for name in dict.fromkeys([*names, "random"])}
    columns = [*_COLUMNS, "random_equivalent"]
    rows = [table.drop_duplicates(["picks", "spent"], keep="last")[columns] for table in tables.values()]
    first, rivals = tables[names[0]], [[run.rival[at] for run in runs] for at in range(len(marks))]
    most_rivals = _MORE_RIVALS * repeats - 1
    for run in progress(range(repeats, most_rivals), "Testing the gap"):
        if names[0] == "random" or verdict.is_hopeless(first.error.iloc[-1], rivals[-1], most_rivals):
            break
        rivals[-1].append(scored(random_plan(design, far, seed + run), marks[-1:]).rival[0])
    first = first if criteria else first.assign(criterion=verdict.DEFAULT_PICKER)
    verdicts = [
        verdict.of_picks(first.iloc[at], random.iloc[at], each, rows[0].iloc[0], model.words, random.picks.iloc[-1])
        for at, each in enumerate(rivals)
    ]
    comparison = verdict.Comparison(marks, budget is not None, tables, verdicts)
    return Backtest(pd.concat(rows, ignore_index=True), model.words, comparison if criteria else comparison.unnamed())


def _of_samples(table: pd.DataFrame, by_cost: bool, words: Words, repeats: int) -> verdict.Comparison:
    """The least budgets may have bought nothing, and then have no row."""
    groups = table.groupby("criterion", sort=False)
    tables = {str(name): rows.tail(groups.size().min()) for name, rows in groups}
    own, random = next(iter(tables.values())), tables["random"]
    verdicts = [verdict.of_sample(own.iloc[at], random.iloc[at], words, repeats) for at in range(len(own))]
    return verdict.Comparison(own["spent" if by_cost else "picks"].to_numpy(float), by_cost, tables, verdicts)


def _worth(errors: pd.Series, random: pd.DataFrame) -> Floats | float:
    """How many random picks reach each error."""
    # Made to fall, so that each error has one first number of random picks that reaches it.
    falling = random.dropna(subset="error")
    falling = falling.assign(error=falling.error.cummin()).drop_duplicates("error")[::-1]
    return np.interp(errors, falling.error, falling.picks, left=random.picks.iloc[-1]) if len(falling) else np.nan
