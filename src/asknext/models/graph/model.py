"""The public face of the graph model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.data.neighbours import neighbour_network
from asknext.data.network import as_network
from asknext.inference.gaussian_process.graph_fields import Fields
from asknext.inference.gaussian_process.regression import ClassRegression, NumberRegression
from asknext.inference.layout import graph_scene
from asknext.models.base import ClassModel
from asknext.models.graph.forecast import replay, share_wrong
from asknext.problem.known import refuse_noise
from asknext.problem.predictions import class_table, number_table
from asknext.support.errors import InputError, warn


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Graph(ClassModel):
    """Nodes whose labels, or numbers, tend to agree along edges.

    Parameters
    ----------
    graph
        A DataFrame of edges (source, target and perhaps weight), a square SciPy or NumPy matrix, or a NetworkX graph.
    numeric
        Predict a number for each node, not a class.
    items
        Names for the rows of a matrix.
    """

    _fields: Fields
    _numeric: bool
    default_criterion: ClassVar[str] = "sigma-optimal"
    predicts_unaided: ClassVar[bool] = False

    def __init__(
        self, graph: Any, *, numeric: bool = False, items: Iterable[Any] | None = None, solver: str | None = None
    ) -> None:
        nodes, adjacency = as_network(graph, items)
        self._set(items=nodes, classes=pd.Index([]), _fields=Fields(adjacency, solver), _numeric=numeric)

    @classmethod
    def from_features(
        cls, features: Any, *, neighbors: int = 10, numeric: bool = False, solver: str | None = None
    ) -> Self:
        """Link each row of an array or DataFrame to its nearest rows, by Euclidean distance."""
        return cls(neighbour_network(features, neighbors), numeric=numeric, solver=solver)

    @property
    def numeric(self) -> bool:
        return self._numeric

    def predict(self) -> pd.DataFrame:
        """Each node's class with calibrated probabilities, or its number with a 90% interval."""
        if not len(self.known):
            raise InputError("a graph alone says nothing of its nodes' values; give some known ones")
        self._warn_of_limits()
        if isinstance(fit := self._fit, NumberRegression):
            return number_table(self.items, *fit.moments(), self.known)
        return class_table(self.items, self.classes, fit.probabilities, self.known)

    def forecast(self, proposal: Proposal) -> Forecast:
        self._warn_of_limits()
        belief, noise = self.covariance(), proposal.design.noise
        if isinstance(fit := self._fit, NumberRegression):
            found = replay(belief, proposal, noise / fit.variance, lambda variances: variances + fit.nugget)
            gain, own_gain, risk = (fit.variance * part for part in (found.gain, found.own_gain, found.error))
            found = replace(found, gain=gain, own_gain=own_gain, error=np.sqrt(risk))
        else:
            refuse_noise(noise)
            classes, anchor = max(2, len(self.classes)), np.ones(len(self.items))
            if len(self.classes) > 1:
                # Start each node from its calibrated chance of being wrong.
                now = share_wrong(1 - belief.covariance.variances(), classes)
                anchor = (1 - fit.probabilities.max(axis=1)) / np.maximum(now, 1e-9)
            found = replay(belief, proposal, noise, lambda variances: anchor * share_wrong(1 - variances, classes))
        return replace(found, solver=(proposal.record.belief if proposal.record else belief).covariance.solver)

    def covariance(self) -> Belief:
        return Belief.over_items(
            self._fit.posterior.covariance if len(self.known) else self._fields.kernel, self._fit.nugget
        )

    # The field is Gaussian, so its Hessian is its precision.
    expected_information = information_at_mode = gaussian = covariance

    def scene(self) -> Scene:
        return graph_scene(self._fields.adjacency)

    def laplacian_field(self) -> Belief:
        field, known = self._fields.laplacian, self.known
        return Belief.over_items(field.condition(known.index, np.zeros(len(known))).covariance if len(known) else field)

    def _warn_of_limits(self) -> None:
        if self.numeric and len(np.unique(self.known.value)) < 2:
            warn("until two different values are known, errors are in units of the values' standard deviation")
        elif not self.numeric and len(self.classes) < 2:
            warn(
                "until labels of two classes are known, the forecast is the share wrong if there were two equal "
                "classes that follow the edges; it ranks plans, but the real error depends on the real classes"
            )

    @cached_property
    def _fit(self) -> ClassRegression | NumberRegression:
        if self.numeric:
            return NumberRegression(self._fields.kernel, self.known)
        return ClassRegression(self._fields.kernel, self.known, len(self.classes))
