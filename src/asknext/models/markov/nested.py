"""The Bayes risk of revealing a set of variables."""

from functools import lru_cache

import numpy as np
import scipy.sparse as sp

from asknext.inference.discrete.outcomes import Outcomes
from asknext.inference.discrete.posterior import DiscretePosterior, WeightedStates
from asknext.models.markov.coding import Coding
from asknext.support.arrays import Floats, ratio
from asknext.support.runtime import in_parallel

_OUTER_DRAWS = 16


class EnumeratedRisk:
    """Exact: the variance within each cell of the revealed states."""

    def __init__(self, draws: WeightedStates, coding: Coding, weight: Floats) -> None:
        self._draws, self._features = draws, coding.encode(draws.states) * np.sqrt(weight[coding.owner])
        self._total = draws.weights @ (self._features**2).sum(axis=1)

    def __call__(self, items: list[int]) -> float:
        states, weights, _ = self._draws
        cell = np.zeros(len(states), int)
        for item in items:
            cell = np.unique(cell * 256 + states[:, item], return_inverse=True)[1]
        cells = sp.csr_array((weights, (cell, np.arange(len(cell)))))
        return float(self._total - (((cells @ self._features) ** 2).sum(axis=1) / cells.sum(axis=1)).sum())


class TargetRisk:
    """For a few targets. Revealing a target as well gives its joint table with every candidate in one pass."""

    def __init__(self, start: Outcomes, coding: Coding, weight: Floats) -> None:
        self._start, self._coding, self._weight = start, coding, weight
        self._after, self._priced = lru_cache(3)(self._revealed), lru_cache(2)(self._risk_and_gains)

    def __call__(self, items: list[int]) -> float:
        risk, gains = self._priced(tuple(items[:-1]))
        return float(risk - gains[items[-1:]].sum())

    def _revealed(self, items: tuple[int, ...]) -> Outcomes:
        return self._after(items[:-1]).revealing(items[-1]) if items else self._start

    def _risk_and_gains(self, items: tuple[int, ...]) -> tuple[float, Floats]:
        outcomes, gains = self._after(items), np.zeros(len(self._weight))
        risks = self._weight * (outcomes.weights @ self._coding.risks(outcomes.marginals))
        for target in np.flatnonzero(risks > 0):
            finer, chances = outcomes.revealing(int(target), whole=True), outcomes.marginals[:, target]
            surprise = self._coding.features(np.eye(len(chances.T))[finer.cases.states[:, -1]] - chances[finer.parent])
            joint = finer.weights[:, None, None] * finer.marginals
            firsts = np.unique(finer.parent, return_index=True)[1]
            pulls = (np.add.reduceat(joint * each[:, None, None], firsts) ** 2 for each in surprise.T if each.any())
            gains += self._weight[target] * ratio(sum(pulls), np.add.reduceat(joint, firsts)).sum(axis=(0, 2))
        return float(risks.sum()), gains


class NestedRisk:
    """For each draw of the revealed states, a second chain. Those chains also price every single further variable."""

    def __init__(self, posterior: DiscretePosterior, coding: Coding, weight: Floats, rng: np.random.Generator) -> None:
        self._posterior, self._coding, self._root = posterior, coding, np.sqrt(weight[coding.owner]).astype(np.float32)
        self._truths = rng.choice(posterior.draws.states, _OUTER_DRAWS)
        self._seed, self._sweeps = int(rng.integers(2**63)), int(np.clip(2e6 / posterior.graph.size, 500, 4000))
        self._base: list[int] | None = None

    def __call__(self, items: list[int]) -> float:
        if items[:-1] != self._base:
            self._base, free = items[:-1], np.setdiff1d(self._posterior.graph.free, items[:-1])
            found = in_parallel(lambda draw: self._inner(free, draw), range(_OUTER_DRAWS))
            self._risk, self._gains = (np.mean(part, axis=0) for part in zip(*found, strict=True))
        return float(self._risk - self._gains[items[-1:]].sum())

    def _inner(self, free: np.ndarray, draw: int) -> tuple[float, Floats]:
        from asknext.inference.discrete.gibbs import Walker, temperatures

        graph, rng = self._posterior.graph, np.random.default_rng([self._seed, draw])
        states = Walker(self._posterior.flat, free, self._truths[draw], temperatures(graph), rng).advance(self._sweeps)
        features = self._coding.encode(states).astype(np.float32) * self._root
        features -= features.mean(axis=0)
        # What revealing a variable gains is the variance between the means of its states.
        gains = np.zeros(graph.size)
        for state in range(graph.states.max()):
            chosen = (states == state).astype(np.float32)
            gains += ratio(((chosen.T @ features) ** 2).sum(axis=1), chosen.sum(axis=0))
        return float((features**2).sum() / len(states)), gains / len(states)
