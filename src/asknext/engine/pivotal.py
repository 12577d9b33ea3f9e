"""A sample of fixed size with unequal chances, spread evenly along an order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asknext.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Sizes:
    """Chances are in proportion to these, but stop at 1."""

    sizes: Floats

    @cached_property
    def _falling(self) -> tuple[Floats, Floats]:
        rising = np.sort(self.sizes[self.sizes > 0])
        return rising[::-1], np.cumsum(rising)[::-1]

    @property
    def most(self) -> int:
        return len(self._falling[0])

    def chances(self, count: int) -> Floats:
        """They sum to `count`, or to as many as have a size."""
        if not 0 < count < self.most:
            return 1.0 * (self.sizes > 0) * (count > 0)
        sizes, rest = self._falling
        # With the j largest certain, the others share what is left. The first j at which they all fit is right.
        factors = (count - np.arange(count)) / rest[:count]
        return np.minimum(factors[np.argmax(factors * sizes[:count] <= 1)] * self.sizes, 1)


def pivotal(chances: Floats, uniform: Floats) -> Ints:
    """Ordered pivotal sampling, in Deville's systematic form. `uniform` has two numbers for each draw.

    The chances are laid end to end, and one point falls in each unit of length. An item that lies across a border can
    be hit from the second side only if it was missed from the first, and then more often, so that it keeps its chance.
    """
    free = np.flatnonzero((chances > 0) & (chances < 1))
    ends, drawn = np.cumsum(chances[free]), [-1]
    count = round(ends[-1]) if len(ends) else 0
    across = np.searchsorted(ends, np.arange(count), side="right")
    for border, (item, (again, where)) in enumerate(zip(across.tolist(), uniform.tolist(), strict=False)):
        after = min(ends[item] - border, 1)
        before = chances[free[item]] - after
        if drawn[-1] != item and again * (1 - before) < after:
            drawn.append(item)
        else:
            hit = np.searchsorted(ends, border + after + where * (1 - after), side="right")
            drawn.append(min(int(hit), len(ends) - 1))
    return np.concatenate([np.flatnonzero(chances >= 1), free[drawn[1:]]])
