"""Errors are larger in storms, smog and jams. The measured sites show when, and the history shows by how much."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from asknext.support.arrays import Floats

_MOST_CELLS, _ROUNDS = 50_000, 40


class Situation(NamedTuple):
    """What the measured sites say at each time."""

    oddness: Floats  # their mean squared deviation, once whitened
    levels: Floats  # each site's estimate, in standard deviations from its mean

    def signs(self) -> Iterator[Floats]:
        """Each grows like a logarithm, so that a variance is a product of powers."""
        yield np.log(0.5 + self.oddness)[:, None]
        yield np.arcsinh(self.levels.mean(axis=1, keepdims=True))
        yield np.arcsinh(self.levels)
        yield np.log1p(self.levels**2)


def variance_factors(past: Situation, squared: Floats, present: Situation) -> Floats:
    """How many times its average each `present` error's variance is.

    `squared` holds the past's held-out squared errors over their variances, and NaN for sites with none to learn from.
    """
    cells = np.flatnonzero(~np.isnan(squared))
    cells = np.random.default_rng(0).choice(cells, _MOST_CELLS, replace=False) if len(cells) > _MOST_CELLS else cells
    if not squared.flat[cells].any():
        return np.ones(present.levels.shape)
    signs = np.column_stack([np.broadcast_to(sign, squared.shape).flat[cells] for sign in past.signs()])
    powers = gamma_regression(signs, squared.flat[cells])
    seen, now = signs @ powers, sum(power * sign for power, sign in zip(powers, present.signs(), strict=True))
    # Beyond what the history saw, a power law would be a guess.
    return np.exp(np.clip(now, seen.min(), seen.max())) / np.exp(seen).mean()


def gamma_regression(x: Floats, y: Floats) -> Floats:
    """The b that minimises mean(y exp(−η) + η), with η = a + xb. Newton's method, damped."""
    x, y = np.c_[np.ones(len(x)), x], y / y.mean()
    b = np.zeros(x.shape[1])
    for _ in range(_ROUNDS):
        left = y * np.exp(-x @ b)
        # With few sites the signs can be collinear.
        step = np.linalg.lstsq(x.T * left @ x, x.T @ (left - 1))[0]
        b += step / max(1, size := np.abs(x @ step).max())
        if size < 1e-6:
            break
    return b[1:]
