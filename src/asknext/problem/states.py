"""True values that are the states of a model's variables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from asknext.data.classes import class_codes, nearest_class
from asknext.data.naming import finite_numbers, reject
from asknext.problem.classes import Classes, Doubt
from asknext.problem.known import Known
from asknext.problem.outcomes import Numbers, Prompt
from asknext.problem.picks import Picks
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import listing


@dataclass(frozen=True, eq=False, kw_only=True)
class States(Classes):
    """Classes that are fixed in advance. Item i can take only the first `counts[i]`."""

    counts: Ints

    @property
    def question(self) -> Prompt:
        return Prompt.among(self.classes, closed=True)

    def doubts(self, counts: Ints) -> Iterator[Doubt]:
        return iter(())

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        codes, complaint = self.parse(values), f"is not a state of its variable; the states are {listing(self.classes)}"
        reject(values, (codes < 0) | (codes >= self.counts[positions]), complaint)
        return self


class OpenStates(States):
    """The first `given` states are the classes seen so far, and the others hold places for those to come."""

    @property
    def question(self) -> Prompt:
        return Prompt.among(self.classes[: self.given], closed=False)

    def admitting(self, values: pd.Series, positions: Ints) -> Self:
        return Classes.admitting(self, values, positions)

    def doubts(self, counts: Ints) -> Iterator[Doubt]:
        for code in range(self.counts.max(), len(self.classes)):
            nearest = nearest_class(self.classes[code], self.classes[: self.given])
            yield Doubt(code, f"occurs once; the nearest class is {nearest!r}", True)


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


@dataclass(frozen=True, eq=False, kw_only=True)
class NamedStates(States):
    """Each variable has names of its own. State s of variable v is `classes[codes[v, s]]`, and a known value is s."""

    codes: Ints

    @classmethod
    def of(cls, names: Sequence[Sequence[str]]) -> Self:
        counts = np.array(list(map(len, names)))
        flat, classes = pd.factorize(pd.Index(np.concatenate(names), dtype=object))
        codes = np.full((len(names), counts.max()), -1)
        codes[np.arange(counts.max()) < counts[:, None]] = flat
        return cls(classes, counts=counts, codes=codes)

    def names_of(self, variable: int) -> pd.Index:
        return self.classes[self.codes[variable, : self.counts[variable]]]

    def learning(self, known: Known, table: pd.DataFrame, picks: Picks, variances: Floats) -> tuple[Self, Known]:
        given, untold = self.screened(table["value"])
        states = np.full(len(given), np.nan)
        for row in np.flatnonzero(given.notna()):
            names, value = self.names_of(picks.item[row]), given.iloc[[row]]
            states[row] = names.get_loc(value.iloc[0]) if value.iloc[0] in names else class_codes(names, value)[0]
            item = str(table["item"].iloc[row])
            reject(value, states[[row]] < 0, f"is not a state of {item!r}, which has {listing(names)}")
        return self, known.updated(table, picks, states, variances, untold)

    def table(self, items: pd.Index, probabilities: Floats, known: Known) -> pd.DataFrame:
        """A column for each name of a state, which is blank for the variables that lack it."""
        chances, (variable, state) = np.full((len(items), len(self.classes)), np.nan), np.nonzero(self.codes >= 0)
        chances[variable, self.codes[variable, state]] = probabilities[variable, state]
        best = self.classes[self.codes[np.arange(len(items)), probabilities.argmax(axis=1)]]
        columns = {"estimate": best, "probability": probabilities.max(axis=1), "known": known.mask(len(items))}
        return pd.DataFrame(columns | dict(zip("p_" + self.classes, chances.T, strict=True)), items.rename("item"))
