"""What kind of thing a true value is. An outcome owns its parsing, its loss, its units and its table of predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.data.classes import MOST_CLASSES, class_codes, with_classes_of
from asknext.data.naming import encode, finite_numbers, reject
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import InputError, listing

Z_90 = 1.6448536269514722
Span = tuple[float, float]
_ANY: Span = -np.inf, np.inf


class Words(NamedTuple):
    """How people are told of an error: by name, on an axis, as an item's doubt, in full, as a figure, and in a plan."""

    noun: str
    axis: str
    doubt: str
    meaning: str
    form: str
    subject: str = "the error on the other items"


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    classes: pd.Index = field(default_factory=lambda: pd.Index([]))
    words: ClassVar[Words]
    cell: ClassVar[Literal["number", "text"]]
    """What a file holds for each value."""
    right_or_wrong: ClassVar[bool] = False
    """Whether a loss is 0 or 1."""

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        """The outcome once the items at `positions` are known to have these values."""
        return self

    @abstractmethod
    def parse(self, values: pd.Series) -> Floats:
        """The user's values as a model holds them, with NaN for gaps."""

    def spelt(self, values: Floats) -> pd.Series:
        """The inverse of `parse`."""
        return pd.Series(values)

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
    cell = "number"
    words = Words(
        "typical error of the other items",
        "Typical error (RMSE)",
        "Standard deviation",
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
        mean, sd, exact = mean.clip(*within), np.sqrt(np.maximum(variance, 0)), known.noise == 0
        mean[known.index[exact]], sd[known.index[exact]] = known.value[exact], 0
        low, high = np.clip([mean - Z_90 * sd, mean + Z_90 * sd], *within)
        columns = {"estimate": mean, "sd": sd, "low": low, "high": high, "known": known.mask(len(items))}
        return pd.DataFrame(columns, items.rename("item"))


class Logarithms(Numbers):
    """Positive numbers, modelled and judged by their logarithms. The estimate is the median."""

    def parse(self, values: pd.Series) -> Floats:
        numbers = finite_numbers(values)
        reject(values, numbers <= 0, "has no logarithm; remove it, or model the numbers as they are")
        return np.log(numbers)

    def spelt(self, values: Floats) -> pd.Series:
        return pd.Series(np.exp(values))

    def measured(self, truth: pd.Series, noise: pd.Series, rng: np.random.Generator) -> pd.Series:
        return truth.astype(float) * rng.lognormal(0, noise)

    def table(self, items: pd.Index, mean: Floats, variance: Floats, known: Known, within: Span = _ANY) -> pd.DataFrame:
        table = super().table(items, mean, variance, known, within)
        table["sd"] = np.exp(table.estimate + table.sd**2 / 2) * np.sqrt(np.expm1(table.sd**2))
        table[["estimate", "low", "high"]] = np.exp(table[["estimate", "low", "high"]])
        return table


class Classes(Outcome):
    """Judged by the share wrong. A known value may bring a class that was not seen before."""

    cell: ClassVar[Literal["number", "text"]] = "text"
    right_or_wrong = True
    words = Words(
        "share wrong of the other items",
        "Share wrong",
        "Doubt about the class",
        "The error is the share of wrong classes among the items not measured.",
        ".1%",
    )

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        if len(classes := with_classes_of(self.classes, values)) > MOST_CLASSES:
            raise InputError(f"there are over {MOST_CLASSES} different classes; are these values numbers?")
        return replace(self, classes=classes)

    def parse(self, values: pd.Series) -> Floats:
        return class_codes(self.classes, values)

    def spelt(self, values: Floats) -> pd.Series:
        return pd.Series(self.classes[values.astype(int)])

    def losses(self, estimates: pd.Series, truth: pd.Series) -> Floats:
        classes = with_classes_of(pd.Index([]), truth)
        return (class_codes(classes, estimates) != class_codes(classes, truth)).astype(float)

    def error(self, mean_loss: float) -> float:
        return mean_loss

    def table(self, items: pd.Index, probabilities: Floats, known: Known) -> pd.DataFrame:
        """The likeliest class of each item, and the probability of every class. A tie goes to the first name."""
        order = np.argsort(encode(self.classes.to_series())[0])
        p = probabilities.copy()
        p[known.index] = np.eye(len(order))[known.value.astype(int)]
        p, names = p[:, order], self.classes[order]
        best = np.argmax(p >= p.max(axis=1, keepdims=True) - 1e-9, axis=1)
        columns = {"estimate": names.infer_objects()[best], "probability": p.max(axis=1), "known": known.mask(len(p))}
        return pd.DataFrame(columns | {f"p_{name}": p[:, c] for c, name in enumerate(names)}, items.rename("item"))


class Answers(Classes):
    """Classes without a limit on their number, for a model that only compares them."""

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        return replace(self, classes=with_classes_of(self.classes, values))


@dataclass(frozen=True, eq=False, kw_only=True)
class Declared(Classes):
    """Classes whose number the user has given, and perhaps their names."""

    count: int

    @classmethod
    def of(cls, classes: int | Iterable[Any]) -> Self:
        given = pd.Series(
            list(classes) if isinstance(classes, Iterable) and not isinstance(classes, str) else [], dtype=object
        )
        names, count = with_classes_of(pd.Index([]), given), len(given) or classes
        if not (isinstance(count, Integral) and 2 <= int(count) <= MOST_CLASSES and len(names) == len(given)):
            raise InputError(
                f"classes must be from 2 to {MOST_CLASSES} different names, or their number, not {classes!r}"
            )
        return cls(names, count=int(count))

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        widened = super().admitting(values, positions)
        complaint = f"is not one of the {self.count} classes, which are {listing(widened.classes[: self.count])}"
        reject(values, widened.parse(values) >= self.count, complaint)
        return widened


@dataclass(frozen=True, eq=False, kw_only=True)
class States(Classes):
    """Classes that are fixed in advance. Item i can take only the first `counts[i]`."""

    counts: Ints

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        codes, complaint = self.parse(values), f"is not a state of its variable; the states are {listing(self.classes)}"
        reject(values, (codes < 0) | (codes >= self.counts[positions]), complaint)
        return self


class Levels(States):
    """States whose names are numbers, and which are judged as numbers."""

    cell = "number"
    right_or_wrong = False
    words = Numbers.words

    def losses(self, estimates: pd.Series, truth: pd.Series) -> Floats:
        return Numbers().losses(estimates, truth)

    def error(self, mean_loss: float) -> float:
        return Numbers().error(mean_loss)

    def table(self, items: pd.Index, probabilities: Floats, known: Known) -> pd.DataFrame:
        """Each item's mean, and its 5% and 95% states."""
        values = finite_numbers(self.classes.to_series())
        mean = probabilities @ values
        variance = (probabilities * (values - mean[:, None]) ** 2).sum(axis=1)
        table = Numbers().table(items, mean, variance, replace(known, value=values[known.value.astype(int)]))
        below = np.cumsum(probabilities[:, np.argsort(values)], axis=1)
        table["low"], table["high"] = (np.sort(values)[(below < share).sum(axis=1)] for share in (0.05, 0.95))
        return table
