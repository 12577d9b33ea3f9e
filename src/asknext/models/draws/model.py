"""Any posterior, known by its draws."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.data.items import Items
from asknext.data.roles import Patterns, matching
from asknext.engine.greedy import typical_picks
from asknext.inference.diagnostics import Mixing
from asknext.inference.empirical import Empirical
from asknext.models.base import BaseModel
from asknext.models.draws.density import Density
from asknext.models.draws.table import DrawTable, as_draw_table
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Numbers
from asknext.support.arrays import Floats, Mask
from asknext.support.errors import InputError, listing, warn

_FEWEST_DRAWS, _MOST_FOLDS = 10, 8


class Sample(NamedTuple):
    """The draws, their fit in units of `unit`, and what can be measured and what matters."""

    table: DrawTable
    empirical: Empirical
    unit: Floats
    measurable: Mask
    targeted: Mask
    density: Density | None = None


class Draws(BaseModel[Numbers, Sample]):
    """The parameters of any Bayesian model. Predictions are linear in the measured values.

    Parameters
    ----------
    draws
        An ArviZ InferenceData, an xarray DataTree or Dataset, a dict of arrays with the draws first, a DataFrame with
        a column for each parameter and perhaps one named chain, or an array.
    measure, target
        Name patterns for what can be measured, and for what matters. By default, everything.
    standardize
        Count each error in units of its parameter's posterior standard deviation.
    by_chain
        The arrays of a dict have the shape (chains, draws, ...).
    """

    default_criterion: ClassVar[str] = "best-linear"

    def __init__(
        self,
        draws: Any,
        *,
        measure: Patterns = None,
        target: Patterns = None,
        standardize: bool = False,
        by_chain: bool = False,
    ) -> None:
        self._hold(sample_of(draws, measure, target, standardize, by_chain))

    def _hold(self, sample: Sample) -> None:
        super().__init__(Items(sample.table.names), Numbers(units=pd.Series(sample.unit, sample.table.names)), sample)

    def adjusted(self, design: Design) -> Design:
        design = design.narrowed(self.items, self._prior.measurable, self._prior.targeted)
        return replace(design, noise=design.noise / self._prior.unit**2)

    def predict(self) -> pd.DataFrame:
        """The best linear estimates, with standard deviations scaled by cross-validation."""
        known, fit = self._scaled_known, self._prior.empirical
        posterior, shift = fit.covariance.condition(known.index, known.noise)
        mean = fit.whole.mean + shift(known.value - fit.whole.mean[known.index])
        variances = posterior.variances() * (fit.optimism(known.index, known.noise) if len(known) else 1)
        return self.outcome.table(self.items, mean * self._prior.unit, variances * self._prior.unit**2, self.known)

    def forecast(self, proposal: Proposal) -> Forecast:
        return self._prior.empirical.forecast(proposal, self._scaled_known)

    def covariance(self) -> Belief:
        return self._belief

    gaussian = covariance

    @property
    def _scaled_known(self) -> Known:
        unit = self._prior.unit[self.known.index]
        return replace(self.known, value=self.known.value / unit, noise=self.known.noise / unit**2)

    @cached_property
    def _belief(self) -> Belief:
        return Belief.given(self._prior.empirical.covariance, self._scaled_known)


def sample_of(
    draws: Any, measure: Patterns = None, target: Patterns = None, standardize: bool = False, by_chain: bool = False
) -> Sample:
    table = as_draw_table(draws, by_chain)
    (count, size), chains = table.values.shape, int(table.chain.max(initial=0)) + 1
    if count < _FEWEST_DRAWS or not size:
        raise InputError(f"there are {count} draws of {size} parameters; at least {_FEWEST_DRAWS} draws are needed")
    if (broken := ~np.isfinite(table.values).all(axis=0)).any():
        raise InputError(f"the draws of {listing(table.names[broken], 4)} are not all finite")
    _warn_of_weak_draws(table, chains)
    sd = table.values.std(axis=0, ddof=1)
    unit = np.where(sd > 0, sd, 1) if standardize else np.ones(size)
    # Draws of one chain resemble each other, so whole chains are held out where there are enough.
    block = table.chain % _MOST_FOLDS if chains > 2 else np.argsort(np.argsort(table.chain, kind="stable")) * 6 // count
    empirical = Empirical(table.values / unit, block, typical_picks)
    return Sample(table, empirical, unit, matching(table.names, measure), matching(table.names, target))


def _warn_of_weak_draws(table: DrawTable, chains: int) -> None:
    (count, size), effective = table.values.shape, float(len(table.values))
    if (length := np.bincount(table.chain).min()) >= 8:
        watched = table.values[:, :: -(-size // 200)]
        mixing = Mixing.of(np.stack([watched[table.chain == chain][:length] for chain in range(chains)]))
        mixing.warn_if_poor("run the sampler for longer", most=1.1 + 10 / length)
        effective = min(effective, 2 * mixing.effective_draws)
    if effective < max(100, size):
        warn(
            f"{count:,} draws, worth about {effective:,.0f} independent ones, are few for {size:,} parameters; "
            "the forecast allows for that, but more draws would give better picks"
        )
