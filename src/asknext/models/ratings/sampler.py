"""Blocked Gibbs sampling of x = θ + b + √v ξ (Wang et al., eq. 7), with normal or Student-t ξ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asknext.inference.diagnostics import Mixing
from asknext.models.ratings.layout import ItemPrior, Joint, Layout
from asknext.models.ratings.priors import RatingPriors
from asknext.support.arrays import Floats
from asknext.support.runtime import in_parallel, progress, serial_blas

CHAINS = 4
# Below this many answers a sweep is mostly Python's overhead, so the chains advance together in one array.
_TILED_ANSWERS = 20_000
_WATCHED = 200


@dataclass(frozen=True, eq=False)
class Posterior:
    """Everything that defines the distribution. `freedom` is Student's degrees of freedom, or infinity."""

    layout: Layout
    priors: RatingPriors
    items: ItemPrior
    freedom: float

    def tiled(self, copies: int) -> "Posterior":
        return Posterior(self.layout.tiled(copies), self.priors, self.items.tiled(copies), self.freedom)

    def joint(self, weight: Floats) -> Joint:
        return Joint(self.layout, weight, self.items, self.priors.bias_sd**2)


class Sweep(NamedTuple):
    """One draw, with the conditional distributions that it came from, which average with less noise than draws."""

    joint: Joint
    theta_mean: Floats
    bias_mean: Floats
    theta: Floats
    bias: Floats
    tamed_residual: Floats
    shape: Floats  # v is Inv-Gamma(shape, scale) given the rest
    scale: Floats
    tame: Floats
    variance: Floats

    @property
    def biases_effect(self) -> Floats:
        """How far this draw of the biases moves each item from its mean."""
        return self.joint.own_variance * (self.joint.links @ (self.bias_mean - self.bias))


def sweeps(posterior: Posterior, weight: Floats, rng: np.random.Generator) -> Iterator[Sweep]:
    """Run for ever from the given precisions of the answers.

    θ and b are drawn together. Drawn in turn, they would crawl along the shift that one can pass to the other.
    """
    layout, priors, freedom = posterior.layout, posterior.priors, posterior.freedom
    shape = priors.shape + layout.by_worker() / 2
    variance, tame, bias_mean = layout.by_worker() / layout.by_worker(weight), np.ones(len(weight)), None
    while True:
        joint = posterior.joint(weight)
        theta_mean, bias_mean = joint.mean(bias_mean)
        theta, bias = joint.deviation(rng)
        theta, bias = theta + theta_mean, bias + bias_mean
        residual = layout.residuals(theta, bias)
        if np.isfinite(freedom):
            tame = rng.chisquare(freedom + 1, len(weight)) / (freedom + residual**2 / variance[layout.worker])
        scale = priors.scale + layout.by_worker(tame * residual**2) / 2
        variance = scale / rng.standard_gamma(shape)
        weight = tame / variance[layout.worker]
        yield Sweep(joint, theta_mean, bias_mean, theta, bias, tame * residual, shape, scale, tame, variance)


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
        sweep.tame * precision[worker],
        sweep.tamed_residual * squared_precision[worker],
        squared_precision * (sweep.shape + 3),
    )


def default_draws(answers: int) -> int:
    """Draws for each chain. Large crowds pin down the workers, and each draw is costly."""
    return int(np.clip(2e7 / answers, 20, 150))


def sample(posterior: Posterior, start: Floats, draws: int, rng: np.random.Generator) -> tuple[Averages, Mixing]:
    """Average over `CHAINS` chains, started from precisions scattered about `start`."""
    copies = CHAINS if len(start) < _TILED_ANSWERS else 1
    tiled, warm_up = posterior.tiled(copies), max(8, draws // 4)
    layout = tiled.layout
    runs = [
        sweeps(tiled, np.tile(start, copies) * stream.lognormal(0, 1, layout.workers)[layout.worker], stream)
        for stream in rng.spawn(CHAINS // copies)
    ]
    totals: list[Floats | float] = [0.0] * len(Averages._fields)
    watched = []
    with serial_blas():
        for step in progress(range(warm_up + draws), "Sampling"):
            latest = in_parallel(lambda run: _advance(run, copies), runs)
            if step >= warm_up:
                watched.append(np.concatenate([trace for _, trace in latest]))
                totals = [
                    sum(parts, total) for total, *parts in zip(totals, *(found for found, _ in latest), strict=True)
                ]
    averages = Averages(*(np.reshape(total, (copies, -1)).sum(axis=0) / (CHAINS * draws) for total in totals))
    return averages, Mixing.of(np.stack(watched, axis=1))


def _advance(run: Iterator[Sweep], copies: int) -> tuple[Averages, Floats]:
    """A sweep's statistics, and for each chain an evenly spread sample of its θ, b and log v."""
    sweep = next(run)
    parts = [part.reshape(copies, -1) for part in (sweep.theta, sweep.bias, np.log(sweep.variance))]
    return _statistics(sweep), np.hstack([part[:, :: -(-part.shape[1] // _WATCHED)] for part in parts])
