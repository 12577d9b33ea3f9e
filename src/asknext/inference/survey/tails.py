"""How heavy the tail of some errors may be, beyond the largest one that a sample holds."""

import numpy as np

from asknext.support.arrays import Floats

# The tail is fitted to at most this many of the largest errors, and followed out to one item in `_FARTHEST`.
_LARGEST, _FARTHEST = 100, 1000
# Fitted to fewer, normal errors too often look heavy.
_FEWEST = 15
# With a greater shape, errors would have no finite mean square.
_HEAVIEST = 0.5
_SHAPE_OVER_SCALE = np.geomspace(1e-3, 1e3, 120)


def spread_of_squares(squares: Floats, items: float) -> float:
    """The variance of a squared error over its squared mean, among that many items, if the tail goes on as it began.

    A sample that missed the largest errors shows a small spread, but the rest still thin out slowly. Where the tail
    begins is not known, so this is the greater of two fits.
    """
    sizes = np.sqrt(np.sort(squares.clip(0))[::-1])
    most = min(len(sizes), _LARGEST)
    return max(_spread(sizes, count, min(items, _FARTHEST)) for count in (most, max(most // 2, _FEWEST)))


def pareto_fit(excess: Floats) -> tuple[float, float]:
    """The likeliest shape and scale of a generalised Pareto law whose tail is no lighter than the exponential's."""
    # Given their quotient, the likeliest shape has a closed form.
    quotient = _SHAPE_OVER_SCALE / excess.mean()
    logs = np.log1p(np.outer(quotient, excess)).mean(axis=1)
    shape = np.minimum(logs, _HEAVIEST)
    best = np.argmax(np.log(quotient / shape) - (1 + 1 / shape) * logs)
    return float(shape[best]), float(shape[best] / quotient[best])


def _spread(sizes: Floats, count: int, items: float) -> float:
    """With the largest `count` of the falling `sizes` replaced by the quantiles of their fit."""
    # Errors of exactly 0, as on dry days, count as tiny ones do. Without them the rest would look light.
    start, count = sizes[count] if count < len(sizes) else 0, min(count, len(sizes))
    if sizes[0] <= start:
        return 0
    sizes, start = sizes / sizes[0], start / sizes[0]
    shape, scale = pareto_fit(sizes[:count] - start)
    points = max(round(items * count / len(sizes)), count)
    tail = start + scale / shape * (((np.arange(points) + 0.5) / points) ** -shape - 1)
    second, fourth = ((count * np.mean(tail**power) + np.sum(sizes[count:] ** power)) / len(sizes) for power in (2, 4))
    return float(fourth / second**2 - 1)
