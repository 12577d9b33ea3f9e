"""Blocked Gibbs sampling of x = θ + b + √v ξ (Wang et al., eq. 7), with normal or Student-t ξ."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from asknext.inference.diagnostics import Mixing
from asknext.models.ratings.layout import ItemPrior, Joint, Layout
from asknext.models.ratings.priors import RatingPriors
from asknext.support.arrays import Floats
from asknext.support.runtime import in_parallel, progress, serial_blas

CHAINS = 4
# A small sweep is mostly Python's overhead. Below these many answers, all the chains or pairs of them share one array.
_ALL_TOGETHER, _IN_PAIRS = 5_000, 100_000
_WATCHED = 200


@dataclass(frozen=True, eq=False)
class RatingPosterior:
    """Everything that defines the distribution. `freedom` is Student's degrees of freedom, or infinity."""

    layout: Layout
    priors: RatingPriors
    items: ItemPrior
    freedom: float

    def tiled(self, copies: int) -> "RatingPosterior":
        return RatingPosterior(self.layout.tiled(copies), self.priors, self.items.tiled(copies), self.freedom)

    def joint(self, weight: Floats) -> Joint:
        return Joint(self.layout, weight, self.items, self.priors.bias_sd**2)


class Sweep(NamedTuple):
    """One draw, with the conditional distributions that it came from, which average with less noise than draws."""

    joint: Joint
    theta_mean: Floats
    bias_mean: Floats
    theta: Floats
    bias: Floats
    residuals: Floats
    shape: Floats  # v is Inv-Gamma(shape, scale) given the rest
    scale: Floats
    t_weight: Floats
    variance: Floats

    @property
    def biases_effect(self) -> Floats:
        """How far this draw of the biases moves each item from its mean."""
        return self.joint.own_variance * (self.joint.links @ (self.bias_mean - self.bias))


def sweeps(posterior: RatingPosterior, weight: Floats, rng: np.random.Generator) -> Iterator[Sweep]:
    """Run for ever from the given precisions of the answers.

    θ and b are drawn together. Drawn in turn, they would crawl along the shift that one can pass to the other.
    """
    layout, priors, freedom = posterior.layout, posterior.priors, posterior.freedom
    shape = priors.shape + layout.by_worker() / 2
    variance, bias_mean = layout.by_worker() / layout.by_worker(weight), None
    while True:
        joint = posterior.joint(weight)
        theta_mean, bias_mean = joint.mean(bias_mean)
        theta, bias = joint.deviation(rng)
        theta, bias = theta + theta_mean, bias + bias_mean
        top = rng.gamma((freedom + 1) / 2, 2 / freedom, len(weight)) if np.isfinite(freedom) else 1.0
        residuals = layout.residuals(theta, bias)
        t_weight, squares = layout.student_weights(residuals**2, freedom * variance, top)
        scale = priors.scale + squares / 2
        variance = scale / rng.standard_gamma(shape)
        weight = t_weight / variance[layout.worker]
        yield Sweep(joint, theta_mean, bias_mean, theta, bias, residuals, shape, scale, t_weight, variance)


class Averages(NamedTuple):
    """Posterior expectations."""

    theta: Floats
    theta_squared: Floats  # of the conditional mean
    own_variance: Floats  # given the biases and the precisions
    deviation_squared: Floats  # what doubt about the biases adds to that
    bias: Floats
    bias_squared: Floats
    noise: Floats  # √v
    weight: Floats  # the information of each answer about θ and b
    coupling: Floats  # the information that each answer shares between (θ, b) and v
    variance_information: Floats


def _statistics(sweep: Sweep) -> Averages:
    joint, worker = sweep.joint, sweep.joint.layout.worker
    precision = sweep.shape / sweep.scale
    squared_precision = precision * (sweep.shape + 1) / sweep.scale
    return Averages(
        sweep.theta_mean,
        sweep.theta_mean**2,
        joint.own_variance,
        sweep.biases_effect**2,
        sweep.bias_mean,
        sweep.bias_mean**2 + (sweep.bias - sweep.bias_mean) ** 2,
        np.sqrt(sweep.variance),
        sweep.t_weight * precision[worker],
        sweep.t_weight * sweep.residuals * squared_precision[worker],
        squared_precision * (sweep.shape + 3),
    )


def default_draws(answers: int) -> int:
    """Draws for each chain. Large crowds pin down the workers, and each draw is costly."""
    return int(np.clip(6e6 / answers, 10, 150))


def sample(posterior: RatingPosterior, start: Floats, draws: int, rng: np.random.Generator) -> tuple[Averages, Mixing]:
    """Average over `CHAINS` chains, started from precisions scattered about `start`."""
    copies = CHAINS if len(start) < _ALL_TOGETHER else 2 if len(start) < _IN_PAIRS else 1
    tiled, warm_up = posterior.tiled(copies) if copies > 1 else posterior, max(5, draws // 4)
    layout = tiled.layout

    def run(stream: np.random.Generator) -> tuple[Averages, Floats]:
        chain = sweeps(tiled, np.tile(start, copies) * stream.lognormal(0, 1, layout.workers)[layout.worker], stream)
        kept = islice(progress(islice(chain, warm_up + draws), "Sampling", warm_up + draws), warm_up, None)
        totals, watched = _statistics(first := next(kept)), [_watched(first, copies)]
        for sweep in kept:
            watched.append(_watched(sweep, copies))
            totals = Averages(*map(np.add, totals, _statistics(sweep)))
        return totals, np.stack(watched, axis=1)

    with serial_blas():
        totals, watched = zip(*in_parallel(run, rng.spawn(CHAINS // copies), "Running chains"), strict=True)
    averages = (np.reshape(parts, (CHAINS, -1)).mean(axis=0) / draws for parts in zip(*totals, strict=True))
    return Averages(*averages), Mixing.of(np.concatenate(watched))


def _watched(sweep: Sweep, copies: int) -> Floats:
    """For each chain, an evenly spread sample of its θ, b and log v."""
    parts = [part.reshape(copies, -1) for part in (sweep.theta, sweep.bias, np.log(sweep.variance))]
    return np.hstack([part[:, :: -(-part.shape[1] // _WATCHED)] for part in parts])
