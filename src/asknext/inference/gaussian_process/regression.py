"""Numbers under a Gaussian likelihood, averaged over rival kernels and over the scales of each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.censoring import stand_ins
from asknext.inference.gaussian_process.kernels import Kernel, KernelSum, Views
from asknext.inference.gaussian_process.posterior import Observations, Posterior
from asknext.inference.gaussian_process.rivals import RivalAverage
from asknext.inference.gaussian_process.scales import FLAT, ScaleFit
from asknext.support.arrays import Floats, Mask
from asknext.support.runtime import progress, serial_blas

# Each step of the search for scales costs the cube of the values, so it sees only the first so many.
SUBSAMPLE = 300
# Up to so many pairs of draws are averaged, as far as this many operations allow.
_PAIRS, _WORK = 8, 3e10
# The scales and the stand-ins for limits depend on each other, and are found in turn.
_TURNS = 3


@dataclass(frozen=True, eq=False)
class KernelRegressor:
    """One kernel. The values are standard scores, and each is the latent value plus a nugget, or lies `below` that."""

    kernel: Kernel
    observed: Observations
    seed: int
    below: Mask

    @property
    def scales(self) -> ScaleFit:
        return self._fitted[0]

    @property
    def log_evidence(self) -> float:
        return self.scales.log_evidence + self._fitted[1]

    @property
    def log_peak(self) -> float:
        return self.scales.log_peak + self._fitted[1]

    @cached_property
    def posterior(self) -> Posterior:
        """At the likeliest scales, as is the `nugget`."""
        return self._at(self.scales.mode)[0]

    @property
    def nugget(self) -> float:
        return self.scales.at(self.scales.mode)[1]

    @property
    def fitted_kernel(self) -> Kernel:
        return self.kernel.rescaled(self.scales.at(self.scales.mode)[0])

    def posteriors(self) -> Iterable[tuple[Posterior, float]]:
        """With its nugget, for each draw of the scales."""
        if not len(self._draws):
            return [(self.posterior, self.nugget)]
        return map(self._at, progress(self._draws, "Averaging"))

    def moments(self) -> Floats:
        """The mean and the mean square of every item's own value, with its nugget."""
        index, values, noise = self._normal.index, self._normal.values, self._normal.noise
        again = (counts := np.bincount(index, minlength=len(self.posterior.exposure))) > 1
        totals: Floats | float = 0.0
        for posterior, nugget in self.posteriors():
            # A noisy measurement also shows some of its own item's nugget.
            mean, variance, kept = posterior.means()[:, 0], posterior.variances() + nugget, noise / (noise + nugget)
            mean[index] = each = values[:, 0] + kept * (mean[index] - values[:, 0])
            variance[index] = kept**2 * (variance[index] - nugget) + kept * nugget
            # Several measurements of one item each have a nugget, and the item's value is their mean.
            mean[again], variance[again] = (
                np.bincount(index, each, len(mean))[again] / counts[again],
                nugget / counts[again],
            )
            totals += np.array([mean, mean**2 + variance]) / max(len(self._draws), 1)
        return np.asarray(totals)

    def moments_at(self, views: Views) -> Floats:
        """The same for new items."""
        kernel, each = self.kernel.among(self.observed.index).extended(views), []
        for point in self._draws if len(self._draws) else [self.scales.mode]:
            posterior, nugget = self._given(self._normal.renumbered(), kernel, point)
            each.append([mean := posterior.means()[:, 0], mean**2 + posterior.variances() + nugget])
        return np.mean(each, axis=0)[:, len(self.observed.index) :]

    @cached_property
    def _draws(self) -> Floats:
        """Of the scales. With none, the likeliest stand alone."""
        count = len(self.observed.index)
        pairs = min(_PAIRS, int(_WORK / (2 * (self.kernel.cost + count**2) * max(count, 1))))
        wanted = pairs > 1 and self._normal.values.any()
        return self.scales.draws(pairs, np.random.default_rng(self.seed)) if wanted else np.empty(0)

    def _at(self, point: Floats) -> tuple[Posterior, float]:
        return self._given(self._normal, self.kernel, point)

    def _given(self, observed: Observations, kernel: Kernel, point: Floats) -> tuple[Posterior, float]:
        factors, nugget = self.scales.at(point)
        observed = replace(observed, noise=observed.noise + nugget)
        gram, prior = self.scales.kernel.rescaled(factors).gram(), kernel.rescaled(factors).covariance()
        return Posterior.of(prior, observed, gram, FLAT if len(gram) else 1e-12), nugget

    @cached_property
    def _fitted(self) -> tuple[ScaleFit, float]:
        """With the log of the factor from the stand-ins' evidence to that of the limits."""
        some, log_factor = self.observed.first(SUBSAMPLE), 0.0
        fit = ScaleFit(self.kernel.among(some.index), constants.NUGGET, some.values, some.noise)
        for _ in range(_TURNS if self.below[:SUBSAMPLE].any() else 0):
            normal, log_factor = self._standing_in(some, fit.kernel, fit)
            fit = replace(fit, values=normal.values, noise=normal.noise, start=fit.mode)
        return fit, log_factor

    @cached_property
    def _normal(self) -> Observations:
        """All the values, with a stand-in for each limit."""
        if not self.below.any():
            return self.observed
        return self._standing_in(self.observed, self.kernel.among(self.observed.index), self.scales)[0]

    def _standing_in(self, observed: Observations, among: KernelSum, fit: ScaleFit) -> tuple[Observations, float]:
        (factors, nugget), values, noise = fit.at(fit.mode), observed.values.copy(), observed.noise.copy()
        among, log_factor = among.rescaled(factors), 0.0
        for own in among.patches():
            if (below := self.below[own]).any():
                covariance = among.block(own, own) + FLAT + np.diag(noise[own] + nugget)
                with serial_blas():
                    found = stand_ins(covariance, values[own, 0], below)
                values[own[below], 0], log_factor = found.values, log_factor + found.log_factor
                noise[own[below]] += found.noise
        return Observations(observed.index, values, noise), log_factor


@dataclass(frozen=True, eq=False)
class RegressorAverage(RivalAverage[KernelRegressor]):
    observed: Observations
    seed: int
    below: Mask = field(default_factory=lambda: np.zeros(0, bool))

    @cached_property
    def fits(self) -> list[KernelRegressor]:
        observed, below = self.observed, self.below
        return [
            KernelRegressor(kernel, observed.first(most), self.seed, below[:most]) for kernel, _, most in self.rivals
        ]

    @property
    def log_peak(self) -> float:
        return max(fit.log_peak for fit in self.fits)

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The means and variances."""
        return _central(*self.mean(KernelRegressor.moments))

    def moments_at(self, views: Views) -> tuple[Floats, Floats]:
        return _central(*self.mean(lambda fit: fit.moments_at(views)))


def _central(mean: Floats, square: Floats) -> tuple[Floats, Floats]:
    return mean, np.maximum(square - mean**2, 0)
