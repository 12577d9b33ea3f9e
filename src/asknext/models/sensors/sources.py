"""A history and a kernel, shaped alike so that the model need not know which it holds."""

from dataclasses import dataclass, replace

import numpy as np

from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Forecast, Proposal
from asknext.engine.forecast import linear_forecast
from asknext.inference.empirical import Empirical
from asknext.models.sensors import bends, constants
from asknext.models.sensors.episodes import Situation, variance_factors
from asknext.problem.known import Known
from asknext.problem.outcomes import Z_90
from asknext.support.arrays import Floats, Ints, ratio, unit_columns


@dataclass(frozen=True, eq=False)
class Kernel:
    mean: Floats
    covariance: Covariance

    def forecast(self, belief: Belief, proposal: Proposal, known: Known) -> Forecast:
        return linear_forecast(belief, proposal, "exact")

    def real_variances(self, index: Ints, noise: Floats, estimates: Floats, claimed: Floats) -> Floats:
        return claimed

    def bend(self, index: Ints, noise: Floats, present: Floats) -> Floats:
        return np.zeros((len(present), len(self.mean)))


@dataclass(frozen=True, eq=False)
class History:
    mean: Floats
    empirical: Empirical

    @property
    def covariance(self) -> Covariance:
        return self.empirical.covariance

    def forecast(self, belief: Belief, proposal: Proposal, known: Known) -> Forecast:
        """The blocks of the history differ, and the future may differ from them all."""
        found = self.empirical.forecast(proposal, known)
        blocks = np.log(np.maximum(ratio([found.low, found.high], found.error), 1e-9))
        down, up = np.hypot(blocks, Z_90 * constants.DRIFT)
        return replace(found, low=found.error * np.exp(-down), high=found.error * np.exp(up))

    def real_variances(self, index: Ints, noise: Floats, estimates: Floats, claimed: Floats) -> Floats:
        """The variances that the covariance `claimed` for rows of linear `estimates`, put right by held-out errors."""
        variances, rows = np.maximum(claimed, 0) * self.empirical.optimism(index, noise), self.empirical.rows
        if not len(index) or index.max() >= rows.shape[1]:
            return variances
        stride, exact, prior = -(-len(rows) // bends.MOST_ROWS), np.zeros(len(index)), self.covariance.variances()
        past, left = rebuilt(self, index, exact, rows[::stride, index])
        squared = np.full(past.shape, np.nan)
        for held, missed in self.empirical.fold_residuals(index, stride):
            squared[held, : rows.shape[1]] = ratio(missed[held] ** 2, left[: rows.shape[1]])
        squared[:, left <= 1e-9 * prior] = np.nan
        factors = variance_factors(self._situation(index, past), squared, self._situation(index, estimates))
        # Gaps and noise hide an episode as far as they hide the field.
        return variances * factors ** ratio((prior - claimed).sum(axis=1, keepdims=True), (prior - left).sum())

    def _situation(self, index: Ints, estimates: Floats) -> Situation:
        scale = ratio(1, np.sqrt(self.covariance.variances()))
        among = self.covariance.multiply(unit_columns(len(scale), index))[index] * np.outer(scale[index], scale[index])
        levels = (estimates - self.mean) * scale
        return Situation((levels[:, index] @ np.linalg.pinv(among) * levels[:, index]).mean(axis=1), levels)

    def bend(self, index: Ints, noise: Floats, present: Floats) -> Floats:
        """What the history says that the linear estimate misses, at the `present` readings of those sites."""
        rows, bend = self.empirical.rows, np.zeros((len(present), len(self.mean)))
        if len(index) and index.max() < rows.shape[1] and not noise.any():
            stride = -(-len(rows) // bends.MOST_ROWS)
            past = rows[::stride]
            residuals = past - rebuilt(self, index, noise, past[:, index])[0][:, : past.shape[1]]
            trials = self.empirical.fold_residuals(index, stride)
            bend[:, : past.shape[1]] = bends.correction(past[:, index], residuals, trials, present)
        return bend


def rebuilt(source: Kernel | History, index: Ints, noise: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The linear estimate of every site for each row of `values`, and the variances that the covariance claims."""
    posterior, shift = source.covariance.condition(index, noise)
    estimates = source.mean + shift((values - source.mean[index]).T).T
    estimates[:, index[noise == 0]] = values[:, noise == 0]
    return estimates, posterior.variances()
