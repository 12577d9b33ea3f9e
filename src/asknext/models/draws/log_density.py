"""Algorithm 1 of Wang et al. on a user's own log density."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize

from asknext.contracts.covariances import Belief
from asknext.covariance.choice import Precision, choose
from asknext.models.draws.model import Draws, Patterns
from asknext.models.draws.table import DrawTable, matching
from asknext.support.arrays import Floats
from asknext.support.errors import InputError, MatrixError, needs_extra, warn
from asknext.support.runtime import progress

Function = Callable[[Any], Any]
_MOST_HESSIANS = 1000


@dataclass(frozen=True, eq=False, repr=False, init=False)
class LogDensity(Draws):
    """A posterior known by its log density as well as its draws, which adds the criteria cramer-rao and laplace.

    The bound holds on the scale of the draws, and needs a density that vanishes at the edge of its support.

    Parameters
    ----------
    log_density
        Takes one draw: a vector, or a dict of arrays if the draws are named arrays. It need not be normalised.
    gradient, hessian
        Take a draw, and return the derivatives of the log density in the order of `items`. With neither, JAX derives
        them. With only a gradient, the information is its mean outer product, which also holds where it has jumps.
    nuisance
        Name patterns for parameters that neither matter nor can be measured.
    options
        As for `Draws`.
    """

    _functions: tuple[Function, Function | None, Function | None]
    default_criterion: ClassVar[str] = "cramer-rao"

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
        super().__init__(draws, **options)
        wanted = ~matching(self.items, nuisance or ())
        value = _on_vectors(log_density, self._table)
        slope, curvature = (function and _on_vectors(function, self._table) for function in (gradient, hessian))
        if not (slope or curvature):
            with needs_extra("jax", "deriving a log density"):
                import jax
            value, slope, curvature = jax.jit(value), jax.jit(jax.grad(value)), jax.jit(jax.hessian(value))
        self._set(
            _functions=(value, slope, curvature),
            _measurable=self._measurable & wanted,
            _targeted=self._targeted & wanted,
        )

    def expected_information(self) -> Belief:
        (_, slope, curvature), draws = self._functions, self._table.values
        if curvature:
            some = draws[:: -(-len(draws) // _MOST_HESSIANS)]
            return self._inverse(-sum(np.asarray(curvature(x), float) for x in progress(some, "Hessians")) / len(some))
        assert slope
        slopes = np.array([slope(x) for x in progress(draws, "Gradients")], float)
        return self._inverse(slopes.T @ slopes / len(slopes))

    def information_at_mode(self) -> Belief:
        (value, slope, curvature), draws = self._functions, self._table.values
        start, scale = max(draws[:: -(-len(draws) // 200)], key=lambda x: float(value(x))), draws.std(axis=0)
        jacobian = slope and (lambda z: -scale * np.asarray(slope(start + scale * z), float))
        found = minimize(
            lambda z: -float(value(start + scale * z)), np.zeros(len(start)), jac=jacobian, method="L-BFGS-B"
        )
        if np.abs(found.x).max() > 10:
            warn("the mode lies far from the draws, as it often does in hierarchical models; prefer cramer-rao")
        mode = start + scale * found.x
        if curvature:
            return self._inverse(-np.asarray(curvature(mode), float))
        assert slope
        return self._inverse(
            np.array([np.subtract(slope(mode - h), slope(mode + h)) / (2 * h.sum()) for h in np.diag(1e-4 * scale)])
        )

    def _inverse(self, information: Any) -> Belief:
        if np.shape(information) != (len(self.items),) * 2 or not np.isfinite(information).all():
            raise InputError(
                f"the derivatives must be finite, with an entry for each of the {len(self.items)} parameters"
            )
        scaled = (information + information.T) / 2 * np.outer(self._unit, self._unit)
        try:
            (covariance := choose(Precision(scaled), "dense")).variances()
        except MatrixError:
            raise InputError(
                "the information is not positive definite; check that the function is the log density of these draws "
                "and not its negative, or use more draws, or best-linear"
            ) from None
        return Belief.given(covariance, self._scaled_known)


def _on_vectors(function: Function, table: DrawTable) -> Function:
    if (shapes := table.shapes) is None:
        return function
    ends = np.cumsum([0, *(np.prod(shape, dtype=int) for shape in shapes.values())])

    def wrapped(x: Floats) -> Any:
        return function(
            {name: x[ends[i] : ends[i + 1]].reshape(shape) for i, (name, shape) in enumerate(shapes.items())}
        )

    return wrapped
