"""Algorithm 1 of Wang et al. on a user's own log density."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from asknext.contracts.covariances import Belief
from asknext.covariance.choice import Precision, choose
from asknext.data.roles import Patterns
from asknext.models.draws.density import Density, Function
from asknext.models.draws.model import Draws
from asknext.models.draws.sample import sample_of
from asknext.support.errors import InputError, MatrixError, warn
from asknext.support.runtime import progress

_MOST_HESSIANS = 1000


class LogDensity(Draws):
    """A posterior known by its log density as well as its draws, which adds the criteria cramer-rao and laplace.

    The bound holds on the scale of the draws, and needs a density that vanishes at the edge of its support.

    Parameters
    ----------
    log_density
        Takes one draw: a vector, or a dict of arrays if the draws are named arrays. It need not be normalised.
    draws
        From the posterior, in any form that `Draws` takes.
    gradient, hessian
        Take a draw, and return the derivatives of the log density in the order of `items`. With neither, JAX derives
        them. With only a gradient, the information is its mean outer product, which also holds where it has jumps.
    nuisance
        Name patterns for parameters that neither matter nor can be measured.
    options
        As for `Draws`.
    """

    def __init__(
        self,
        log_density: Function,
        draws: Any,
        *,
        gradient: Function | None = None,
        hessian: Function | None = None,
        nuisance: Patterns = (),
        **options: Any,
    ) -> None:
        sample = sample_of(draws, nuisance=nuisance, **options)
        if sample.table.predictive or not sample.table.whole:
            raise InputError("a log density needs finite draws of all its parameters, and of nothing else")
        density = Density.of(sample.table, log_density, gradient, hessian)
        self._hold(replace(sample, density=density))

    @property
    def default_criterion(self) -> str:
        return "cramer-rao"

    def expected_information(self) -> Belief:
        (_, slope, curvature), draws = self._density, self._prior.table.values
        shares = self._prior.table.shares
        if curvature:
            some = range(0, len(draws), -(-len(draws) // _MOST_HESSIANS))
            total = sum(shares[at] * np.asarray(curvature(draws[at]), float) for at in progress(some, "Hessians"))
            return self._inverse(-total / shares[some].sum())
        assert slope
        slopes = np.array([slope(x) for x in progress(draws, "Gradients")], float)
        return self._inverse(slopes.T * shares @ slopes)

    def information_at_mode(self) -> Belief:
        (value, slope, curvature), draws = self._density, self._prior.table.values
        start, scale = max(draws[:: -(-len(draws) // 200)], key=lambda x: float(value(x))), draws.std(axis=0)
        jacobian = slope and (lambda z: -scale * np.asarray(slope(start + scale * z), float))
        found = scipy.optimize.minimize(
            lambda z: -float(value(start + scale * z)), np.zeros(len(start)), jac=jacobian, method="L-BFGS-B"
        )
        if np.abs(found.x).max() > 10:
            warn("the mode lies far from the draws, as it often does in hierarchical models; prefer cramer-rao")
        mode = start + scale * found.x
        if curvature:
            return self._inverse(-np.asarray(curvature(mode), float))
        assert slope
        differences = [np.subtract(slope(mode - h), slope(mode + h)) / (2 * h.sum()) for h in np.diag(1e-4 * scale)]
        return self._inverse(np.array(differences))

    @property
    def _density(self) -> Density:
        assert self._prior.density
        return self._prior.density

    def _inverse(self, information: Any) -> Belief:
        if np.shape(information) != (len(self.items),) * 2 or not np.isfinite(information).all():
            raise InputError(
                f"the derivatives must be finite, with an entry for each of the {len(self.items)} parameters"
            )
        scaled = (information + information.T) / 2 * np.outer(self._prior.unit, self._prior.unit)
        try:
            (covariance := choose(Precision(scaled), "dense")).variances()
        except MatrixError:
            raise InputError(
                "the information is not positive definite; check that the function is the log density of these draws "
                "and not its negative, or use more draws, or best-linear"
            ) from None
        return Belief.given(covariance, self._scaled_known)
