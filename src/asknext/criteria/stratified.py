"""The sample that a figure asks for."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from asknext.contracts.capabilities import MeasuresFigure
from asknext.contracts.criteria import Allocation, Objective
from asknext.engine.pivotal import pivotal
from asknext.problem.design import Design
from asknext.problem.picks import Reason
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import InputError


@dataclass(frozen=True)
class Stratified:
    """Doubtful items get higher chances, and the draws are spread evenly over the judges' guesses."""

    needs: ClassVar[tuple[type, ...]] = (MeasuresFigure,)
    honours: ClassVar[frozenset[str]] = frozenset({"cost", "group"})
    reason: ClassVar[Reason] = Reason.SAMPLED

    def sizes(self, wanted: Allocation, design: Design) -> Floats:
        """For a given total cost, the variance is least when chances fall as the root of the cost."""
        return design.per_lot(wanted.size) / (1 if design.price is None else np.sqrt(np.maximum(design.price, 1e-9)))

    def draw(self, wanted: Allocation, design: Design, chances: Floats, rng: Generator) -> Ints:
        line, order = rng.permutation(len(chances)), design.per_lot(wanted.order) / design.lots.sizes
        # Short whole numbers are sorted by their digits, in one pass.
        keys = short if np.array_equal(short := order.clip(0, 2**15).astype(np.uint16), order) else order
        line = line[np.argsort(keys[line], kind="stable")]
        return line[pivotal(chances[line], rng.random((round(chances.sum()), 2)))]

    def start(self, model: MeasuresFigure, design: Design, rng: Generator) -> Objective:
        raise InputError("the criterion 'stratified' draws a sample for an interval, and cannot rank items")
