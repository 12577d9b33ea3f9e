"""What a plan needs in order to draw itself. Nothing here is computed until a picture is asked for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import HasCovariance, HasPlaces, HasScene, HasWorkers, MeasuresFigure, Scene
from asknext.contracts.models import Model, Proposal
from asknext.covariance.dense import Dense
from asknext.covariance.sequential import in_turn
from asknext.criteria.goals.goal import Goal
from asknext.data.places import Places, places_of
from asknext.engine.greedy import Limits
from asknext.engine.sampler import random_plan
from asknext.inference.smooth.study import HasRegression
from asknext.plots import axes, descriptions
from asknext.plots.shapes import Curves, Plane, Shade
from asknext.problem.matching import with_names
from asknext.problem.outcomes import Span, Words
from asknext.selection.search import forecast_of
from asknext.support.arrays import Floats, Ints, Partition, unit_columns

_RANDOM_PLANS, _COLUMNS_AT_ONCE, _MOST_ENTRIES = 5, 16, 2e7


def places_for(model: Model, terms: pd.DataFrame | None) -> Places | None:
    """The coordinates in the table of items, unless the model's own place more of them."""
    named = None if terms is None else with_names(model.catalogue.by_item(terms), model.catalogue)
    listed = None if named is None else places_of(named, model.items)
    found = filter(None, [listed, model.places() if isinstance(model, HasPlaces) else None])
    return max((each for each in found if each.points.shape[1] > 1), key=lambda each: each.located.sum(), default=None)


@dataclass(frozen=True, eq=False)
class Pictures:
    model: Model
    proposal: Proposal
    terms: pd.DataFrame | None
    is_prior: bool
    goal: Goal | None = None
    reason: str = ""
    """Why a target recall calls for this round."""
    unit: str = ""
    """The forecast's own, if it has one."""
    range_before: Span = np.nan, np.nan
    """Of the error with no pick."""

    @property
    def words(self) -> Words:
        return (self.goal or self.model).words.in_unit(self.unit)

    @property
    def kinds(self) -> list[str]:
        """What the plan can draw."""
        model = self.model
        if self.goal:
            return ["error", *["picks"] * bool(self.scene and self.goal.shades(model))]
        needs = {"error": object, "gains": object, "picks": HasCovariance, "workers": HasWorkers}
        if isinstance(model, MeasuresFigure):
            # No item of a sample has a gain of its own.
            del needs["gains"]
        if isinstance(model, HasRegression) and model.curved():
            # That picture is drawn from the covariance, which cannot see a curve.
            del needs["picks"]
        return [name for name, capability in needs.items() if isinstance(model, capability)]

    @property
    def by_cost(self) -> bool:
        """Where some items are free, a cost does not say how many were picked."""
        return bool(self.proposal.design.cost.all())

    @cached_property
    def random(self) -> pd.DataFrame:
        """The mean forecast for random picks of the same total cost, or else for as many."""
        design, items, curves = self.proposal.design, self.proposal.items, []
        size = design.cost if self.by_cost else np.ones(len(design.cost))
        sizes = np.r_[0, np.cumsum(size[items])]
        for seed in range(_RANDOM_PLANS if len(size) < 20_000 else 1):
            picks = random_plan(replace(design, cost=size), Limits(budget=sizes[-1]), seed)
            forecast = forecast_of(self.model, self.goal, Proposal(picks, design))
            curves.append(np.interp(sizes, np.r_[0, np.cumsum(size[picks.item])], forecast.error))
        return pd.DataFrame({"spent": np.r_[0, np.cumsum(design.cost[items])], "error": np.mean(curves, axis=0)})

    @cached_property
    def scene(self) -> Scene | None:
        if places := places_for(self.model, self.terms):
            return Scene.of_places(places)
        return self.model.scene() if isinstance(self.model, HasScene) else None

    def forecast(self, table: pd.DataFrame, before: float) -> Curves:
        priced = not np.allclose(table.groupby("rank").cost.sum(), 1)
        return descriptions.forecast(table, before, self.range_before, self.random, self.words, priced and self.by_cost)

    @property
    def plane(self) -> Plane | None:
        if self.scene is None:
            return None
        if self.goal and (shades := self.goal.shades(self.model)):
            shade, when = Shade(shades.meaning, lambda: shades.values, None, shades.are_chances), "before"
        else:
            shade, when = self._shade_of_doubt(), "after"
        note = f"Each dot is an item. Its shade is the {shade.meaning[0].lower()}{shade.meaning[1:]}, {when} the picks."
        note += " That only compares the items, and has no unit." * shade.only_ranks
        title, names = f"The picks, and how things stand {when} them", self.model.catalogue.family_names
        return Plane(title, note, self.scene, names, self.proposal.picks.item, shade)

    def where(self, ax: Any) -> Any:
        if plane := self.plane:
            return axes.plane(plane, ax)
        before, after = self._doubt([]), self._doubt(self.proposal.sequence)
        return axes.doubts(self.model.items, before, after, self.proposal.picks.item, self.words.doubt, ax)

    def doubts(self, items: Ints, counts: Ints) -> Floats | None:
        """The standard deviations of those items, with a row for each count of picks. None if that is too much work."""
        assert isinstance(self.model, HasCovariance)
        belief, design, sequence = self.model.covariance(), self.proposal.design, self.proposal.sequence
        owned, covariance = Partition(belief.owner, len(self.model.items)), belief.covariance
        shown, seen = (
            np.concatenate([np.empty(0, int), *(owned[item] for item in each)]) for each in (items, sequence)
        )
        if len(rows := np.r_[seen, shown]) * len(seen) > _MOST_ENTRIES:
            return None
        groups = (seen[start : start + _COLUMNS_AT_ONCE] for start in range(0, len(seen), _COLUMNS_AT_ONCE))
        columns = [covariance.multiply(unit_columns(covariance.size, group))[rows] for group in groups]
        among, across = np.split(np.hstack([np.empty((len(rows), 0)), *columns]), [len(seen)])
        turns = in_turn(Dense(among), range(len(seen)), design.noise[belief.owner[seen]] + belief.noise)
        falls = np.cumsum(np.c_[np.zeros(len(shown)), turns.innovations(across) ** 2], axis=1)
        ends = np.r_[0, np.cumsum(owned.sizes[sequence])][len(design.pending) + counts]
        left, place = covariance.variances()[shown] - falls[:, ends].T, np.arange(len(items)).repeat(owned.sizes[items])
        return np.sqrt((design.unit * np.array([np.bincount(place, each, len(items)) for each in left])).clip(0))

    def _shade_of_doubt(self) -> Shade:
        """That of a class is on the model's inner scale, and a decision's items are not in money."""
        words = self.words
        only_ranks = words.money or words.form.endswith("%")
        meaning = words.doubt + f", in {words.unit}" * (not only_ranks)
        return Shade(meaning, lambda: self._doubt(self.proposal.sequence), self.doubts, only_ranks=only_ranks)

    def _doubt(self, measured: list[int]) -> Floats:
        assert isinstance(self.model, HasCovariance)
        belief = self.model.covariance()
        seen, owned = np.flatnonzero(np.isin(belief.owner, measured)), belief.owner >= 0
        left, _ = belief.covariance.condition(seen, self.proposal.design.noise[belief.owner[seen]] + belief.noise)
        return np.sqrt(self.proposal.design.unit * np.bincount(belief.owner[owned], left.variances()[owned]).clip(0))
