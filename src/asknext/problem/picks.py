"""Items that are bought, each with how it came to be."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd

from asknext.data.naming import find_column, finite_numbers, reject
from asknext.problem.draws import Draw
from asknext.problem.stamps import STAMP, Stamp
from asknext.problem.unstamped import places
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
PROVENANCE = ("drawn_with", "out_of_reach", "reason", "chance", "round", STAMP)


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
    draw
        The record that its stamp holds, or None.
    place
        Its place among the items of its draw. It is 0 if it was chosen, or if the order of the draw is lost.
    weight_so_far
        With a stamp, the sum of the inverse chances up to its place.
    stamp
        As it was written, or None.
    """

    item: Ints
    reason: np.ndarray
    chance: Floats
    round: Ints
    lot: Ints
    out_of_reach: Floats
    draw: np.ndarray
    place: Ints
    weight_so_far: Floats
    stamp: np.ndarray

    @classmethod
    def of(
        cls,
        items: Sequence[int] = (),
        reason: Reason | np.ndarray = Reason.CHOSEN,
        chance: float | Floats = np.nan,
        round: int = 1,
    ) -> Self:
        """Each by itself. `Design.recorded` fills in the real terms."""
        item, count = np.array(items, int), len(items)
        how = np.broadcast_to(np.asarray(reason, str), count), np.full(count, chance), np.full(count, round)
        draw, stamp = np.full((2, count), None)
        return cls(item, *how, item, np.zeros(count), draw, np.zeros(count, int), np.zeros(count), stamp)

    @classmethod
    def read(cls, positions: Ints, table: pd.DataFrame, stamps: Sequence[Stamp | None]) -> Self:
        """From a plan or sheet that has come back. A stamp overrules the other columns."""
        stamped = np.array([each is not None for each in stamps], bool)
        given = table.loc[:, ~table.columns.duplicated()].reindex(columns=list(PROVENANCE))
        reasons = spelt_reasons(given["reason"])
        chance = finite_numbers(given["chance"].where(reasons.isin(DRAWN) & ~stamped))
        reject(given["chance"], (chance <= 0) | (chance > 1), "is not a probability; restore the plan's own figure")
        marks = [reasons.isin([Reason.AUDIT.value]), ~np.isnan(chance)]

        def counts(name: str) -> Floats:
            """Users may have a column of their own by this name, so what does not fit is passed over."""
            numbers = pd.to_numeric(given[name], errors="coerce").to_numpy(float, na_value=np.nan)
            return np.where((numbers >= 0) & (numbers < 2**31) & (np.floor(numbers) == numbers), numbers, 0)

        reason, rounds = np.select(marks, DRAWN, Reason.CHOSEN.value), counts("round").astype(int)
        place = places(table, np.isin(reason, DRAWN) & ~stamped, rounds)
        together, draws, so_far = pd.factorize(given["drawn_with"])[0], np.full(len(table), None), np.zeros(len(table))
        lots: dict[tuple[Draw, int], int] = {}
        for at, (draw, row) in ((at, each) for at, each in enumerate(stamps) if each):
            draws[at], rounds[at], place[at] = draw, draw.round, row.place
            reason[at] = (Reason.AUDIT if draw.audit else Reason.SAMPLED) if row.place else Reason.CHOSEN
            together[at] = lots.setdefault((draw, row.lot), len(table) + len(lots))
            if row.place:
                unit = draw.open / draw.drawn if draw.audit else 1
                chance[at], so_far[at] = 1 / (unit * row.weight), unit * row.mean_weight * row.place
        lot = np.where(together < 0, positions, pd.Series(positions).groupby(together).transform("min"))
        words = np.where(stamped, np.array(table.get(find_column(table.columns, [STAMP])), object), np.array(None))
        return cls(positions, reason, chance, rounds, lot, counts("out_of_reach"), draws, place, so_far, words)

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
