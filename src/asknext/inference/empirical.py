"""A covariance estimated from rows, and honest forecasts for it.

Picks made on such a covariance exploit its noise, and their claimed gain is far too high. So the whole selection
is repeated without each block of rows, and is judged on that block.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.linalg

from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.choice import choose
from asknext.covariance.low_rank import LowRank
from asknext.covariance.sequential import in_turn
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.runtime import progress

SHRINKAGES = np.array([1e-4, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.55, 0.8, 0.95])
# The covariance's factor holds at most this many cells, or else 128 columns.
_FACTOR_CELLS = 4e6


class Spectrum(NamedTuple):
    """A sample's mean, its variances, and a factor that holds the strongest part of its covariance."""

    mean: Floats
    variances: Floats
    factor: Floats

    @classmethod
    def of(cls, rows: Floats, rank: int | None = None, weights: Floats | None = None) -> "Spectrum":
        count, size = rows.shape
        rank = min(rank or max(128, int(_FACTOR_CELLS / size)), count, size)
        mean = np.where(np.ptp(rows, axis=0) > 0, np.average(rows, 0, weights), rows[0])
        # A large table is worked on in single precision, which is far finer than its sampling noise.
        scaled = np.subtract(rows, mean, dtype=float if rows.size < 1e7 else np.float32)
        if weights is not None:
            scaled *= np.sqrt(weights / weights.mean())[:, None]
        variances = np.einsum("ti,ti->i", scaled, scaled, dtype=float) / max(count - 1, 1)
        scaled *= np.sqrt(ratio(1, variances * max(count - 1, 1)))
        gram = (scaled.T @ scaled if size <= count else scaled @ scaled.T).astype(float)
        values, axes = scipy.linalg.eigh(gram, subset_by_index=(len(gram) - rank, len(gram) - 1))
        factor = axes * np.sqrt(np.maximum(values, 0)) if size <= count else scaled.T @ axes.astype(scaled.dtype)
        return cls(mean, variances, factor * np.sqrt(variances)[:, None])

    def shrunk(self, shrinkage: float) -> LowRank:
        """Correlations are pulled toward zero, and the variances stay."""
        own = self.variances - (1 - shrinkage) * np.einsum("ir,ir->i", self.factor, self.factor)
        return LowRank(np.maximum(own, 0), self.factor, (1 - shrinkage) * np.eye(self.factor.shape[1]))


class Extension(NamedTuple):
    """Further coordinates that have no rows: `weights` times the others, plus independent noise of covariance RRᵀ."""

    weights: Floats
    root: Floats

    def of_covariance(self, covariance: LowRank) -> Floats:
        old = covariance.to_array()
        cross = self.weights @ old
        return np.block([[old, cross.T], [cross, cross @ self.weights.T + self.root @ self.root.T]])

    def of_deviations(self, rows: Floats, rng: np.random.Generator) -> Floats:
        return np.hstack(
            [rows, rows @ self.weights.T + rng.standard_normal((len(rows), self.root.shape[1])) @ self.root.T]
        )


@dataclass(frozen=True, eq=False)
class Refit:
    """What a criterion sees of the model when a block of rows is held out."""

    belief: Belief

    def covariance(self) -> Belief:
        return self.belief

    gaussian = covariance


@dataclass(frozen=True, eq=False)
class Empirical:
    """`block[t]` is the fold of row t. `select` runs a typical selection on a covariance, to tune the shrinkage."""

    rows: Floats
    block: Ints
    select: Callable[[Covariance], list[int]]
    extension: Extension | None = None
    weights: Floats | None = None

    @cached_property
    def whole(self) -> Spectrum:
        return Spectrum.of(self.rows, weights=self.weights)

    @cached_property
    def _folds(self) -> list[Spectrum]:
        return [
            Spectrum.of(
                self.rows[rest := self.block != fold], weights=None if self.weights is None else self.weights[rest]
            )
            for fold in progress(range(self.block.max() + 1), "Fitting folds")
        ]

    @cached_property
    def shrinkage(self) -> float:
        """The one whose picks, with their predictor, leave the least error on held-out rows."""
        errors = np.zeros(len(SHRINKAGES))
        for fold, spectrum in enumerate(progress(self._folds, "Choosing the shrinkage")):
            held = self._deviations(self.block == fold, spectrum)
            picks: list[int] = []
            for step, shrinkage in enumerate(SHRINKAGES):
                covariance = choose(spectrum.shrunk(shrinkage))
                # On a large problem the picks are dear, and change little with the shrinkage.
                picks = picks if picks and spectrum.factor.size > _FACTOR_CELLS / 4 else self.select(covariance)
                errors[step] += held_out(covariance, held, picks, np.zeros(len(picks)))[1:].sum()
        return float(SHRINKAGES[errors.argmin()])

    @cached_property
    def covariance(self) -> Covariance:
        return self._covariance(self.whole)

    def held_out_folds(self, purpose: str) -> Iterator[tuple[Mask, Covariance, Floats]]:
        """Each fold's rows, the covariance fitted without them, and their deviations from that fit's mean."""
        rng = np.random.default_rng(0)
        for fold, spectrum in enumerate(progress(self._folds, purpose)):
            held = self._deviations(rows := self.block == fold, spectrum)
            yield rows, self._covariance(spectrum), self.extension.of_deviations(held, rng) if self.extension else held

    def forecast(self, proposal: Proposal, known: Known) -> Forecast:
        design, results = proposal.design, []
        settled = [*known.index, *design.pending]
        for _, prior, held in self.held_out_folds("Cross-validating"):
            given = prior.condition(known.index, known.noise).covariance if len(known) else prior
            own = proposal.repeat(Refit(Belief.over_items(given))) if proposal.repeat else proposal.items
            own = own if len(own) == len(proposal.items) else proposal.items
            noise = np.r_[known.noise, design.noise[[*design.pending, *own]]]
            results.append(tally(held_out(prior, held, settled + own, noise)[len(settled) :] / len(held), own, design))
        return over_folds(results, self.covariance.solver)

    def optimism(self, index: Ints, noise: Floats) -> float:
        """Held-out squared error over the variance that the covariance claims, when those coordinates are measured."""
        real, claimed = 0.0, 0.0
        for _, prior, held in self.held_out_folds("Testing the variances"):
            inverse = ratio(1, prior.variances())
            real += held_out(prior, held, list(index), noise)[-1] @ inverse
            claimed += len(held) * float(prior.condition(index, noise).covariance.variances() @ inverse)
        return real / claimed if claimed > 0 else 1.0

    def fold_residuals(self, index: Ints, stride: int) -> Iterator[tuple[Mask, Floats]]:
        """For each fold, which of every `stride`-th row it holds, and what a fit without them misses given `index`."""
        for fold, spectrum in enumerate(self._folds):
            deviations = self.rows[::stride] - spectrum.mean
            shift = choose(spectrum.shrunk(self.shrinkage)).condition(index, np.zeros(len(index)))[1]
            yield self.block[::stride] == fold, deviations - shift(deviations[:, index].T).T

    def _deviations(self, rows: Mask, spectrum: Spectrum) -> Floats:
        """Errors are linear in these, so scaling a row weights its squared error."""
        deviations = self.rows[rows] - spectrum.mean
        return (
            deviations
            if self.weights is None
            else deviations * np.sqrt(self.weights[rows] / self.weights[rows].mean())[:, None]
        )

    def _covariance(self, spectrum: Spectrum) -> Covariance:
        shrunk = spectrum.shrunk(self.shrinkage)
        return choose(self.extension.of_covariance(shrunk) if self.extension else shrunk)


def held_out(covariance: Covariance, deviations: Floats, sequence: list[int], noise: Floats) -> Floats:
    """Each coordinate's sum of squared errors on the rows, before the measurements and after each."""
    turns = in_turn(covariance, sequence, noise)
    slips = np.random.default_rng(0).normal(0, np.sqrt(noise), (len(deviations), len(noise)))
    u, innovations = turns.effects, turns.innovations(deviations[:, sequence] + slips)
    gram = innovations.T @ innovations
    falls = u * (2 * (innovations.T @ deviations - np.tril(gram, -1) @ u) - gram.diagonal()[:, None] * u)
    before = np.einsum("ti,ti->i", deviations, deviations)
    return np.maximum(before - np.vstack([np.zeros(len(before)), np.cumsum(falls, axis=0)]), 0)


def over_folds(tallies: list[tuple[Floats, Floats, Floats]], solver: str | None) -> Forecast:
    """The mean over the folds, with the best and the worst fold as the range."""
    gain, own_gain, risk = (np.array(part) for part in zip(*tallies, strict=True))
    error, low, high = np.sqrt([risk.mean(axis=0), risk.min(axis=0), risk.max(axis=0)])
    return Forecast(gain.mean(axis=0), own_gain.mean(axis=0), error, "estimate", solver, low, high)


def tally(squared: Floats, items: list[int], design: Design) -> tuple[Floats, Floats, Floats]:
    """From each item's squared error before the picks and after each, the gains, own gains and risks."""
    falls = -np.diff(squared, axis=0) * design.weight
    still_open = (design.open_weights(items[:count]) for count in range(len(squared)))
    risks = [ratio(row @ weights, weights.sum()) for row, weights in zip(squared, still_open, strict=True)]
    return falls.sum(axis=1), falls[np.arange(len(items)), items], np.array(risks)
