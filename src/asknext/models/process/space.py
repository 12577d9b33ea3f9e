"""What a table or a graph offers to a Gaussian process."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Covariance, Scalable
from asknext.covariance.evaluated import Evaluated
from asknext.inference.gaussian_process.kernels import Kernel, Views
from asknext.inference.gaussian_process.ranking import Resemblance
from asknext.inference.gaussian_process.rivals import Rival
from asknext.support.arrays import Floats, Ints, Mask


class Space(Protocol):
    """No known value changes it, so conditioned models share it."""

    clue: ClassVar[str]
    """What the estimates follow, in a word for messages."""

    @property
    def size(self) -> int: ...

    @property
    def seed(self) -> int: ...

    @property
    def hints(self) -> Floats | None:
        """A score for each item and declared class, which needs no label."""

    @property
    def copies(self) -> Ints | None:
        """A key that items share if they are one and the same case."""

    def for_numbers(self) -> list[Rival]:
        """For values whose variance is 1."""

    def for_classes(self, index: Ints, label: Ints) -> list[Rival]:
        """For log odds."""

    def resemblances(self, index: Ints, member: Mask) -> list[Resemblance]:
        """Rival ways in which items may be like those, of which some are in the class that is sought."""

    def likeness_to(self, phrase: str) -> Floats:
        """A standard score for each item, or zeros if words cannot describe one."""

    def blended(self, kernels: Sequence[Kernel], weights: Floats) -> Kernel:
        """One kernel for the rivals among classes, so that picks serve them all and tell them apart."""

    def order(self, index: Ints) -> Ints:
        """Of the known values, such that the first few hundred can stand for them all."""

    def reached(self, index: Ints) -> Mask:
        """The items of which those can tell anything."""


class NewItems(NamedTuple):
    """Items from outside a `Space`, as it would see them, and the `doubt` that each belongs with its own."""

    names: pd.Index
    views: Views
    hints: Floats | None
    copies: Ints | None
    doubt: Floats


def for_picks(covariance: Covariance, emphasis: Floats, noise: float, seed: int) -> Covariance:
    """A posterior covariance times each item's emphasis, in a form that the trace objective can track."""
    assert isinstance(covariance, Scalable)
    scaled = covariance.scaled(emphasis)
    return scaled.for_picks(noise, np.random.default_rng(seed)) if isinstance(scaled, Evaluated) else scaled
