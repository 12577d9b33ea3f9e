"""Covariances from coordinates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from asknext.data.places import EARTH_KM, Places
from asknext.support.arrays import Floats, Rows
from asknext.support.runtime import require_memory

KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "matern12": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 / 3 * r * r) * np.exp(-(5**0.5) * r),
    "gaussian": lambda r: np.exp(-r * r / 2),
}


@dataclass(frozen=True, eq=False)
class Correlation:
    """Between some of the places and others, under the kernel of that name."""

    places: Places
    name: str
    length: float

    def __call__(self, rows: Rows, columns: Rows) -> Floats:
        # In units of the length, no distance that matters has a square that is out of range.
        straight = self.length * scipy.spatial.distance.cdist(
            self.points[rows] / self.length, self.points[columns] / self.length
        )
        return KERNELS[self.name](_along_the_ground(straight, self.places) / self.length)

    @cached_property
    def points(self) -> Floats:
        return self.places.in_space


def distances(places: Places) -> Floats:
    require_memory(
        48 * len(places.points) ** 2, f"a kernel over {len(places.points):,} sites", "use fewer candidate sites"
    )
    unit = np.abs(places.in_space).max() or 1
    return _along_the_ground(unit * scipy.spatial.distance.cdist(points := places.in_space / unit, points), places)


def _along_the_ground(straight: Floats, places: Places) -> Floats:
    """Euclidean, or in great-circle kilometres."""
    return 2 * EARTH_KM * np.arcsin(np.minimum(straight / (2 * EARTH_KM), 1)) if places.geographic else straight
