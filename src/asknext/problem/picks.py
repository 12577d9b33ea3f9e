"""Items that are bought, each with how it came to be."""

from collections.abc import Sequence
from dataclasses import dataclass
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


def says_audit(reasons: pd.Series) -> Mask:
    return np.asarray(reasons.astype(str).str.strip().str.lower().isin([Reason.AUDIT.value]))


@dataclass(frozen=True, eq=False)
class Picks:
    """One entry for each pick in every array, in the order of purchase.

    Attributes
    ----------
    chance
        The probability with which a sampled item was drawn. NaN if it was chosen, or if that was not recorded.
    round
        From 1, or 0 for a value that came with no round.
    """

    item: Ints
    reason: np.ndarray
    chance: Floats
    round: Ints

    @classmethod
    def of(
        cls,
        items: Sequence[int] = (),
        reason: Reason | np.ndarray = Reason.CHOSEN,
        chance: float = np.nan,
        round: int = 1,
    ) -> Self:
        count = len(items)
        reasons = np.broadcast_to(np.asarray(reason, str), count)
        return cls(np.array(items, int), reasons, np.full(count, chance), np.full(count, round))

    @classmethod
    def read(cls, positions: Ints, table: pd.DataFrame) -> Self:
        """From a plan or sheet that has come back. Only a row that says so is taken as sampled."""
        given = table.loc[:, ~table.columns.duplicated()].reindex(columns=["reason", "chance", "round"])
        sampled = says_audit(given["reason"])
        chance = finite_numbers(given["chance"].where(sampled))
        reject(given["chance"], (chance <= 0) | (chance > 1), "is not a probability; restore the plan's own figure")
        # Users may have a column of their own by this name, so what is not a count is passed over.
        rounds = pd.to_numeric(given["round"], errors="coerce").to_numpy(float, na_value=np.nan)
        rounds = np.where((rounds >= 1) & (rounds < 2**31) & (rounds == np.round(rounds)), rounds, 0).astype(int)
        return cls(positions, np.where(sampled, Reason.AUDIT, Reason.CHOSEN), chance, rounds)

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, which: slice | Ints | Mask) -> Self:
        return type(self)(self.item[which], self.reason[which], self.chance[which], self.round[which])

    def __add__(self, later: "Picks") -> Self:
        return type(self)(
            np.r_[self.item, later.item],
            np.concatenate([self.reason, later.reason]),
            np.r_[self.chance, later.chance],
            np.r_[self.round, later.round],
        )

    @property
    def sampled(self) -> Mask:
        return np.asarray(self.reason == Reason.AUDIT)

    @property
    def next_round(self) -> int:
        return int(self.round.max(initial=0)) + 1
