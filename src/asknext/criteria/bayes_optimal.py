"""Greedy on the Bayes risk itself (Wang et al., eq. 1), estimated by nested sampling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from asknext.contracts.capabilities import HasNestedSampler
from asknext.contracts.criteria import Objective
from asknext.problem.design import TERMS, Design
from asknext.support.arrays import Floats
from asknext.support.errors import InputError
from asknext.support.runtime import progress, serial_blas

_MOST_CANDIDATES = 2000


@dataclass(frozen=True)
class BayesOptimal:
    """The ideal that the bounds stand in for. Every candidate at every pick costs a round of inference."""

    needs: ClassVar[tuple[type, ...]] = (HasNestedSampler,)
    honours: ClassVar[frozenset[str]] = TERMS

    def start(self, model: HasNestedSampler, design: Design, rng: Generator) -> Objective:
        if (candidates := int(design.allowed.sum())) > _MOST_CANDIDATES:
            raise InputError(
                f"bayes-optimal runs inference for each candidate and takes at most {_MOST_CANDIDATES:,}, "
                f"not {candidates:,}; allow fewer items, or use best-linear"
            )
        return _RiskObjective(model.nested_risk(design, rng), design)


class _RiskObjective:
    def __init__(self, risk: Callable[[list[int]], float], design: Design) -> None:
        self._risk, self._design = risk, design
        self._open = design.per_lot(~design.allowed) == 0
        self._added: list[int] = []

    def risk(self) -> float:
        return self._risk(self._added)

    def gains(self) -> Floats:
        gains = np.zeros(len(self._open))
        with serial_blas():
            before = self.risk()
            for lot in progress(np.flatnonzero(self._open), "Trying each candidate"):
                gains[lot] = before - self._risk(self._added + self._design.items_of([int(lot)]))
        return gains

    def add(self, item: int) -> None:
        self._added.append(item)
        self._open[self._design.lot[item]] = False
