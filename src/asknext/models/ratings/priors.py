"""The priors of the crowd model, and their estimate from the answers."""

from dataclasses import dataclass

import numpy as np

from asknext.models.ratings.layout import ItemPrior, Joint, Layout
from asknext.support.arrays import Floats
from asknext.support.errors import InputError

_SHAPE = 2.0
_ROUNDS = 15


@dataclass(frozen=True)
class RatingPriors:
    """Priors for `Ratings`, as in Wang et al., section 5.1.

    Parameters
    ----------
    mean, item_sd
        An item's value is θ ~ N(mean, item_sd²).
    bias_sd
        A worker's bias is b ~ N(0, bias_sd²).
    shape, scale
        A worker's variance is v ~ Inv-Gamma(shape, scale).
    """

    mean: float
    item_sd: float
    bias_sd: float
    shape: float
    scale: float

    def __post_init__(self) -> None:
        if not min(self.item_sd, self.bias_sd, self.shape, self.scale) > 0:
            raise InputError("the priors' item_sd, bias_sd, shape and scale must be positive")


def item_prior(priors: RatingPriors, items: int) -> ItemPrior:
    return ItemPrior(np.full(items, float(priors.mean)), np.full(items, float(priors.item_sd) ** 2))


def estimate_priors(layout: Layout, freedom: float) -> tuple[RatingPriors, Floats]:
    """Empirical Bayes by mean-field EM. Also returns each answer's precision, as a start for other methods."""
    x, answered = layout.x, layout.by_item() > 0
    centre = float(np.median(x))
    # The quartiles of the distinct answers see neither wild answers nor one answer that most workers give.
    spread = float(np.subtract(*np.percentile(np.unique(x), [75, 25]))) or 1e-3 * abs(centre) or 1e-3
    priors = RatingPriors(centre, spread, spread / 4, _SHAPE, _SHAPE * spread**2 / 8)
    least = (1e-3 * spread) ** 2
    precision = np.full(layout.workers, priors.shape / priors.scale)
    shape, top, bias = priors.shape + layout.by_worker() / 2, 1 + 1 / freedom, None
    t_weight = top / (1 + ((x - centre) / spread) ** 2 / freedom)
    for _ in range(_ROUNDS):
        joint = Joint(layout, precision[layout.worker] * t_weight, item_prior(priors, layout.items), priors.bias_sd**2)
        theta, bias = joint.mean(bias)
        doubt = joint.own_variance[layout.item] + 1 / joint.bias_precision[layout.worker]
        t_weight, squares = layout.student_weights(layout.residuals(theta, bias) ** 2 + doubt, freedom / precision, top)
        precision = shape / (priors.scale + squares / 2)
        # One imaginary item at the first guess keeps a handful of items from collapsing the prior.
        squares_of_items = answered.sum() * theta[answered].var() + joint.own_variance[answered].sum() + spread**2
        priors = RatingPriors(
            mean=float(theta[answered].mean()),
            item_sd=float(np.sqrt(squares_of_items / (answered.sum() + 1))),
            bias_sd=float(np.sqrt(np.mean(bias**2 + 1 / joint.bias_precision) + least)),
            shape=_SHAPE,
            scale=float(_SHAPE * (1 / precision.mean() + least)),
        )
    return priors, precision[layout.worker] * t_weight
