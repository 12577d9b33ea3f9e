"""Mixtures with diagonal and with full covariances. A missing cell is NaN, and is integrated out.

Arrays put the component first, so that sums over a few components run along whole rows of memory.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import gammaln

from asknext.support.arrays import Floats

# The prior ranges of a mean and of a log standard deviation, on standardised columns.
MEAN_RANGE, LOG_SD_RANGE = 4.0, 2.3
# A fraction of an imaginary row, which keeps a component from collapsing onto a point.
_PSEUDO_ROWS = 0.05
_LOG_2PI = np.log(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Mixture(ABC):
    """A Gaussian mixture.

    Attributes
    ----------
    weights, means, covariances
        Shapes (K,), (K, d), and (K, d) if diagonal or (K, d, d) if full.
    length
        The message length of the rows that it was fitted to, in nats. Only differences between models mean anything.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    length: float = np.nan
    form: ClassVar[str]

    def score_samples(self, rows: Any) -> Floats:
        """The log density of each of the `rows`, under scikit-learn's name for it."""
        return normalise(self.log_joint(self.prepare(np.asarray(rows, float))))

    def predict_proba(self, rows: Any) -> Floats:
        """The probability that each of the `rows` belongs to each component, with shape (n, K)."""
        normalise(shares := self.log_joint(self.prepare(np.asarray(rows, float))))
        return shares.T

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw `count` rows. Here `rng` must be a generator."""
        component = rng.choice(len(self.weights), count, p=self.weights)
        roots, normal = np.linalg.cholesky(self.matrices), rng.standard_normal((count, self.means.shape[1]))
        return self.means[component] + np.einsum("nij,nj->ni", roots[component], normal)

    def model_length(self, rows: float) -> float:
        """The cost of stating the parameters (MML87, with the information given each row's class)."""
        count, sizes = len(self.weights), rows * self.weights[:, None]
        structure = count * np.log(2) - gammaln(count + 1) - gammaln(count)
        shares = (count - 1) / 2 * (np.log(rows / 12) + 1) - np.log(self.weights).sum() / 2
        principal = self.covariances if self.covariances.ndim == 2 else np.linalg.eigvalsh(self.covariances)
        means = np.log1p(sizes * MEAN_RANGE**2 / (12 * principal)) / 2
        return float(structure + shares + (means + np.log1p(sizes * LOG_SD_RANGE**2 / 6) / 2 + 1).sum())

    def in_units(self, centre: Floats, scale: Floats) -> Self:
        spread = scale**2 if self.covariances.ndim == 2 else np.outer(scale, scale)
        return replace(self, means=centre + scale * self.means, covariances=self.covariances * spread)

    @property
    @abstractmethod
    def matrices(self) -> Floats: ...

    @staticmethod
    @abstractmethod
    def prepare(rows: Floats) -> Any:
        """Whatever of the rows can be reused from one iteration to the next."""

    @abstractmethod
    def log_joint(self, prepared: Any) -> Floats:
        """log p(row, component), with shape (K, rows)."""

    @abstractmethod
    def statistics(self, prepared: Any, shares: Floats) -> Floats:
        """Sufficient statistics, one row for each component, which add over chunks. The first column is its size."""

    @classmethod
    @abstractmethod
    def maximise(cls, statistics: Floats, floor: Floats) -> Self: ...

    @abstractmethod
    def _component_scores(self, rows: Floats) -> Floats:
        """The gradient of each component's log density, up to a linear map, with shape (rows, K, parameters)."""

    def scores(self, rows: Floats) -> Floats:
        """The gradient of the mixture's log density in its parameters, up to an invertible affine map."""
        shares = self.predict_proba(rows)
        return np.hstack([shares, (shares[:, :, None] * self._component_scores(rows)).reshape(len(rows), -1)])


def normalise(log_joint: Floats) -> Floats:
    """Turn log joint densities into shares, in place, and return each row's log density."""
    peak = log_joint.max(axis=0)
    np.exp(np.maximum(np.subtract(log_joint, peak, out=log_joint), -80, out=log_joint), out=log_joint)
    total = log_joint.sum(axis=0)
    log_joint /= total
    return peak + np.log(total)


def _under_ones(rows: Floats) -> Floats:
    return np.ascontiguousarray(np.vstack([np.ones(len(rows)), rows.T]))


def _weights(sizes: Floats) -> Floats:
    return (sizes + 0.5) / (sizes + 0.5).sum()


@dataclass(frozen=True, eq=False)
class DiagonalMixture(Mixture):
    """K Gaussians over d columns, which are independent within each.

    The log density is linear in (1, x, x², seen), so each half of an EM step is one matrix product.

    Attributes
    ----------
    weights, means, covariances
        Shapes (K,), (K, d) and (K, d).
    length
        The message length of the rows that it was fitted to, in nats. Only differences between models mean anything.
    form
        "diagonal".
    """

    form: ClassVar[str] = "diagonal"

    @property
    def matrices(self) -> Floats:
        return self.covariances[:, :, None] * np.eye(self.means.shape[1])

    @staticmethod
    def prepare(rows: Floats) -> Floats:
        gaps = np.isnan(rows.T)
        x = np.where(gaps, 0, rows.T) if gaps.any() else rows.T
        return np.vstack([np.ones((1, len(rows))), x, x * x, *([gaps] if gaps.any() else [])])

    def log_joint(self, prepared: Floats) -> Floats:
        precision = 1 / self.covariances
        constants = (np.log(precision) - _LOG_2PI - self.means**2 * precision) / 2
        offset = np.log(self.weights) + constants.sum(axis=1)
        coefficients = np.c_[offset, self.means * precision, -precision / 2, -constants]
        return coefficients[:, : len(prepared)] @ prepared

    def statistics(self, prepared: Floats, shares: Floats) -> Floats:
        statistics = np.zeros((len(shares), 1 + 3 * self.means.shape[1]))
        statistics[:, : len(prepared)] = shares @ prepared.T
        return statistics

    @classmethod
    def maximise(cls, statistics: Floats, floor: Floats) -> Self:
        first, second, missing = np.split(statistics[:, 1:], 3, axis=1)
        seen = np.maximum(statistics[:, :1] - missing, 0) + 1e-9
        means = first / seen
        variances = (np.maximum(second - first * means, 0) + _PSEUDO_ROWS) / (seen + _PSEUDO_ROWS)
        return cls(_weights(statistics[:, 0]), means, np.maximum(variances, floor))

    def _component_scores(self, rows: Floats) -> Floats:
        z = (rows[:, None] - self.means) / np.sqrt(self.covariances)
        return np.nan_to_num(np.concatenate([z, z * z - 1], axis=2), copy=False)


@dataclass(frozen=True, eq=False)
class FullMixture(Mixture):
    """K Gaussians over d columns, each with a full covariance. Rows with the same gaps are handled together.

    Attributes
    ----------
    weights, means, covariances
        Shapes (K,), (K, d) and (K, d, d).
    length
        The message length of the rows that it was fitted to, in nats. Only differences between models mean anything.
    form
        "full".
    """

    form: ClassVar[str] = "full"

    @property
    def matrices(self) -> Floats:
        return self.covariances

    def model_length(self, rows: float) -> float:
        """Each correlation has range 2, and information 1 for each row."""
        pairs = self.means.shape[1] * (self.means.shape[1] - 1) / 2
        return super().model_length(rows) + pairs * float((np.log1p(rows * self.weights / 3) + 1).sum()) / 2

    @staticmethod
    def prepare(rows: Floats) -> list[tuple[Any, Any, Floats]]:
        """For each pattern of gaps: its rows, its seen columns, and 1 over its cells, one row to a column."""
        gaps = np.isnan(rows)
        if not gaps.any():
            return [(slice(None), ~gaps[0], _under_ones(rows))]
        patterns, which = np.unique(gaps, axis=0, return_inverse=True)
        groups = np.split(np.argsort(which.ravel(), kind="stable"), np.cumsum(np.bincount(which.ravel()))[:-1])
        return [(at, ~gap, _under_ones(rows[at][:, ~gap])) for at, gap in zip(groups, patterns, strict=True)]

    def _marginals(self, prepared: list[tuple[Any, Any, Floats]]) -> Iterator[tuple[Any, Any, Floats, Floats]]:
        """Adds the inverse Cholesky factor of each component's seen block."""
        for at, seen, cells in prepared:
            yield at, seen, cells, np.linalg.inv(np.linalg.cholesky(self.covariances[:, seen][:, :, seen]))

    def log_joint(self, prepared: list[tuple[Any, Any, Floats]]) -> Floats:
        joint = np.empty((len(self.weights), sum(cells.shape[1] for *_, cells in prepared)))
        for at, seen, cells, root in self._marginals(prepared):
            z = np.dstack([-root @ self.means[:, seen, None], root]) @ cells
            offset = np.log(self.weights) + np.log(np.diagonal(root, 0, 1, 2)).sum(axis=1) - seen.sum() * _LOG_2PI / 2
            joint[:, at] = offset[:, None] - np.einsum("kin,kin->kn", z, z) / 2
        return joint

    def statistics(self, prepared: list[tuple[Any, Any, Floats]], shares: Floats) -> Floats:
        count, columns = self.means.shape
        moments = np.zeros((count, columns + 1, columns + 1))
        for at, seen, cells, root in self._marginals(prepared):
            # The expected whole row is an affine function of its seen cells.
            slope = self.covariances[:, :, seen] @ root.swapaxes(1, 2) @ root
            fill = np.zeros((count, columns + 1, len(cells)))
            fill[:, 0, 0], fill[:, 1:, 1:] = 1, slope
            fill[:, 1:, :1] = self.means[:, :, None] - slope @ self.means[:, seen, None]
            own = np.array([cells * share @ cells.T for share in shares[:, at]])
            moments += fill @ own @ fill.swapaxes(1, 2)
            moments[:, 1:, 1:] += own[:, :1, :1] * (self.covariances - slope @ self.covariances[:, seen])
        return moments.reshape(count, -1)

    @classmethod
    def maximise(cls, statistics: Floats, floor: Floats) -> Self:
        moments = statistics.reshape(len(statistics), len(floor) + 1, -1)
        sizes, scale = np.maximum(moments[:, :1, :1], 0) + 1e-9, np.sqrt(np.outer(floor, floor))
        means = moments[:, 1:, :1] / sizes
        scatter = moments[:, 1:, 1:] - sizes * means * means.swapaxes(1, 2) + _PSEUDO_ROWS * np.eye(len(floor))
        values, axes = np.linalg.eigh(scatter / (sizes + _PSEUDO_ROWS) / scale)
        covariances = axes * np.maximum(values, 1)[:, None] @ axes.swapaxes(1, 2) * scale
        return cls(_weights(sizes[:, 0, 0]), means[:, :, 0], covariances)

    def _component_scores(self, rows: Floats) -> Floats:
        count, columns = self.means.shape
        i, j = np.triu_indices(columns)
        scores, whole = np.empty((len(rows), count, columns + len(i))), np.linalg.cholesky(self.covariances)
        for at, seen, cells, root in self._marginals(self.prepare(rows)):
            lift = (root @ whole[:, seen]).swapaxes(1, 2)
            z, expected = lift @ root @ (cells[1:] - self.means[:, seen, None]), lift @ lift.swapaxes(1, 2)
            scores[at] = np.concatenate([z, z[:, i] * z[:, j] - expected[:, i, j, None]], axis=1).transpose(2, 0, 1)
        return scores


FORMS: dict[str, type[Mixture]] = {"diagonal": DiagonalMixture, "full": FullMixture}
