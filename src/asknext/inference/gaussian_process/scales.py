"""A kernel's scales and nugget given Gaussian values, by Laplace's approximation in their logarithms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import softmax

from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.kernels import KernelSum, Scales
from asknext.support.arrays import Floats
from asknext.support.runtime import serial_blas

# The prior variance of the level, for values whose own is 1. It is as good as flat.
FLAT = 100.0
_LEAST_NUGGET, _FURTHEST = 1e-6, 10
# The values can narrow only so many directions by much, and each costs two gradients to find.
_DIRECTIONS = 32


@dataclass(frozen=True, eq=False)
class ScaleFit:
    """The prior is log-normal about the `kernel`'s own scales and the `nugget`, and a point holds the standard scores.

    A point's parts are the nugget, the variances, the rates and the relevances, whose mean is kept at 1. The columns
    of `values` are worth so many independent `outputs`.
    """

    kernel: KernelSum
    nugget: float
    values: Floats
    noise: Floats
    outputs: float = 1.0

    def at(self, point: Floats) -> tuple[Scales, float]:
        """The factors on the kernel's scales, and the nugget."""
        count = len(self.kernel.parts)
        nugget, variance, rate, logs = np.split(
            self._sds * point.clip(-_FURTHEST, _FURTHEST), [1, 1 + count, 1 + 2 * count]
        )
        factors = Scales(np.exp(variance), np.exp(rate), len(logs) * softmax(logs) if len(logs) else logs)
        return factors, float(self.nugget * np.exp(nugget[0]) + _LEAST_NUGGET)

    def misfit(self, point: Floats) -> tuple[float, Floats]:
        """The negative log posterior, and its gradient."""
        factors, nugget = self.at(point)
        gram, gradient = self.kernel.rescaled(factors).differentiated()
        root, failed = lapack.dpotrf(gram + FLAT + np.diag(self.noise + nugget), lower=True)
        if failed:
            return np.inf, point
        inverse = lapack.dpotri(root, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        weights = inverse @ self.values
        misfit = np.vdot(weights, self.values) / 2 + self.outputs * np.log(root.diagonal()).sum()
        slope = gradient(outer := (self.outputs * inverse - weights @ weights.T) / 2)
        relevance = slope.relevance - factors.relevance * slope.relevance.sum() / max(len(slope.relevance), 1)
        slopes = np.r_[outer.trace() * (nugget - _LEAST_NUGGET), slope.variance, slope.rate, relevance]
        return float(misfit + point @ point / 2), self._sds * slopes + point

    @cached_property
    def mode(self) -> Floats:
        start = np.zeros(len(self._sds))
        if not self.values.any():
            return start
        with serial_blas():
            return np.asarray(minimize(self.misfit, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x)

    @cached_property
    def log_evidence(self) -> float:
        return -self.misfit(self.mode)[0] - float(np.log(self._curvature[0]).sum()) / 2 if self.values.any() else 0.0

    def draws(self, pairs: int, rng: np.random.Generator) -> Floats:
        """In opposite pairs about the mode."""
        (curvatures, axes), normal = self._curvature, rng.standard_normal((pairs, len(self.mode)))
        normal += (normal @ axes) * (curvatures**-0.5 - 1) @ axes.T
        return self.mode + np.r_[normal, -normal]

    @cached_property
    def _curvature(self) -> tuple[Floats, Floats]:
        """The Hessian's leading eigenvalues and axes. No direction is taken to be wider than under the prior."""
        size, slope = len(self.mode), self.misfit(self.mode)[1]

        def excess(axes: Floats) -> Floats:
            return np.array([(self.misfit(self.mode + 1e-4 * axis)[1] - slope) / 1e-4 - axis for axis in axes.T]).T

        with serial_blas():
            sketch = np.random.default_rng(0).standard_normal((size, _DIRECTIONS))
            basis = np.eye(size) if size <= 2 * _DIRECTIONS else np.linalg.qr(excess(sketch))[0]
            values, turn = np.linalg.eigh(basis.T @ excess(basis))
        return 1 + np.maximum(values, 0), basis @ turn

    @cached_property
    def _sds(self) -> Floats:
        usual, parts = constants.SCALE_SD, self.kernel.parts
        rates = [part.rate_sd or usual for part in parts]
        return np.r_[np.full(1 + len(parts), usual), rates, np.full(len(self.kernel.relevance), constants.RELEVANCE_SD)]
