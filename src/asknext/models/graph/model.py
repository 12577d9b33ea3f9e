"""The public face of the graph model."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene, Territories
from asknext.contracts.covariances import Belief
from asknext.contracts.live import Guide
from asknext.contracts.models import Forecast, Proposal
from asknext.criteria.goals import Sought, goal_of
from asknext.data.classes import codes_of
from asknext.data.network import as_network
from asknext.inference.gaussian_process.links import Fields
from asknext.inference.layout import graph_scene
from asknext.inference.prospects import Prospects
from asknext.models.base import BaseModel
from asknext.models.graph.space import NodeSpace
from asknext.models.process.classes import ClassProcess
from asknext.models.process.members import prospects_in
from asknext.models.process.numbers import NumberProcess
from asknext.problem.classes import open_or_declared
from asknext.problem.design import Design
from asknext.problem.measurements import measurements
from asknext.problem.outcomes import Outcome
from asknext.support.arrays import Mask
from asknext.support.errors import InputError, warn


class _GraphPrior(NamedTuple):
    nodes: NodeSpace
    fit: Callable[..., ClassProcess | NumberProcess]


class Graph(BaseModel[Outcome, _GraphPrior]):
    """Nodes whose labels, or numbers, tend to agree along edges.

    Parameters
    ----------
    graph
        A DataFrame of edges (source, target and perhaps weight), a square SciPy or NumPy matrix, or a NetworkX graph.
    numeric
        Predict a number for each node, not a class.
    log
        As for `Features`.
    classes
        The classes' names, or their number. It narrows the forecast, and any further class is an error.
    items
        Names for the rows of a matrix.
    solver
        "dense", "sparse-exact" or "randomized". By default the graph's size and shape choose.
    missing
        A code among the known values that means no answer, or several.
    """

    default_criterion: ClassVar[str] = "coverage"
    predicts_unaided: ClassVar[bool] = False

    def __init__(
        self,
        graph: Any,
        *,
        numeric: bool = False,
        log: bool | None = None,
        classes: int | Iterable[Any] | None = None,
        items: Iterable[Any] | None = None,
        solver: str | None = None,
        missing: Any = (),
    ) -> None:
        if numeric and classes is not None:
            raise InputError("numbers have no classes; leave out one of the two settings")
        if log is not None and not numeric:
            raise InputError("only numbers have a scale; add `numeric`, or leave out `log`")
        network = as_network(graph, items)
        numbers = measurements(log, limits=True)
        outcome, fit = (numbers, NumberProcess) if numeric else (open_or_declared(classes), ClassProcess)
        prior = _GraphPrior(NodeSpace(Fields(network.adjacency, solver)), fit)
        super().__init__(network.catalogue, replace(outcome, missing=codes_of(missing)), prior)

    @property
    def classes(self) -> pd.Index:
        """The classes that were declared, or else those seen so far."""
        return self.outcome.classes

    def predict(self, *, find: Sought = None) -> pd.DataFrame:
        """Each node's class with calibrated probabilities, or its number with a 90% interval.

        With a class to `find`, it gives each node's chance of being in that one.
        """
        if find is not None:
            return goal_of(find, self).predict(self)
        if not len(self.known):
            raise InputError("a graph alone says nothing of its nodes' values; give some known ones")
        self._warn_of_limits()
        return self._fit.table(self.items)

    def forecast(self, proposal: Proposal) -> Forecast:
        self._warn_of_limits()
        # The picks are the costly part, so theirs is the solver worth naming.
        solver = (proposal.record.belief if proposal.record else self._fit.belief).covariance.solver
        return replace(self._fit.forecast(proposal), solver=solver)

    def adjusted(self, design: Design) -> Design:
        return self._fit.adjusted(design)

    def guide(self, design: Design, rng: np.random.Generator) -> Guide:
        return self._fit.guide(design, rng)

    def prospects(self, name: object, member: Mask) -> Prospects:
        return prospects_in(self._prior.nodes, self.known, member, "")

    def covariance(self) -> Belief:
        return self._fit.belief

    # The field is Gaussian, so its Hessian is its precision.
    expected_information = information_at_mode = gaussian = covariance

    def scene(self) -> Scene:
        return graph_scene(self._prior.nodes.fields.adjacency)

    def laplacian_field(self) -> Belief:
        field, known = self._prior.nodes.fields.laplacian, self.known
        return Belief.over_items(field.condition(known.index, np.zeros(len(known))).covariance if len(known) else field)

    def territories(self) -> Territories:
        # Where errors fall as the inverse of the picks, the best shares follow the roots of the chances.
        nodes, (links, roles) = self._prior.nodes, np.sqrt(self._fit.process.weights)
        by_role, share = nodes.by_role(self.known.index), float(roles / (links + roles))
        return Territories(lambda items: nodes.fields.territories(items), nodes.fields.size, by_role, share)

    def _warn_of_limits(self) -> None:
        self._fit.warn_of_limits()
        if not self._fit.process.weights[0]:
            warn(
                "the links do not predict the known values as well as how many links a node and its neighbours have, "
                "so the estimates and the picks lean on those counts"
            )

    @cached_property
    def _fit(self) -> ClassProcess | NumberProcess:
        return self._prior.fit(self._prior.nodes, self.known, self.outcome)
