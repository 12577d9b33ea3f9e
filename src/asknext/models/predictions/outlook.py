"""How wide an interval will be, before its values are bought."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from asknext.contracts.models import Forecast, Proposal
from asknext.inference.survey.intervals import Domain, Evidence, Interval
from asknext.inference.survey.noise import Noise, net_step, quantile
from asknext.inference.survey.question import Question
from asknext.inference.survey.rare import LEAST_DOUBT, Surprises, doubted, room_of
from asknext.problem.design import Design
from asknext.support.arrays import Floats, Ints, ratio

LEVEL = 0.9
# The most budgets at which a plan's width is worked out. It is interpolated between them.
_POINTS = 200


@dataclass(frozen=True, eq=False)
class FigureOutlook:
    """`evidence` is that of the rounds so far, if any, and `pending` counts their draws that are still blank."""

    question: Question
    design: Design
    evidence: Evidence | None
    pending: int

    def half_width(self, chances: Floats) -> float:
        """After a draw with those chances, by lot."""
        return float(self._half_widths(chances, np.array([round(chances.sum())]))[0])

    def forecast(self, proposal: Proposal) -> Forecast:
        """A plan is in random order, so its first j rows are a sample too. Picks with no chances are plain random."""
        picks, lots = proposal.picks, self.design.lot[proposal.picks.item]
        new = np.diff(lots, prepend=-1) != 0
        if proposal.chances is None:
            error = self._plain(np.r_[0, np.cumsum(new)])
        else:
            counts: Ints = np.r_[0, np.cumsum(new & picks.sampled)]
            at = np.unique(np.r_[0, np.geomspace(1, max(counts[-1], 1), _POINTS).round()])
            error = np.interp(counts, at, self._half_widths(proposal.chances, at))
        # The range is a factor of 2 either way before any value, and narrows as draws come in.
        spread, gain = 1 + (1 + self._lots / 10) ** -0.5, -np.diff(error)
        low, high = error / spread, np.minimum(error * spread, self._widest if self.question.bounded else np.inf)
        return Forecast(gain, gain, error, "estimate", low=low, high=high, is_prior=self.evidence is None)

    def _half_widths(self, chances: Floats, counts: Ints) -> Floats:
        open_lots, whole = chances > 0, max(chances.sum(), 1)
        variance, chance = self._lot_variances[open_lots] * self._scale, chances[open_lots]
        spread, sure = np.sum(variance / chance), np.sum(variance)
        (growth, (step, room)), (before, old) = self._surprises(chances), self._so_far
        widths, left = np.full(len(counts), before), len(chance)
        for position, count in enumerate(counts):
            coming, lots = count + self.pending, self._lots + count + self.pending
            if coming < 1 or lots < 2 or not left:
                continue
            part = coming / max(left - coming, 1e-9)
            part /= part + self._lots / left
            now, then, thinning = part**2, (1 - part) ** 2, whole / coming
            both = Noise(
                now * max(spread * thinning - sure, 0) + then * old.variance,
                now * growth * thinning + then * old.growth,
                Surprises(now * step * thinning + then * old.surprises.step, room),
            )
            widths[position] = both.reaches(quantile(LEVEL, lots)).mean() / self._denominator
        return np.minimum(widths, before)

    def _plain(self, counts: Ints) -> Floats:
        terms, guess, size = self.question.ratio, self._expected, len(self._expected)
        middle = np.sum((terms.level(self._figure) + self._slope * guess) ** 2)
        variance = size * (middle + self._scale * np.sum(self._doubt * self._slope**2)) / self._denominator**2
        if self._domain:
            variance = np.float64(max(self._domain.variance_of_one(self._figure), 0)) or variance
        so_far = np.nan_to_num(self._found.worth) if self._found else 0
        worth = np.maximum(counts * size / len(self.design.lots.sizes) + so_far, 1e-9)
        widths = ndtri((1 + LEVEL) / 2) * np.sqrt(variance * np.maximum(1 / worth - 1 / size, 0))
        return np.minimum(widths, self._so_far[0])

    def _surprises(self, chances: Floats) -> tuple[Floats, Surprises]:
        """The growth of a draw's noise, and what the draw will not rule out."""
        if not self.question.bounded:
            return np.zeros(2), Surprises.none()
        chance = chances[self.design.lot]
        step = self._slope * ratio(1 - chance, chance) * np.sqrt(self.design.lots.sizes[self.design.lot])
        p, share = doubted(self._expected, max(chances.sum() + self._lots, 1)), self._slope**2 * (chance > 0)
        room = room_of(self.question.ratio, self._expected, (chance > 0) * (1 - chance)) @ [1, -self._figure]
        return net_step(step, p, share), Surprises.of(step, p, share, np.abs(room))

    @cached_property
    def _domain(self) -> Domain | None:
        return Domain.everything(self.evidence) if self.evidence else None

    @cached_property
    def _found(self) -> Interval | None:
        return self._domain.within_reach(LEVEL) if self._domain else None

    @cached_property
    def _lots(self) -> int:
        return self._domain.lot_count if self._domain else 0

    @cached_property
    def _expected(self) -> Floats:
        return self.evidence.fitted if self.evidence else self.question.guess

    @cached_property
    def _totals(self) -> Floats:
        return self.question.ratio.totals(self._expected)

    @property
    def _denominator(self) -> float:
        return max(float(self._totals[1]), 1)

    @property
    def _figure(self) -> float:
        return float(self._totals[0]) / self._denominator

    @cached_property
    def _slope(self) -> Floats:
        return self.question.ratio.slope(self._figure)

    @cached_property
    def _doubt(self) -> Floats:
        """Each item's variance about its guess. For numbers it is the judges' disagreement, or half a lone one's."""
        guess, judges = self.question.guess, self.question.judges
        if self.question.bounded:
            return np.maximum(guess * (1 - guess), LEAST_DOUBT)
        apart = np.einsum("ij,ij->", judges, judges) / (len(guess) * max(judges.shape[1] - 1, 1))
        variance = apart if apart > 1e-12 * guess.var() else guess.var() / 2
        return np.full(len(guess), variance or (1 if self.evidence else np.nan))

    @cached_property
    def _lot_variances(self) -> Floats:
        """Halfway between items that err apart and items that err as one."""
        sd = np.abs(self._slope) * np.sqrt(self._doubt)
        return (self.design.per_lot(sd**2) + self.design.per_lot(sd) ** 2) / 2

    @cached_property
    def _widest(self) -> float:
        if self.question.bounded:
            return float(np.abs(self.question.ratio.b).mean() / 2 if self.question.ratio.a.any() else 0.5)
        return float(np.sqrt(self._doubt.mean() + self.question.guess.var()))

    @cached_property
    def _so_far(self) -> tuple[float, Noise]:
        """The half-width now, and the noise behind it."""
        if not (self._domain and self.evidence and self._found):
            return self._widest, Noise(0, np.zeros(2))
        found, noise = self._found, self._domain.noise(self.evidence.plausible, self._figure)
        return float(np.nan_to_num((found.high - found.low) / 2, nan=self._widest)), noise

    @cached_property
    def _scale(self) -> float:
        """The variance that the sample showed, over what the judges' doubt implied. Both get one more surprise."""
        if self.evidence is None or self._lots < 2:
            return 1
        sample, noise = self.evidence.sample, self._so_far[1]
        sd = np.abs(self._slope[sample.item]) * np.sqrt(self._doubt[sample.item] * (1 - sample.chance)) * sample.drawn
        lot = np.where(sample.lot >= 0, sample.lot, 0)
        implied, extra = (sd @ sd + np.sum(np.bincount(lot, sd) ** 2)) / 2, noise.growth.max() ** 2
        return float(ratio(noise.variance + extra, implied + extra * self.question.bounded))
