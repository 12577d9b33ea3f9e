"""Designed experiments: Bayesian linear and logistic regression on a formula's terms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, stdtr, stdtrit

from asknext.contracts.capabilities import Scene, Surface
from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.covariance.choice import choose
from asknext.covariance.evaluated import Evaluated
from asknext.covariance.low_rank import LowRank
from asknext.data.features import FeatureTable
from asknext.data.naming import encode
from asknext.engine.forecast import replayed_losses
from asknext.inference.logistic import logistic_regression
from asknext.inference.novelty import Novelty
from asknext.inference.warps import never_negative
from asknext.models.features.formula import abridged, later_matrix
from asknext.models.process.space import NewItems
from asknext.problem.classes import Classes
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Z_90, Numbers, warn_of_floor
from asknext.support.arrays import Floats, ratio
from asknext.support.caching import Recomputed
from asknext.support.errors import InputError, counted, listing, warn, warn_untested

# The prior variance of each orthonormal term's coefficient: as good as flat for numbers, and weak for log odds.
_VAGUE, _LOG_ODDS = 1e5, 2.5**2
_NODES, _NODE_WEIGHTS = hermegauss(12)


@dataclass(frozen=True, eq=False)
class Terms(Recomputed):
    """The formula's matrix over the `table` is `basis` times the inverse of `to_terms`.

    The basis is orthonormal in the mean.
    """

    basis: Floats
    to_terms: Floats
    names: list[str]
    plane: Scene | None
    formula: str
    table: pd.DataFrame
    places: ClassVar[None] = None
    """Factors are not coordinates."""
    twins: ClassVar[None] = None

    @classmethod
    def of(cls, matrix: pd.DataFrame, scene: Scene | None, formula: str, table: pd.DataFrame) -> Self:
        x = matrix.to_numpy(float)
        if not x.size or not np.isfinite(x).all():
            raise InputError("the formula must give at least one term, and a finite number for each in every row")
        norms = np.hypot.reduce(x, axis=0, initial=0)
        basis, triangle = np.linalg.qr(ratio(x, norms))
        if (aliased := np.r_[np.abs(triangle.diagonal()) < 1e-10, np.ones(x.shape[1] - len(triangle), bool)]).any():
            raise InputError(
                f"among these rows, the terms {listing(matrix.columns[aliased])} repeat earlier ones; drop them, or "
                "add rows that tell them apart"
            )
        root = np.sqrt(len(x))
        to_terms = np.linalg.inv(triangle) * root / norms[:, None]
        return cls(basis * root, to_terms, list(map(str, matrix)), scene, formula, table)

    def new(self, rows: FeatureTable) -> NewItems:
        x = later_matrix(*self._abridged, self.formula, rows.plain).to_numpy(float)
        if x.shape[1] != len(self.names):
            raise InputError("the new rows have a level of some category that the formula has no term for")
        if not (finite := np.isfinite(x).all(axis=1)).all():
            raise InputError("the formula gives no finite number for this row", row=rows.plain.index[finite.argmin()])
        return NewItems(rows.items, {"terms": (basis := x @ self.to_terms)}, None, None, self._novelty(basis))

    @cached_property
    def _abridged(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        return abridged(self.table, self.formula, self.basis)

    @cached_property
    def _novelty(self) -> Novelty:
        return Novelty.of(self.basis, np.ones(len(self.names)), 0)

    def scene(self) -> Scene | None:
        return self.plane

    def belief(self, covariance: Floats, emphasis: Floats | float, noise: float) -> Belief:
        basis = self.basis * np.reshape(emphasis, (-1, 1))
        return Belief.over_items(choose(LowRank(np.zeros(len(basis)), basis, covariance)), noise)

    def coefficients(self, mean: Floats, covariance: Floats) -> pd.DataFrame:
        rows = self.to_terms / (lengths := np.hypot.reduce(self.to_terms, axis=1, initial=0))[:, None]
        estimate, sd = self.to_terms @ mean, lengths * np.sqrt(np.vecdot(rows @ covariance, rows))
        return pd.DataFrame(
            {"estimate": estimate, "low": estimate - Z_90 * sd, "high": estimate + Z_90 * sd}, self.names
        )

    def importance(self, mean: Floats) -> pd.Series:
        """Each term's sequential sum of squares over all the rows, as a share."""
        varying = self.basis.std(axis=0) > 1e-9
        return pd.Series(ratio(mean[varying] ** 2, mean[varying] @ mean[varying]), np.array(self.names)[varying])


@dataclass(frozen=True, eq=False)
class LinearFit:
    """A run's variance is its own noise if it has one, and otherwise a scatter that the residuals show."""

    terms: Terms
    known: Known
    outcome: Numbers

    def table(self, items: pd.Index) -> pd.DataFrame:
        return self._tabled(items, self.terms.basis, self.known)

    def table_of(self, new: NewItems) -> pd.DataFrame:
        return self._tabled(new.names, new.views["terms"], Known())

    def _tabled(self, items: pd.Index, basis: Floats, known: Known) -> pd.DataFrame:
        """The formula is about the values as they are, so a quantity that is never negative is only cut off at 0."""
        mean, variance = _moments(basis, *self._posterior)
        variance += self._scatter * (self.known.noise == 0).any()
        floor = 0 if self.outcome.weighs_scales and never_negative(self.known.value) else -np.inf
        summaries = self.outcome.summaries(mean, np.sqrt(np.maximum(variance, 0) * self._widening))
        if floor == 0 and self.known.value.all():
            warn_of_floor(np.maximum(summaries["estimate"], 0))
        return self.outcome.tabled(items, {name: np.maximum(each, floor) for name, each in summaries.items()}, known)

    @cached_property
    def surface(self) -> Surface | None:
        if not self._is_settled:
            return None
        basis, (mean, covariance) = self.terms.basis, self._posterior
        means, variances = _moments(basis, mean, covariance := covariance * self._widening)
        entries = Evaluated(lambda rows, at: basis[rows] @ covariance @ basis[at].T, variances.__getitem__, len(basis))
        return Surface(means, entries, 0.0, 1 / self._widening, np.asarray)

    def chances_above(self, limit: float) -> Floats | None:
        if not self._is_settled:
            return None
        mean, variance = _moments(self.terms.basis, *self._posterior)
        gap = (mean - limit) / np.sqrt(variance + self._scatter * (self.known.noise == 0).any())
        return np.asarray(stdtr(self._freedom or np.inf, gap))

    @cached_property
    def belief(self) -> Belief:
        return self.terms.belief(self._posterior[1], 1.0, 0.0)

    def adjusted(self, design: Design) -> Design:
        scatter = np.where(design.noise > 0, 0, self._scatter)
        # With no value known, only the noise says how wide a vague prior must be.
        unit = 1.0 if len(self.known) else float(np.median(design.noise + scatter))
        return replace(design, noise=(design.noise + scatter) / unit, scatter=scatter / unit, unit=unit)

    def forecast(self, proposal: Proposal) -> Forecast:
        scatter, unit = proposal.design.scatter, proposal.design.unit
        found = replayed_losses(self.belief, proposal, lambda variances: variances + scatter, float)
        if np.any(scatter) and self.known.noise.all():
            self._warn_of_scatter()
        # While a term is unsettled, the error only reflects the prior.
        error = np.where(found.error < 0.1 * self._prior_variance, np.sqrt(unit * found.error), np.nan)
        caveat = f"these runs cannot settle all {len(self.terms.names)} terms of the formula; get more"
        learnt, solver = np.any(scatter) or (self.known.noise == 0).any(), self.belief.covariance.solver
        forecast = Forecast(unit * found.gain, unit * found.own_gain, error, "estimate" if learnt else "exact", solver)
        if np.all(scatter) and self._freedom < 1 and not self.known.varies:
            forecast = replace(forecast, unit="multiples of a run's noise")
        return replace(forecast, caveat=caveat) if np.isnan(error[-1]) and proposal.items else forecast

    def importance(self) -> pd.Series:
        return self.terms.importance(self._posterior[0] * self.known.varies)

    def parameters(self) -> pd.DataFrame:
        return self.terms.coefficients(self._posterior[0], self._posterior[1] * self._widening)

    def warn_of_limits(self) -> None:
        rows = self.terms.basis[self.known.index]
        if rows.size and 0 < (rank := np.linalg.matrix_rank(rows)) < len(self.terms.names):
            warn(f"the known values settle only {rank} of the formula's {counted(len(self.terms.names), 'term')}")
        if not self.known.noise.all():
            self._warn_of_scatter()

    def _warn_of_scatter(self) -> None:
        if self._freedom < 1:
            guess = "the known values' standard deviation" if self.known.varies else "1"
            warn_untested(
                f"until more values are known than the formula has terms ({len(self.terms.names)}), a run's noise is "
                f"taken to be {guess}; give a noise if you know it"
            )

    @cached_property
    def _is_settled(self) -> bool:
        return self.known.varies and np.linalg.matrix_rank(self.terms.basis[self.known.index]) == len(self.terms.names)

    @cached_property
    def _freedom(self) -> int:
        """Of the residuals of the runs that have no noise of their own."""
        rows = self.terms.basis[self.known.index[self.known.noise == 0]]
        return len(rows) - int(np.linalg.matrix_rank(rows)) if len(rows) else 0

    @cached_property
    def _scatter(self) -> float:
        rows, values = self.terms.basis[self.known.index[plain := self.known.noise == 0]], self.known.value[plain]
        if self._freedom < 1:
            return self._spread
        residuals = values - rows @ np.linalg.lstsq(rows, values)[0]
        return max(float(residuals @ residuals) / self._freedom, 1e-6 * self._spread)

    @property
    def _spread(self) -> float:
        return float(self.known.value.var(ddof=1)) if self.known.varies else 1.0

    @property
    def _prior_variance(self) -> float:
        return _VAGUE * max(self._spread, self.known.noise.max(initial=0))

    @property
    def _widening(self) -> float:
        """Makes a normal interval as wide as Student's."""
        return float(stdtrit(self._freedom, RANGE[1]) / Z_90) ** 2 if self._freedom else 1.0

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats]:
        """Of the coefficients, under a linear kernel that is centred on the values' mean, so that no origin matters."""
        basis, index, values = self.terms.basis, self.known.index, self.known.value
        prior = LowRank(np.zeros(len(basis)), basis, self._prior_variance * np.eye(basis.shape[1]))
        after, shift = prior.condition(index, np.where(self.known.noise > 0, self.known.noise, self._scatter))
        assert isinstance(after, LowRank)
        centre = basis.mean(axis=0) * (values.mean() if len(values) else 0)
        return centre + shift(values - basis[index] @ centre) @ basis / len(basis), after.core


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """Laplace's approximation. The picks lower tr(I_pool I_picks⁻¹), where each I is a Fisher information."""

    terms: Terms
    known: Known
    outcome: Classes

    def __post_init__(self) -> None:
        if len(self.outcome.classes) > 2:
            raise InputError(f"a formula takes two classes or numbers, not {listing(self.outcome.classes)}")

    def table(self, items: pd.Index) -> pd.DataFrame:
        return self._tabled(items, _chance(*self._log_odds), self.known)

    def table_of(self, new: NewItems) -> pd.DataFrame:
        chance = _chance(*_moments(new.views["terms"], *self._posterior))
        return self._tabled(new.names, chance + new.doubt * (0.5 - chance), Known())

    def _tabled(self, items: pd.Index, chance: Floats, known: Known) -> pd.DataFrame:
        names = pd.Index([*self.outcome.classes, "(other)"][:2])
        return Classes(names).table(items, np.c_[chance, 1 - chance][:, :: self._order], known)

    @cached_property
    def belief(self) -> Belief:
        return self.terms.belief(self._posterior[1], np.sqrt(self._information), 1.0)

    def adjusted(self, design: Design) -> Design:
        return design

    def forecast(self, proposal: Proposal) -> Forecast:
        """What the picks will explain of a row's log odds is normal, and a row is then wrong by its lesser chance."""
        mean, variance = self._log_odds

        def wrong(scaled: Floats) -> Floats:
            left = np.minimum(scaled / self._information, variance)
            later = mean + np.outer(_NODES, np.sqrt(variance - left))
            return _NODE_WEIGHTS @ _chance(-np.abs(later), left) / _NODE_WEIGHTS.sum()

        return replace(replayed_losses(self.belief, proposal, wrong, float), solver=self.belief.covariance.solver)

    def importance(self) -> pd.Series:
        return self.terms.importance(self._posterior[0])

    def parameters(self) -> pd.DataFrame:
        """Of the log odds of the class that sorts last."""
        return self.terms.coefficients(*self._posterior)

    def warn_of_limits(self) -> None:
        if not self.known.varies:
            warn_untested(
                "the best runs depend on the coefficients, so until both classes are seen they rest on a guess"
            )

    @property
    def _order(self) -> int:
        """1 if the first class sorts last, and otherwise -1."""
        return -1 if list(encode(self.outcome.classes.to_series())[0]) == [0, 1] else 1

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats]:
        rows, is_last = self.terms.basis[self.known.index], self._order * (1 - 2 * self.known.value) > 0
        return logistic_regression(rows, is_last, np.zeros(rows.shape[1]), _LOG_ODDS * np.eye(rows.shape[1]))

    @cached_property
    def _log_odds(self) -> tuple[Floats, Floats]:
        return _moments(self.terms.basis, *self._posterior)

    @cached_property
    def _information(self) -> Floats:
        """p(1 − p), averaged over the coefficients. That product is near a normal density with a variance of 8/π."""
        mean, variance = self._log_odds
        p = _chance(mean, variance)
        return np.maximum(p * (1 - p) / np.sqrt(1 + np.pi * variance / 8), 1e-12)


def _moments(basis: Floats, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Of each row's fitted value, from those of the coefficients."""
    return basis @ mean, np.einsum("ij,ij->i", basis @ covariance, basis)


def _chance(mean: Floats, variance: Floats) -> Floats:
    """The mean of a logistic function of a normal variable, by MacKay's approximation."""
    return np.asarray(expit(mean / np.sqrt(1 + np.pi * variance / 8)))
