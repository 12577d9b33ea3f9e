"""A compiled Gibbs sampler for diagonal mixtures, which wanders between the modes that EM would stay in.

The prior is conjugate: weights ~ Dirichlet(1), σ² ~ Inv-Gamma(SHAPE, SCALE) and μ ~ N(0, σ²/STRENGTH).
"""

from collections.abc import Iterator

import numpy as np

from asknext.inference.mixture.families import DiagonalMixture
from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import allocating_kernel, at, helper

SHAPE, SCALE, STRENGTH = 1.5, 0.3, 0.1
_F = np.float32


def chain(
    rows: Floats, start: DiagonalMixture, sweeps: int, segments: int, rng: np.random.Generator
) -> Iterator[tuple[DiagonalMixture, Ints]]:
    """For each segment of that many `sweeps`, its likeliest draw and its last assignment of the rows."""
    seen, x = np.ascontiguousarray(~np.isnan(rows.T), _F), np.ascontiguousarray(np.nan_to_num(rows.T), _F)
    state = np.stack([np.broadcast_to(start.weights[:, None], start.means.shape), start.means, start.covariances])
    for _ in range(segments):
        best, label = _run(x, seen, state, sweeps, rng)
        yield DiagonalMixture(best[0, :, 0], best[1], best[2]), label


@helper
def _exp(y: np.float32) -> np.float32:
    """exp(y) for y ≤ 0, to single precision where it matters, in arithmetic that vectorises."""
    t = max(y, _F(-24)) * _F(1 / 32)
    p = _F(1) + t * (_F(1) + t * (_F(1 / 2) + t * (_F(1 / 6) + t * (_F(1 / 24) + t * (_F(1 / 120) + t * _F(1 / 720))))))
    for _ in range(5):
        p *= p
    return p


@helper
def _assign(
    x: np.ndarray, seen: np.ndarray, state: Floats, label: Ints, work: np.ndarray, rng: np.random.Generator
) -> float:
    """Draw every row's component, and return the log likelihood up to a constant."""
    count, rows = state.shape[1], len(label)
    peak, total, target = work[count], work[count + 1], work[count + 2]
    for k in range(count):
        joint, offset = work[k], _F(np.log(state[0, k, 0]))
        for i in range(rows):
            joint[i] = offset
        for j in range(len(x)):
            mean, half, log_sd = _F(state[1, k, j]), _F(0.5 / state[2, k, j]), _F(0.5 * np.log(state[2, k, j]))
            column, present = x[j], seen[j]
            for i in range(rows):
                joint[i] -= present[i] * (half * (column[i] - mean) * (column[i] - mean) + log_sd)
        for i in range(rows):
            peak[i] = joint[i] if k == 0 or joint[i] > peak[i] else peak[i]
    for i in range(rows):
        total[i], label[i] = 0, 0
    for k in range(count):
        joint = work[k]
        for i in range(rows):
            total[i] += _exp(joint[i] - peak[i])
            joint[i] = total[i]
    likelihood, product = 0.0, 1.0
    for i in range(rows):
        target[i], likelihood, product = total[i] * rng.random(), likelihood + peak[i], product * total[i]
        if product > 1e200:
            likelihood, product = likelihood + np.log(product), 1.0
    for k in range(count - 1):
        joint = work[k]
        for i in range(rows):
            label[i] += joint[i] < target[i]
    return likelihood + np.log(product)


@allocating_kernel
def _run(x: np.ndarray, seen: np.ndarray, state: Floats, sweeps: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """`state` stacks the weights, means and variances, and `sums` the counts, sums and sums of squares."""
    count, columns, record = state.shape[1], state.shape[2], -np.inf
    best, label, work = state.copy(), np.zeros(x.shape[1], np.int32), np.empty((count + 3, x.shape[1]), _F)
    for _ in range(sweeps):
        likelihood = _assign(x, seen, state, label, work, rng)
        if likelihood > record:
            best, record = state.copy(), likelihood
        sums, sizes = np.zeros(state.shape), np.zeros(count)
        for i in range(len(label)):
            k = at(label[i])
            sizes[k] += 1
            for j in range(columns):
                sums[0, k, j] += seen[j, i]
                sums[1, k, j] += x[j, i]
                sums[2, k, j] += x[j, i] * x[j, i]
        total = 0.0
        for k in range(count):
            state[0, k, 0] = rng.standard_gamma(1 + sizes[k])
            total += state[0, k, 0]
            for j in range(columns):
                strength = STRENGTH + sums[0, k, j]
                centre = sums[1, k, j] / strength
                scale = SCALE + (sums[2, k, j] - strength * centre * centre) / 2
                state[2, k, j] = scale / rng.standard_gamma(SHAPE + sums[0, k, j] / 2)
                state[1, k, j] = centre + np.sqrt(state[2, k, j] / strength) * rng.standard_normal()
        for k in range(count):
            state[0, k, 0] /= total
    return best, label
