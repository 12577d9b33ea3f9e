"""Any posterior, known by its draws."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.data.items import Items
from asknext.data.roles import Patterns
from asknext.inference.smooth.adjustment import adjusted
from asknext.inference.smooth.study import Study
from asknext.inference.surprise import check_known
from asknext.models.base import BaseModel
from asknext.models.draws.curves import error_forecast, value_forecast
from asknext.models.draws.sample import FEWEST_FOR_CURVES, ScaledDraws, sample_of
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Numbers, Words
from asknext.support.arrays import ratio
from asknext.support.errors import listing, note, warn
from asknext.support.limits import require_not_huge

# A prediction tests each parameter for a curve of its own, up to this many.
_MOST_WATCHED, _MOST_KNOWN = 200, 30
_REGRET = Words(
    "expected loss from deciding in doubt",
    "Expected loss",
    "Doubt about the value",
    "A gain is an expected value of partial perfect information. The error is the loss still to be expected.",
    ".3g",
    subject="the expected loss from deciding in doubt",
    short="expected loss",
    unit="your money",
    risk="expected loss",
    money=True,
)
_STANDARDIZED = Numbers.words._replace(
    axis="Typical error (RMSE, in posterior sds)",
    meaning="The error is how far a typical estimate of an unmeasured item lies from the truth (root mean square), "
    "each in its own posterior standard deviation.",
    subject="the standardised error on the other items",
    unit="posterior sds",
)


class Draws(BaseModel[Numbers, ScaledDraws]):
    """The parameters of any Bayesian model. Estimates are linear, unless curves do better on held-out draws.

    Parameters
    ----------
    draws
        An ArviZ InferenceData, an xarray DataTree, Dataset or DataArray, a dict of arrays with the draws first, a
        DataFrame with a column for each parameter and perhaps one named chain, or an array.
    measure, target
        Name patterns for what can be measured, and for what matters. By default, every parameter. They may also name
        variables of ArviZ's predictive groups.
    decision
        In place of `target`, patterns for the net benefit of each option. Gains are then values of information.
    weights
        The name of the draws' weights, or an array of them. log_weight is found unasked, unless this is "none".
    standardize
        Count each error in its parameter's posterior standard deviation. That is the default with several targets,
        whose units may differ. False says that they share one.
    by_chain
        The arrays of a dict have the shape (chains, draws, ...).
    """

    def __init__(
        self,
        draws: Any,
        *,
        measure: Patterns = None,
        target: Patterns = None,
        decision: Patterns = None,
        weights: Any = None,
        standardize: bool | None = None,
        by_chain: bool = False,
    ) -> None:
        self._hold(sample_of(draws, measure, target, standardize, by_chain, decision, weights))

    def _hold(self, sample: ScaledDraws) -> None:
        items = Items(sample.table.names).known_by_matrix(sample.table.values[0])
        super().__init__(items, Numbers(units=pd.Series(sample.unit, sample.table.names)), sample)

    @property
    def count(self) -> int:
        return len(self._prior.table.values)

    @property
    def default_criterion(self) -> str:
        return "smooth-regression" if self.curved() else "best-linear"

    def curved(self) -> bool:
        return self._prior.decision or self._known_in_curves or self._prior.curved

    @property
    def words(self) -> Words:
        if not self._prior.decision:
            return _STANDARDIZED if self._prior.standardized else self.outcome.words
        benefits = self._prior.whole.y[:, self._prior.targeted]
        return _REGRET._replace(form=",.0f") if np.ptp(benefits, axis=1).std() > 1000 else _REGRET

    def adjusted(self, design: Design) -> Design:
        design = design.narrowed(self.items, self._prior.measurable, self._prior.targeted)
        return replace(design, noise=design.noise / self._prior.unit**2)

    def predict(self) -> pd.DataFrame:
        """Linear estimates with cross-validated standard deviations, or else a summary of the adjusted draws."""
        if self._prior.decision or (len(self.known) and self.curved()):
            return self._summary()
        known, fit = self._scaled_known, self._prior.empirical
        check_known(fit.covariance, fit.whole.mean, known, self.items)
        posterior, shift = fit.covariance.condition(known.index, known.noise)
        mean = fit.whole.mean + shift(known.value - fit.whole.mean[known.index])
        variances = posterior.variances() * (fit.optimism(known.index, known.noise) if len(known) else 1)
        return self.outcome.table(self.items, mean * self._prior.unit, variances * self._prior.unit**2, self.known)

    def forecast(self, proposal: Proposal) -> Forecast:
        if self._prior.decision:
            return value_forecast(self.study(proposal.design), proposal)
        if self.curved():
            return error_forecast(self.study(proposal.design), np.flatnonzero(proposal.design.weight), proposal)
        return self._prior.empirical.forecast(proposal, self._scaled_known)

    def covariance(self) -> Belief:
        return self._belief

    gaussian = covariance

    def study(self, design: Design) -> Study:
        study = replace(self._given_known, noise=design.noise)
        if not self._prior.decision:
            return replace(study, y=study.y[:, design.weight > 0], importance=design.weight[design.weight > 0])
        # What the options share cannot sway the choice, and would only be noise.
        benefits = study.y[:, self._prior.targeted]
        relative = benefits - benefits.mean(axis=1, keepdims=True)
        return replace(study, y=relative, importance=np.ones(benefits.shape[1]), options=True)

    def _summary(self) -> pd.DataFrame:
        values, weights = self._given_known.y * self._prior.unit, self._given_known.weights
        mean = np.average(values, 0, weights)
        table = self.outcome.table(self.items, mean, np.average((values - mean) ** 2, 0, weights), self.known)
        ends = np.quantile(values, RANGE, axis=0, weights=weights, method="inverted_cdf")
        table["low"], table["high"] = np.where(table.sd > 0, ends, table.estimate)
        if self._prior.decision:
            benefits = values[:, self._prior.targeted]
            best = mean[self._prior.targeted].argmax()
            chance = np.average(benefits.argmax(axis=1) == best, weights=weights)
            name = str(self.items[self._prior.targeted][best])
            note(f"{name!r} has the highest expected net benefit, and is the best option in {chance:.0%} of the draws")
        return table

    @cached_property
    def _measured(self) -> Study:
        """Every parameter as a response to the known ones, each in its own units."""
        whole, known = self._prior.whole, self._scaled_known
        noise = np.bincount(known.index, known.noise, len(self.items)).astype(float)
        return replace(whole, noise=noise, importance=ratio(1, whole.y.var(axis=0)), most_watched=_MOST_WATCHED)

    @cached_property
    def _known_in_curves(self) -> bool:
        if not 0 < len(self.known) <= _MOST_KNOWN or self._prior.effective < FEWEST_FOR_CURVES:
            return False
        study = self._measured.thinned(4000)
        totals = np.diag(study.importance) if len(self.items) <= _MOST_WATCHED else study.importance[:, None]
        return study.curves_help(self.known.index.tolist(), totals)

    @cached_property
    def _given_known(self) -> Study:
        whole, known = self._prior.whole, self._scaled_known
        if not len(known):
            return whole
        seen, margin = whole.x[:, known.index], 3 * np.sqrt(known.noise)
        if (beyond := (known.value < seen.min(axis=0) - margin) | (known.value > seen.max(axis=0) + margin)).any():
            warn(
                f"no draw reaches the known value of {listing(self.items[known.index[beyond]], 3)}, so the results "
                "are guesses"
            )
        rows, values = adjusted(self._measured, known.index, known.value)
        if len(rows) < min(FEWEST_FOR_CURVES, len(whole.x)):
            warn(f"only {len(rows)} draws agree with the known values, so the results are rough; give more draws")
        return replace(whole.among(rows), x=values, y=values, block=np.arange(len(rows)) * 6 // len(rows))

    @property
    def _scaled_known(self) -> Known:
        require_not_huge(np.r_[self.known.value, np.sqrt(self.known.noise)], "a known value or its noise")
        unit = self._prior.unit[self.known.index]
        return replace(self.known, value=self.known.value / unit, noise=self.known.noise / unit**2)

    @cached_property
    def _belief(self) -> Belief:
        return Belief.given(self._prior.empirical.covariance, self._scaled_known)
