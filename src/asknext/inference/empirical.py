"""A covariance estimated from rows, and honest forecasts for it.

Picks made on such a covariance exploit its noise, and their claimed gain is far too high. So the whole selection
is repeated without each block of rows, and is judged on that block.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.choice import choose
from asknext.covariance.low_rank import LowRank
from asknext.covariance.sequential import in_turn
from asknext.inference.spectrum import LARGE, Spectrum
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.runtime import in_parallel, progress

T = TypeVar("T")

_WIDE = 1000
SHRINKAGES = np.array([1e-4, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.55, 0.8, 0.95])


class Extension(NamedTuple):
    """Further coordinates that have no rows: `weights` times the others, plus independent noise of covariance RRᵀ."""

    weights: Floats
    root: Floats

    def of_covariance(self, covariance: LowRank) -> Floats:
        old = covariance.to_array()
        cross = self.weights @ old
        return np.block([[old, cross.T], [cross, cross @ self.weights.T + self.root @ self.root.T]])

    def of_deviations(self, rows: Floats, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(rows), self.root.shape[1])) @ self.root.T
        return np.hstack([rows, rows @ self.weights.T + noise])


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

    @property
    def whole(self) -> Spectrum:
        return self._spectra[-1]

    @property
    def _folds(self) -> list[Spectrum]:
        return self._spectra[:-1]

    @cached_property
    def _spectra(self) -> list[Spectrum]:
        """Without each fold, and last without none."""

        def without(fold: int) -> Spectrum:
            rest = self.block != fold if fold in self.block else slice(None)
            return Spectrum.of(self.rows[rest], weights=None if self.weights is None else self.weights[rest])

        return self._each_fold(without, "Fitting folds", more=1)

    @cached_property
    def shrinkage(self) -> float:
        """The one whose picks, with their predictor, leave the least error on held-out rows."""
        folds = self._folds

        def errors(fold: int) -> Iterator[float]:
            held, picks = self._deviations(self.block == fold, folds[fold]), list[int]()
            for shrinkage in SHRINKAGES:
                covariance = choose(folds[fold].shrunk(shrinkage))
                # On a large problem the picks are dear, and change little with the shrinkage.
                picks = picks if picks and self._is_wide else self.select(covariance)
                yield held_out(covariance, held, picks, np.zeros(len(picks)))[1:].sum()

        totals = np.sum(self._each_fold(lambda fold: list(errors(fold)), "Choosing the shrinkage"), axis=0)
        return float(SHRINKAGES[totals.argmin()])

    @cached_property
    def covariance(self) -> Covariance:
        return self._covariance(self.whole)

    def held_out_folds(self, purpose: str) -> Iterator[tuple[Mask, Covariance, Floats]]:
        """Each fold's rows, the covariance fitted without them, and their deviations from that fit's mean."""
        for fold in progress(range(len(self._folds)), purpose):
            yield self.block == fold, *self._held_out_fold(fold)

    def forecast(self, proposal: Proposal, known: Known) -> Forecast:
        design, solver = proposal.design, self.covariance.solver
        settled = [*known.index, *design.pending]

        def judged(fold: int) -> Tally:
            prior, held = self._held_out_fold(fold)

            def squared(picks: list[int]) -> Floats:
                noise = np.r_[known.noise, design.noise[[*design.pending, *picks]]]
                return held_out(prior, held, settled + picks, noise)[len(settled) :] / len(held)

            own = proposal.repeat(Refit(Belief.given(prior, known))) if proposal.repeat else proposal.items
            return Tally.of(squared, own if len(own) == len(proposal.items) else proposal.items, proposal)

        return over_folds(self._each_fold(judged, "Cross-validating"), solver)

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

    @property
    def _is_wide(self) -> bool:
        return self.rows.size >= LARGE and self.rows.shape[1] >= _WIDE

    def _each_fold(self, work: Callable[[int], T], purpose: str, more: int = 0) -> list[T]:
        """On a narrow table the steps are too short to leave Python's lock, and threads would only wait for it."""
        folds = range(self.block.max() + 1 + more)
        return in_parallel(work, folds, purpose) if self._is_wide else [work(fold) for fold in progress(folds, purpose)]

    def _held_out_fold(self, fold: int) -> tuple[Covariance, Floats]:
        held = self._deviations(self.block == fold, spectrum := self._folds[fold])
        extended = self.extension.of_deviations(held, np.random.default_rng(fold)) if self.extension else held
        return self._covariance(spectrum), extended

    def _deviations(self, rows: Mask, spectrum: Spectrum) -> Floats:
        """Errors are linear in these, so scaling a row weights its squared error."""
        scale = 1 if self.weights is None else np.sqrt(self.weights[rows] / self.weights[rows].mean())[:, None]
        return (self.rows[rows] - spectrum.mean) * scale

    def _covariance(self, spectrum: Spectrum) -> Covariance:
        shrunk = spectrum.shrunk(self.shrinkage)
        return choose(self.extension.of_covariance(shrunk) if self.extension else shrunk)


def held_out(covariance: Covariance, deviations: Floats, sequence: list[int], noise: Floats) -> Floats:
    """Each coordinate's sum of squared errors on the rows, before the measurements and after each."""
    turns = in_turn(covariance, sequence, noise)
    slips = np.random.default_rng(0).normal(0, np.sqrt(noise), (len(deviations), len(noise)))
    u, innovations = turns.effects, turns.innovations(deviations[:, sequence] + slips)
    gram = innovations.T @ innovations
    errors = np.empty((len(u) + 1, deviations.shape[1]))
    errors[0] = np.einsum("ti,ti->i", deviations, deviations)
    errors[1:] = u * ((np.tril(gram, -1) + np.tril(gram)) @ u - (2 * innovations.T) @ deviations)
    for before, after in pairwise(errors):
        after += before
    return np.maximum(errors, 0, out=errors)


class Tally(NamedTuple):
    """On one fold: the gains and risks of its own picks, and what the plan's picks do for themselves and for others."""

    gain: Floats
    risk: Floats
    on_itself: Floats
    on_others: Floats

    @classmethod
    def of(cls, squared: Callable[[list[int]], Floats], own: list[int], proposal: Proposal) -> "Tally":
        """`squared` gives each item's squared error before some picks and after each."""
        design, items, errors = proposal.design, proposal.items, squared(own)
        still_open = (design.open_weights(own[:count]) for count in range(len(errors)))
        risks = [ratio(row @ weights, weights.sum()) for row, weights in zip(errors, still_open, strict=True)]
        falls = -np.diff(errors if own == items else squared(items), axis=0) * design.weight
        itself = falls[np.arange(len(items)), items]
        return cls(-np.diff(errors, axis=0) @ design.weight, np.array(risks), itself, falls.sum(axis=1) - itself)


def over_folds(tallies: list[Tally], solver: str | None) -> Forecast:
    """The mean over the folds, with the best and the worst fold as the range.

    A fit that cannot use a pick may do a little worse for it. Such a loss is no part of a gain: a pick's loss is
    charged to the next gains, and one on the other items to the pick's own. A fold's picks need not be the plan's, so
    the plan's say how each gain divides.
    """
    gain, risk, itself, others = (np.array(part) for part in zip(*tallies, strict=True))
    error, low, high = np.sqrt([risk.mean(axis=0), risk.min(axis=0), risk.max(axis=0)])
    gain = np.diff(np.maximum.accumulate(np.r_[0, gain.mean(axis=0).cumsum()]))
    itself, others = np.maximum([itself.sum(axis=0), others.sum(axis=0)], 0)
    return Forecast(gain, gain * ratio(itself, itself + others), error, "estimate", solver, low, high)
