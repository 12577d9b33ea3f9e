"""Symmetric Kullback-Leibler distances between mixtures: the mean of the two directions, in nats."""

import numpy as np
import scipy

from asknext.inference.mixture.families import Mixture
from asknext.support.arrays import Seed
from asknext.support.errors import InputError


def matched_divergence(one: Mixture, other: Mixture) -> float:
    """The symmetric Kullback-Leibler distance between the components of `one` mixture and the `other`, in nats.

    It is the exact sum over components, matched so that it is least. Weights are ignored, as in Davidson's Table 2.
    """
    if one.means.shape != other.means.shape:
        raise InputError("components can be matched only between mixtures of one shape")
    a, b, gap = one.matrices[:, None], other.matrices[None], one.means[:, None] - other.means
    a_inverse, b_inverse = np.linalg.inv(a), np.linalg.inv(b)
    traces = (a_inverse * b + b_inverse * a).sum(axis=(2, 3)) - 2 * gap.shape[2]
    costs = (traces + np.einsum("kli,klij,klj->kl", gap, a_inverse + b_inverse, gap)) / 4
    return float(costs[scipy.optimize.linear_sum_assignment(costs)].sum())


def density_divergence(one: Mixture, other: Mixture, draws: int = 50_000, rng: Seed = 0) -> float:
    """The symmetric Kullback-Leibler distance between the densities of `one` mixture and the `other`, in nats.

    It is a Monte Carlo estimate, from that many `draws` of each.
    """
    generator, total = np.random.default_rng(rng), 0.0
    for p, q in ((one, other), (other, one)):
        rows = p.sample(draws, generator)
        total += np.mean(p.score_samples(rows) - q.score_samples(rows))
    return float(total / 2)
