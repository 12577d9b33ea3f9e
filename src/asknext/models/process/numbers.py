"""Numbers by Gaussian-process regression. With places, that is kriging."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import ndtri

from asknext.contracts.capabilities import Surface
from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, SPREADS, Forecast, Proposal
from asknext.engine.forecast import open_count, open_means, replayed_losses
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.latent import Latent
from asknext.inference.gaussian_process.regression import RegressorAverage
from asknext.inference.gaussian_process.rivals import weights_of
from asknext.inference.warps import Warp, half_least, never_negative
from asknext.models.process.guide import ProcessGuide, Update
from asknext.models.process.scaled import ScaledFit
from asknext.models.process.space import NewItems, Space, for_picks
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Logarithms, Numbers, Outcome, warn_of_floor
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.errors import warn_untested


@dataclass(frozen=True, eq=False)
class NumberProcess:
    """A quantity that is never negative is fitted on several scales, which are averaged by their evidence.

    The belief is in the user's units over their root mean square `stretch`, so its variances are near 1.
    """

    space: Space
    known: Known
    outcome: Numbers

    @cached_property
    def fits(self) -> list[ScaledFit]:
        trials = self.known.trials
        trials = trials.iloc[self.space.order(trials["item"].to_numpy())]
        values, below = trials.value.to_numpy(), trials.below.to_numpy()
        # Only what cannot be negative has a detection limit.
        if not (self.outcome.weighs_scales and (never_negative(values) or (below.any() and values.min() > 0))):
            return [ScaledFit(self.space, trials, Warp())]
        # A zero has a chance and no density, so it counts as a limit on every scale alike.
        least = 0.0 if values.all() else half_least(values)
        trials = trials.assign(value=(values := np.maximum(values, least)), below=below | (trials.value == 0))
        return [ScaledFit(self.space, trials, warp) for warp in Warp.rivals(values, least)]

    @cached_property
    def weights(self) -> Floats:
        return weights_of([fit.log_evidence for fit in self.fits] if len(self.fits) > 1 else [0])

    @property
    def leader(self) -> ScaledFit:
        return self.fits[int(self.weights.argmax())]

    @property
    def process(self) -> RegressorAverage:
        return self.leader.process

    def table(self, items: pd.Index) -> pd.DataFrame:
        return self._tabled(items, self._summaries, self._ceiling, self.known)

    def table_of(self, new: NewItems) -> pd.DataFrame:
        """The process's own doubt grows away from the known values, so an unfamiliar item needs no more."""
        ceiling = np.full(len(new.names), np.inf)
        found = self._mixed(lambda process: process.moments_at(new.views), ceiling)
        return self._tabled(new.names, found, ceiling, Known())

    def _tabled(self, items: pd.Index, found: dict[str, Floats], ceiling: Floats, known: Known) -> pd.DataFrame:
        if self.leader.warp.least == 0 and self.known.value.all():
            warn_of_floor(found["estimate"])
        if isinstance(self.outcome, Logarithms):
            found = self.outcome.summaries(found["estimate"], found["sd"])
            found["high"] = np.minimum(found["high"], np.exp(ceiling))
        return self.outcome.tabled(items, {name: each.copy() for name, each in found.items()}, known)

    @cached_property
    def surface(self) -> Surface | None:
        if not self.known.varies:
            return None
        fit, (mean, covariance, nugget) = self.leader, Latent.of(self.process)

        def restored(scores: Floats) -> Floats:
            means = fit.summaries(scores.ravel(), np.array(nugget))["estimate"]
            return self.outcome.spelt(means).to_numpy().reshape(scores.shape)

        return Surface(mean, covariance, nugget, self._emphasis**2, restored)

    def chances_above(self, limit: float) -> Floats | None:
        if not self.known.varies:
            return None
        fits, weights = compress(self.fits, self.weights), self.weights[self.weights > 0]
        # A value under a detection limit is not above the number just under that either.
        possible = self._ceiling > np.nextafter(limit, np.inf)
        return np.asarray(weights @ [fit.chances_above(limit) for fit in fits] * possible)

    @cached_property
    def belief(self) -> Belief:
        posterior, nugget = self.process.leader.posterior, self.process.leader.nugget
        return Belief.over_items(for_picks(posterior.covariance, self._emphasis, nugget, self.space.seed), nugget)

    def adjusted(self, design: Design) -> Design:
        return replace(design, noise=design.noise / self._unit, unit=self._unit)

    def guide(self, design: Design, rng: np.random.Generator) -> ProcessGuide:
        posterior, nugget = self.process.leader.posterior, self.process.leader.nugget
        emphasis, units = self._emphasis**2, self.leader.stretch**2

        def update(known: Known, _: Outcome, rows_of: Callable[[Ints], Floats]) -> Update:
            new = known.only(~np.isin(known.index, self.known.index))
            found = Update.of(new.index, rows_of(new.index), nugget + new.noise / units[new.index])
            return found._replace(emphasis=emphasis, noise=nugget)

        return replace(ProcessGuide.of(posterior.covariance, design.weight * emphasis, update, rng), unit=units)

    def forecast(self, proposal: Proposal) -> Forecast:
        """The likeliest scales give the fall, and the average over the scales gives the level."""
        belief, design = self.belief, proposal.design
        nuggets = belief.noise * self._emphasis**2
        own = replace(proposal, design=replace(design, noise=design.noise + nuggets))
        found = replayed_losses(replace(belief, noise=0.0), own, lambda variances: variances + nuggets)
        squares = self._summaries["sd"] ** 2 if self.known.varies else np.ones(self.space.size)
        level = ratio(*(open_means(each, proposal)[0] for each in (squares, belief.covariance.variances() + nuggets)))
        error, values = np.sqrt(level * found.error), len(self.known) * self.known.varies
        spread = np.sqrt(constants.MISS**2 / 4 + 1 / (values + 6) + ratio(0.5, open_count(proposal)))
        low, high = error * np.exp(ndtri(RANGE)[:, None] * spread)
        gains = level * found.gain, level * found.own_gain
        forecast = Forecast(*gains, error, "estimate", belief.covariance.solver, low, high)
        return forecast if self.known.varies else replace(forecast, is_prior=True, unit=SPREADS)

    def warn_of_limits(self) -> None:
        if not self.known.varies:
            warn_untested(
                "until two different values are known, errors and noise are in units of the values' standard "
                f"deviation, and nothing shows how well the {self.space.clue} predict them"
            )

    @cached_property
    def _summaries(self) -> dict[str, Floats]:
        found, parts = self._mixed(lambda process: process.moments, self._ceiling), self.known.itemised
        # An item that was measured several times is their mean on the user's own scale.
        means = parts[~parts["item"].isin(parts["item"][parts.below])].groupby("item").value.mean()
        found["estimate"][means.index] = means
        found["low"], found["high"] = np.minimum(found["low"], at := found["estimate"]), np.maximum(found["high"], at)
        return found

    def _mixed(
        self, moments: Callable[[RegressorAverage], tuple[Floats, Floats]], ceiling: Floats
    ) -> dict[str, Floats]:
        """The estimate and sd are those of the mixture of the scales, and each limit is their mean."""
        if (trials := self.known.trials).below.all() and len(trials) and not isinstance(self.outcome, Logarithms):
            # Nothing shows how far below its limit the quantity lies, so any level is as likely as another.
            limit = np.minimum(ceiling, trials.value.max())
            return {"estimate": limit / 2, "sd": limit / 12**0.5, "low": RANGE[0] * limit, "high": RANGE[1] * limit}
        fits, weights = compress(self.fits, self.weights), self.weights[self.weights > 0]
        each = [fit.summaries(*moments(fit.process), ceiling) for fit in fits]
        found = {name: weights @ [own[name] for own in each] for name in each[0]}
        found["sd"] = np.sqrt(weights @ [own["sd"] ** 2 + (own["estimate"] - found["estimate"]) ** 2 for own in each])
        found["low"], found["high"] = np.minimum(found["low"], at := found["estimate"]), np.maximum(found["high"], at)
        return found

    @cached_property
    def _ceiling(self) -> Floats:
        """The limit of each item that was never found above one."""
        parts, ceiling = self.known.itemised, np.full(self.space.size, np.inf)
        limits = parts.value.where(parts.below, np.inf).groupby(parts["item"]).max()
        ceiling[limits.index] = limits
        return ceiling

    @cached_property
    def _unit(self) -> float:
        return float(np.mean(self.leader.stretch**2))

    @property
    def _emphasis(self) -> Floats:
        return self.leader.stretch / self._unit**0.5
