"""What every solver offers, and a model's doubt in those terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
import scipy.sparse as sp

from asknext.contracts.pairs import NO_PAIRS, Pairs
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints, Rows


class Tracked(Protocol):
    """The diagonals of Σ and of ΣWΣ."""

    variance: Floats
    reach: Floats

    def across(self) -> Floats:
        """The entries of both at the pairs that were asked for, with shape (2, pairs)."""


class Tracker(Tracked, Protocol):
    """Keeps those entries current while coordinates are measured."""

    @property
    def marginal(self) -> Floats:
        """The diagonal of Σ, for sums: it falls by exactly u² with each measurement."""

    def observe(self, coordinate: int, noise: float) -> Floats:
        """Measure a coordinate with that error variance, and return the u for which Σ falls by uuᵀ."""


@runtime_checkable
class Estimating(Protocol):
    """A tracker whose entries are estimates. `risk_error` is the standard error of tr(WΣ)."""

    risk_error: float

    def rescored(self, noise: Floats, appeal: Floats, numerator: Floats | None = None) -> Floats:
        """Each coordinate's gain, exact for the one whose gain times `appeal` is highest.

        A `numerator` takes the place of diag(ΣWΣ).
        """


@runtime_checkable
class HasPrecision(Protocol):
    """A covariance that is held as its inverse."""

    @property
    def precision(self) -> sp.csr_array: ...


class Covariance(Protocol):
    """A covariance matrix Σ, in whatever form makes it cheap to use."""

    solver: ClassVar[str]

    @property
    def size(self) -> int: ...

    @property
    def submodular(self) -> bool:
        """Whether Σ⁻¹ is known to be a Stieltjes matrix, so that gains can only shrink."""

    def variances(self) -> Floats: ...

    def multiply(self, vectors: Floats) -> Floats:
        """Σ times a vector or a matrix."""

    def condition(self, coordinates: Ints, noise: Floats) -> "Conditioned":
        """Measure distinct coordinates. The size stays: an exactly known one has variance 0."""

    def track(self, weights: Floats, pairs: Pairs = NO_PAIRS) -> Tracker: ...


@runtime_checkable
class Scalable(Covariance, Protocol):
    def scaled(self, scale: Floats) -> "Scalable":
        """diag(scale) Σ diag(scale). What conditioning leaves of such a covariance is one too."""


@runtime_checkable
class Entrywise(Covariance, Protocol):
    """Any few of its entries are cheap."""

    @property
    def block(self) -> Callable[[Rows, Ints], Floats]: ...


class Conditioned(NamedTuple):
    """What measurements leave, and the map from their surprises (value minus mean) to the mean's shift."""

    covariance: Covariance
    shift: Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Belief:
    """A model's doubt as a covariance over coordinates.

    Attributes
    ----------
    owner
        The item that each coordinate belongs to, or -1 for a nuisance coordinate.
    noise
        A variance that the model itself adds to every measurement.
    layer
        Coordinates in different layers are independent, which saves work on an item that owns one in each.
    """

    covariance: Covariance
    owner: Ints
    noise: float = 0.0
    layer: Ints | int = 0

    @classmethod
    def over_items(cls, covariance: Covariance, noise: float = 0.0) -> Self:
        return cls(covariance, np.arange(covariance.size), noise)

    @classmethod
    def given(cls, prior: Covariance, known: Known) -> Self:
        return cls.over_items(prior.condition(known.index, known.noise).covariance if len(known) else prior)
