"""Probes nominate candidates, and exact columns decide among them."""

import numpy as np

from asknext.contracts.pairs import Pairs
from asknext.covariance.randomized.probes import DEFLATED, TIGHT, Operator, effort, probe, random_probes, squares
from asknext.support.arrays import Floats, Ints, ratio, unit_columns
from asknext.support.compiled import kernel
from asknext.support.runtime import in_parallel, require_memory, serial_blas

_BATCH, _KEPT = 16, 64
# Batches of exact columns: to begin with, and for each pick.
_FIRST_BATCHES, _BATCHES_PER_PICK = 4, 0.1875
_NOMINEES, _STRETCH = 3000, 8192


class ProbingTracker:
    """Tracks a covariance that is known only by its products. Its entries are estimates, and each pick's u is exact."""

    def __init__(self, operator: Operator, weights: Floats, pairs: Pairs) -> None:
        size, self._probes = len(weights), random_probes(len(weights))
        require_memory(
            size * (8 * (DEFLATED + self._probes) + 4 * _KEPT + 64 * _BATCH), "probing", "use a part of the problem"
        )
        self._operator, self._weights, self._pairs = operator, weights.astype(np.float32), pairs
        self._rng = np.random.default_rng(0)
        self._z, self._y = probe(operator, weights, self._rng)
        self.marginal = operator.diagonal(self._z)
        self.risk_error = float(np.std(self._weights @ self._z[:, DEFLATED:] ** 2, ddof=1) * np.sqrt(self._probes))
        self.variance, self.reach = squares(self._z), squares(self._y)
        # The probes err in the same way from one pick to the next, so what is once learnt of their error is kept.
        self._correction = ratio(self.variance, self.marginal)
        self._removed: list[np.ndarray] = []
        self._kept, self._columns = np.full(_KEPT, -1), np.zeros((_KEPT, size), np.float32)
        self._kept_reach, self._credit = np.zeros(_KEPT), float(_FIRST_BATCHES)

    def observe(self, coordinate: int, noise: float) -> Floats:
        slots = np.flatnonzero(self._kept == coordinate)
        column = (self._columns[slots[0]] if len(slots) else self._exact(np.array([coordinate]))[0]).astype(float)
        slope = column * ratio(1, column[coordinate] + noise)
        u, ones = slope * np.sqrt(max(column[coordinate] + noise, 0)), np.ones(DEFLATED + self._probes, np.float32)
        # Each draw is conditioned on its own measurement, noise included.
        measured = self._z[coordinate].copy()
        measured[DEFLATED:] += np.sqrt(noise / self._probes) * self._rng.choice([-1, 1], self._probes)
        self._removed.append(u.astype(np.float32))
        shares, reached = u[self._kept] * (self._kept >= 0), self._y[coordinate].copy()
        updates = [(self._columns, shares, self._removed[-1], self._weights, self._kept_reach)]
        for start in range(0, len(u), step := -(-len(u) // 4)):
            rows = slice(start, start + step)
            updates.append((self._z[rows], slope[rows], measured, ones, self.variance[rows]))
            updates.append((self._y[rows], slope[rows], reached, ones, self.reach[rows]))
        in_parallel(lambda update: _subtract_outer(*update), updates)
        self._kept[slots] = -1
        self.marginal -= u * u
        self._credit += min(_BATCHES_PER_PICK * effort(len(u)), 1)
        return u

    def across(self) -> Floats:
        z, y, products = self._z, self._y, self._pairs.products
        return np.array([products(lambda rows: (z[rows], z[rows])), products(lambda rows: (y[rows], y[rows]))])

    def rescored(self, noise: Floats, appeal: Floats, numerator: Floats | None = None) -> Floats:
        estimates = ratio(self.reach if numerator is None else numerator, self.variance + noise)
        while True:
            live = np.flatnonzero(self._kept >= 0)
            kept = self._kept[live]
            reach = self._kept_reach[live] if numerator is None else numerator[kept]
            exact = ratio(reach, self._columns[live, kept] + noise[kept])
            self._correction[kept] = ratio(exact, estimates[kept])
            gains = estimates * self._correction
            scores = gains * appeal
            best = scores[kept].max(initial=0)
            scores[kept] = 0
            if not scores.any() or (best > 0 and self._credit < 1):
                break
            self._credit = max(self._credit - 1, 0)
            worth = np.full(_KEPT, -1.0)
            worth[live] = exact * appeal[kept]
            with serial_blas():
                nominees = self._nominate(scores)
                slots = np.argsort(worth, kind="stable")[: len(nominees)]
                self._kept[slots], self._columns[slots] = nominees, (columns := self._exact(nominees))
                self._kept_reach[slots] = np.square(columns, out=columns) @ self._weights
        # The highest of many noisy estimates is sure to be too high, so none may outrank the best exact gain.
        if best > 0 and scores.max() >= best:
            gains *= 0.999 * best / scores.max()
        gains[kept] = exact
        return gains

    def _nominate(self, scores: Floats) -> Ints:
        """High scorers that differ from one another: neighbours share the probes' errors, and each other's gain."""
        count = min(_NOMINEES, int(np.count_nonzero(scores)))
        nominees = np.sort(np.argpartition(-scores, count - 1)[:count])
        directions, left, chosen = self._y[nominees], scores[nominees], []
        directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        for _ in range(min(_BATCH, count)):
            chosen.append(first := int(left.argmax()))
            left = left * (1 - 0.3 * (directions @ directions[first]) ** 2)
            left[first] = -np.inf
        return nominees[chosen]

    def _exact(self, coordinates: Ints) -> np.ndarray:
        """Columns of the current Σ, one to a row."""
        units = unit_columns(len(self._weights), coordinates)
        prior, columns = self._operator.multiply(units, TIGHT), np.empty(units.shape[::-1], np.float32)
        shares = np.reshape([u[coordinates] for u in self._removed], (-1, len(coordinates))).astype(np.float32)
        # A stretch at a time, so that the transposition stays in the cache.
        for start in range(0, len(units), _STRETCH):
            part = slice(start, start + _STRETCH)
            removed = np.array([u[part] for u in self._removed], np.float32).reshape(-1, len(prior[part]))
            columns[:, part] = prior[part].T - shares.T @ removed
        return columns


@kernel
def _subtract_outer(rows: np.ndarray, left: Floats, right: np.ndarray, weights: np.ndarray, squares: Floats) -> None:
    """rows −= left ⊗ right, and then the weighted sum of squares of each row, in one pass over memory."""
    for i in range(rows.shape[0]):
        factor, total = np.float32(left[i]), np.float32(0)
        for j in range(rows.shape[1]):
            rows[i, j] -= factor * right[j]
            total += weights[j] * rows[i, j] * rows[i, j]
        squares[i] = total
