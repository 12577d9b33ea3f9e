"""A user's log density and its derivatives, as functions of a plain vector."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from asknext.models.draws.table import DrawTable
from asknext.support.arrays import Floats
from asknext.support.errors import needs_extra

Function = Callable[[Any], Any]


class Density(NamedTuple):
    value: Function
    slope: Function | None
    curvature: Function | None

    @classmethod
    def of(
        cls, table: DrawTable, log_density: Function, gradient: Function | None, hessian: Function | None
    ) -> "Density":
        value = _on_vectors(log_density, table)
        if gradient or hessian:
            return cls(value, gradient and _on_vectors(gradient, table), hessian and _on_vectors(hessian, table))
        with needs_extra("jax", "deriving a log density"):
            import jax
        return cls(jax.jit(value), jax.jit(jax.grad(value)), jax.jit(jax.hessian(value)))

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's function is often a lambda or a closure, which pickle cannot name."""
        return _restored, (cloudpickle.dumps(tuple(self)),)


def _restored(functions: bytes) -> Density:
    return Density(*cloudpickle.loads(functions))


def _on_vectors(function: Function, table: DrawTable) -> Function:
    if (shapes := table.shapes) is None:
        return function
    ends = np.cumsum([0, *(np.prod(shape, dtype=int) for shape in shapes.values())])

    def wrapped(x: Floats) -> Any:
        spans = zip(shapes.items(), pairwise(ends), strict=True)
        return function({name: x[start:end].reshape(shape) for (name, shape), (start, end) in spans})

    return wrapped
