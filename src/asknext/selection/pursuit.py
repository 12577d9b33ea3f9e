"""Replaying a search. Unlike a plan it goes in rounds, since each round's answers steer the next."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Reconstructs
from asknext.contracts.models import Model
from asknext.criteria.goals.goal import Goal
from asknext.data.naming import locate
from asknext.engine.greedy import Limits
from asknext.engine.sampler import random_plan
from asknext.problem.design import Design
from asknext.problem.known import Values, as_table, bare
from asknext.selection import verdict
from asknext.selection.search import Request, search
from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.errors import InputError, held_warnings
from asknext.support.runtime import progress

_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Pursuit:
    """`readings` are what each item gives when it is picked, by position, with the standard deviations `noise`."""

    model: Model
    goal: Goal
    design: Design
    truths: Floats
    judged: Mask
    readings: pd.Series
    noise: pd.Series

    @classmethod
    def of(cls, model: Model, goal: Goal, design: Design, truth: Values, rng: np.random.Generator) -> Self:
        if isinstance(model, Reconstructs) and model.later_readings(truth) is not None:
            raise InputError("a search is replayed at one time; give a true value for each site, not later readings")
        table = as_table(truth, model.catalogue)
        with held_warnings():
            truths = goal.truths(told := model.condition(bare(table)))
        values = pd.Series(table["value"].array, locate(model.items, table["item"])).dropna()
        values = values[~values.index.duplicated()]
        # Every run of a setting has that setting's true value.
        source = np.where(np.isin(np.arange(len(truths)), values.index), np.arange(len(truths)), design.original)
        judged = (told.known.mask(len(truths)) | np.isin(np.arange(len(truths)), told.known.strays.index))[source]
        if not (design := replace(design, allowed=design.allowed & judged)).allowed.any():
            raise InputError("no item that may be picked has a true value")
        if goal.words.counts and not truths.any():
            raise InputError("by these true values there is nothing to find; check the spelling of what is sought")
        noise = pd.Series(np.sqrt(design.noise))[design.allowed]
        readings = model.outcome.measured(values[source[design.allowed]].set_axis(noise.index), noise, rng)
        return cls(model, goal, design, truths[source], judged, readings, noise)

    def compared(self, limits: Limits, repeats: int, seed: int) -> verdict.Comparison:
        by_cost, design = bool(np.isfinite(limits.budget)), self.design
        size = design.cost if by_cost else 1 / design.lots.sizes[design.lot]
        most = min(limits.budget if by_cost else limits.lots, size[design.allowed].sum())
        marks = np.linspace(0, most, _ROUNDS + 1)
        marks = marks if by_cost else np.unique(marks.round())
        with held_warnings():
            own = self._searched(marks, size, limits, seed)
            orders = (random_plan(design, limits, seed + run).item for run in progress(range(repeats), "Random order"))
            runs = [self._followed(order, marks, size) for order in orders]
        grouped = pd.concat(runs).groupby(level=0)
        random = grouped.mean().assign(criterion="random", error_sd=grouped.error.std(), forecast=np.nan)
        verdicts = [
            verdict.of_search(own.iloc[at], random.iloc[at], [run.error[at] for run in runs], self.goal.words)
            for at in range(len(marks))
        ]
        return verdict.Comparison(marks, by_cost, {self.goal.name: own, "random": random}, verdicts)

    def _searched(self, marks: Floats, size: Floats, limits: Limits, seed: int) -> pd.DataFrame:
        """Each forecast is made at the start of its round. That of a count adds up the rounds' forecasts."""
        picks, model, expected, rows = np.empty(0, int), self.model, 0.0, []
        for mark in progress(marks, "Searching"):
            design, room = self.goal.adjusted(model.adjusted(self.design.after(model.known))), mark - size[picks].sum()
            # A round looks a little past its own end, or it would never save up for a dear item or the required ones.
            reach = room + design.required @ size
            left = Limits(
                limits.lots - len(np.unique(design.lot[picks])), max(limits.budget - design.cost[picks].sum(), 0)
            )
            if np.isfinite(limits.budget):
                step = left._replace(budget=min(left.budget, reach + design.per_lot(size).max()))
            else:
                step = Limits(min(left.lots, round(reach)))
            proposal, forecast = search(model, design, Request(self.goal, step, seed))
            count = _within(proposal.picks.item, size, design, room)
            expected = forecast.error[count] + (expected if self.goal.words.counts else 0)
            model = self._knowing(picks := np.r_[picks, proposal.picks.item[:count]])
            rows.append(self._row(model, picks) | {"forecast": expected})
        return pd.DataFrame(rows).assign(criterion=self.goal.name, error_sd=np.nan)

    def _followed(self, order: Ints, marks: Floats, size: Floats) -> pd.DataFrame:
        counts = (_within(order, size, self.design, mark) for mark in marks)
        # Only an error depends on what the model makes of the picks.
        knowing = (lambda _: self.model) if self.goal.words.score else self._knowing
        return pd.DataFrame([self._row(knowing(order[:count]), order[:count]) for count in counts])

    def _row(self, model: Model, picks: Ints) -> dict[str, float]:
        score = self.goal.score(model, self.truths, picks, self.judged)
        return {"picks": len(picks), "spent": self.design.cost[picks].sum(), "error": score}

    def _knowing(self, picks: Ints) -> Model:
        readings, noise = (each[picks].set_axis(self.model.items[picks]) for each in (self.readings, self.noise))
        return self.model.condition(readings, noise) if len(picks) else self.model


def _within(order: Ints, size: Floats, design: Design, room: float) -> int:
    """How many of the items, in whole lots, fit into the room."""
    ends = np.flatnonzero(np.diff(np.r_[-1, design.lot[order], -2]))
    return int(ends[np.r_[0, np.cumsum(size[order])][ends] <= max(room, 0) + 1e-9 * size.max()][-1])
