"""The contracts between the layers. Each is documented here and nowhere else."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from asknext.data.places import Places
from asknext.problem.design import Design
from asknext.problem.known import Known, Noise, Values
from asknext.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from asknext.inference.discrete.factor_graph import FactorGraph


class Pairs(NamedTuple):
    """Positions off the diagonal of a matrix."""

    rows: Ints
    columns: Ints


NO_PAIRS = Pairs(np.empty(0, int), np.empty(0, int))


class Tracker(Protocol):
    """Chosen entries of Σ and of ΣWΣ, kept current while coordinates are measured.

    Both arrays hold the whole diagonal, followed by the pairs that were asked for.
    """

    variance: Floats
    reach: Floats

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
    """

    covariance: Covariance
    owner: Ints
    noise: float = 0.0

    @classmethod
    def over_items(cls, covariance: Covariance, noise: float = 0.0) -> Self:
        return cls(covariance, np.arange(covariance.size), noise)

    @classmethod
    def given(cls, prior: Covariance, known: Known) -> Self:
        return cls.over_items(prior.condition(known.index, known.noise).covariance if len(known) else prior)


class Objective(Protocol):
    """All that the greedy loop knows of a criterion."""

    def gains(self) -> Floats:
        """A score for buying each of the design's lots next. Higher is better."""

    def add(self, item: int) -> None: ...


@dataclass(frozen=True, eq=False)
class Picks:
    """What a model is asked to forecast.

    Attributes
    ----------
    items
        Positions, in the order of purchase.
    objective
        The objective that chose them. A forecast that would repeat its work reads its record.
    repeat
        Runs the same selection on another model, for forecasts by cross-validation.
    audited
        How many of the items, at the end, were drawn at random.
    """

    items: list[int]
    design: Design
    objective: Objective | None
    repeat: Callable[[Any], list[int]]
    audited: int = 0


@dataclass(frozen=True, eq=False)
class Forecast:
    """What k picks buy. The gains have k entries. The errors have k + 1, the first for no pick."""

    gain: Floats
    own_gain: Floats
    error: Floats
    type: Literal["exact", "bound", "estimate"]
    solver: str | None = None
    low: Floats | None = None
    high: Floats | None = None
    variances: Floats | None = None
    """Of each coordinate before the picks, where the forecast came from a covariance."""
    standard_error: float | None = None
    """Of the last error, where probes stood in for exact variances."""
    submodular_gains: tuple[Floats, Floats] | None = None
    """Where gains can only shrink: every lot's gain before the picks, and after them."""


class Model(Protocol):
    """Labelled items and a joint distribution of their true values."""

    @property
    def items(self) -> pd.Index: ...

    @property
    def known(self) -> Known: ...

    @property
    def numeric(self) -> bool: ...

    @property
    def default_criterion(self) -> str: ...

    @property
    def default_exchange(self) -> bool: ...

    @property
    def predicts_unaided(self) -> bool:
        """Whether `predict` works with no known value."""

    def measured(self, truth: pd.Series, noise: pd.Series, rng: np.random.Generator) -> pd.Series:
        """Simulated measurements of true values, with those standard deviations."""

    def losses(self, estimates: pd.Series, truth: pd.Series) -> Floats:
        """Each estimate's squared error on the scale of the forecast, or whether its class is wrong."""

    def adjusted(self, design: Design) -> Design:
        """The user's terms, with any that the model itself holds."""

    def condition(self, values: Values, noise: Noise = 0.0) -> Self:
        """A new model that knows `values`, measured with standard deviation `noise`. A missing value is pending."""

    def predict(self) -> pd.DataFrame:
        """An estimate of every item, with its doubt."""

    def forecast(self, picks: Picks) -> Forecast: ...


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


@runtime_checkable
class HasFullConditionals(Protocol):
    def score_information(self) -> Belief:
        """The inverse of E[ssᵀ] (Wang et al., Proposition 3)."""

    def residual_information(self) -> Belief:
        """The inverse of D⁻¹E[rrᵀ]D⁻¹, where r = θ − E[θ | the rest] and D is the diagonal of E[rrᵀ]."""


@runtime_checkable
class HasFactorGraph(Protocol):
    def factor_graph(self) -> "FactorGraph":
        """The distribution, with the known values as evidence."""

    def sample(self, count: int, rng: np.random.Generator) -> Ints:
        """States of all variables, one draw to a row."""

    def gaussian_relaxation(self) -> Belief:
        """The Gaussian that has the model's pairwise couplings."""


class Scene(NamedTuple):
    """Where to draw each item, and which to join."""

    points: Floats
    edges: Ints | None = None
    labels: tuple[str, str] = ("", "")
    aspect: float = 1.0

    @classmethod
    def of_places(cls, places: Places) -> "Scene":
        if not places.geographic:
            return cls(places.points, labels=("x", "y"))
        squeeze = max(np.cos(np.radians(np.nanmean(places.points[:, 1]))), 0.2)
        return cls(places.points, labels=("Longitude", "Latitude"), aspect=1 / squeeze)


@runtime_checkable
class HasScene(Protocol):
    def scene(self) -> Scene | None: ...


@runtime_checkable
class HasWorkers(Protocol):
    def worker_stats(self) -> pd.DataFrame: ...


@runtime_checkable
class Reconstructs(Protocol):
    def reconstruct(self, readings: pd.DataFrame, noise: Noise = 0.0) -> pd.DataFrame:
        """Every item at each time, from some of them."""


class Criterion(Protocol):
    """Frozen settings that order the items of any model with the capability that they need."""

    needs: ClassVar[tuple[type, ...]]
    """The model must offer one of these, if any is listed."""

    honours: ClassVar[frozenset[str]]
    """The terms of a design that it takes into account."""

    def start(self, model: Any, design: Design, rng: np.random.Generator) -> Objective: ...
