"""A figure and its interval, over all items or over one group.

The interval holds every value R of the figure for which Σ(numerator − R × denominator) could be zero (Fieller, 1954).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy
from scipy.special import ndtri

from asknext.inference.survey.gaps import share_left, worst_case
from asknext.inference.survey.halving import Shrinking
from asknext.inference.survey.noise import Lots, Noise, quantile
from asknext.inference.survey.question import SQUARE, Question, Ratio
from asknext.inference.survey.rare import room_of
from asknext.inference.survey.regression import Regression
from asknext.inference.survey.sample import Sample
from asknext.support.arrays import Floats, Ints, Mask, ratio


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float
    labels: int
    worth: float
    to_halve: float = np.nan


@dataclass(frozen=True, eq=False)
class Evidence:
    """`values` is t at the answered items, and NaN where the expert could not tell. `group` numbers every item's."""

    question: Question
    sample: Sample
    values: Floats
    group: Ints

    @classmethod
    def of(cls, question: Question, sample: Sample, told: Floats, group: Ints) -> Self:
        return cls(question, sample, np.r_[told, np.full(len(sample.item) - len(told), np.nan)], group)

    @cached_property
    def regression(self) -> Regression:
        question, sample = self.question, self.sample
        return Regression.of(question, sample.item, sample.weight * (sample.lot >= 0), self.values, self.group)

    @cached_property
    def lots(self) -> Lots:
        return Lots.of(self.sample, self.question.guess, self.regression.leverage)

    @cached_property
    def untold(self) -> Mask:
        return np.asarray(np.isnan(self.values))

    @cached_property
    def reach(self) -> Floats:
        """An item whose value has no say in the figure needs no reaching."""
        return np.where(self.question.ratio.matters, self.sample.reach, 1)

    @cached_property
    def unasked(self) -> Mask:
        return np.bincount(self.sample.item, minlength=len(self.group)) == 0

    @cached_property
    def plausible(self) -> Floats:
        """The values, with the mean of the others for each that was not told."""
        weight = self.sample.weight * ~self.untold
        return np.where(self.untold, ratio(weight @ np.nan_to_num(self.values), weight.sum()), self.values)

    @cached_property
    def fitted(self) -> Floats:
        return self.regression.fitted(self.sample.item, self.plausible).clip(*self.question.span)

    @cached_property
    def prospects(self) -> Shrinking:
        return Shrinking.of(self.sample, float(self.sample.reach @ self.unasked))

    @cached_property
    def has_gaps(self) -> bool:
        """Whether a sampled row that was skipped or deleted could have a say."""
        item, could = self.sample.lost.item, self.question.ratio.matters & self.unasked
        return bool(np.where(item < 0, could.any(), could[item]).any())

    @property
    def falls_short(self) -> bool:
        """Whether some items that have a say could not be drawn, or not be told."""
        return bool((self.reach < 1).any() or self.question.ratio.matters[self.sample.item[self.untold]].any())


@dataclass(frozen=True, eq=False)
class Domain:
    """Some of the items: `members` among all of them, and `inside` among the answered ones."""

    evidence: Evidence
    members: Ints | slice
    inside: Mask

    @classmethod
    def everything(cls, evidence: Evidence) -> Self:
        return cls(evidence, slice(None), np.ones(len(evidence.values), bool))

    def within_reach(self, level: float) -> Interval:
        """Over the items that could be drawn, and that the expert can tell."""
        evidence, own = self.evidence, self._own

        def excess(figure: float, side: int) -> float:
            # An item that was not told takes the value at which it has no say.
            values = np.where(evidence.untold, _quotient(-own.level(figure), own.slope(figure)), evidence.values)
            return self._excess(values, figure, side, level)

        return self._solved(excess, self._limits(whole=False), level)

    def whole(self, level: float, *, random_gaps: bool = False) -> Interval:
        """Over every item. Those out of reach, those not told and the gaps may take any values."""
        if not self.evidence.question.bounded:
            least, most = self.evidence.question.span
            return self.within_reach(level)._replace(low=least, high=most, worth=np.nan, to_halve=np.nan)
        evidence, terms, beyond = self.evidence, self._terms, 1 - self.evidence.reach[self.members]
        ends: dict[int, tuple[np.ndarray, np.ndarray]] = {
            -1: (~self._own.rises, ~terms.rises),
            0: (evidence.plausible, evidence.fitted[self.members]),
            1: (self._own.rises, terms.rises),
        }
        filled = {side: np.where(evidence.untold, untold, evidence.values) for side, (untold, _) in ends.items()}
        added = {side: terms.totals(unreached, beyond) for side, (_, unreached) in ends.items()}

        def excess(figure: float, side: int) -> float:
            found = self._excess(filled[side], figure, side, level)
            if evidence.has_gaps and not random_gaps:
                found = self._with_gaps(found, filled[side], figure, side, level)
            return found + float(added[side] @ [1, -figure])

        return self._solved(excess, self._limits(whole=True), level)

    def noise(self, values: Floats, figure: float) -> Noise:
        """Of the estimate of Σ(numerator − figure × denominator)."""
        evidence, sample, slope = self.evidence, self.evidence.sample, self._own.slope(figure)
        gain = np.array([1, -figure]) @ self._gains - (sample.weight - sample.drawn) * slope
        fitted = evidence.regression.fitted(sample.item, values, sample.item)
        room = np.abs(self._room @ [1, -figure])
        return evidence.lots.noise(evidence.question.span, gain, sample.drawn * slope, slope, values, fitted, room)

    @cached_property
    def _room(self) -> Floats:
        evidence, members = self.evidence, self.members
        return room_of(self._terms, evidence.fitted[members], evidence.unasked[members] * evidence.reach[members])

    @cached_property
    def _terms(self) -> Ratio:
        return self.evidence.question.ratio.at(self.members)

    @cached_property
    def _own(self) -> Ratio:
        return Ratio(*(each * self.inside for each in self.evidence.question.ratio.at(self.evidence.sample.item)))

    @cached_property
    def _gains(self) -> Floats:
        """The weight of each value in the numerator and the denominator, regression included (the g-weights)."""
        fit, reach, gains = self.evidence.regression, self.evidence.reach[self.members], []
        for every, own in (self._terms.b, self._own.b), (self._terms.d, self._own.d):
            direct = self.evidence.sample.weight * own
            gains.append(direct + (fit.totals(reach * every, self.members) - direct @ fit.rows) @ fit.solver)
        return np.array(gains)

    @cached_property
    def _guessed(self) -> Floats:
        """The numerator and the denominator if every t were 0, less the part of the offset that the gains restore."""
        offset, reach = self.evidence.regression.offset, self.evidence.reach[self.members]
        return self._terms.totals(offset[self.members], reach) - self._gains @ offset[self.evidence.sample.item]

    @cached_property
    def _drawn(self) -> Mask:
        return (self.evidence.sample.lot >= 0) & self._own.matters

    @cached_property
    def lot_count(self) -> int:
        return len(np.unique(self.evidence.sample.lot[self._drawn]))

    def _excess(self, values: Floats, figure: float, side: int, level: float) -> float:
        """The estimate of Σ(numerator − figure × denominator), or its low or high end for a side of -1 or 1."""
        middle = float((self._guessed + self._gains @ values) @ [1, -figure])
        if not side:
            return middle
        return middle + side * float(self.noise(values, figure).reaches(quantile(level, self.lot_count))[max(side, 0)])

    def _with_gaps(self, end: float, values: Floats, figure: float, side: int, level: float) -> float:
        """That `end` of the excess, or its middle, once the answered draws no longer stand in for the gaps."""
        evidence, sample, middle = self.evidence, self.evidence.sample, self._excess(values, figure, 0, level)
        fitted, slope = evidence.regression.fitted(sample.item, values), np.zeros(len(evidence.group))
        slope[self.members] = self._terms.slope(figure)
        gain, possible = np.maximum(side * slope, 0) - side * slope * fitted, evidence.unasked * evidence.reach
        most, luck = worst_case(sample.lost, gain, possible, int((sample.lot >= 0).sum()))
        stand_in = (sample.drawn * (1 - sample.kept)) @ (slope[sample.item] * (values - fitted[sample.item]))
        # The regression stretches the draws over the gaps too, and their noise with them.
        noise = (end - middle) * share_left(sample.lost, np.abs(slope), possible)
        return float(
            middle - stand_in + side * (most + np.hypot(noise, luck.reaches(quantile(level, self.lot_count))[1]))
        )

    def _limits(self, whole: bool) -> tuple[float, float]:
        """The figure if every unknown value went against it, and if all went for it."""
        evidence, terms, own, span = self.evidence, self._terms, self._own, self.evidence.question.span
        unknown = evidence.unasked[self.members] * (1 if whole else evidence.reach[self.members])
        told = ~evidence.untold | ~own.matters
        certain = own.totals(np.nan_to_num(evidence.values), told)
        if not evidence.question.bounded:
            return span if (unknown * terms.matters).any() else (_quotient(*certain).item(),) * 2
        totals = [
            certain + terms.totals(terms.rises == up, unknown) + whole * own.totals(own.rises == up, ~told)
            for up in (False, True)
        ]
        (low, below), (high, above) = totals
        return low / below if below > 0 else 0.0, high / above if above > 0 else 1.0

    def _solved(self, excess: Callable[[float, int], float], limits: tuple[float, float], level: float) -> Interval:
        evidence, (least, most) = self.evidence, limits
        labels = int(((evidence.sample.lot >= 0) & self.inside & ~evidence.untold).sum())
        if not evidence.question.bounded and least < most:
            seen = evidence.plausible
            far = 1e3 * (np.ptp(seen) + np.ptp(evidence.fitted) + 1e-9 * np.abs(seen).max()) + 1e-300
            least, most = max(least, seen.mean() - far), seen.mean() + far
        if least >= most:
            return self._in_units(Interval(least, least, least, labels, np.nan))
        if not labels or excess(least, 0) - excess(most, 0) <= 1e-9 * (most - least):
            return self._in_units(Interval(np.nan, *self._defined(*limits), labels, np.nan))
        middle = _root(lambda figure: excess(figure, 0), least, most)
        low, high = limits
        if self.lot_count > 1:
            low = _root(lambda figure: excess(figure, -1), least, middle)
            high = _root(lambda figure: excess(figure, 1), middle, most)
            low, high = limits[0] if low == least else low, limits[1] if high == most else high
        worth = self._worth(middle, (high - low) / 2, level)
        more = self._to_halve(excess, middle, np.array([low, high]), level)
        return self._in_units(Interval(middle, *self._defined(low, high), labels, worth, more))

    def _to_halve(self, excess: Callable[[float, int], float], middle: float, ends: Floats, level: float) -> float:
        """Further draws shrink the noise, and leave whatever else `excess` allows for."""
        evidence, prospects = self.evidence, self.evidence.prospects
        if self.lot_count < 2 or not np.isfinite(ends).all():
            return np.nan
        # The variance and every step shrink alike, which is the same as a smaller z.
        z = quantile(level, self.lot_count * prospects.multiple) * np.sqrt(prospects.left)

        def beyond(figure: float, side: int) -> Floats:
            reach = self.noise(evidence.plausible, figure).reaches(z)[:, max(side, 0)]
            return np.asarray(reach[0] - reach - side * excess(figure, side))

        return prospects.to_halve(middle, ends, beyond, root=evidence.question.span == SQUARE)

    def _defined(self, low: float, high: float) -> tuple[float, float]:
        return low if np.isfinite(low) else np.nan, high if np.isfinite(high) else np.nan

    def _in_units(self, found: Interval) -> Interval:
        if self.evidence.question.span != SQUARE:
            return found
        estimate, low, high = np.sqrt(np.maximum(found[:3], 0))
        return found._replace(estimate=estimate, low=low, high=high)

    def _worth(self, figure: float, half_width: float, level: float) -> float:
        """The size of a simple random sample whose normal interval would be as wide."""
        if self.evidence.question.span == SQUARE:
            # These draws are plain random ones, and their interval is far from normal.
            return self.lot_count
        count = len(self._terms.a)
        variance = self.variance_of_one(figure)
        if self.evidence.question.bounded:
            # With no event seen the variance is 0, and yet a random sample would have an interval too.
            variance = max(variance, half_width / 2)
        if not (np.isfinite(half_width) and variance > 0):
            return np.nan
        return float(np.round(1 / ((half_width / ndtri((1 + level) / 2)) ** 2 / variance + 1 / count)))

    def variance_of_one(self, figure: float) -> float:
        """n times the variance of the figure in a simple random sample of n."""
        evidence, terms, reach = self.evidence, self._terms, self.evidence.reach[self.members]
        t, at = evidence.fitted, evidence.sample.item
        doubt = t * (1 - t) * evidence.question.bounded
        # The spread of the fitted values, plus the noise about them as the residuals correct it.
        missed = self._own.slope(figure) ** 2 * ((evidence.plausible - t[at]) ** 2 - doubt[at])
        slope = terms.slope(figure)
        # What the ratio adds for a known item is no part of a random sample's luck.
        spread = (terms.level(figure) + slope * t[self.members]) ** 2 * evidence.unasked[self.members]
        total = spread @ reach * reach.sum() / max(reach @ evidence.unasked[self.members], 1)
        total += reach @ (slope**2 * doubt[self.members]) + evidence.sample.weight @ missed
        return float(ratio(reach.sum() * total, (self._guessed + self._gains @ evidence.plausible)[1] ** 2))


def _quotient(top: Floats, bottom: Floats) -> Floats:
    return ratio(top * np.sign(bottom), np.abs(bottom))


def _root(falling: Callable[[float], float], low: float, high: float) -> float:
    """Where a falling function crosses zero, or the nearer end if it does not."""
    if falling(low) <= 0:
        return low
    return high if falling(high) >= 0 else float(scipy.optimize.brentq(falling, low, high, xtol=1e-13 * (high - low)))
