"""A history as the source of a covariance. `KernelField` is shaped alike, so the model need not know which it has."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Forecast, Proposal
from asknext.inference.empirical import Empirical
from asknext.models.sensors import bends, constants
from asknext.models.sensors.closing import misses
from asknext.models.sensors.episodes import Situation, variance_factors
from asknext.problem.known import Known
from asknext.problem.outcomes import Z_90
from asknext.support.arrays import Floats, Ints, Mask, ratio, unit_columns


class Batch(NamedTuple):
    """Rows of `values`, measured at `index` with the variances `noise`."""

    index: Ints  # type: ignore[assignment]
    noise: Floats
    values: Floats

    def without_gaps(self) -> Iterator[tuple[Ints, "Batch"]]:
        """The rows that share their gaps, and those rows at the sites that they have."""
        alike = defaultdict(list)
        for row, live in enumerate(present := ~np.isnan(self.values)):
            alike[live.tobytes()].append(row)
        for rows in map(np.array, alike.values()):
            live = present[rows[0]]
            yield rows, Batch(self.index[live], self.noise[live], self.values[rows][:, live])

    def estimates(self, mean: Floats, shift: Callable[[Floats], Floats]) -> Floats:
        estimates = mean + shift((self.values - mean[self.index]).T).T
        estimates[:, self.index[self.noise == 0]] = self.values[:, self.noise == 0]
        return estimates


@dataclass(frozen=True, eq=False)
class FilledHistory:
    """`observed` marks the cells of the rows that are readings, and not filled gaps."""

    mean: Floats
    empirical: Empirical
    observed: Mask

    @property
    def covariance(self) -> Covariance:
        return self.empirical.covariance

    @property
    def reporting(self) -> Mask:
        return np.r_[self.observed.any(axis=0), np.zeros(len(self.mean) - self.observed.shape[1], bool)]

    def fitted(self, batches: Sequence[Batch]) -> Self:
        """A few later readings add nothing to what the history says of the field."""
        return self

    def belief(self, known: Known) -> Belief:
        return Belief.given(self.covariance, known)

    def rebuilt(self, batch: Batch) -> tuple[Floats, Floats]:
        """The linear estimate of every site for each row, and the variances that the covariance claims."""
        posterior, shift = self.covariance.condition(batch.index, batch.noise)
        return batch.estimates(self.mean, shift), posterior.variances()

    def forecast(self, belief: Belief, proposal: Proposal, known: Known) -> Forecast:
        """The blocks of the history differ, and the future may differ from them all."""
        found = self.empirical.forecast(proposal, known)
        blocks = np.log(np.maximum(ratio([found.low, found.high], found.error), 1e-9))
        down, up = np.hypot(blocks, Z_90 * constants.DRIFT)
        return replace(found, low=found.error * np.exp(-down), high=found.error * np.exp(up))

    def real_variances(self, index: Ints, noise: Floats, estimates: Floats, claimed: Floats) -> Floats:
        """The variances that the covariance `claimed` for rows of linear `estimates`, put right by held-out errors."""
        variances, rows = np.maximum(claimed, 0) * self.empirical.optimism(index, noise), self.empirical.rows
        if not len(index) or index.max() >= rows.shape[1]:
            return variances
        stride, exact, prior = -(-len(rows) // bends.MOST_ROWS), np.zeros(len(index)), self.covariance.variances()
        past, left = self.rebuilt(Batch(index, exact, rows[::stride, index]))
        squared = np.full(past.shape, np.nan)
        for held, missed in self.empirical.fold_residuals(index, stride):
            squared[held, : rows.shape[1]] = ratio(missed[held] ** 2, left[: rows.shape[1]])
        squared[:, left <= 1e-9 * prior] = np.nan
        factors = variance_factors(self._situation(index, past), squared, self._situation(index, estimates))
        # Gaps and noise hide an episode as far as they hide the field.
        return variances * factors ** ratio((prior - claimed).sum(axis=1, keepdims=True), (prior - left).sum())

    def _situation(self, index: Ints, estimates: Floats) -> Situation:
        scale = ratio(1, np.sqrt(self.covariance.variances()))
        among = self.covariance.multiply(unit_columns(len(scale), index))[index] * np.outer(scale[index], scale[index])
        levels = (estimates - self.mean) * scale
        return Situation((levels[:, index] @ np.linalg.pinv(among) * levels[:, index]).mean(axis=1), levels)

    def bend(self, index: Ints, noise: Floats, present: Floats) -> Floats:
        """What the history says that the linear estimate misses, at the `present` readings of those sites."""
        rows, bend = self.empirical.rows, np.zeros((len(present), len(self.mean)))
        if len(index) and index.max() < rows.shape[1] and not noise.any():
            stride = -(-len(rows) // bends.MOST_ROWS)
            past = rows[::stride]
            residuals = past - self.rebuilt(Batch(index, noise, past[:, index]))[0][:, : past.shape[1]]
            trials = self.empirical.fold_residuals(index, stride)
            bend[:, : past.shape[1]] = bends.correction(past[:, index], residuals, trials, present)
        return bend

    def site_errors(self, kept: Mask, noise: Floats, site: Ints) -> tuple[Floats, Floats]:
        """Each item's mean squared miss on held-out rows, and its variance. Filled gaps do not count."""
        total, count = np.zeros((2, len(self.mean)))
        spread, old = np.zeros(len(self.mean)), self.observed.shape[1]
        for rows, prior, held in self.empirical.held_out_folds("Rebuilding each site"):
            counted = np.c_[self.observed[rows], np.ones((len(held), len(self.mean) - old), bool)]
            total += (misses(prior, kept, noise, site).squared(held) * counted).sum(axis=0)
            spread, count = spread + (held**2 * counted).sum(axis=0), count + counted.sum(axis=0)
        return total / (count := np.where(count > 0, count, np.nan)), spread / count
