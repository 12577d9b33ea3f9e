"""What kind of thing a true value is. An outcome owns its parsing, its loss, its units and its table of predictions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.data.naming import encode, finite_numbers, reject
from asknext.problem.known import Known
from asknext.problem.picks import Picks
from asknext.problem.slips import screened
from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.errors import InputError, counted, warn

Z_90 = 1.6448536269514722
Span = tuple[float, float]
_ANY: Span = -np.inf, np.inf


def warn_of_floor(estimates: Floats) -> None:
    """For a quantity that has only been seen above 0, as a temperature may have been."""
    if count := int(np.count_nonzero(estimates == 0)):
        warn(f"{counted(count, 'estimate')} would be negative, and stop at 0; if the quantity can be, use --no-log")


class Words(NamedTuple):
    """How people are told of an error: by name, on an axis, as an item's doubt, in full, as a figure, and in a plan.

    A column of errors is headed by `short` and `unit`, and one of gains by `risk`. An error in `money` is an
    expected loss, whose fall is what the picks are worth. With `bounds`, a forecast's range is a floor and a ceiling,
    and not one that holds nine times in ten. A search may have a `score` that is no error, such as the number found.
    That then names the columns, and `rises` says whether more of it is better. One that `counts` hits starts from 0.
    """

    noun: str
    axis: str
    doubt: str
    meaning: str
    form: str
    subject: str = "the error on the other items"
    short: str = "error"
    unit: str = "your units"
    risk: str = "squared error"
    money: bool = False
    bounds: bool = False
    score: str = ""
    rises: bool = False
    counts: bool = False

    @property
    def floor(self) -> float | None:
        """Where its axis starts, unless it may have any sign."""
        return None if self.score and not self.counts else 0

    def in_unit(self, unit: str) -> "Words":
        """Of a forecast, if it has a unit of its own."""
        return self._replace(unit=unit, axis=f"{self.axis}, in {unit}") if unit else self

    def headed(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the score's name in the headings, in place of the error's."""
        return table.rename(columns=lambda name: name.replace("error", self.score)) if self.score else table


class Prompt(NamedTuple):
    """What an expert is asked for. If it is `closed`, nothing but the choices will be accepted."""

    form: Literal["number", "class", "tags"]
    choices: tuple[str, ...] = ()
    closed: bool = False

    @classmethod
    def among(cls, names: pd.Index, closed: bool) -> Self:
        return cls("class", tuple(map(str, encode(names.to_series())[1])), closed)


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    classes: pd.Index = field(default_factory=lambda: pd.Index([]))
    missing: tuple[object, ...] = field(default=(), kw_only=True)
    """The user's codes for no answer."""
    words: ClassVar[Words]
    cell: ClassVar[Literal["number", "text"]]
    """What a file holds for each value."""
    right_or_wrong: ClassVar[bool] = False
    """Whether a loss is 0 or 1."""

    @property
    def question(self) -> Prompt:
        return Prompt("number")

    def screened(self, values: pd.Series) -> tuple[pd.Series, Mask]:
        """The values with a gap for each that is no answer, and which of those the expert could not tell."""
        return screened(values, pd.Index([*self.classes, *self.question.choices], dtype=object), self.missing)

    def learning(self, known: Known, table: pd.DataFrame, picks: Picks, variances: Floats) -> tuple[Self, Known]:
        """The outcome and the known values, once the rows of `table` are in."""
        given, untold = self.screened(table["value"])
        outcome = self.admitting(given, picks.item)
        return outcome, known.updated(table, picks, outcome.parse(given), variances, untold)

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        """The outcome once the items at `positions` are known to have these values."""
        return self

    @abstractmethod
    def parse(self, values: pd.Series) -> Floats:
        """The user's values as a model holds them, with NaN for gaps."""

    def spelt(self, values: Floats) -> pd.Series:
        """The inverse of `parse`."""
        return pd.Series(values)

    def cells(self, known: Known) -> pd.Series:
        """Each known value as a sheet would hold it."""
        return self.spelt(known.value)

    def check_noise(self, variances: Floats) -> None:
        if variances.any():
            raise InputError("a noise applies to measured numbers, and these true values are classes; remove it")

    def measured(self, truth: pd.Series, noise: pd.Series, rng: np.random.Generator) -> pd.Series:
        """Simulated measurements of true values, with those standard deviations."""
        return truth

    @abstractmethod
    def losses(self, estimates: pd.Series, truth: pd.Series) -> Floats:
        """Of each estimate, on the scale of the forecast."""

    @abstractmethod
    def error(self, mean_loss: float) -> float: ...


@dataclass(frozen=True, eq=False)
class Numbers(Outcome):
    """Judged by root mean squared error. Given `units` by item, each item's error is counted in its own."""

    units: pd.Series | None = None
    weighs_scales: bool = True
    """Whether a model may find that they are never negative, and work on their roots or logarithms unasked."""
    cell = "number"
    words = Words(
        "typical error of the other items",
        "Typical error (RMSE)",
        "Typical miss (standard deviation)",
        "The error is how far a typical estimate of an unmeasured item lies from the truth (root mean square).",
        ".3g",
    )

    def parse(self, values: pd.Series) -> Floats:
        return finite_numbers(values)

    def check_noise(self, variances: Floats) -> None:
        """Any number can be measured with noise."""

    def measured(self, truth: pd.Series, noise: pd.Series, rng: np.random.Generator) -> pd.Series:
        return truth.astype(float) + rng.normal(0, noise) if noise.any() else truth

    def losses(self, estimates: pd.Series, truth: pd.Series) -> Floats:
        units = 1.0 if self.units is None else self.units.loc[estimates.index].to_numpy()
        return ((self.parse(estimates) - self.parse(truth)) / units) ** 2

    def error(self, mean_loss: float) -> float:
        return float(np.sqrt(mean_loss))

    def table(self, items: pd.Index, mean: Floats, variance: Floats, known: Known, within: Span = _ANY) -> pd.DataFrame:
        """Estimates with normal 90% intervals, kept `within` bounds. An exact known value comes back as it went in."""
        return self.tabled(items, self.summaries(mean.clip(*within), np.sqrt(np.maximum(variance, 0)), within), known)

    def tabled(self, items: pd.Index, summaries: dict[str, Floats], known: Known) -> pd.DataFrame:
        exact = (known.noise == 0) & ~np.isin(known.index, known.itemised["item"])
        for name, column in self.summaries(known.value[exact], np.zeros(exact.sum())).items():
            summaries[name][known.index[exact]] = column
        return pd.DataFrame(summaries | {"known": known.mask(len(items))}, items.rename("item"))

    def summaries(self, mean: Floats, sd: Floats, within: Span = _ANY) -> dict[str, Floats]:
        """The estimate, sd, low and high in the user's units, from normal distributions on the model's scale."""
        low, high = np.clip([mean - Z_90 * sd, mean + Z_90 * sd], *within)
        return {"estimate": mean, "sd": sd, "low": low, "high": high}


class Logarithms(Numbers):
    """Positive numbers, modelled and judged by their logarithms. The estimate is the median."""

    words = Numbers.words._replace(unit="log units")

    def parse(self, values: pd.Series) -> Floats:
        numbers = finite_numbers(values)
        reject(values, numbers <= 0, "has no logarithm; remove it, or model the numbers as they are")
        return np.log(numbers)

    def spelt(self, values: Floats) -> pd.Series:
        return pd.Series(np.exp(values))

    def measured(self, truth: pd.Series, noise: pd.Series, rng: np.random.Generator) -> pd.Series:
        return truth.astype(float) * rng.lognormal(0, noise)

    def summaries(self, mean: Floats, sd: Floats, within: Span = _ANY) -> dict[str, Floats]:
        ends = {name: np.exp(each) for name, each in super().summaries(mean, sd, within).items()}
        return ends | {"sd": np.exp(mean + sd**2 / 2) * np.sqrt(np.expm1(sd**2))}
