"""The prior on the error that a whole crowd shares, as a grid of scales in the answers' own units."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from asknext.models.ratings import constants
from asknext.models.ratings.consensus import Consensus
from asknext.models.ratings.layout import Layout
from asknext.support.arrays import Floats, Ints, ratio

_OWN_STEPS, _COMMON_STEPS = np.linspace(-4.5, 3.5, 17), np.linspace(-2, 2, 5)
# An item's own variance grows as one of these powers of its workers' disagreement.
_POWERS, _POWER_SHARES = np.array([0.0, 0.5, 1.0]), np.array([0.4, 0.3, 0.3])
_LEVELS = 5


class Grid(NamedTuple):
    """Points of the prior. Each pairs an own point, for the items' errors, with a common one, for the coefficients."""

    centre: Floats  # the prior mean of θ
    features: Floats  # Z, a row for each item
    shapes: Floats  # how the own variance varies over the items, one row for each power
    own: Floats  # τ² at each own point
    shape: Ints  # its row of `shapes`
    log_own: Floats
    common: Floats  # the variances of c, by own point, common point and column of Z
    log_common: Floats

    def own_variance(self, point: int) -> Floats:
        return self.own[point] * self.shapes[self.shape[point]]

    def reaching(self, surprise: Floats) -> "Grid":
        """Enlarged if need be, since a crowd that is of one mind gives no hint of how wrong it may be."""
        factor = max(1.0, 4 * float(ratio(surprise @ surprise, len(surprise))) / self.own.max())
        return self._replace(own=factor * self.own, common=factor * self.common)


def grid(consensus: Consensus, as_given: Layout) -> Grid:
    """Scale the priors to the answers. `as_given` holds them before the workers' stretches were undone."""
    layout, averages = consensus.posterior.layout, consensus.averages
    phi, usual = averages.theta, float(np.median(averages.noise))
    residuals = np.clip(layout.residuals(phi, averages.bias), -constants.WILD * usual, constants.WILD * usual)
    noise = np.sqrt(np.mean(residuals**2 + averages.own_variance[layout.item]) + _resolution(as_given.x) ** 2 / 12)
    spread = np.sqrt(phi.var() + noise**2)
    z, unit = (phi - phi.mean()) / np.sqrt(phi.var() + averages.own_variance.mean()), np.sqrt(noise * spread)
    bend, levels, misses = _bend(z), _levels(z), _winsorized(as_given, as_given.x - phi[layout.item], usual)
    to_plain_mean = ratio(layout.by_item(misses), layout.by_item())
    shapes = _disagreement(layout, misses - to_plain_mean[layout.item]) ** _POWERS[:, None]

    step, shape = (np.array(axis) for axis in zip(*product(_OWN_STEPS, range(len(_POWERS))), strict=True))
    own = np.exp(constants.LOG_SCALE * step)
    steps = np.array(list(product(_COMMON_STEPS, repeat=3)))
    medians = np.array([constants.SHARED, constants.DISTORTION, constants.BEND, constants.DISTORTION])
    medians *= [unit, spread, unit, unit]
    # The bend and the levels share one step, which says how crooked the crowd's scale is.
    scales = (medians * np.exp(constants.LOG_SCALE * steps[:, [0, 1, 2, 2]])).repeat([1, 1, 1, _LEVELS], axis=1)
    scales = own[:, None, None] ** constants.TIE * scales
    scales = np.dstack([scales, np.full(scales.shape[:2], constants.PLAIN_SHARE)])
    # Weighing workers says nothing of the crowd's overall level, so that is the plain mean's.
    centre = phi + to_plain_mean.mean() + constants.PLAIN_SHARE * (to_plain_mean - to_plain_mean.mean())
    return Grid(
        centre=centre,
        features=np.column_stack([np.ones(len(z)), z, bend, levels, to_plain_mean]),
        shapes=shapes / shapes.mean(axis=1, keepdims=True),
        own=(constants.SHARED * unit * own) ** 2,
        shape=shape,
        log_own=np.log(_POWER_SHARES[shape]) - 2.5 * np.log1p(step**2 / 4),  # Student's t on 4.
        common=scales**2,
        log_common=-(steps**2).sum(axis=1) / 2,
    )


def _resolution(x: Floats) -> float:
    """The step to which answers are rounded. If all are the same, only their size is left to go by."""
    steps = np.diff(np.unique(x))
    return float(np.median(steps)) if len(steps) else abs(float(x[0])) or 1.0


def _bend(z: Floats) -> Floats:
    """A hyperbola, which unlike a parabola does not run away at an extreme item. Its variance is 1 unless z is flat."""
    bend = np.sqrt(1 + z * z)
    return (bend - bend.mean()) / np.sqrt(bend.var() + 0.01)


def _levels(z: Floats) -> Floats:
    """Overlapping bumps from the lowest items to the highest, with rows of unit length."""
    # Ranks are blurred, or items with the same answers would differ by the sampler's noise.
    rank = ndtr((z[:, None] - np.quantile(z, (np.arange(32) + 0.5) / 32)) / 0.1).mean(axis=1)
    bumps = np.exp(-0.5 * (((_LEVELS - 1) * rank[:, None] - np.arange(_LEVELS)) / 0.8) ** 2)
    return bumps / np.linalg.norm(bumps, axis=1, keepdims=True)


def _winsorized(layout: Layout, misses: Floats, usual: float) -> Floats:
    """Clipped, or one wild answer would set every scale. Where most of an item's answers scatter, none is wild."""
    count, ordered = layout.by_item().astype(int), np.abs(misses)[np.lexsort((np.abs(misses), layout.item))]
    lower_median = ordered[(np.cumsum(count) - count + (count - 1) // 2)[layout.item]]
    limit = constants.WILD * np.maximum(usual, 1.48 * lower_median)
    return np.clip(misses, -limit, limit)


def _disagreement(layout: Layout, deviations: Floats) -> Floats:
    """The variance of each item's answers over the pooled variance, shrunk toward 1."""
    squares, freedom = layout.by_item(deviations**2), np.maximum(layout.by_item() - 1, 0)
    return (freedom.sum() * ratio(squares, squares.sum()) + constants.FREEDOM) / (freedom + constants.FREEDOM)
