"""The known values on one scale, and the Gaussian process there."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from asknext.inference.gaussian_process.posterior import Observations
from asknext.inference.gaussian_process.regression import RegressorAverage
from asknext.inference.warps import Warp
from asknext.models.process.space import Space
from asknext.support.arrays import Floats

# So many values tell the scales apart wherever they differ, and three fits to them cost less than one to them all.
_WEIGHED = 100


@dataclass(frozen=True, eq=False)
class ScaledFit:
    """The process sees standard scores of the warped values. `trials` is laid out like those of `Known`."""

    space: Space
    trials: pd.DataFrame
    warp: Warp

    @cached_property
    def process(self) -> RegressorAverage:
        trials = self.trials
        scores = (self._warped - self.centre) / self.sd if self._varies else np.zeros(len(trials))
        noise = trials.noise.to_numpy() * self._jacobian**2
        observed = Observations(trials["item"].to_numpy(), scores[:, None], noise)
        return RegressorAverage(self.space.for_numbers(), observed, self.space.seed, trials.below.to_numpy())

    @cached_property
    def centre(self) -> float:
        return float(self._warped.mean()) if len(self.trials) else 0.0

    @cached_property
    def sd(self) -> float:
        if self._varies:
            return float(self._warped.std(ddof=1))
        # Nothing but a limit gives the unit.
        return abs(self.centre) / 2 or 1.0 if self.trials.below.any() else 1.0

    @property
    def log_evidence(self) -> float:
        """Of the values in the user's units, at the likeliest scales. The doubt of those is alike under every warp."""
        if len(self.trials) > _WEIGHED:
            return replace(self, trials=self.trials[:_WEIGHED]).log_evidence
        return self.process.log_peak + float(np.log(self._jacobian[~self.trials.below.to_numpy()]).sum())

    def summaries(self, scores: Floats, variances: Floats, ceiling: Floats | float = np.inf) -> dict[str, Floats]:
        """In the user's units."""
        return self.warp.summaries(self.centre + self.sd * scores, self.sd * np.sqrt(variances), ceiling)

    def chances_above(self, limit: float) -> Floats:
        scores, variances = self.process.moments
        return self.warp.chances_above(limit, self.centre + self.sd * scores, self.sd * np.sqrt(variances))

    @cached_property
    def stretch(self) -> Floats:
        """How many of the user's units a standard score is worth at each item, over the span of its doubt."""
        if self.warp.power == 1 and self.warp.least <= 0:
            return np.full(self.space.size, self.sd)
        fit = self.process.leader
        variances = fit.posterior.variances() + fit.nugget
        stretch = self.summaries(fit.posterior.means()[:, 0], variances)["sd"] / np.sqrt(variances)
        # Where the value is all but surely zero, a measurement still tells of the places around.
        return np.maximum(stretch, 0.01 * (stretch.max() or self.sd))

    @cached_property
    def _warped(self) -> Floats:
        return self.warp(self.trials.value.to_numpy())

    @property
    def _jacobian(self) -> Floats:
        return self.warp.slope(self.trials.value.to_numpy()) / self.sd

    @property
    def _varies(self) -> bool:
        return len(np.unique(self._warped)) > 1
