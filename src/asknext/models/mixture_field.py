"""A posterior that is a mixture of Gaussians (Wang et al., section 6.1.1)."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy.special import softmax

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.choice import Precision, choose
from asknext.covariance.dense import Dense
from asknext.covariance.validation import symmetric
from asknext.data.items import Items
from asknext.data.naming import unique_names
from asknext.engine.forecast import linear_forecast
from asknext.inference.gaussian_mixture import MixtureRisk
from asknext.inference.surprise import check_known
from asknext.models.base import BaseModel
from asknext.problem.design import Design
from asknext.problem.outcomes import Numbers
from asknext.support.arrays import Floats, Seed, fixed_seed
from asknext.support.errors import InputError

_DRAWS = 2000


class _Components(NamedTuple):
    shares: Floats
    means: Floats
    covariances: Floats


class _MixturePrior(NamedTuple):
    parts: _Components
    seed: int


class MixtureField(BaseModel[Numbers, _MixturePrior]):
    """Items that follow one of several Gaussians. Conditioning is exact, so bounds can be set beside the true risk.

    The forecast is the risk of the best linear predictor: a ceiling.

    Parameters
    ----------
    weights, means, covariances
        Of the K components over n items, with shapes (K,), (K, n) and (K, n, n).
    items
        Names for the items. By default, positions from 0.
    """

    default_criterion: ClassVar[str] = "best-linear"

    def __init__(
        self,
        weights: Sequence[float],
        means: Any,
        covariances: Sequence[Any],
        *,
        items: Iterable[Any] | None = None,
        rng: Seed = 0,
    ) -> None:
        matrices = np.array([symmetric(each, "covariance") for each in covariances])
        shares, centres = np.array(weights, float), np.array(means, float)
        if centres.shape != matrices.shape[:2] or shares.shape != (len(matrices),) or not (shares > 0).all():
            raise InputError("give a positive weight, a mean and a covariance for each component")
        if min(np.linalg.eigvalsh(each)[0] for each in matrices) <= 0:
            raise InputError("each component's covariance must be positive definite")
        catalogue = Items(unique_names(items, matrices.shape[1])).known_by_matrix(matrices[0].diagonal(), centres[0])
        super().__init__(catalogue, Numbers(), _MixturePrior(_Components(shares, centres, matrices), fixed_seed(rng)))

    def predict(self) -> pd.DataFrame:
        """The exact means and standard deviations, with normal intervals."""
        shares, means, _ = self._parts
        return self.outcome.table(self.items, shares @ means, self._belief.covariance.variances(), self.known)

    def forecast(self, proposal: Proposal) -> Forecast:
        return linear_forecast(self._belief, proposal, "bound")

    def covariance(self) -> Belief:
        return self._belief

    def expected_information(self) -> Belief:
        """The Hessian is the mean of the components' precisions, less the covariance of their gradients."""
        (shares, means, roots), rng = self._free_parts, np.random.default_rng(self._prior.seed)
        source = rng.choice(len(shares), _DRAWS, p=shares)
        draws = np.vstack([
            mean + np.linalg.solve(root.T, rng.standard_normal((len(mean), np.count_nonzero(source == k)))).T
            for k, (mean, root) in enumerate(zip(means, roots, strict=True))
        ])  # fmt: skip
        return self._inverse(self._mean_hessian(draws)[0])

    def information_at_mode(self) -> Belief:
        _, means, roots = self._free_parts
        precisions, modes = roots @ roots.swapaxes(1, 2), []
        for x in means:
            for _ in range(50):
                belonging = softmax(self._log_joint(x[None])[0][:, 0])
                pull = np.einsum("k,kij,kj->i", belonging, precisions, means)
                before, x = x, np.linalg.solve(np.tensordot(belonging, precisions, 1), pull)
                if np.allclose(x, before):
                    break
            modes.append(self._mean_hessian(x[None]))
        return self._inverse(max(modes, key=lambda mode: mode[1])[0])

    def nested_risk(self, design: Design, rng: np.random.Generator) -> Callable[[list[int]], float]:
        shares, means, covariances = self._parts
        return MixtureRisk(shares, means, [Dense(each) for each in covariances], design, rng)

    def _log_joint(self, x: Floats) -> tuple[Floats, Floats]:
        """For each component and row: log p up to a constant, and the gradient of the component's log density."""
        shares, means, roots = self._free_parts
        z = (x - means[:, None]) @ roots
        offset = np.log(shares) + np.log(np.diagonal(roots, 0, 1, 2)).sum(axis=1)
        return offset[:, None] - (z**2).sum(axis=2) / 2, -z @ roots.swapaxes(1, 2)

    def _mean_hessian(self, x: Floats) -> tuple[Floats, float]:
        """Of −log p over the rows, with their mean log density."""
        (shares, _, roots), (joint, slopes) = self._free_parts, self._log_joint(x)
        belonging = softmax(joint, axis=0)[:, :, None]
        spread = (np.sqrt(belonging) * (slopes - (belonging * slopes).sum(axis=0))).reshape(-1, x.shape[1])
        average = np.tensordot(shares if len(x) > 1 else belonging[:, 0, 0], roots @ roots.swapaxes(1, 2), 1)
        return average - spread.T @ spread / len(x), float(np.logaddexp.reduce(joint).mean())

    def _inverse(self, information: Floats) -> Belief:
        inverse, of_free = np.zeros((len(self.items),) * 2), choose(Precision(information), "dense")
        inverse[np.ix_(self._free, self._free)] = of_free.multiply(np.eye(of_free.size))
        return Belief.over_items(choose(inverse))

    @property
    def _free(self) -> np.ndarray:
        return np.setdiff1d(np.arange(len(self.items)), self.known.index[self.known.noise == 0])

    @cached_property
    def _free_parts(self) -> _Components:
        """Over the items not exactly known, with the Cholesky factors of the precisions for covariances."""
        (shares, means, covariances), free = self._parts, self._free
        return _Components(shares, means[:, free], np.linalg.cholesky(np.linalg.inv(covariances[:, free][:, :, free])))

    @cached_property
    def _parts(self) -> _Components:
        known, logs, means, covariances = self.known, [], [], []
        for share, mean, covariance in zip(*self._prior.parts, strict=True):
            posterior, shift = Dense(covariance).condition(known.index, known.noise)
            among = covariance[np.ix_(known.index, known.index)] + np.diag(known.noise)
            surprise = known.value - mean[known.index]
            logs.append(
                np.log(share) + (scipy.stats.multivariate_normal.logpdf(surprise, cov=among) if len(known) else 0)
            )
            means.append(mean + shift(surprise))
            covariances.append(posterior.matrix)  # type: ignore[attr-defined]
        _, mean, covariance = (part[np.argmax(logs)] for part in self._prior.parts)
        check_known(Dense(covariance), mean, known, self.items)
        return _Components(np.maximum(softmax(logs), 1e-300), np.array(means), np.array(covariances))

    @cached_property
    def _belief(self) -> Belief:
        shares, means, covariances = self._parts
        apart = np.where(np.isin(np.arange(means.shape[1]), self._free), means - shares @ means, 0)
        return Belief.over_items(choose(np.tensordot(shares, covariances, 1) + apart.T * shares @ apart))
