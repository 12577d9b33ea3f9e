"""What a picture shows, whoever draws it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.support.arrays import Floats, Ints


class Measure(NamedTuple):
    """Along an axis. `form` is "d" for counts, or ends in % for shares."""

    label: str
    form: str = "g"


class Trail(NamedTuple):
    """A line, or with `high` a band that reaches up from `y`. Each point may have a `remark`."""

    name: str
    role: Literal["own", "forecast", "random", "rival"]
    x: Any
    y: Any
    high: Any = None
    remarks: Sequence[str] = ()


class Curves(NamedTuple):
    """The last trail is the one that matters. The upright axis starts at any `floor`, and stops at the `ceiling`."""

    title: str
    note: str
    across: Measure
    up: Measure
    trails: Sequence[Trail]
    floor: float | None = 0
    ceiling: float = np.inf

    @property
    def heights(self) -> Floats:
        """What that axis must reach."""
        ends = [self.floor, *(end for trail in self.trails for end in (trail.y, trail.high))]
        return np.hstack([end for end in ends if end is not None]).astype(float).clip(max=self.ceiling)


class Stacks(NamedTuple):
    """A bar for each name, in stacked `parts`, with a label."""

    title: str
    note: str
    names: Sequence[object]
    parts: dict[str, Floats]
    labels: Sequence[str]


class Scatter(NamedTuple):
    """The `points` have the columns x, y and size, from 0 to 1, and perhaps low and high. A few are `named`."""

    title: str
    note: str
    across: Measure
    up: Measure
    points: pd.DataFrame
    named: Sequence[object]


class Shade(NamedTuple):
    """`last` gives each item's value. `steps` gives those of some items after some counts of picks, if it can.

    If it `only_ranks`, its values have no unit that a reader could use, and no legend gives them.
    """

    meaning: str
    last: Callable[[], Floats]
    steps: Callable[[Ints, Ints], Floats | None] | None = None
    are_chances: bool = False
    only_ranks: bool = False


class Plane(NamedTuple):
    """Items as dots, with the `picks` marked in order. Each of the `outlines` is a name and its closed curves."""

    title: str
    note: str
    scene: Scene
    names: pd.Index
    picks: Ints
    shade: Shade | None = None
    outlines: Sequence[tuple[str, Floats]] = ()
