"""The setting with the highest or the lowest mean."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtri

from asknext.contracts.capabilities import HasSurface, Surface
from asknext.contracts.criteria import Objective
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.criteria.goals.goal import BY_THE_MODEL, Goal, Shades, exploring, figures, joint_draws, unforeseen
from asknext.criteria.goals.improvement import SHORTLIST, Improvement, promising
from asknext.problem.design import Design
from asknext.problem.outcomes import Words
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.display import to_width
from asknext.support.errors import InputError, counted

# So many of the untried settings, and as many of the tried, contend for being the best.
_CONTENDERS = 750
_MOST_FACTORS = 8


class Extreme(Goal):
    sign: ClassVar[int]
    name: ClassVar[str] = "expected-improvement"
    needs: ClassVar[tuple[type, ...]] = (HasSurface,)
    honours: ClassVar[frozenset[str]] = frozenset({"cost", "noise", "group"})
    suits: ClassVar[str] = "the best setting can be found in Features of numbers"
    runs_in_random_order: ClassVar[bool] = True

    def takes(self, model: Any) -> bool:
        return bool(model.outcome.cell == "number")

    @property
    def words(self) -> Words:
        noun, meaning = (
            f"{self._adjective} value",
            f"The best is the {self._adjective} mean of any setting that was run.",
        )
        usual = noun, noun.capitalize(), "Standard deviation", meaning, ".4g", f"the {self._adjective} mean", "best"
        return Words(*usual, risk="improvement", score="best", rises=self.sign > 0)

    def start(self, model: Any, design: Design, rng: np.random.Generator) -> Objective:
        if (surface := self._upward(model)) is None:
            return exploring(model, design, rng)
        tried, open_ = design.original[design.revealed], np.unique(design.original[design.allowed])
        asked = design.original[np.r_[design.pending, np.flatnonzero(design.required)]]
        return Improvement(surface, design, np.r_[promising(surface, tried, open_, SHORTLIST), asked], rng)

    def forecast(self, model: Any, proposal: Proposal) -> Forecast:
        if (surface := self._upward(model)) is None:
            return unforeseen(proposal)
        design = proposal.design
        futures = Improvement(surface, design, design.original[proposal.sequence], np.random.default_rng(0))
        bests = [futures.best]
        for item in proposal.sequence:
            futures.add(item)
            bests.append(futures.best)
        values = surface.restored(np.array(bests[len(design.pending) :]))
        # The mean of a maximum cannot fall, though that of a few futures may.
        best = self.sign * np.maximum.accumulate(self.sign * values.mean(axis=1))
        gain, (low, high) = np.abs(np.diff(best)), np.quantile(values, RANGE, axis=1)
        return Forecast(gain, gain, best, "estimate", None, np.minimum(low, best), np.maximum(high, best))

    def promise(self, count: int, before: float, after: float, low: float, high: float) -> str:
        runs = counted(count, "run")
        if np.isnan(after):
            return f"The picks spread {runs} over the settings. The search starts from their results."
        ends = to_width([before, after, low, high], high - low)
        change = "from {} to about {} ({} to {}, nine times in ten)".format(*ends)
        return f"With {runs}, the {self._adjective} mean should go {change}."

    def predict(self, model: Any) -> pd.DataFrame:
        return self._settings(model, 0.9)

    def estimate(self, model: Any, level: float, items: pd.DataFrame | None) -> pd.DataFrame:
        table = self._settings(model, level)
        best, tried = table.iloc[0], table[table.known].iloc[0]
        beaten, rows = float(table.p_best[~table.known].sum()), []
        for figure, row in (f"{self._adjective} mean tried", tried), (f"{self._adjective} mean expected", best):
            rows.append({"figure": figure, "of": row.name, "labels": row.runs} | dict(row[["estimate", "low", "high"]]))
        rows.insert(1, {"figure": "chance that an untried one is better", "estimate": beaten})

        def described(row: pd.Series) -> str:
            mean, low, high = to_width(row[["estimate", "low", "high"]], row.high - row.low)
            runs = f"from {counted(row.runs, 'run')}" if row.runs else "not run yet"
            interval = f"{100 * level:g}% interval {low} to {high}"
            return f"{_setting(model, row.name)}, with a mean of {mean} ({interval}), {runs}."

        said = [f"The model recommends {described(best)}"]
        if not best.known:
            said.append(f"The best that was run is {described(tried)}")
        if not table.known.all():
            chance = "under 1%" if beaten < 0.01 else "over 99%" if beaten > 0.99 else f"{beaten:.0%}"
            said.append(f"The chance that an untried one beats all that were run is {chance}.")
        return figures(rows[: 2 if best.known else 3], said, BY_THE_MODEL)

    def shades(self, model: Any) -> Shades | None:
        return (surface := model.surface()) and Shades(
            surface.restored(surface.mean), "Expected value", are_chances=False
        )

    def truths(self, told: Any) -> Floats:
        (values := np.full(len(told.items), np.nan))[told.known.index] = told.outcome.spelt(told.known.value)
        return values

    def score(self, model: Any, truths: Floats, picks: Ints, judged: Mask) -> float:
        return float(self.sign * np.fmax.reduce(self.sign * truths[np.r_[model.known.index, picks]], initial=np.nan))

    @property
    def _adjective(self) -> str:
        return "highest" if self.sign > 0 else "lowest"

    def _upward(self, model: Any) -> Surface | None:
        """Turned over, if the lowest is sought."""
        if (surface := model.surface()) is None:
            return None
        return surface._replace(mean=self.sign * surface.mean, restored=lambda x: surface.restored(self.sign * x))

    def _settings(self, model: Any, level: float) -> pd.DataFrame:
        """A row for each setting, the best first. Its interval is of its mean, of which a reading is a noisy sign."""
        if (surface := self._upward(model)) is None:
            raise InputError("the known values do not show yet how the settings differ; get some more")
        count, trials = len(model.items) // model.catalogue.copies, model.known.trials
        readings = model.outcome.spelt(trials.value.to_numpy()).mask(trials.below.to_numpy())
        readings = readings.groupby(trials["item"].to_numpy() % count)
        runs = readings.size().reindex(range(count), fill_value=0).to_numpy()
        mean, sd = surface.mean[:count], np.sqrt(surface.covariance.variances()[:count])
        low, high = np.sort([surface.restored(mean + side * ndtri(0.5 + level / 2) * sd) for side in (-1, 1)], axis=0)
        nodes, weights = np.polynomial.hermite_e.hermegauss(12)
        values, weights = surface.restored(mean + np.outer(nodes, sd)), weights / weights.sum()
        estimate = (weights @ values).clip(low, high)
        tried, untried = np.flatnonzero(runs), np.flatnonzero(runs == 0)
        contenders = np.concatenate([promising(surface, tried, each, _CONTENDERS) for each in (tried, untried)])
        draws = mean[contenders] + joint_draws(surface.covariance.block(contenders, contenders))
        columns = {"estimate": estimate, "sd": np.sqrt(weights @ (values - estimate) ** 2), "low": low, "high": high}
        columns |= {
            "known": runs > 0,
            "runs": runs,
            "reading": readings.mean().where(readings.count() == readings.size()).reindex(range(count)).to_numpy(),
        }
        columns["p_best"] = ratio(np.bincount(contenders[draws.argmax(axis=1)], minlength=count), len(draws))
        return pd.DataFrame(columns, model.items[:count].rename("item")).iloc[np.argsort(-mean, kind="stable")]


def _setting(model: Any, item: Any) -> str:
    """By its name and, if it has few factors, their levels."""
    cells = model.catalogue.details(model.items.get_indexer([item]))
    levels = [f"{name} {cell.iloc[0]}" for name, cell in cells.items() if str(name) in model.columns]
    return repr(str(item)) + f" ({', '.join(levels)})" * (0 < len(levels) <= _MOST_FACTORS)


@dataclass(frozen=True)
class Highest(Extreme):
    """A goal for `find`: the row of numeric `Features` whose mean is highest."""

    sign: ClassVar[int] = 1


@dataclass(frozen=True)
class Lowest(Extreme):
    """A goal for `find`: the row of numeric `Features` whose mean is lowest."""

    sign: ClassVar[int] = -1
