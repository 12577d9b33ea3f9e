"""How far an estimated total may lie from the real one."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from asknext.inference.survey.question import NUMBER, SQUARE
from asknext.inference.survey.rare import Surprises, doubted
from asknext.inference.survey.sample import Sample
from asknext.inference.survey.tails import spread_of_squares
from asknext.support.arrays import Floats, Ints, ratio


class Noise(NamedTuple):
    """A variance, and how fast it would grow if the real total lay below or above the estimate.

    A sample that missed a rare event also understates its variance. Each side therefore reaches the δ at which
    δ² = z²(variance + growth × δ), as Wilson's interval does, and at least as far as the `surprises` that are not
    ruled out.
    """

    variance: float
    growth: Floats
    surprises: Surprises = Surprises.none()

    def reaches(self, z: ArrayLike) -> Floats:
        """Downward and upward, along a last axis."""
        squared = np.square(z)
        half, plain = np.multiply.outer(squared, self.growth / 2), np.multiply.outer(squared, [self.variance] * 2)
        return np.maximum(half + np.sqrt(half**2 + plain), self.surprises.reaches(squared))


def quantile(level: float, lots: ArrayLike) -> Floats:
    return np.asarray(stdtrit(np.maximum(np.subtract(lots, 2), 1), (1 + level) / 2))


def net_step(effect: Floats, p: Floats, share: Floats) -> Floats:
    """Of one surprise, downward and upward. `effect` is that of t going from 0 to 1, which has the chance `p`."""
    weight = share * p * (1 - p)
    step = ratio((effect * (1 - 2 * p)) @ weight, weight.sum())
    return np.array([-step, step])


@dataclass(frozen=True, eq=False)
class Lots:
    """The drawn lots. `rows` are the sample's, and `of_row` their lots. `spread` has each stratified round's."""

    rows: Ints
    of_row: Ints
    spread: list[Ints]
    inflation: Floats
    unseen: Floats

    @classmethod
    def of(cls, sample: Sample, guess: Floats, leverage: Floats) -> Self:
        rows = np.flatnonzero(sample.lot >= 0)
        lot, spread = sample.lot[rows], list[Ints]()
        order = np.argsort(np.bincount(lot, guess[sample.item[rows]]) / np.bincount(lot), kind="stable")
        for number in np.unique(sample.round[sample.stratified]):
            if len(lots := np.unique(lot[sample.round[rows] == number])) > 1:
                spread.append(order[np.isin(order, lots)])
        # A residual is smaller than the error that it stands for, since the fit has seen its lot.
        inflation = 1 / np.sqrt(1 - np.minimum(np.bincount(lot, leverage[rows]), 0.9))
        return cls(rows, lot, spread, inflation, 1 - sample.chance[rows])

    def variance(self, terms: Floats) -> float:
        """Of the sum of `terms`, one for each answered item. A draw that was spread out varies as neighbours differ."""
        u, total = np.bincount(self.of_row, terms[self.rows] * np.sqrt(self.unseen)) * self.inflation, 0.0
        for lots in self.spread:
            total += len(lots) / (2 * len(lots) - 2) * np.sum(np.diff(u[lots]) ** 2)
            u[lots] = 0
        return float(total + u @ u)

    def noise(
        self,
        span: tuple[float, float],
        gain: Floats,
        effect: Floats,
        slope: Floats,
        values: Floats,
        fitted: Floats,
        room: Floats,
    ) -> Noise:
        """`gain` is each value's random weight in the estimate, and `effect` is that before the regression's part.

        `room` is that of `Surprises`.
        """
        residual = values - fitted
        variance, effect = self.variance(gain * residual), effect[self.rows]
        if span == NUMBER:
            return Noise(variance, np.maximum(self._skew(gain * residual), 0))
        if span == SQUARE:
            # The noise of a mean square grows with it. It is at least that of normal errors, whose squares have twice
            # their squared mean as variance, and upward that of Laplace errors, which have five times, or of the tail
            # that these errors suggest. Variance beyond Laplace's is the mark of one outlier, which a lower mean
            # square may hold too, so that part does not fall.
            mean = ratio(effect @ values[self.rows], effect.sum())
            unit, rest = float(mean**2 * (effect**2 @ self.unseen)), mean * (effect @ self.unseen)
            variance, heavy = max(variance, 2 * unit), max(spread_of_squares(values[self.rows], effect.sum()), 5)
            return Noise(variance, ratio(np.array([-min(variance, 5 * unit), 2 * max(variance, heavy * unit)]), rest))
        luck = self.unseen * self._together((residual * (slope != 0))[self.rows], slope[self.rows] != 0)
        p, share = doubted(fitted[self.rows], len(self.inflation)), np.abs(effect * slope[self.rows])
        # Away from the surprises the variance falls, but no faster than the residuals bear out.
        growth = np.maximum(net_step(effect * luck, p, share), np.minimum(self._skew(gain * residual), 0))
        return Noise(variance, growth, Surprises.of(np.copysign(gain[self.rows], effect) * luck, p, share, room))

    def _skew(self, terms: Floats) -> Floats:
        """The growth that the terms' third moment implies."""
        u = np.bincount(self.of_row, terms[self.rows] * self.unseen)
        return np.array([-1, 1]) * ratio(np.sum(u**3), np.sum(u**2))

    def _together(self, residual: Floats, counts: np.ndarray) -> float:
        """How many items one surprise brings: as the residuals show, and one whole lot beforehand."""
        sizes = np.bincount(self.of_row, counts)
        whole = float(ratio(sizes @ sizes, sizes.sum()))
        seen = (np.sum(np.bincount(self.of_row, residual) ** 2) + whole) / (residual @ residual + 1)
        return float(np.clip(seen, 1, max(whole, 1)))
