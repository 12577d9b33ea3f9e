"""The Bayes risk of a mixture of Gaussians, in which the inner inference is exact."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import softmax

from asknext.contracts.covariances import Covariance
from asknext.problem.design import Design
from asknext.support.arrays import Floats

_DRAWS = 256
_RIDGE = 1e-12


class MixtureRisk:
    """Called with items, estimates the expected weighted variance that is left once they are measured.

    Only the doubt about the component needs draws. With one component the result is exact.
    """

    def __init__(
        self, shares: Floats, means: Floats, covariances: Sequence[Covariance], design: Design, rng: np.random.Generator
    ) -> None:
        self._shares, self._means, self._design = shares, means, design
        self._variances = np.array([covariance.variances() for covariance in covariances])
        self._source = np.searchsorted(np.cumsum(shares)[:-1], (np.arange(_DRAWS) + 0.5) / _DRAWS)
        self._seed = int(rng.integers(2**63))
        size = means.shape[1]
        self._columns = cache(lambda item: np.array([c.multiply(np.eye(1, size, item)[0]) for c in covariances]))

    def __call__(self, items: list[int]) -> float:
        weight, count = self._design.weight, len(items)
        columns = np.stack([self._columns(item) for item in items], axis=1) if items else self._means[:, None][:, :0]
        ridge = _RIDGE * (self._variances[:, items] + self._variances.mean())
        root = np.linalg.cholesky(columns[:, :, items] + np.eye(count) * (self._design.noise[items] + ridge)[:, None])
        explained = np.linalg.solve(root, columns)
        within = (self._variances - (explained**2).sum(axis=1)) @ weight

        # The rows of a generator's output do not depend on how many follow, so longer lists extend the same draws.
        normal = np.random.default_rng(self._seed).standard_normal((count, _DRAWS))
        values = self._means[self._source][:, items] + np.einsum("dij,jd->di", root[self._source], normal)
        whitened = np.linalg.inv(root) @ (values.T - self._means[:, items, None])
        log_scale = np.log(self._shares) - np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        belonging = softmax(log_scale[:, None] - 0.5 * (whitened**2).sum(axis=1), axis=0)
        # Each component's mean is a combination of a few rows, so their Gram matrix gives every distance.
        rows = np.concatenate([(self._means - self._shares @ self._means)[:, None], explained], axis=1)
        mix = np.concatenate([np.ones((len(rows), 1, _DRAWS)), whitened], axis=1)
        each = (mix * ((rows * weight) @ rows.swapaxes(1, 2) @ mix)).sum(axis=1)
        flat, blend = rows.reshape(-1, rows.shape[2]), (mix * belonging[:, None]).reshape(-1, _DRAWS)
        between = (belonging * each).sum() - (blend * ((flat * weight) @ flat.T @ blend)).sum()
        return float(self._shares @ within + between / _DRAWS)
