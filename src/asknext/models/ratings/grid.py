"""The prior on the error that a whole crowd shares, as a grid of scales in the answers' own units."""

from itertools import product
from typing import NamedTuple

import numpy as np

from asknext.models.ratings.consensus import Consensus
from asknext.models.ratings.layout import Layout
from asknext.models.ratings.sampler import Averages
from asknext.support.arrays import Floats, ratio

# Prior medians of the scales. The unit lies between the workers' noise and the spread of all the answers.
_OWN, _OFFSET, _STRETCH, _BEND = 0.5, 0.5, 0.3, 0.12
_TOWARDS_PLAIN_MEAN = 0.7
# Each scale is log-normal with this standard deviation.
_LOG_SD = 0.8
_OWN_STEPS, _COMMON_STEPS = np.linspace(-3.5, 3.5, 15), np.linspace(-2, 2, 5)
# An item's own error may grow with its difficulty: not at all, in proportion, or faster.
_POWERS, _POWER_SHARES = np.array([0.0, 1.0, 2.0]), np.array([0.5, 0.25, 0.25])


class Grid(NamedTuple):
    """Points of the prior on the scales. Own and common scales are independent."""

    features: Floats  # Z, items × 4
    shapes: Floats  # how the own variance varies over the items, one row for each power
    own: Floats  # τ² at each own point
    shape: np.ndarray  # its row of `shapes`
    log_own: Floats
    common: Floats  # the variances of c at each common point
    log_common: Floats

    def own_variance(self, point: int) -> Floats:
        return self.own[point] * self.shapes[self.shape[point]]


def tamed_residuals(layout: Layout, averages: Averages) -> Floats:
    """Clipped, or one wild answer would set the scale of every prior."""
    limit = 6 * np.median(averages.noise)
    return np.clip(layout.residuals(averages.theta, averages.bias), -limit, limit)


def grid(consensus: Consensus, as_given: Layout) -> Grid:
    """Scale the priors to the answers. `as_given` holds them before the workers' stretches were undone."""
    layout, averages = consensus.posterior.layout, consensus.averages
    count, phi = layout.by_item(), averages.theta
    squared = tamed_residuals(layout, averages) ** 2 + averages.own_variance[layout.item]
    spread = np.sqrt(phi.var() + squared.mean())
    unit = np.sqrt(np.sqrt(squared.mean()) * spread)
    z = (phi - phi.mean()) / np.sqrt(phi.var() + averages.own_variance.mean())
    bend = np.sqrt(1 + z * z)
    to_plain_mean = ratio(layout.by_item(tamed_residuals(as_given, averages)), count)
    features = [np.ones(len(z)), z, ratio(bend - bend.mean(), bend.std()), to_plain_mean]

    # Items are difficult where workers disagree, or where the consensus is extreme.
    disagreement = (layout.by_item(squared) / squared.mean() + 3) / (count + 3)
    shapes = ((1 + 0.3 * np.minimum(z * z, 16)) * np.minimum(disagreement, 16) ** 0.7) ** _POWERS[:, None]
    step, shape = (np.array(axis) for axis in zip(*product(_OWN_STEPS, range(len(_POWERS))), strict=True))
    steps = np.array(list(product(_COMMON_STEPS, _COMMON_STEPS, _COMMON_STEPS, [0])))
    medians = [_OFFSET * unit, _STRETCH * spread, _BEND * unit, _TOWARDS_PLAIN_MEAN]
    return Grid(
        features=np.column_stack(features),
        shapes=shapes / shapes.mean(axis=1, keepdims=True),
        own=(_OWN * unit * np.exp(_LOG_SD * step)) ** 2,
        shape=shape,
        log_own=np.log(_POWER_SHARES[shape]) - step**2 / 2,
        common=(medians * np.exp(_LOG_SD * steps)) ** 2,
        log_common=-(steps**2).sum(axis=1) / 2,
    )
