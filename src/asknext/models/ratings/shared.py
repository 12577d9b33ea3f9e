"""The error that a whole crowd shares, learnt from true values.

With φ the crowd's answer, the truth is θ = φ + Zc + τε. The columns of Z are the ways in which a crowd errs on
all items at once, and ε is an error of each item that all its workers make. The scales of c and of ε are unknown.
The posterior averages over a grid of them, on which everything else is Gaussian.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.special import softmax

from asknext.covariance.low_rank import LowRank
from asknext.models.ratings.consensus import Consensus
from asknext.models.ratings.grid import Grid
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Mask


class _Fit(NamedTuple):
    """Given one own point, with B the covariance of the known values apart from Zc."""

    log_weights: Floats  # of the common points
    mean: Floats  # of (α, c), where α = B⁻¹(known − φ − Zc)
    second_moment: Floats  # of (α, c), less B⁻¹ in the block of α


@dataclass(frozen=True, eq=False)
class SharedErrors:
    """The posterior of θ. It costs O(K³) for K known values, and no further sampling."""

    consensus: Consensus
    grid: Grid
    known: Known

    @property
    def mean(self) -> Floats:
        return self._moments[1]

    @property
    def covariance(self) -> LowRank:
        return self._moments[2]

    @property
    def shares(self) -> Floats:
        """The posterior probability of each (own, common) pair of points."""
        return self._moments[0]

    @property
    def typical_share(self) -> float:
        """The typical size of the errors over their root mean square, which a few vast scales can dominate."""
        squared, shares = self.grid.own + self.consensus.variances.mean(), self.shares.sum(axis=1)
        return float(np.sqrt(np.exp(shares @ np.log(squared)) / (shares @ squared)))

    def at(self, phi: LowRank, own: Floats, common: Floats) -> tuple[Floats, LowRank]:
        """The mean and covariance of θ for fixed scales, given that covariance of φ."""
        prior = LowRank(phi.diagonal + own, self._basis(phi), block_diag(phi.core, np.diag(common)))
        covariance, shift = prior.condition(self.known.index, self.known.noise)
        assert isinstance(covariance, LowRank)
        return self.grid.centre + shift(self._surprise), covariance

    def at_mean_information(self, phi: LowRank) -> LowRank:
        own = sum(share / self.grid.own_variance(point) for point, share in enumerate(self.shares.sum(axis=1)))
        return self.at(phi, 1 / np.asarray(own), 1 / np.tensordot(self.shares, 1 / self.grid.common))[1]

    def at_mode(self, phi: LowRank) -> LowRank:
        own, common = np.unravel_index(self.shares.argmax(), self.shares.shape)
        return self.at(phi, self.grid.own_variance(int(own)), self.grid.common[own, common])[1]

    def typical_points(self, count: int) -> list[tuple[Floats, Floats]]:
        """Evenly spaced quantiles of the posterior over the grid, as own and common variances."""
        flat = np.searchsorted(np.cumsum(self.shares), (np.arange(count) + 0.5) / count)
        points = zip(*np.unravel_index(flat, self.shares.shape), strict=True)
        return [(self.grid.own_variance(own), self.grid.common[own, common]) for own, common in points]

    def own_variances(self, count: int) -> Floats:
        """Typical values of the covariance's diagonal part, whose mean it holds."""
        own = self.consensus.covariance.diagonal + np.array([own for own, _ in self.typical_points(count)])
        return np.where(self._unknown, own, self.covariance.diagonal)

    @property
    def _unknown(self) -> Mask:
        return ~self.known.mask(len(self.grid.features))

    @property
    def _surprise(self) -> Floats:
        return self.known.value - self.grid.centre[self.known.index]

    def _basis(self, phi: LowRank) -> Floats | sp.csr_array:
        if sp.issparse(phi.basis):
            return sp.hstack([phi.basis, sp.csr_array(self.grid.features)], format="csr")
        return np.hstack([phi.basis, self.grid.features])

    @cached_property
    def _moments(self) -> tuple[Floats, Floats, LowRank]:
        phi, known, grid = self.consensus.covariance, self.known, self.grid
        cross = phi.basis[known.index] @ phi.core
        fixed = phi.basis[known.index] @ cross.T + np.diag(phi.diagonal[known.index] + known.noise)

        ways = grid.features.shape[1]
        # Running averages, so that only one K × K matrix is held.
        log_weights, log_total = [], -np.inf
        mean, second = np.zeros(len(known) + ways), np.zeros((len(known) + ways,) * 2)
        for point in range(len(grid.own)):
            fit = self._fit(fixed + np.diag(grid.own_variance(point)[known.index]), grid.common[point])
            log_weights.append(fit.log_weights + grid.log_own[point])
            log_total = np.logaddexp(log_total, log_point := np.logaddexp.reduce(log_weights[-1]))
            mean += np.exp(log_point - log_total) * (fit.mean - mean)
            second += np.exp(log_point - log_total) * (fit.second_moment - second)
        shares, spread = softmax(log_weights), second - np.outer(mean, mean)

        causes, basis = block_diag(cross, np.eye(ways)), self._basis(phi)
        core = block_diag(phi.core, np.zeros((ways, ways))) + causes.T @ spread @ causes
        theta = grid.centre + basis @ (mean @ causes)
        theta[known.index] = known.value - known.noise * mean[: len(known)]
        own = phi.diagonal + np.bincount(grid.shape, shares.sum(axis=1) * grid.own) @ grid.shapes
        own[known.index] = known.noise + known.noise**2 * spread.diagonal()[: len(known)]
        return shares, theta, LowRank(own, sp.diags_array(self._unknown * 1.0) @ basis, core)

    def _fit(self, among_known: Floats, common: Floats) -> _Fit:
        """Average over the common points by Woodbury's identity, at one small inverse each."""
        features, surprise = self.grid.features[self.known.index], self._surprise
        factor, ways = cho_factor(among_known), features.shape[1]
        inverse = cho_solve(factor, np.eye(len(surprise)))
        pulled = inverse @ features
        covariances = np.linalg.inv(features.T @ pulled + np.eye(ways) / common[:, None])
        means = covariances @ (surprise @ pulled)
        misfit = surprise @ inverse @ surprise - means @ (surprise @ pulled)
        volume = np.log(common).sum(axis=1) - np.linalg.slogdet(covariances)[1] + 2 * np.log(factor[0].diagonal()).sum()
        log_weights = self.grid.log_common - (misfit + volume) / 2

        shares = softmax(log_weights)
        c = shares @ means
        c_spread = np.tensordot(shares, covariances, 1) + (means - c).T * shares @ (means - c)
        lift = np.vstack([-pulled, np.eye(ways)])
        mean = np.r_[inverse @ surprise, np.zeros(ways)] + lift @ c
        second = np.outer(mean, mean) + lift @ c_spread @ lift.T - block_diag(inverse, np.zeros((ways, ways)))
        return _Fit(log_weights, mean, second)
