"""Whether Markov chains have mixed (Vehtari et al., 2021, without the rank normalisation)."""

from typing import NamedTuple

import numpy as np

from asknext.support.arrays import Floats, ratio
from asknext.support.errors import warn

MOST_R_HAT = 1.1


class Mixing(NamedTuple):
    """The worst split R-hat, and the least effective sample size, over the quantities watched."""

    r_hat: float
    effective_draws: float

    @classmethod
    def of(cls, draws: Floats) -> "Mixing":
        """`draws` has shape (chains, draws, quantities)."""
        if not draws.shape[2]:
            return cls(1.0, float(draws.shape[0] * draws.shape[1]))
        return cls(float(split_r_hat(draws).max()), float(effective_size(draws).min()))

    def warn_if_poor(self, remedy: str, most: float = MOST_R_HAT) -> None:
        if self.r_hat > most:
            warn(
                f"the chains have not mixed (split R-hat {self.r_hat:.2f}, {self.effective_draws:.0f} effective "
                f"draws), so the results may be wrong; {remedy}"
            )


def _halves(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """The chains cut in two, the variance within a half, and the estimate of the whole variance."""
    half = draws.shape[1] // 2
    split = np.concatenate([draws[:, :half], draws[:, -half:]]) - draws[0, 0]
    within = split.var(axis=1, ddof=1).mean(axis=0)
    return split, within, within * (half - 1) / half + split.mean(axis=1).var(axis=0, ddof=1)


def split_r_hat(draws: Floats) -> Floats:
    """1 for a constant, and infinity for chains that are each stuck on a different value."""
    _, within, total = _halves(draws)
    return np.where(within > 0, np.sqrt(ratio(total, within)), np.where(total > 0, np.inf, 1))


def effective_size(draws: Floats) -> Floats:
    """The number of independent draws that would be as good, by Geyer's initial monotone sequence."""
    split, within, total = _halves(draws)
    chains, length, _ = split.shape
    spectrum = np.fft.rfft(split - split.mean(axis=1, keepdims=True), 2 * length, axis=1)
    autocovariance = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=0), axis=0)[: length - length % 2] / length
    correlation = 1 - ratio(within - autocovariance, total)
    pairs = np.minimum.accumulate(np.maximum(correlation[0::2] + correlation[1::2], 0), axis=0)
    return chains * length / np.where(total > 0, np.maximum(2 * pairs.sum(axis=0) - 1, 1), 1)
