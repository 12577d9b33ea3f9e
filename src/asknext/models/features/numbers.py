"""Numbers by Gaussian-process regression, averaged over its scales. With places, that is kriging."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.engine.forecast import open_count, open_means, replayed_losses
from asknext.inference.learnt_kernel import constants
from asknext.inference.learnt_kernel.posterior import Posterior
from asknext.models.features.space import Space
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Numbers, Outcome
from asknext.support.arrays import Floats, ratio
from asknext.support.errors import InputError, warn
from asknext.support.runtime import progress

# Fewer draws are averaged once each would fill this many cells of the kernel.
_CELLS = 1e8
# A Matérn 3/2 correlation falls to 0.05 at this distance, in units of its length.
_PRACTICAL_RANGE = 2.74


@dataclass(frozen=True, eq=False)
class NumberFit:
    """Inside, values are standard scores."""

    space: Space
    known: Known
    outcome: Outcome

    def table(self, items: pd.Index) -> pd.DataFrame:
        mean, variance = self._moments
        return Numbers().table(items, self.known.value.mean() + self._sd * mean, self._sd**2 * variance, self.known)

    @cached_property
    def belief(self) -> Belief:
        covariance = self._typical.covariance(np.full(self._typical.kernel.size, self._sd), self.space.seed)
        return Belief.over_items(covariance, self._sd**2 * self._typical.kernel.scales.nugget)

    def adjusted(self, design: Design) -> Design:
        return design

    def forecast(self, proposal: Proposal) -> Forecast:
        """The typical scales give the fall, and the average over the scales gives the level."""
        found = replayed_losses(self.belief, proposal, lambda variances: variances + self.belief.noise)
        typical = open_means(self.belief.covariance.variances() + self.belief.noise, proposal)[0]
        level = ratio(self._sd**2 * open_means(self._moments[1], proposal)[0] if self.known.varies else 1, typical)
        error, values = np.sqrt(level * found.error), len(self.known) * self.known.varies
        spread = np.sqrt(constants.NUMBER_MISS**2 + 1 / (values + 6) + ratio(0.5, open_count(proposal)))
        low, high = error * np.exp(ndtri(RANGE)[:, None] * spread)
        gains = level * found.gain, level * found.own_gain
        return Forecast(*gains, error, "estimate", self.belief.covariance.solver, low, high, not self.known.varies)

    def importance(self) -> pd.Series:
        return self.space.importance(self._typical, self._values)

    def parameters(self) -> pd.DataFrame:
        if not self.space.places:
            raise InputError("only kriging and a formula have parameters; see `importance` for the columns")
        if not self.known.varies:
            raise InputError("kriging has no parameters until two different values are known")
        scales = [self.space.for_numbers.scales(point) for point in self._draws]
        drawn = {
            "range": [_PRACTICAL_RANGE * self.space.radius / np.sqrt(each.rate[0]) for each in scales],
            "sill": [self._sd**2 * each.variance[0] for each in scales],
            "nugget": [self._sd**2 * each.nugget for each in scales],
        }
        level, sd = self._typical.level(self._values)
        rows = {"mean": self.known.value.mean() + self._sd * (level + sd * ndtri([0.5, *RANGE]))}
        rows |= {name: np.quantile(values, [0.5, *RANGE]) for name, values in drawn.items()}
        return pd.DataFrame(rows, ["estimate", "low", "high"]).T

    def warn_of_limits(self) -> None:
        if not self.known.varies:
            warn(
                "until two different values are known, errors and noise are in units of the values' standard "
                "deviation, and nothing shows how well the features predict them"
            )

    @cached_property
    def _sd(self) -> float:
        return float(self.known.value.std(ddof=1)) if self.known.varies else 1.0

    @cached_property
    def _values(self) -> Floats:
        centred = self.known.value - self.known.value.mean() if self.known.varies else np.zeros(len(self.known))
        return centred[:, None] / self._sd

    @cached_property
    def _draws(self) -> Floats:
        return self.space.draws(
            self.space.for_numbers, self.known.index, self._values, self.known.noise / self._sd**2, 1
        )

    def _posterior(self, point: Floats) -> Posterior:
        return Posterior(self.space.for_numbers.kernel(point), self.known.index, self.known.noise / self._sd**2)

    @cached_property
    def _typical(self) -> Posterior:
        return self._posterior(self._draws.mean(axis=0))

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        index, noise = self.known.index, self.known.noise / self._sd**2
        cost = len(index) * (self._typical.kernel.size + len(index) ** 2 / 100)
        points = self._draws[:: int(np.ceil(len(self._draws) / max(_CELLS / cost, 3)))]
        first, second = np.zeros((2, self._typical.kernel.size))
        for posterior in map(self._posterior, progress(points, "Averaging over the scales")):
            (means, variance), nugget = posterior.moments(self._values), posterior.kernel.scales.nugget
            # A noisy measurement also shows some of its own row's nugget.
            mean, kept = means[:, 0], noise / (noise + nugget)
            mean[index] = self._values[:, 0] + kept * (mean[index] - self._values[:, 0])
            variance[index] = kept**2 * variance[index] + (kept - 1) * nugget
            first += mean / len(points)
            second += (mean**2 + variance + nugget) / len(points)
        return first, second - first**2
