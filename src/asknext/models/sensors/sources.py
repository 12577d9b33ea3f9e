"""A history and a kernel, shaped alike so that the model need not know which it holds."""

from dataclasses import dataclass

import numpy as np

from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Forecast, Proposal
from asknext.engine.forecast import linear_forecast
from asknext.inference.empirical import Empirical
from asknext.models.sensors import bends
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Kernel:
    mean: Floats
    covariance: Covariance

    def forecast(self, belief: Belief, proposal: Proposal, known: Known) -> Forecast:
        return linear_forecast(belief, proposal, "exact")

    def optimism(self, index: Ints, noise: Floats) -> float:
        return 1.0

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
        return self.empirical.forecast(proposal, known)

    def optimism(self, index: Ints, noise: Floats) -> float:
        return self.empirical.optimism(index, noise)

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
