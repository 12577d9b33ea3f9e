"""Workers use the scale differently: some exaggerate, and some never leave the middle.

Left alone, the timid ones agree with each other and earn weights that they do not deserve.
"""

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
    x, count = layout.x - priors.mean, layout.by_worker()
    joint = Joint(layout, weight, item_prior(priors, layout.items), priors.bias_sd**2)
    theta, doubt = joint.mean()[0] - priors.mean, joint.own_variance
    precision, pull = layout.by_worker(weight) / count, constants.DISTORTION**-2
    t_weight = weight / precision[layout.worker]
    ones, answers = layout.matrix(t_weight), layout.matrix(t_weight * x)
    # Each worker's weighted sums, named for what they multiply: 1, x, and t for θ.
    s, sx, sxx = (layout.by_worker(t_weight * x**power) for power in range(3))
    for _ in range(_ROUNDS):
        st, stt, sxt = theta @ ones, (theta * theta + doubt) @ ones, theta @ answers
        # The normal equations of each worker's (b, a).
        bb, ab, aa = precision * s + priors.bias_sd**-2, precision * st, precision * stt + pull
        towards_b, towards_a, determinant = precision * sx, precision * sxt + pull, aa * bb - ab**2
        bias, stretch = (aa * towards_b - ab * towards_a) / determinant, (bb * towards_a - ab * towards_b) / determinant

        fitted = 2 - (aa / priors.bias_sd**2 + bb * pull) / determinant
        squares = sxx + bias * (bias * s - 2 * sx) + stretch * (stretch * stt + 2 * bias * st - 2 * sxt)
        precision, before = (priors.shape + count / 2) / (priors.scale + (squares + fitted / precision) / 2), precision
        doubt = 1 / (ones @ (before * (stretch**2 + bb / determinant)) + priors.item_sd**-2)
        theta = doubt * (answers @ (before * stretch) - ones @ (before * stretch * bias))
    # The answers cannot tell the crowd's stretch as a whole. That is learnt from true values.
    return np.maximum(ratio(stretch, np.average(stretch, weights=count)), _LEAST_STRETCH)
