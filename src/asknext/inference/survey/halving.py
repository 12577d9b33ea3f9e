"""How many more draws would halve an interval, if they are drawn as the others were and vary as much."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from asknext.inference.survey.sample import Sample
from asknext.support.arrays import Floats, ratio


class Shrinking(NamedTuple):
    """For each of the `counts` of further sampled values, the part of the variance that would be `left`.

    `multiple` is how many times larger the sample would be. The first count is 0.
    """

    counts: Floats
    left: Floats
    multiple: Floats

    @classmethod
    def of(cls, sample: Sample, open_items: float) -> Self:
        # The answer is rough, so two digits of it are enough.
        counts = np.unique(np.outer(10.0 ** np.arange(9), np.arange(100)))
        counts = np.r_[counts[counts < open_items], np.ceil(open_items)]
        # Rounds are averaged by their odds of drawing an item. A round's variance is its items over its odds.
        drawn = np.unique(sample.round[sample.lot >= 0], return_counts=True)[1]
        undrawn, rest = open_items + drawn.sum() - drawn.cumsum(), np.maximum(open_items - counts, 0)
        odds = ratio(drawn, undrawn)
        # The new round's odds are counts / rest. Both parts are times rest², which may be 0.
        variance = ratio(
            odds @ (undrawn + drawn) * rest**2 + counts * rest * open_items, (odds.sum() * rest + counts) ** 2
        )
        return cls(counts, ratio(variance, variance[0]), 1 + counts / drawn.sum())

    def to_halve(self, middle: float, ends: Floats, beyond: Callable[[float, int], Floats], root: bool) -> float:
        """The least count that halves the interval of the figure, or of its `root`, or NaN if none does.

        `beyond(figure, side)` is, for each count, how far a value lies outside the interval on that side, in any units.
        It is taken as linear from the middle to each of today's ends.
        """
        moved = []
        for side, end in zip((-1, 1), ends, strict=True):
            inner, outer = np.minimum(beyond(middle, side), 0), np.maximum(beyond(end, side), 0)
            moved.append(end + (middle - end) * ratio(outer, outer - inner))
        # Each new value also takes its own error out of a mean square, and a root is steeper where it is lower.
        low, high = np.sqrt(np.maximum(moved - middle * ratio(self.counts, self.counts[-1]), 0)) if root else moved
        enough = high - low <= (high - low)[0] / 2
        return float(self.counts[enough.argmax()]) if enough.any() and not enough[0] else np.nan
