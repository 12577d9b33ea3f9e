"""What could be seen if some variables were revealed, and exactly what each outcome would say of the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asknext.inference.discrete.exact import Cases, Chain
from asknext.inference.discrete.factor_graph import FactorGraph
from asknext.support.arrays import Floats, Ints

_MOST_OUTCOMES, _FEWEST_SAMPLED = 4096, 256
_PASS_CELLS, _CHUNK_CELLS = 2**27, 2**22
# Python's overhead for one variable, in table cells.
_OVERHEAD = 5000


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Joint states of the revealed variables, with their probabilities as `weights`.

    If they are not `complete`, the likely ones are all there and the others are an unbiased sample.
    `parent` is the outcome that each one refines. `cells` is the size of the tables for one outcome.
    """

    graph: FactorGraph
    order: list[int]
    cells: int
    cases: Cases
    weights: Floats
    parent: Ints
    complete: bool = True

    @classmethod
    def of(cls, chain: Chain) -> Self:
        order = [variables[0] for variables, _ in chain.conditionals]
        cells = sum(table.size for _, table in chain.conditionals) + chain.graph.size * int(chain.graph.states.max())
        return cls(chain.graph, order, cells, Cases(), np.ones(1), np.zeros(1, int))

    @property
    def most(self) -> int:
        return min(_MOST_OUTCOMES, _PASS_CELLS // self.cells)

    @property
    def can_sample(self) -> bool:
        return self.most >= _FEWEST_SAMPLED

    def work(self, variables: list[int]) -> float:
        """The cells computed in revealing those in turn. Infinite if that would rest on too small a sample."""
        counts = np.exp(np.minimum(np.cumsum(np.log(self.graph.states[variables])), 30)).round()
        if counts.max(initial=1) > self.most and not self.can_sample:
            return np.inf
        return float((np.minimum(counts, self.most) * self.cells + _OVERHEAD * self.graph.size).sum())

    @cached_property
    def marginals(self) -> Floats:
        """Shape (outcomes, variables, most states)."""
        (variables, states), step = self.cases, max(1, _CHUNK_CELLS // self.cells)
        order = [v for v in self.order if v not in variables]
        chunks = (Cases(variables, states[start : start + step]) for start in range(0, len(states), step))
        return np.concatenate([Chain.of(self.graph, order, chunk).marginals() for chunk in chunks])

    def revealing(self, variable: int, *, whole: bool = False) -> Self:
        """With one more variable revealed. Unless they are wanted `whole`, too many outcomes are thinned."""
        joint = self.weights[:, None] * self.marginals[:, variable]
        (parent, state), weights = np.nonzero(joint > 0), joint[joint > 0]
        if thin := not whole and len(weights) > self.most:
            kept, weights = _thinned(weights, self.most, np.random.default_rng(len(self.cases.variables)))
            parent, state = parent[kept], state[kept]
        cases = Cases((*self.cases.variables, variable), np.c_[self.cases.states[parent], state])
        return type(self)(self.graph, self.order, self.cells, cases, weights, parent, self.complete and not thin)


def _thinned(weights: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Keep every outcome above a threshold, and draw the others in proportion to their weights."""
    rising = np.sort(weights)
    threshold = (np.cumsum(rising)[-count:] / np.arange(1, count + 1)).min()
    reached = np.floor(np.r_[0, np.cumsum(np.minimum(weights / threshold, 1))] + rng.random())
    kept = np.flatnonzero(np.diff(reached))
    return kept, np.maximum(weights[kept], threshold)
