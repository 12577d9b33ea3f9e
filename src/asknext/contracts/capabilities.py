"""What some models offer besides. Criteria, pictures and backtests ask for these, and never for a class.

One that returns a type of `inference/` is defined beside that type.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief, Entrywise
from asknext.contracts.criteria import Allocation
from asknext.contracts.models import Forecast, Proposal
from asknext.data.places import Places
from asknext.problem.design import Design
from asknext.problem.known import Noise
from asknext.support.arrays import Floats, Ints, Mask


@runtime_checkable
class HasCovariance(Protocol):
    def covariance(self) -> Belief:
        """The posterior covariance. Its trace objective is the risk of the best linear predictor."""


@runtime_checkable
class HasExpectedInformation(Protocol):
    def expected_information(self) -> Belief:
        """The inverse of the Bayesian Fisher information (Wang et al., eq. 4)."""


@runtime_checkable
class HasInformationAtMode(Protocol):
    def information_at_mode(self) -> Belief:
        """The inverse Hessian of the negative log posterior at its mode."""


@runtime_checkable
class HasNestedSampler(Protocol):
    def nested_risk(self, design: Design, rng: np.random.Generator) -> Callable[[list[int]], float]:
        """Draw possible truths. The result estimates the risk left once the given items are revealed (eq. 1).

        Every call uses the same draws, so that differences between sets are less noisy than the risks.
        """


@runtime_checkable
class IsGaussian(Protocol):
    def gaussian(self) -> Belief:
        """The covariance of a model that is normal, with one coordinate for each item."""


@runtime_checkable
class HasLaplacianField(Protocol):
    def laplacian_field(self) -> Belief:
        """The Gaussian field whose precision is a graph's Laplacian plus a small ridge."""


class Territories(NamedTuple):
    """`rows` gives how alike some items are to every item, up to about 1. `cost` is the numbers read for one row.

    In case the links say little, `by_role` is another view of the items, which deserves that `share` of the picks.
    """

    rows: Callable[[Ints], Floats]
    cost: int
    by_role: Belief
    share: float


@runtime_checkable
class HasTerritories(HasLaplacianField, Protocol):
    def territories(self) -> Territories: ...


@runtime_checkable
class HasFullConditionals(Protocol):
    def score_information(self) -> Belief:
        """The inverse of E[ssᵀ] (Wang et al., Proposition 3)."""

    def residual_information(self) -> Belief:
        """The inverse of D⁻¹E[rrᵀ]D⁻¹, where r = θ − E[θ | the rest] and D is the diagonal of E[rrᵀ]."""


class Scene(NamedTuple):
    """Where to draw each item, and which to join."""

    points: Floats
    edges: Ints | None = None
    labels: tuple[str, str] = ("", "")
    aspect: float | Literal["auto"] = 1.0

    @classmethod
    def of_places(cls, places: Places) -> "Scene":
        if not places.geographic:
            return cls(places.points[:, :2], labels=(places.axes[0], places.axes[1]))
        squeeze = max(np.cos(np.radians(np.nanmean(places.points[:, 1]))), 0.2)
        return cls(places.points, labels=("Longitude", "Latitude"), aspect=1 / squeeze)


@runtime_checkable
class HasScene(Protocol):
    def scene(self) -> Scene | None: ...


@runtime_checkable
class HasPlaces(Protocol):
    def places(self) -> Places | None: ...


@runtime_checkable
class HasMap(Protocol):
    def map(self) -> Scene | None:
        """A scene whose axes mean something, so that estimates can be drawn on it."""


@runtime_checkable
class HasWorkers(Protocol):
    def worker_stats(self) -> pd.DataFrame: ...


@runtime_checkable
class HasImportance(Protocol):
    def importance(self) -> pd.Series:
        """Each column's share in what the estimates follow, largest first."""


@runtime_checkable
class Reconstructs(Protocol):
    def reconstruct(self, readings: pd.DataFrame, noise: Noise = 0.0) -> pd.DataFrame:
        """Every item at each time, from some of them."""

    def later_readings(self, truth: object) -> Floats | None:
        """With a row for each time and a column for each item. None if `truth` holds one value for each item."""


class Outlook(Protocol):
    def half_width(self, chances: Floats) -> float:
        """Of the 90% interval, after a draw with those chances by lot."""

    def forecast(self, proposal: Proposal) -> Forecast: ...


@runtime_checkable
class MeasuresFigure(Protocol):
    """A model whose true values measure a figure, where others' improve a table."""

    def allocation(self) -> Allocation | None:
        """None if its values are to be chosen after all."""

    def outlook(self, design: Design) -> Outlook: ...

    def among(self, kept: Mask, *, unaided: bool = False) -> Self:
        """The same question about fewer items, with no value known. `unaided` takes the judges away."""


@runtime_checkable
class ChecksLabels(Protocol):
    def checked(self) -> pd.DataFrame:
        """The estimates beside the labels that the items already have, with the chance that each of those is wrong."""


class Surface(NamedTuple):
    """What each item gives on average, on a scale on which that is normal. `restored` leads back to the user's units.

    A run's variance there is the `scatter`, plus the adjusted design's noise over the `unit`.
    """

    mean: Floats
    covariance: Entrywise
    scatter: float
    unit: Floats | float
    restored: Callable[[Floats], Floats]


@runtime_checkable
class HasSurface(HasCovariance, Protocol):
    def surface(self) -> Surface | None:
        """None until the known values give it a shape."""


@runtime_checkable
class Exceeds(HasCovariance, Protocol):
    def chances_above(self, limit: float) -> Floats | None:
        """For each item, where the limit is held as a known value is. None until the values give a scale."""


class Contest(NamedTuple):
    """Each model's class for each item, its log odds of being the best, and what a right answer adds to those."""

    votes: Ints
    log_odds: Floats
    evidence: float


@runtime_checkable
class HasContest(Protocol):
    def contest(self) -> Contest: ...
