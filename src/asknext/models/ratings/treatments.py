"""The two accounts of a crowd's errors, shaped alike so that the model need not know which it holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asknext.covariance.low_rank import LowRank
from asknext.inference.gaussian_mixture import MixtureRisk
from asknext.models.ratings import constants
from asknext.models.ratings.bounds import bounds
from asknext.models.ratings.consensus import Consensus, NestedGibbs
from asknext.models.ratings.grid import Grid, grid
from asknext.models.ratings.layout import Layout
from asknext.models.ratings.priors import RatingPriors, estimate_priors, item_prior
from asknext.models.ratings.sampler import RatingPosterior
from asknext.models.ratings.shared import SharedErrors
from asknext.models.ratings.stretch import worker_stretches
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.support.arrays import Floats, ratio
from asknext.support.errors import warn, warn_untested

_PARTICLES = 32


def _consensus(layout: Layout, priors: RatingPriors | None, freedom: float, draws: int, seed: int) -> Consensus:
    estimated, start = estimate_priors(layout, freedom)
    priors = priors or estimated
    return Consensus(RatingPosterior(layout, priors, item_prior(priors, layout.items), freedom), start, draws, seed)


class IndependentCrowd:
    """The paper's model. Known values enter the sampler, and teach it the workers' biases and variances."""

    def __init__(self, layout: Layout, priors: RatingPriors | None, draws: int, seed: int) -> None:
        self._consensus = _consensus(layout, priors, np.inf, draws, seed)

    def given(self, known: Known) -> "IndependentFit":
        return IndependentFit(self._consensus.given(known.index, known.value, known.noise))


@dataclass(frozen=True, eq=False)
class IndependentFit:
    consensus: Consensus

    def moments(self) -> tuple[Floats, Floats]:
        return self.consensus.averages.theta, self.consensus.variances

    def bounds(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def typical_share(self) -> float:
        return 1.0

    def is_prior(self) -> bool:
        return False

    def covariance(self) -> LowRank:
        return self.consensus.covariance

    def expected_information(self) -> LowRank:
        return self.consensus.expected_information

    def information_at_mode(self) -> LowRank:
        return self.consensus.information_at_mode

    def error_draws(self, count: int, rng: np.random.Generator) -> Floats:
        covariance = self.covariance()
        shared = covariance.shared_draws(count, rng)
        return shared + np.sqrt(covariance.diagonal) * rng.standard_normal(shared.shape)

    def nested_risk(self, design: Design, rng: np.random.Generator) -> Callable[[list[int]], float]:
        return NestedGibbs(self.consensus, design.weight, design.noise, rng)

    def workers(self) -> dict[str, Floats]:
        averages = self.consensus.averages
        bias_sd = np.sqrt(np.maximum(averages.bias_squared - averages.bias**2, 0))
        return {"bias": averages.bias, "bias_sd": bias_sd, "noise": averages.noise, "stretch": np.ones(len(bias_sd))}

    def warn_of_limits(self) -> None:
        warn("independent errors leave out what the whole crowd gets wrong, so real errors are usually far larger")


class SharedCrowd:
    """Student-t noise and a stretch for each worker, then the shared errors. One sampling serves every round."""

    def __init__(self, layout: Layout, priors: RatingPriors | None, draws: int, seed: int) -> None:
        rough, weight = estimate_priors(layout, constants.FREEDOM)
        self.layout, self.centre, self.stretch = layout, rough.mean, worker_stretches(layout, rough, weight)
        level = replace(layout, x=self.centre + (layout.x - self.centre) / self.stretch[layout.worker])
        self.consensus = _consensus(level, priors, constants.FREEDOM, draws, seed)

    @cached_property
    def grid(self) -> Grid:
        return grid(self.consensus, self.layout)

    def given(self, known: Known) -> "SharedFit":
        return SharedFit(self, known)


@dataclass(frozen=True, eq=False)
class SharedFit:
    crowd: SharedCrowd
    known: Known

    @property
    def consensus(self) -> Consensus:
        return self.crowd.consensus

    @cached_property
    def errors(self) -> SharedErrors:
        prior, known = self.crowd.grid, self.known
        return SharedErrors(self.consensus, prior.reaching(known.value - prior.centre[known.index]), known)

    def moments(self) -> tuple[Floats, Floats]:
        return self.errors.mean, self.errors.covariance.variances()

    def bounds(self) -> tuple[float, float]:
        return bounds(self.crowd.layout.x, self.known)

    def typical_share(self) -> float:
        return self.errors.typical_share

    def is_prior(self) -> bool:
        return not len(self.known)

    def covariance(self) -> LowRank:
        return self.errors.covariance

    def expected_information(self) -> LowRank:
        return self.errors.at_mean_information(self.consensus.expected_information)

    def information_at_mode(self) -> LowRank:
        return self.errors.at_mode(self.consensus.information_at_mode)

    def error_draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Of truth minus estimate. Where a draw's own errors are small, so are those that the items share."""
        own = self.errors.own_variances(count)
        size = np.sqrt(ratio(own.mean(axis=1, keepdims=True), own.mean()))
        errors = size * self.covariance().shared_draws(count, rng) + np.sqrt(own) * rng.standard_normal(own.shape)
        return errors * rng.lognormal(0, constants.MISS, (count, 1))

    def nested_risk(self, design: Design, rng: np.random.Generator) -> Callable[[list[int]], float]:
        parts = [self.errors.at(self.consensus.covariance, *point) for point in self.errors.typical_points(_PARTICLES)]
        means, covariances = zip(*parts, strict=True)
        return MixtureRisk(np.full(_PARTICLES, 1 / _PARTICLES), np.array(means), covariances, design, rng)

    def workers(self) -> dict[str, Floats]:
        """A worker's bias is measured against the corrected estimates, so it includes the crowd's."""
        crowd, layout, truth = self.crowd, self.crowd.layout, self.errors.covariance
        own, count = IndependentFit(self.consensus).workers(), layout.by_worker()
        consensus = (self.consensus.averages.theta - crowd.centre)[layout.item]
        expected = crowd.centre + crowd.stretch[layout.worker] * (consensus + own["bias"][layout.worker])
        averaging = layout.matrix(1 / count[layout.worker]).T
        averaged = replace(truth, diagonal=averaging**2 @ truth.diagonal, basis=averaging @ truth.basis)
        return {
            "bias": layout.by_worker(expected - self.errors.mean[layout.item]) / count,
            "bias_sd": np.sqrt((crowd.stretch * own["bias_sd"]) ** 2 + averaged.variances()),
            "noise": crowd.stretch * own["noise"] * np.sqrt(constants.FREEDOM / (constants.FREEDOM - 2)),
            "stretch": crowd.stretch,
        }

    def warn_of_limits(self) -> None:
        if not np.ptp(self.crowd.layout.x):
            warn("all the answers are the same, so they tell neither the items apart nor how large an error may be")
        if self.is_prior():
            warn_untested(
                "with no true value known, the error that the whole crowd shares cannot be seen in its answers; "
                "the errors given here allow for a large one, and will sharpen once some values are known"
            )


CROWDS: dict[str, type[SharedCrowd] | type[IndependentCrowd]] = {"shared": SharedCrowd, "independent": IndependentCrowd}
