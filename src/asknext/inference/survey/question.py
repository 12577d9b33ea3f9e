"""What is to be estimated."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from asknext.support.arrays import Floats, Ints, Mask

SHARE, NUMBER, SQUARE = (0.0, 1.0), (-np.inf, np.inf), (0.0, np.inf)


class Ratio(NamedTuple):
    """A figure as Σ(a + b t) / Σ(c + d t), where t is one unknown number for each item. The default is its mean."""

    a: Floats
    b: Floats
    c: Floats
    d: Floats

    @classmethod
    def of(cls, size: int, a: ArrayLike = 0, b: ArrayLike = 1, c: ArrayLike = 1, d: ArrayLike = 0) -> "Ratio":
        return cls(*(np.broadcast_to(np.asarray(each, float), size) for each in (a, b, c, d)))

    def at(self, items: Ints | slice) -> "Ratio":
        return Ratio(*(each[items] for each in self))

    def totals(self, t: np.ndarray, counts: ArrayLike = 1) -> np.ndarray:
        """The numerator and the denominator, with each item taken that many times."""
        return np.array([np.sum((self.a + self.b * t) * counts), np.sum((self.c + self.d * t) * counts)])

    def level(self, figure: float) -> Floats:
        """Σ(level + slope × t) is zero at the true figure."""
        return self.a - figure * self.c

    def slope(self, figure: float) -> Floats:
        return self.b - figure * self.d

    @property
    def matters(self) -> Mask:
        return np.asarray((self.b != 0) | (self.d != 0))

    @property
    def rises(self) -> Mask:
        """Where a higher t gives a higher figure. For a ratio of shares, that holds at any value of it."""
        return self.slope(0.5) > 0


@dataclass(frozen=True, eq=False)
class Question:
    """
    Attributes
    ----------
    figure, of
        Its name in the table.
    guess
        Of each item's t. It can only make an interval narrower or wider.
    judges
        (items, J). Further opinions, as departures from the guess.
    span
        The values that t can take: SHARE, NUMBER, or SQUARE for squared errors, whose figure is given as its root.
    """

    figure: str
    of: Hashable
    ratio: Ratio
    guess: Floats
    judges: Floats
    span: tuple[float, float] = SHARE

    @property
    def bounded(self) -> bool:
        return self.span == SHARE
