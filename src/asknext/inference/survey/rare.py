"""What a sample cannot rule out, when it holds too few surprises to show their variance.

With two or three sampled members of a class, the regression fits them all and no residual is left. Yet k draws that
all came out as expected allow a share of 1 − exp(−z²/k) that would not, much as the exact binomial bound does. That is
the least that an interval reaches on each side. It falls as 1/n and the standard error as 1/√n, so it has no say once
a few surprises have been seen.
"""

from typing import NamedTuple, Self

import numpy as np

from asknext.inference.survey.question import Ratio
from asknext.support.arrays import Floats, ratio

# No item is taken as surer than this.
LEAST_DOUBT = 0.002


def doubted(chance_of_one: Floats, draws: float) -> Floats:
    """However sure the judges are, n draws cannot rule out that they fail once in n."""
    doubt = min(max(LEAST_DOUBT, 1 / draws), 0.25)
    return chance_of_one.clip(doubt, 1 - doubt)


def room_of(terms: Ratio, chance_of_one: Floats, unknown: Floats) -> Floats:
    """(2, 2, 2). The `room` of `Surprises` in the numerator and the denominator, along the last axis."""
    rises = terms.rises
    return np.stack([_by_way(rises, chance_of_one, unknown * each) for each in (terms.b, terms.d)], axis=-1)


class Surprises(NamedTuple):
    """Each is (2, 2): for the items whose t raises the figure and for those whose t lowers it, downward and upward.

    `step` is how far one unexpected value moves the estimated total, and `room` is how far the real one would move if
    every unknown value were unexpected.
    """

    step: Floats
    room: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((2, 2)), np.zeros((2, 2)))

    @classmethod
    def of(cls, effect: Floats, p: Floats, share: Floats, room: Floats) -> Self:
        """`effect` is that of t going from 0 to 1, which has the chance `p`. The steps are averaged by `share`."""
        weight, rises = share * p * (1 - p) * (effect != 0), effect > 0
        total, steps = _by_way(rises, p, weight), _by_way(rises, p, weight * np.abs(effect))
        # Of items like none that was drawn, nothing is ruled out.
        return cls(np.where(total > 0, ratio(steps, total), room), room)

    def reaches(self, z_squared: Floats) -> Floats:
        """Downward and upward, along a last axis."""
        each = self.room * -np.expm1(-np.multiply.outer(z_squared, ratio(self.step, self.room)))
        return np.asarray(np.linalg.norm(each, axis=-2))


def _by_way(rises: np.ndarray, p: Floats, amounts: Floats) -> Floats:
    """(2, 2). The amounts, each times the chance that its item has the value from which it could move that way."""
    if not amounts.any():
        return np.zeros((2, 2))
    up, q = amounts * rises, 1 - p
    down = amounts - up
    return np.array([[p @ up, q @ up], [q @ down, p @ down]])
