"""The expected rise in the best mean among the settings that have been run, for a batch of noisy runs."""

import numpy as np
from scipy.special import ndtr

from asknext.contracts.capabilities import Surface
from asknext.problem.design import Design
from asknext.support.arrays import Floats, Ints, ratio

# Futures are followed in opposite pairs, for no more than so many of the most promising settings.
_PAIRS, SHORTLIST = 64, 2000


def excess(gap: Floats, sd: Floats) -> Floats:
    """E max(0, x), where x is normal with the mean `gap`."""
    z = ratio(gap, sd).clip(-30, 30)
    return np.where(sd > 0, gap * ndtr(z) + sd * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), gap).clip(0)


def promising(surface: Surface, tried: Ints, among: Ints, most: int) -> Ints:
    """So many of the settings, by their chance to beat the best that was `tried`."""
    gap, sd = surface.mean[among] - surface.mean[tried].max(), np.sqrt(surface.covariance.variances()[among])
    return among[np.argsort(-ratio(gap, sd), kind="stable")[:most]]


class Improvement:
    """Each run in the batch gets imagined results, which move the means of all the `settings` in each future.

    Without noise, the gains add up to the batch's expected improvement (Ginsbourger, Le Riche and Carraro, 2010). With
    it, a run is worth only what it will reveal, so a second run of a setting has a gain too. Higher is better.
    """

    def __init__(self, surface: Surface, design: Design, settings: Ints, rng: np.random.Generator) -> None:
        self._surface, self._design, self._rng = surface, design, rng
        tried = design.original[design.revealed]
        self._settings = settings = np.union1d(settings, tried).astype(int)
        self._place = np.where(np.isin(design.original, settings), np.searchsorted(settings, design.original), -1)
        self._noise = surface.scatter + design.noise / surface.unit
        self._means = np.tile(surface.mean[settings], (2 * _PAIRS, 1))
        self._variances, self._tried = surface.covariance.variances()[settings], np.isin(settings, tried)
        self._effects = np.empty((0, len(settings)))

    @property
    def best(self) -> Floats:
        """In each future."""
        return np.asarray(self._means[:, self._tried].max(axis=1))

    def gains(self) -> Floats:
        """The leader's own run counts as far as it may fall behind the runner-up."""
        tried = np.where(self._tried, self._means, -np.inf)
        second, first = np.partition(np.c_[tried, tried.min(axis=1)], -2, axis=1)[:, -2:].T[:, :, None]
        gaps = np.where(tried == first, np.maximum(second - first, -1e100), self._means - first)
        # Copies of a setting on equal terms have one gain.
        kinds, kind = np.unique(np.c_[self._place, self._noise][self._place >= 0], axis=0, return_inverse=True)
        variances = self._variances[at := kinds[:, 0].astype(int)].clip(0)
        gains = np.zeros(len(self._place))
        gains[self._place >= 0] = excess(gaps[:, at], ratio(variances, np.sqrt(variances + kinds[:, 1]))).mean(0)[kind]
        return self._design.per_lot(gains)

    def add(self, item: int) -> None:
        if (at := self._place[item]) < 0:
            return
        column = self._surface.covariance.block(self._settings, self._settings[[at]])[:, 0]
        column -= self._effects[:, at] @ self._effects
        effect = ratio(column, np.sqrt(max(column[at], 0) + self._noise[item]))
        surprises = self._rng.standard_normal(_PAIRS)
        self._means += np.outer(np.r_[surprises, -surprises] / np.sqrt(np.mean(surprises**2)), effect)
        self._effects, self._variances, self._tried[at] = (
            np.r_[self._effects, [effect]],
            self._variances - effect**2,
            True,
        )
