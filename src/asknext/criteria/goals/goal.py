"""What every goal offers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from asknext.contracts.criteria import Objective
from asknext.contracts.models import Forecast, Proposal
from asknext.criteria import named
from asknext.inference.survey.table import COLUMNS
from asknext.problem.design import TERMS, Design
from asknext.problem.outcomes import Words
from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.errors import InputError

BY_THE_MODEL = "It is the model's own claim", "No random sample has tested these figures."


class Shades(NamedTuple):
    """A figure for each item, by which a map shows where to look."""

    values: Floats
    meaning: str
    are_chances: bool = True


class Goal(ABC):
    """A `Criterion` that also forecasts, predicts, estimates and scores in its own terms."""

    name: ClassVar[str]
    """Of the criterion, as a plan gives it."""
    needs: ClassVar[tuple[type, ...]]
    honours: ClassVar[frozenset[str]] = TERMS
    suits: ClassVar[str]
    """The models that it is for, in words."""
    runs_in_random_order: ClassVar[bool] = False

    def check(self, model: Any) -> None:
        if not (isinstance(model, self.needs) and self.takes(model)):
            kind = "numbers" if model.outcome.cell == "number" else "classes"
            raise InputError(f"{self.suits}, and this is {type(model).__name__} of {kind}")

    @abstractmethod
    def takes(self, model: Any) -> bool:
        """Whether its true values are of the right kind."""

    @property
    @abstractmethod
    def words(self) -> Words: ...

    def adjusted(self, design: Design) -> Design:
        return design

    @abstractmethod
    def start(self, model: Any, design: Design, rng: np.random.Generator) -> Objective: ...

    @abstractmethod
    def forecast(self, model: Any, proposal: Proposal) -> Forecast:
        """Its errors are the goal's own score."""

    @abstractmethod
    def promise(self, count: int, before: float, after: float, low: float, high: float) -> str:
        """The forecast for that many picks, in a sentence or two."""

    @abstractmethod
    def predict(self, model: Any) -> pd.DataFrame: ...

    @abstractmethod
    def estimate(self, model: Any, level: float, items: pd.DataFrame | None) -> pd.DataFrame: ...

    @abstractmethod
    def shades(self, model: Any) -> Shades | None: ...

    @abstractmethod
    def truths(self, told: Any) -> Floats:
        """What `score` needs of each item, from a model that knows the true values."""

    @abstractmethod
    def score(self, model: Any, truths: Floats, picks: Ints, judged: Mask) -> float:
        """How a search really stands. The `model` knows the `picks`, and the `judged` items have a true value."""


def exploring(model: Any, design: Design, rng: np.random.Generator) -> Objective:
    """With nothing to go by yet, the picks that teach the most."""
    return named(model.default_criterion, type(model)).start(model, design, rng)


def unforeseen(proposal: Proposal) -> Forecast:
    count = len(proposal.items)
    return Forecast(np.full(count, np.nan), np.full(count, np.nan), np.full(count + 1, np.nan), "estimate")


def figures(rows: list[dict[str, Any]], sentences: list[str], basis: tuple[str, str]) -> pd.DataFrame:
    """The table of `estimate`. `basis` says what its figures rest on, in brief and in full."""
    table = pd.DataFrame(rows).reindex(columns=COLUMNS)
    table = table.assign(of=pd.Series([row.get("of") for row in rows], dtype=object), group=None)
    table.attrs.update(summary=" ".join(sentences), sentences=sentences, basis=basis, form=".3g")
    return table


def joint_draws(covariance: Floats, count: int = 2000) -> Floats:
    """From a normal law about 0, one to a row. The symmetric root is unique, so every processor draws alike."""
    variances, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(variances.clip(0)) @ axes.T
    return np.asarray(np.random.default_rng(0).standard_normal((count, len(root))) @ root)
