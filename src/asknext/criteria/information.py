"""Entropy and mutual information (Krause, Singh and Guestrin, 2008), for factor graphs and for Gaussians."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from scipy.special import entr

from asknext.contracts.capabilities import IsGaussian
from asknext.contracts.covariances import Belief
from asknext.contracts.criteria import Objective
from asknext.covariance.dense import Dense
from asknext.covariance.tracking import EXHAUSTED, whitener
from asknext.engine.trace import TraceObjective
from asknext.inference.discrete.factor_graph import HasFactorGraph
from asknext.inference.discrete.propagation import Propagation
from asknext.problem.design import Design
from asknext.support.arrays import Floats
from asknext.support.errors import InputError
from asknext.support.runtime import require_memory


@dataclass(frozen=True)
class Entropy:
    """Pick the item with the most entropy given the picks so far."""

    needs: ClassVar[tuple[type, ...]] = (HasFactorGraph, IsGaussian)
    honours: ClassVar[frozenset[str]] = frozenset({"noise"})
    mutual: ClassVar[bool] = False

    def start(self, model: Any, design: Design, rng: Generator) -> Objective:
        if isinstance(model, HasFactorGraph):
            return _Discrete(model, self.mutual, rng)
        return _Gaussian(model.gaussian(), design, self.mutual)


@dataclass(frozen=True)
class MutualInformation(Entropy):
    """The same, less the item's entropy given everything that is not picked: the gain in I(picks; the rest)."""

    mutual: ClassVar[bool] = True


class _Discrete:
    """Belief propagation given each of several draws of the picked variables."""

    def __init__(self, model: HasFactorGraph, mutual: bool, rng: Generator) -> None:
        graph = model.factor_graph()
        self._truths = model.sample(int(np.clip(6e4 / graph.size, 4, 256)), rng)
        self._picked, self._rest = np.tile(graph.evidence, (len(self._truths), 1)), self._truths.copy()
        self._given_picked = Propagation(graph, len(self._truths), 1e-3)
        self._given_rest = Propagation(graph, len(self._truths), 1e-3) if mutual else None

    def gains(self) -> Floats:
        gains = entr(self._given_picked.cavities(self._picked)).sum(axis=1)
        if self._given_rest:
            gains -= entr(self._given_rest.cavities(self._rest)).sum(axis=1)
        return gains.mean(axis=1)

    def add(self, item: int) -> None:
        self._picked[:, item], self._rest[:, item] = self._truths[:, item], -1


class _Gaussian:
    """Marginalising a variable out of a precision is the same update as conditioning a covariance on it."""

    def __init__(self, belief: Belief, design: Design, mutual: bool) -> None:
        self._trace, self._precision = TraceObjective(belief, design), None
        self._least = EXHAUSTED * max(self._trace.variances.max(), 1e-100)
        if mutual:
            size = belief.covariance.size
            require_memory(48 * size**2, "mutual information", "use best-linear")
            root = whitener(belief.covariance.multiply(np.eye(size)) + np.diag(self._trace.noise))
            if len(root) < np.count_nonzero(self._trace.variances + self._trace.noise > 0):
                raise InputError("mutual information is infinite on a singular covariance; give the items a noise")
            self._precision = Dense(root.T @ root).track(np.zeros(size))

    def gains(self) -> Floats:
        gains = np.log(np.maximum(self._trace.variances + self._trace.noise, self._least))
        if self._precision:
            gains += np.log(np.maximum(self._precision.marginal, 1e-100))
        return gains / 2

    def add(self, item: int) -> None:
        self._trace.add(item)
        if self._precision:
            self._precision.observe(item, 0)
