"""A search among ratings that takes a few more values at the scales that it has."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from asknext.contracts.criteria import Objective
from asknext.engine.trace import TraceObjective
from asknext.problem.design import Design


@dataclass(frozen=True, eq=False)
class ScalesGuide:
    start: TraceObjective

    def objective(self, model: Any, design: Design) -> Objective:
        objective = deepcopy(self.start)
        for item in np.flatnonzero(design.revealed & ~self.start.design.revealed).tolist():
            objective.add(item)
        return objective
