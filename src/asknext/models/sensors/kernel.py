"""Sites with no history, whose covariance is a kernel's. Its mean and scale are given, or learnt from readings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from scipy.special import chdtri, stdtrit

from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, SPREADS, Forecast, Proposal
from asknext.covariance.evaluated import Evaluated
from asknext.covariance.patchwork import Patchwork
from asknext.covariance.tracking import whitener
from asknext.engine.forecast import replayed_losses
from asknext.inference.gaussian_process.places import Correlation
from asknext.inference.gaussian_process.posterior import Level, Observations, Posterior
from asknext.models.sensors.closing import misses
from asknext.models.sensors.sources import Batch
from asknext.problem.known import Known
from asknext.problem.outcomes import Z_90
from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.errors import warn

# Up to this many sites, picks are made on the whole matrix.
DENSE = 2500


@dataclass(frozen=True, eq=False)
class KernelField:
    """`level` and `sd` are None until they are given or learnt, and count as 0 and 1 meanwhile.

    `doubt` is the variance of a learnt level, and `freedom` the degrees of freedom of a learnt sd.
    """

    correlation: Correlation
    level: float | None
    sd: float | None
    doubt: float = 0.0
    freedom: float = np.inf

    @property
    def size(self) -> int:
        return len(self.correlation.points)

    @property
    def mean(self) -> Floats:
        return np.full(self.size, self.level or 0.0)

    @property
    def covariance(self) -> Evaluated:
        return Evaluated(self.correlation, np.ones(self.size).__getitem__, self.size).scaled(
            np.full(self.size, self.sd or 1.0)
        )

    @property
    def reporting(self) -> Mask:
        return np.ones(self.size, bool)

    def fitted(self, batches: Sequence[Batch]) -> Self:
        """By restricted maximum likelihood, with each row as an independent draw of the field."""
        batches = [batch for batch in batches if batch.values.size]
        if not batches or None not in (self.level, self.sd):
            return self
        sd, freedom = self.sd, np.inf
        if sd is None:
            values = np.concatenate([batch.values.ravel() for batch in batches])
            spread = np.abs(values - (values[0] if self.level is None else self.level)).max()
            if spread > 0:
                around = np.log(spread)
                found = scipy.optimize.minimize_scalar(
                    lambda log: self._fit(batches, np.exp(log))[0], bounds=(around - 4, around + 8)
                )
                sd, freedom = float(np.exp(found.x)), len(values) - (self.level is None)
            else:
                warn("the known values cannot tell how much the field varies, so its sd is taken as 1; give the scale")
        level = self._fit(batches, sd or 1.0)[1]
        return replace(self, level=float(level.mean), sd=sd, doubt=level.variance, freedom=freedom)

    def log_evidence(self, batches: Sequence[Batch]) -> float:
        """At the likeliest sd. The level's flat prior is counted in that sd, so that scales can be compared."""
        sd = self.fitted(batches := [batch for batch in batches if batch.values.size]).sd or 1.0
        return float(-self._fit(batches, sd)[0] / 2 - np.log(sd))

    def _fit(self, batches: Sequence[Batch], sd: float) -> tuple[float, Level]:
        """The deviance at that sd, and the level."""
        ones, values, deviance = [], [], 0.0
        for index, noise, rows in batches:
            root = whitener(sd**2 * self.correlation(index, index) + np.diag(noise))
            deviance -= 2 * len(rows) * np.log(np.linalg.svd(root, compute_uv=False)).sum()
            ones.append(np.tile(root.sum(axis=1), len(rows)))
            values.append((rows @ root.T).ravel())
        one, y = np.concatenate(ones), np.concatenate(values)
        level = Level.of(one, y) if self.level is None else Level(np.array(self.level), 0.0)
        return deviance + ((y - level.mean * one) ** 2).sum() - np.log(level.variance or 1), level

    def belief(self, known: Known) -> Belief:
        exact = self._posterior(known)
        return Belief.over_items(exact.dense() if self.size <= DENSE else Patchwork.of(exact, self.correlation.points))

    def _posterior(self, known: Known) -> Evaluated:
        """With a learnt level, this is the covariance of ordinary kriging."""
        posterior = self._given(Batch(known.index, known.noise, known.value[None]))
        assert isinstance(posterior.covariance, Evaluated)
        return posterior.covariance.plus(self.doubt**0.5 * posterior.exposure)

    def _given(self, batch: Batch) -> Posterior:
        observed = Observations(batch.index, batch.values.T, batch.noise)
        return Posterior(self.covariance, observed, Level(self.mean[:1], self.doubt))

    def forecast(self, belief: Belief, proposal: Proposal, known: Known) -> Forecast:
        """From the kernel itself, whatever stood in for it during the picks."""
        found = replayed_losses(Belief.over_items(self._posterior(known)), proposal, np.asarray, float)
        unit = SPREADS if self.sd is None else ""
        found = replace(found, error=np.sqrt(found.error), solver=belief.covariance.solver, unit=unit)
        if np.isinf(self.freedom):
            return replace(found, type="exact")
        low, high = np.outer(np.sqrt(self.freedom / chdtri(self.freedom, RANGE)), found.error)
        return replace(found, low=low, high=high)

    def rebuilt(self, batch: Batch) -> tuple[Floats, Floats]:
        """A learnt sd widens the variances, so that a normal 90% interval is Student's."""
        posterior = self._given(batch)
        widening = 1 if np.isinf(self.freedom) else (stdtrit(self.freedom, RANGE[1]) / Z_90) ** 2
        estimates = posterior.means().T
        estimates[:, batch.index[batch.noise == 0]] = batch.values[:, batch.noise == 0]
        return estimates, posterior.variances() * widening

    def real_variances(self, index: Ints, noise: Floats, estimates: Floats, claimed: Floats) -> Floats:
        return claimed

    def bend(self, index: Ints, noise: Floats, present: Floats) -> Floats:
        return np.zeros((len(present), self.size))

    def site_errors(self, kept: Mask, noise: Floats, site: Ints) -> tuple[Floats, Floats]:
        covariance = self.covariance
        return misses(covariance, kept, noise, site).variances(covariance), covariance.variances()
