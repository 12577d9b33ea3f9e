"""Thin matrices whose rows have the inner products of Σ and of ΣWΣ, on average."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from asknext.covariance.tracking import whitener
from asknext.support.arrays import Floats, Singles
from asknext.support.runtime import progress

DEFLATED = 16
# Batches of random probes: the fewest, and the most.
_BATCHES = 4, 16


class Operator(NamedTuple):
    """A covariance that can be applied but not inspected.

    Attributes
    ----------
    multiply
        Σ times the columns, to a tolerance.
    draw
        Turns standard normal columns into draws from N(0, Σ).
    diagonal
        A better estimate of diag(Σ) than the mean square of such draws, given their factor.
    """

    multiply: Callable[[Floats, float], Floats]
    draw: Callable[[Floats], Floats]
    diagonal: Callable[[Singles], Floats]


TIGHT, LOOSE = 1e-5, 1e-3


def effort(size: int) -> float:
    """How much more work for each variable a small problem can afford. A mesh needs it: its best gains lie close."""
    return max(1.0, 100_000 / size)


def random_probes(size: int) -> int:
    return DEFLATED * min(int(_BATCHES[0] * effort(size)), _BATCHES[1])


def probe(operator: Operator, weights: Floats, rng: np.random.Generator) -> tuple[Singles, Singles]:
    """Z and Y with ZZᵀ ≈ Σ and YYᵀ ≈ ΣWΣ.

    The first columns of each carry Σ's strongest modes exactly, so the random columns see only what is left.
    """
    size, count, root = len(weights), random_probes(len(weights)), np.sqrt(weights)[:, None]
    strong = rng.standard_normal((size, min(DEFLATED, size)))
    for _ in range(2):
        strong = np.ascontiguousarray(qr(root * operator.multiply(root * strong, TIGHT), mode="economic")[0])
    exact = operator.multiply(root * strong, TIGHT)
    whiten = whitener((root * strong).T @ exact).T
    measured, modes = root * strong @ whiten, exact @ whiten

    z, y = np.zeros((2, size, DEFLATED + count), np.float32)
    z[:, : modes.shape[1]], y[:, : exact.shape[1]] = modes, exact
    for start in progress(range(DEFLATED, DEFLATED + count, DEFLATED), "Probing"):
        draws = operator.draw(normal := signs(rng, size, DEFLATED))
        z[:, start : start + DEFLATED] = (draws - modes @ (measured.T @ draws)) / np.sqrt(count)
        normal -= strong @ (strong.T @ normal)
        y[:, start : start + DEFLATED] = operator.multiply(root * normal, LOOSE) / np.sqrt(count)
    return z, y


def signs(rng: np.random.Generator, *shape: int) -> Floats:
    return rng.integers(0, 2, shape, np.int8) * 2.0 - 1


def squares(rows: Singles) -> Floats:
    return np.einsum("ij,ij->i", rows, rows).astype(float)
