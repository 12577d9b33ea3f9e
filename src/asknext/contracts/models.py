"""What every model offers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol, Self, runtime_checkable

import pandas as pd

from asknext.contracts.criteria import Record
from asknext.data.items import Items
from asknext.problem.design import Design
from asknext.problem.known import Known, Noise, Values
from asknext.problem.outcomes import Outcome, Words
from asknext.problem.picks import Picks
from asknext.support.arrays import Floats

# The quantiles at which a forecast's range ends.
RANGE = (0.05, 0.95)
# A forecast's unit while nothing shows how much the values vary.
SPREADS = "standard deviations of the values"


@dataclass(frozen=True, eq=False)
class Proposal:
    """What a model is asked to forecast.

    Attributes
    ----------
    record
        What the criterion worked out on its way, if it kept that.
    repeat
        Runs the same selection on another model, for forecasts by cross-validation. It gives the same items if the
        criterion cannot run there. None if the items do not depend on the model.
    chances
        Of every lot, if the picks are a sample for a figure.
    audit_until
        For each pick, the most lots that a prefix may have for it to be part of that prefix's audit.
    """

    picks: Picks
    design: Design
    record: Record | None = None
    repeat: Callable[[Any], list[int]] | None = None
    chances: Floats | None = None
    audit_until: Floats | None = None

    @cached_property
    def items(self) -> list[int]:
        return self.picks.item.tolist()

    @property
    def sequence(self) -> list[int]:
        """The pending items, and then the picks."""
        return [*self.design.pending.tolist(), *self.items]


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
    is_prior: bool = False
    """Whether no true value has yet tested the level, so that the range says more than the middle."""
    variances: Floats | None = None
    """Of each coordinate before the picks, where the forecast came from a covariance."""
    standard_error: float | None = None
    """Of the last error, where probes stood in for exact variances."""
    submodular_gains: tuple[Floats, Floats] | None = None
    """Where gains can only shrink: every lot's gain before the picks, and after them."""
    caveat: str | None = None
    """A warning about these very picks, which is given only if they become the plan."""
    unit: str = ""
    """Of the errors, while too few values are known to put them in the values' own."""


@runtime_checkable
class Model(Protocol):
    """Labelled items and a joint distribution of their true values."""

    @property
    def items(self) -> pd.Index: ...

    @property
    def catalogue(self) -> Items:
        """The items with the user's own columns."""

    @property
    def known(self) -> Known: ...

    @property
    def outcome(self) -> Outcome: ...

    @property
    def words(self) -> Words:
        """For the error that its plans forecast."""

    @property
    def default_criterion(self) -> str: ...

    @property
    def default_exchange(self) -> bool: ...

    @property
    def default_audit(self) -> bool:
        """Whether a plan draws some picks at random unless told not to."""

    @property
    def predicts_unaided(self) -> bool:
        """Whether `predict` works with no known value."""

    def adjusted(self, design: Design) -> Design:
        """The user's terms, with any that the model itself holds."""

    def condition(self, values: Values, noise: Noise = 0.0) -> Self:
        """A new model that knows `values`, measured with standard deviation `noise`. A missing value is pending."""

    def predict(self) -> pd.DataFrame:
        """An estimate of every item, with its doubt."""

    def estimate(self, *, level: float = 0.9, items: pd.DataFrame | None = None) -> pd.DataFrame:
        """Figures of all the items, with intervals that rest on how the known values were drawn."""

    def forecast(self, proposal: Proposal) -> Forecast: ...
