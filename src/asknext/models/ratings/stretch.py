"""Workers use the scale differently: some exaggerate, and some never leave the middle.

Left alone, the timid ones agree with each other and earn weights that they do not deserve.
"""

from dataclasses import replace

import numpy as np

from asknext.models.ratings import constants
from asknext.models.ratings.layout import Joint, Layout
from asknext.models.ratings.priors import RatingPriors, item_prior
from asknext.support.arrays import Floats, ratio

_LEAST_STRETCH = 0.25
_ROUNDS = 20


def worker_stretches(layout: Layout, priors: RatingPriors, weight: Floats) -> Floats:
    """Each worker's a in x − μ = a(θ − μ) + b + noise, by mean-field EM with a normal prior about 1.

    `weight` is each answer's precision under a = 1, and carries over which answers are wild.
    """
    worker, x, count = layout.worker, layout.x - priors.mean, layout.by_worker()
    joint = Joint(layout, weight, item_prior(priors, layout.items), priors.bias_sd**2)
    theta, doubt = joint.mean()[0] - priors.mean, joint.own_variance
    precision, pull = layout.by_worker(weight) / count, constants.WORKER_STRETCH**-2
    tame = weight / precision[worker]
    for _ in range(_ROUNDS):
        t, weight = theta[layout.item], tame * precision[worker]
        # The normal equations of each worker's (b, a).
        bb = layout.by_worker(weight) + priors.bias_sd**-2
        ab = layout.by_worker(weight * t)
        aa = layout.by_worker(weight * (t * t + doubt[layout.item])) + pull
        towards_b, towards_a = layout.by_worker(weight * x), layout.by_worker(weight * x * t) + pull
        determinant = aa * bb - ab**2
        bias, stretch = (aa * towards_b - ab * towards_a) / determinant, (bb * towards_a - ab * towards_b) / determinant

        unbiased, a = x - bias[worker], stretch[worker]
        fitted = 2 - (aa / priors.bias_sd**2 + bb * pull) / determinant
        squares = layout.by_worker(tame * ((unbiased - a * t) ** 2 + a * a * doubt[layout.item])) + fitted / precision
        precision = (priors.shape + count / 2) / (priors.scale + squares / 2)
        doubt = 1 / (layout.by_item(weight * (stretch**2 + bb / determinant)[worker]) + priors.item_sd**-2)
        theta = doubt * layout.by_item(weight * a * unbiased)
    # The answers cannot tell the crowd's stretch as a whole. That is learnt from true values.
    return np.maximum(ratio(stretch, np.average(stretch, weights=count)), _LEAST_STRETCH)


def unstretched(layout: Layout, stretch: Floats, centre: float) -> Layout:
    return replace(layout, x=centre + (layout.x - centre) / stretch[layout.worker])
