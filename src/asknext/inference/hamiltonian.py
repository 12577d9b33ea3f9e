"""A short run of Hamiltonian Monte Carlo, for a posterior whose prior is standard normal."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from asknext.support.arrays import Floats
from asknext.support.runtime import progress, serial_blas

Energy = Callable[[Floats], tuple[float, Floats]]
"""The negative log density, and its gradient."""

_WARM_UP, _LEAPS, _STIFF = 5, 5, 20
_DIVERGED = 50


def hamiltonian_draws(energy: Energy, size: int, count: int, rng: np.random.Generator) -> Floats:
    """One chain from near the mode. Its step is tuned during the warm-up only."""
    with serial_blas():
        point = minimize(energy, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxiter": 15}).x
        (height, slope), step, draws = energy(point), 0.4, []
        eased = _easing(energy, point, slope, rng)
        for turn in progress(range(_WARM_UP + count), "Learning the scales"):
            momentum, stride = rng.standard_normal(size), step * rng.uniform(0.3, 1.3)
            total, trial, new_slope = height + momentum @ momentum / 2, point, slope
            for _ in range(_LEAPS):
                momentum = momentum - stride / 2 * eased(new_slope)
                new_height, new_slope = energy(trial := trial + stride * eased(momentum))
                momentum = momentum - stride / 2 * eased(new_slope)
                if (excess := new_height + momentum @ momentum / 2 - total) > _DIVERGED:
                    break
            chance = float(np.exp(-np.maximum(excess, 0)))
            if rng.random() < chance:
                point, height, slope = trial, new_height, new_slope
            if turn < _WARM_UP:
                step *= float(np.exp((chance - 0.85) / 2))
            draws.append(point)
    return np.array(draws[_WARM_UP:])


def _easing(energy: Energy, point: Floats, slope: Floats, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """About H^-½, from a Krylov space of the Hessian. It finds the few directions that the data make stiff."""
    basis, images, direction = np.empty((0, len(point))), [], rng.standard_normal(len(point))
    for _ in range(min(_STIFF, len(point))):
        # A little noise keeps the space growing once the stiff directions are spent.
        direction = direction + 1e-3 * rng.standard_normal(len(point))
        for _ in "once", "again, for rounding":
            direction -= basis.T @ (basis @ direction)
        basis = np.vstack([basis, direction / np.linalg.norm(direction)])
        images.append(direction := (energy(point + 1e-4 * basis[-1])[1] - slope) / 1e-4)
    curvatures, axes = np.linalg.eigh(np.array(images) @ basis.T)
    axes, shrink = basis.T @ axes, np.maximum(curvatures, 1) ** -0.5 - 1
    return lambda vector: vector + axes @ (shrink * (vector @ axes))
