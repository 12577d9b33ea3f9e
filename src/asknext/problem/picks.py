"""Items that are bought, each with how it came to be."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd

from asknext.data.naming import finite_numbers, reject
from asknext.support.arrays import Floats, Ints, Mask


class Reason(StrEnum):
    CHOSEN = "chosen"
    REQUIRED = "required"
    AUDIT = "audit"
    """Drawn with equal chances."""
    SAMPLED = "sampled"
    """Drawn with chances that suit a figure."""


DRAWN = (Reason.AUDIT.value, Reason.SAMPLED.value)
# The columns that say how a pick came to be. They go out with a sheet and come back with its values.
PROVENANCE = ("cost", "drawn_with", "out_of_reach", "reason", "chance", "round")


def spelt_reasons(reasons: pd.Series) -> pd.Series:
    return reasons.astype(str).str.strip().str.lower()


@dataclass(frozen=True, eq=False)
class Picks:
    """One entry for each pick in every array, in the order of purchase.

    Attributes
    ----------
    chance
        The probability with which a sampled item was drawn. NaN if it was chosen, or if that was not recorded.
    round
        From 1, or 0 for a value that came with no round.
    lot
        An item that stands for all those that were drawn together.
    out_of_reach
        How many items the draw could not reach.
    """

    item: Ints
    reason: np.ndarray
    chance: Floats
    round: Ints
    lot: Ints
    cost: Floats
    out_of_reach: Floats

    @classmethod
    def of(
        cls,
        items: Sequence[int] = (),
        reason: Reason | np.ndarray = Reason.CHOSEN,
        chance: float | Floats = np.nan,
        round: int = 1,
    ) -> Self:
        """Each by itself, at a cost of 1. `Design.recorded` fills in the real terms."""
        item, count = np.array(items, int), len(items)
        how = np.broadcast_to(np.asarray(reason, str), count), np.full(count, chance), np.full(count, round)
        return cls(item, *how, item, np.ones(count), np.zeros(count))

    @classmethod
    def read(cls, positions: Ints, table: pd.DataFrame) -> Self:
        """From a plan or sheet that has come back. Only a row that says so is taken as sampled."""
        given = table.loc[:, ~table.columns.duplicated()].reindex(columns=list(PROVENANCE))
        reasons = spelt_reasons(given["reason"])
        chance = finite_numbers(given["chance"].where(reasons.isin(DRAWN)))
        reject(given["chance"], (chance <= 0) | (chance > 1), "is not a probability; restore the plan's own figure")
        marks = [reasons.isin([Reason.AUDIT.value]), ~np.isnan(chance)]

        def amounts(name: str, default: float) -> Floats:
            """Users may have a column of their own by this name, so what does not fit is passed over."""
            numbers = pd.to_numeric(given[name], errors="coerce").to_numpy(float, na_value=np.nan)
            return np.where((numbers >= 0) & (numbers < 2**31), numbers, default)

        rounds, together = amounts("round", 0), pd.factorize(given["drawn_with"])[0]
        return cls(
            positions,
            np.select(marks, DRAWN, Reason.CHOSEN.value),
            chance,
            np.where(rounds % 1 == 0, rounds, 0).astype(int),
            np.where(together < 0, positions, pd.Series(positions).groupby(together).transform("min")),
            amounts("cost", 1),
            amounts("out_of_reach", 0),
        )

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, which: slice | Ints | Mask) -> Self:
        return type(self)(*(column[which] for column in self._columns))

    def __add__(self, later: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self._columns, later._columns, strict=True)))

    @property
    def _columns(self) -> list[np.ndarray]:
        return [getattr(self, each.name) for each in fields(self)]

    @property
    def sampled(self) -> Mask:
        return np.isin(self.reason, DRAWN)

    @property
    def next_round(self) -> int:
        return int(self.round.max(initial=0)) + 1
