"""The kernels that a graph offers: one from its links, and one from its nodes' roles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components, dijkstra

from asknext.contracts.covariances import Belief
from asknext.covariance.low_rank import LowRank
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.coordinates import roles
from asknext.inference.gaussian_process.kernels import Kernel, KernelPart, KernelSum
from asknext.inference.gaussian_process.links import Fields, Links
from asknext.inference.gaussian_process.ranking import Resemblance
from asknext.inference.gaussian_process.regression import SUBSAMPLE
from asknext.inference.gaussian_process.rivals import Rival
from asknext.support.arrays import Floats, Ints, Mask, spread_over
from asknext.support.caching import Recomputed

# A role has two dimensions, which so many values settle, and so many landmarks span.
_ENOUGH_FOR_ROLES, _LANDMARKS = 2000, 24
_NEIGHBOURHOODS = 30


@dataclass(frozen=True, eq=False)
class NodeSpace(Recomputed):
    """A `Space` of nodes. Where links say little about a node, its role may say more, so the two are rivals."""

    fields: Fields
    seed: ClassVar[int] = 0
    clue: ClassVar[str] = "links"
    hints: ClassVar[None] = None
    copies: ClassVar[None] = None

    @property
    def size(self) -> int:
        return int(self.fields.adjacency.shape[0])

    def for_numbers(self) -> list[Rival]:
        return self._rivals(self.fields.kernel, 1.0)

    def for_classes(self, index: Ints, label: Ints) -> list[Rival]:
        return self._rivals(self.fields.contrast_kernel, constants.FAINT)

    def resemblances(self, index: Ints, member: Mask) -> list[Resemblance]:
        return [Resemblance.of_kernel(rival.kernel, index) for rival in self.for_classes(index, member.astype(int))]

    def likeness_to(self, phrase: str) -> Floats:
        return np.zeros(self.size)

    def blended(self, kernels: Sequence[Kernel], weights: Floats) -> Kernel:
        """The faintest role would drown links that fade, so the likelier of the two stands alone."""
        return kernels[int(weights.argmax())]

    def order(self, index: Ints) -> Ints:
        """Whole neighbourhoods come first, since nodes that lie far apart cannot show what the links are worth."""
        if len(index) <= SUBSAMPLE:
            return np.arange(len(index))
        centres = index[spread_over(len(index), _NEIGHBOURHOODS)]
        hops, _, centre = dijkstra(
            self.fields.adjacency, indices=centres, return_predecessors=True, unweighted=True, min_only=True
        )
        rank = pd.Series(hops[index]).groupby(centre[index]).rank(method="first")
        return np.argsort(rank.to_numpy(), kind="stable")

    def reached(self, index: Ints) -> Mask:
        return np.isin(self._components, self._components[index])

    def by_role(self, index: Ints) -> Belief:
        """What those nodes' values leave in doubt, if values follow roles. It has a low rank."""
        return Belief.over_items(self._role_basis.condition(index, np.ones(len(index))).covariance, 1)

    @cached_property
    def _role_basis(self) -> LowRank:
        return self._role_kernel(constants.FAINT).covariance().nystrom(_LANDMARKS, 1e-3, np.random.default_rng(0))

    def _role_kernel(self, variance: float) -> KernelSum:
        return KernelSum(
            [KernelPart(self._roles, variance / 2, rate=1.0), KernelPart(self._roles, variance / 2)], np.empty(0)
        )

    def _rivals(self, links: Links, variance: float) -> list[Rival]:
        by_role = Rival(self._role_kernel(variance), 1 - constants.LINKS_HELP, _ENOUGH_FOR_ROLES)
        return [Rival(replace(links, variance=variance), constants.LINKS_HELP), by_role]

    @cached_property
    def _roles(self) -> Floats:
        return roles(self.fields.adjacency)

    @cached_property
    def _components(self) -> Ints:
        return np.asarray(connected_components(self.fields.adjacency, directed=False)[1])
