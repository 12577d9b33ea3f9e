"""Which items lie past a limit."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtri, owens_t

from asknext.contracts.capabilities import Exceeds, HasSurface
from asknext.contracts.covariances import Covariance, Entrywise
from asknext.contracts.criteria import Objective
from asknext.contracts.models import Forecast, Proposal
from asknext.criteria.goals.goal import BY_THE_MODEL, Goal, Shades, exploring, figures, joint_draws, unforeseen
from asknext.engine.forecast import open_weight, replayed_losses
from asknext.engine.trace import TraceObjective
from asknext.problem.design import Design
from asknext.problem.outcomes import Logarithms, Words
from asknext.support.arrays import Floats, Ints, Mask, ratio, unit_columns
from asknext.support.errors import InputError, counted

# So many items stand for all in the interval of their share.
_SAMPLE, _AT_ONCE = 1500, 64
# Every item keeps this share of the greatest emphasis, so that picks go on when all seem settled.
_LEAST = 1e-6


@dataclass(frozen=True)
class Limit(Goal):
    limit: float
    side: ClassVar[str]
    name: ClassVar[str] = "contour"
    needs: ClassVar[tuple[type, ...]] = (Exceeds,)
    suits: ClassVar[str] = "a limit is for Features of numbers, or for Sensors"

    def __post_init__(self) -> None:
        if not (isinstance(self.limit, Real) and np.isfinite(self.limit)):
            raise InputError(f"the limit must be a finite number, not {self.limit!r}")

    def takes(self, model: Any) -> bool:
        return bool(model.outcome.cell == "number")

    @property
    def words(self) -> Words:
        noun = f"share on the wrong side of {self.limit:g}"
        meaning = (
            f"The error is the share of the unmeasured items that will be put on the wrong side of {self.limit:g}."
        )
        return Words(noun, "Share on the wrong side", "Doubt", meaning, ".1%", f"the {noun}", unit="wrong side")

    def chances(self, model: Any) -> Floats | None:
        """Of being past the limit. A value that equals it is not."""
        limit = self.modelled(model)
        if (above := model.chances_above(limit)) is None:
            return None
        known, above = model.known, above.clip(0, 1)
        exact = (known.noise == 0) & ~np.isin(known.index, known.itemised["item"])
        above[known.index[exact]] = known.value[exact] > limit
        return self.sided(above)

    def start(self, model: Any, design: Design, rng: np.random.Generator) -> Objective:
        """The trace objective, with each item's relative variance weighed by its density at the limit.

        That is the targeted mean squared error of Picheny and others (2010).
        """
        if (chances := self.chances(model)) is None:
            return exploring(model, design, rng)
        belief, density = model.covariance(), np.exp(-(_scores(chances) ** 2) / 2)
        emphasis = ratio(
            density + _LEAST * density.max(), belief.covariance.variances() + belief.noise + design.scatter
        )
        return TraceObjective(belief, replace(design, weight=design.weight * emphasis * ~design.revealed))

    def forecast(self, model: Any, proposal: Proposal) -> Forecast:
        """An item that is z sd from the limit ends on the wrong side with the chance 2 T(z, √(1/ρ² − 1)).

        T is Owen's function, and ρ² is the share of the item's variance that the picks explain.
        """
        if (chances := self.chances(model)) is None:
            return unforeseen(proposal)
        belief, scores = model.covariance(), _scores(chances)
        total = (before := belief.covariance.variances()) + belief.noise + proposal.design.scatter

        def wrong(variances: Floats) -> Floats:
            explained = ratio(before - variances, total).clip(1e-18, 1)
            return np.asarray(2 * owens_t(scores, np.sqrt(1 / explained - 1)))

        found = replayed_losses(belief, proposal, wrong, float)
        gain = -np.diff(found.error * open_weight(proposal))
        return Forecast(
            gain, np.minimum(gain, np.minimum(chances, 1 - chances)[proposal.items]), found.error, "estimate"
        )

    def promise(self, count: int, before: float, after: float, low: float, high: float) -> str:
        getting = f"Getting {counted(count, 'true value')}"
        if np.isnan(after):
            return f"{getting} will show the field as a whole. Later picks will close in on {self.limit:g}."
        return f"{getting} should take {self.words.subject} from {before:.1%} to {after:.1%}."

    def predict(self, model: Any) -> pd.DataFrame:
        return model.predict().assign(**{f"p_{self.side}": self._taught(model)})

    def estimate(self, model: Any, level: float, items: pd.DataFrame | None) -> pd.DataFrame:
        # Further runs of a row are no further items.
        chances = self._taught(model)[: len(model.items) // model.catalogue.copies]
        past = f"{self.side} {self.limit:g}"
        share, wrong = chances.mean(), np.minimum(chances, 1 - chances).sum()
        ends = share + np.quantile(_misses(model, chances), [0.5 - level / 2, 0.5 + level / 2])
        low, high = np.clip(ends, [0, share], [share, 1])
        rows = [
            {"figure": "share", "of": past, "estimate": share, "low": low, "high": high},
            {"figure": "number on the wrong side", "of": past, "estimate": wrong},
        ]
        said = [
            f"By the model, {share:.1%} of the items are {past} ({100 * level:g}% interval {low:.1%} to {high:.1%}).",
            f"If each is put on its likelier side, about {wrong:,.0f} of {len(chances):,} will be on the wrong one.",
        ]
        return figures(rows, said, BY_THE_MODEL)

    def shades(self, model: Any) -> Shades | None:
        chances = self.chances(model)
        return None if chances is None else Shades(chances, f"Chance of being {self.side} {self.limit:g}")

    def truths(self, told: Any) -> Floats:
        known, past = told.known, np.zeros(len(told.items))
        # What lies below a detection limit has that limit as its value.
        undetected = np.isin(known.index, known.itemised["item"][known.itemised.below])
        past[known.index] = ((known.value > self.modelled(told)) & ~undetected) == (self.side == "above")
        return past

    def score(self, model: Any, truths: Floats, picks: Ints, judged: Mask) -> float:
        chances, rest = self.chances(model), judged & ~model.known.mask(len(truths))
        return np.nan if chances is None else float(ratio(((chances > 0.5) != truths)[rest].sum(), rest.sum()))

    def sided(self, above: Floats) -> Floats:
        """From the chances of being above the `modelled` limit."""
        return above if self.side == "above" else 1 - above

    def modelled(self, model: Any) -> float:
        """To be below the limit is not to be above the number just under it."""
        if isinstance(model.outcome, Logarithms) and self.limit <= 0:
            raise InputError(f"logarithms are modelled, so every value is above {self.limit:g}; give a positive limit")
        limit = float(np.log(self.limit) if isinstance(model.outcome, Logarithms) else self.limit)
        return limit if self.side == "above" else float(np.nextafter(limit, -np.inf))

    def _taught(self, model: Any) -> Floats:
        if (chances := self.chances(model)) is None:
            raise InputError("the known values do not show yet how much the items differ; get some more")
        return chances


class Above(Limit):
    """A goal for `find`: the items of numeric `Features` or of `Sensors` whose values exceed the `limit`."""

    side: ClassVar[str] = "above"


class Below(Limit):
    """A goal for `find`: the items of numeric `Features` or of `Sensors` whose values fall short of the `limit`."""

    side: ClassVar[str] = "below"


def _scores(chances: Floats) -> Floats:
    return np.asarray(ndtri(chances.clip(1e-15, 1 - 1e-15)))


def _misses(model: Any, chances: Floats) -> Floats:
    """Draws of the real share less the expected one. The items keep their chances, and move together as modelled."""
    doubtful = np.flatnonzero(np.minimum(chances, 1 - chances) > 1e-5)
    some = np.sort(np.random.default_rng(0).permutation(doubtful)[:_SAMPLE])
    if not len(some):
        return np.zeros(1)
    design = model.adjusted(Design.of(model.catalogue, model.known))
    if isinstance(model, HasSurface) and (surface := model.surface()):
        covariance, own = (
            surface.covariance,
            surface.scatter + design.scatter / surface.unit + np.zeros(len(design.cost)),
        )
        among = _among(covariance, some) + np.diag(own[some] * ~design.revealed[some])
    else:
        among = _among(model.covariance().covariance, some)
    scale = ratio(1, np.sqrt(among.diagonal().clip(0)))
    (correlation := among * np.outer(scale, scale))[np.diag_indices(len(some))] = 1
    past = joint_draws(correlation) < _scores(chances[some])
    return np.asarray((past.mean(axis=1) - chances[some].mean()) * len(doubtful) / len(chances))


def _among(covariance: Covariance, items: Ints) -> Floats:
    if isinstance(covariance, Entrywise):
        return covariance.block(items, items)
    groups = np.split(items, range(_AT_ONCE, len(items), _AT_ONCE))
    return np.hstack([covariance.multiply(unit_columns(covariance.size, group))[items] for group in groups])
