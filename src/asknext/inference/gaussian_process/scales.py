"""A kernel's scales and nugget given Gaussian values, by Laplace's approximation in their logarithms."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy
from scipy.linalg import lapack, null_space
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

    A point's parts are the nugget, the variances, the rates, the grain and the relevances, whose mean is kept at 1.
    The columns of `values` are worth so many independent `outputs`. The search for the mode may be given a `start`.
    """

    kernel: KernelSum
    nugget: float
    values: Floats
    noise: Floats
    outputs: float = 1.0
    start: Floats | None = None

    def at(self, point: Floats) -> tuple[Scales, float]:
        """The factors on the kernel's scales, and the nugget."""
        count, basis = len(self.kernel.parts), _grains(self.kernel.grained)
        nugget, variance, rate, grain, logs = np.split(
            self._sds * point.clip(-_FURTHEST, _FURTHEST), np.cumsum([1, count, count, basis.shape[2]])
        )
        relevance = len(logs) * softmax(logs) if len(logs) else logs
        factors = Scales(np.exp(variance), np.exp(rate), relevance, basis @ grain)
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
        grain = _through_exponential(factors.grain, slope.grain) if self.kernel.grained else np.empty(0)
        slopes = np.r_[outer.trace() * (nugget - _LEAST_NUGGET), slope.variance, slope.rate, grain, relevance]
        return float(misfit + point @ point / 2), self._sds * slopes + point

    @cached_property
    def mode(self) -> Floats:
        start = np.zeros(len(self._sds))
        if not self.values.any():
            return start
        with serial_blas():
            start = self._first_grain(start) if self.start is None else self.start
            return np.asarray(
                scipy.optimize.minimize(self.misfit, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
            )

    def _first_grain(self, start: Floats) -> Floats:
        """To a round kernel a strong grain looks like noise, and leaves no slope to follow. So some are tried."""
        if not self.kernel.grained:
            return start
        size, angles, first = self.kernel.grained, np.arange(6) * np.pi / 6, 1 + 2 * len(self.kernel.parts)
        # The range is 3 or 10 times shorter across one of six bearings, or through layers.
        across = np.r_[np.c_[np.cos(angles), np.sin(angles)] @ np.eye(2, size), np.eye(size)[2:]]
        units = np.einsum("ai,aj,ijk->ak", across, across, _grains(size)) / constants.GRAIN_SD
        points = np.tile(start, (2 * len(units) + 1, 1))
        points[1:, first : first + units.shape[1]] = 2 * np.r_[np.log(3) * units, np.log(10) * units]
        return np.asarray(min(points, key=lambda point: self.misfit(point)[0]))

    @cached_property
    def log_peak(self) -> float:
        """The log posterior at the mode."""
        return -self.misfit(self.mode)[0] if self.values.any() else 0.0

    @cached_property
    def log_evidence(self) -> float:
        return self.log_peak - float(np.log(self._curvature[0]).sum()) / 2 if self.values.any() else 0.0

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
        grain = np.full(_grains(self.kernel.grained).shape[2], constants.GRAIN_SD)
        relevance = np.full(len(self.kernel.relevance), constants.RELEVANCE_SD)
        return np.r_[np.full(1 + len(parts), usual), rates, grain, relevance]


@cache
def _grains(size: int) -> Floats:
    """An orthonormal basis, along the last axis, of the symmetric matrices with no trace. It favours no direction."""
    if not size:
        return np.zeros((0, 0, 0))
    cells = np.eye(size**2).reshape(-1, size, size)
    conditions = np.r_[cells - cells.swapaxes(1, 2), np.eye(size)[None]]
    return np.asarray(null_space(conditions.reshape(-1, size**2))).reshape(size, size, -1)


def _through_exponential(grain: Floats, slope: Floats) -> Floats:
    """The gradient in the basis, from the `slope` for a further stretch, by Daleckii and Krein's formula."""
    logs, axes = np.linalg.eigh(grain)
    half = np.maximum(np.abs(logs - logs[:, None]) / 2, 1e-9)
    return np.tensordot(axes @ (axes.T @ slope @ axes * np.sinh(half) / half) @ axes.T, _grains(len(grain)))
