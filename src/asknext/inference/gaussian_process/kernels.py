"""Covariances from coordinates."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from asknext.data.places import EARTH_KM, Places
from asknext.support.arrays import Floats
from asknext.support.runtime import require_memory

KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "matern12": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 / 3 * r * r) * np.exp(-(5**0.5) * r),
    "gaussian": lambda r: np.exp(-r * r / 2),
}


def distances(places: Places) -> Floats:
    """Euclidean, or in great-circle kilometres."""
    require_memory(
        48 * len(places.points) ** 2, f"a kernel over {len(places.points):,} sites", "use fewer candidate sites"
    )
    straight = cdist(points := places.in_space, points)
    return 2 * EARTH_KM * np.arcsin(np.minimum(straight / (2 * EARTH_KM), 1)) if places.geographic else straight
