"""A history as it was recorded, made whole: stuck runs and glitches become gaps, and stochastic EM fills the gaps."""

import numpy as np
import pandas as pd

from asknext.inference.empirical import Spectrum
from asknext.models.sensors import constants
from asknext.support.arrays import Floats, Mask, ratio
from asknext.support.errors import counted, listing, warn
from asknext.support.runtime import progress

_SLAB = 1 << 22


def stuck(readings: Floats) -> Mask:
    """Runs of one value that are far too long for a site that seldom repeats itself, unless it rests on a floor."""
    same = readings[1:] == readings[:-1]
    flagged = np.zeros(readings.shape, bool)
    for site in np.flatnonzero(same.sum(axis=0) >= constants.SHORTEST_STUCK - 1):
        run = np.cumsum(np.r_[0, ~same[:, site]])
        lengths = np.bincount(run)
        if len(repeats := lengths[np.unique(run[~np.isnan(readings[:, site])])]) > 2:
            usual = (np.count_nonzero(repeats > 1) + 1) / (len(repeats) + 2)
            suspects = (lengths >= constants.SHORTEST_STUCK) & (lengths * np.log(usual) < np.log(1e-12))
            # A value that keeps coming back is a real state, such as an empty road.
            if suspects.sum() <= 3:
                flagged[:, site] = suspects[run]
    return flagged & ~_on_a_floor(readings, flagged) if flagged.any() else flagged


def _on_a_floor(readings: Floats, flagged: Mask) -> Mask:
    """Readings at a site's lowest value, such as no rain, if sites with that floor mostly touch it in ordinary runs."""
    lowest = np.fmin.reduce(readings)
    at_floor, floor = readings == lowest, np.unique(lowest, return_inverse=True)[1]
    visits = np.diff(at_floor, axis=0, prepend=False) & at_floor
    ordinary, suspect = (np.bincount(floor, (visits & part).sum(axis=0)) for part in (~flagged, flagged))
    return at_floor & (ordinary > 2 * suspect)[floor]


def completed(readings: Floats, blank: Mask, sites: pd.Index, rng: np.random.Generator) -> Floats:
    """Overwrites `readings`. A `blank` site reads like a randomly chosen other one at each time."""
    if blank.any():
        warn(
            f"there are no readings for {listing(sites[blank], 4)}: taken as typical, left out of the error, and "
            "not picked"
        )
        readings[:, ~blank] = others = completed(readings[:, ~blank], blank[~blank], sites[~blank], rng)
        readings[:, blank] = np.take_along_axis(
            others, rng.integers(others.shape[1], size=(len(others), blank.sum())), 1
        )
        return readings
    _report(frozen := stuck(readings), sites, "from sensors that were stuck")
    gaps, small = np.isnan(readings) | frozen, readings.size < _SLAB
    readings[frozen] = np.nan
    centre = np.nanmedian(readings, axis=0) if small else readings.mean(axis=0, where=~gaps)
    np.copyto(readings, centre, where=gaps)
    rounds = (6 if small else 3) if gaps.any() else 1
    for step in progress(range(rounds), "Cleaning the history"):
        predictor = _Predictor(Spectrum.of(readings, rank=300 if small else 40), readings.shape)
        if step == rounds // 2:
            _report(glitches := predictor.glitches(readings, centre) & ~gaps, sites, "that look like glitches")
            gaps |= glitches
        predictor.fill(readings, gaps, rng)
    return readings


def _report(flagged: Mask, sites: pd.Index, what: str) -> None:
    if flagged.any():
        warn(
            f"treated as gaps {counted(int(flagged.sum()), 'reading')} {what}, at "
            f"{listing(sites[flagged.any(axis=0)], 4)}"
        )


class _Predictor:
    """Each site given the others, through the precision P = D⁻¹ − BBᵀ of a shrunk covariance."""

    def __init__(self, spectrum: Spectrum, shape: tuple[int, ...]) -> None:
        # With many sites for each row, a fit without shrinkage would only repeat what the gaps were filled with.
        covariance = spectrum.shrunk(min(0.5, 0.01 + 0.2 * shape[1] / shape[0]))
        self._mean, self._own = spectrum.mean, ratio(1, covariance.diagonal)
        scaled = covariance.basis * self._own[:, None]
        core = np.linalg.inv(covariance.core) + covariance.basis.T @ scaled
        self._shared = scaled @ np.linalg.inv(np.linalg.cholesky(core)).T
        self._doubt, self._step = ratio(1, self._own - (self._shared**2).sum(axis=1)), max(1, _SLAB // 4 // shape[1])

    def _pull(self, deviations: Floats) -> Floats:
        return deviations * self._own - (deviations @ self._shared) @ self._shared.T

    def glitches(self, readings: Floats, centre: Floats) -> Mask:
        """At most one in a row: a glitch also makes its neighbours look odd."""
        typical, flagged = readings[:: -(-readings.size // _SLAB)], np.zeros(readings.shape, bool)
        surprise = ratio(1, 1.48 * np.median(np.abs(self._pull(typical - self._mean)), axis=0))
        spread = 1.48 * np.median(np.abs(typical - centre), axis=0)
        for start in range(0, len(readings), self._step):
            rows = readings[start : start + self._step]
            far = np.abs(rows - centre) > constants.ODD_FOR_THE_SITE * spread
            odd = np.abs(self._pull(rows - self._mean)) * surprise * far
            flagged[start : start + self._step] = (
                (odd > constants.ODD_FOR_THE_TIME) & (odd == odd.max(axis=1, keepdims=True)) & (spread > 0)
            )
        return flagged

    def fill(self, readings: Floats, gaps: Mask, rng: np.random.Generator) -> None:
        """Conditional means by conjugate gradients, plus noise. Without it, a site full of gaps would look ideal."""
        incomplete = np.flatnonzero(gaps.any(axis=1))
        for start in range(0, len(incomplete), self._step):
            at = incomplete[start : start + self._step]
            missing = gaps[at]
            x = np.where(missing, 0, readings[at] - self._mean)
            residual = -self._pull(x) * missing
            direction, size = residual * self._doubt, (residual**2 * self._doubt).sum(axis=1, keepdims=True)
            goal = 1e-4 * size
            for _ in range(30):
                if (size <= goal).all():
                    break
                product = self._pull(direction) * missing
                step = ratio(size, (direction * product).sum(axis=1, keepdims=True))
                x, residual, before = x + step * direction, residual - step * product, size
                size = (residual**2 * self._doubt).sum(axis=1, keepdims=True)
                direction = residual * self._doubt + ratio(size, before) * direction
            x[missing] += rng.standard_normal(missing.sum()) * np.sqrt(self._doubt)[np.nonzero(missing)[1]]
            readings[at] = np.where(missing, x + self._mean, readings[at])
