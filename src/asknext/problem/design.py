"""The terms of a selection: what each item costs, how much it matters and whether it may be bought."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from asknext.data.items import Items
from asknext.data.naming import ITEM_NAMES, find_column, finite_numbers, locate, plain, reject, require_frame
from asknext.problem.known import Known
from asknext.problem.matching import names_of_terms
from asknext.problem.picks import Picks, Reason
from asknext.support.arrays import Floats, Ints, Mask, Partition
from asknext.support.errors import InputError, listing, note
from asknext.support.limits import is_extreme, size_of

TERMS = frozenset({"cost", "weight", "noise", "group"})
_YES = ("1", "1.0", "true", "t", "yes", "y", "x")
_NO = ("0", "0.0", "false", "f", "no", "n")


@dataclass(frozen=True, eq=False)
class Design:
    """One entry for each item in every array.

    Attributes
    ----------
    noise
        The variance of a measurement.
    lot
        Its lot, counted from 0. A lot is what one pick buys, a survey's sampling unit: a group, or an item in none.
    revealed, pending
        The items that have a value, and the positions of those that will have one.
    original
        The row that each item is a copy of, which is most often itself.
    round
        The number of this round of purchases.
    price
        What each lot's gain is divided by: its cost where money is the limit, or None.
    scatter
        The part of the noise that a model has added as the item's own, and that no estimate can foresee.
    unit
        The variance in which a model has restated the noise and the scatter, and in which it gives its belief.
    twin
        A number that duplicates share, or -1 once one of them has been asked for. They are then chosen last.
    """

    cost: Floats
    weight: Floats
    noise: Floats
    allowed: Mask
    required: Mask
    lot: Ints
    revealed: Mask
    pending: Ints
    original: Ints
    round: int = 1
    price: Floats | None = None
    scatter: Floats | float = 0.0
    unit: float = 1.0
    twin: Ints | None = None

    @classmethod
    def of(cls, items: Items | pd.Index, known: Known, table: pd.DataFrame | None = None) -> Self:
        """Read the user's table of items, filling in whatever it leaves out."""
        items = items if isinstance(items, Items) else Items(items)
        columns = ItemTable(items, pd.DataFrame() if table is None else table)
        revealed = known.mask(columns.size)
        settled = revealed.copy()
        settled[known.pending] = settled[known.untold] = True
        allowed, required = columns.flags("allowed", True)[columns.sources], columns.flags("required", False)
        lot = columns.lots(apart=settled)
        if (clash := np.isin(lot, lot[~allowed]) & required & ~settled).any():
            item = int(clash.argmax())
            culprit = "not allowed" if not allowed[item] else "in a group with an item that is not allowed"
            row = columns.table.index[np.argmax(columns.positions == item)]
            raise InputError(f"item {str(items.names[item])!r} is required but {culprit}", row=row)
        weight = columns.amounts("weight", 1)
        if not weight.any():
            raise InputError("every weight is 0, so no error matters; give some item a positive weight")
        cost = columns.amounts("cost", 1 / np.bincount(items.family)[items.family])
        noise = columns.amounts("noise", 0) ** 2
        allowed, required = allowed & ~settled, required & ~settled
        terms = cost, weight, noise, allowed, required, lot
        return cls(*terms, revealed, known.pending, items.originals, known.picks.next_round)

    @cached_property
    def lots(self) -> Partition:
        return Partition(self.lot, int(self.lot.max()) + 1)

    @cached_property
    def grouped(self) -> bool:
        return int(self.lot.max()) + 1 < len(self.lot)

    @property
    def terms(self) -> set[str]:
        """The columns of the table of items that a criterion would have to honour."""
        used = {
            "cost": self.price is not None,
            "weight": np.ptp(self.weight) > 0,
            "noise": self.noise.any(),
            "group": self.grouped,
        }
        return {term for term, matters in used.items() if matters}

    def narrowed(self, names: pd.Index, measurable: Mask, targeted: Mask) -> Self:
        """To what a model lets be measured, and to what it says matters."""
        if (clash := self.required & ~measurable).any():
            raise InputError(f"{listing(names[clash], 3)} is required, but is not among what can be measured")
        return replace(self, allowed=self.allowed & measurable, weight=self.weight * targeted)

    def after(self, known: Known, pending: Sequence[int] = ()) -> Self:
        """With the same lots, once those values are in and the `pending` items have been asked for."""
        revealed, waiting = known.mask(len(self.lot)), np.array(pending, int)
        left = ~revealed
        left[known.untold] = left[waiting] = False
        allowed, required = self.allowed & left, self.required & left
        design = replace(self, allowed=allowed, required=required, revealed=revealed, pending=waiting)
        return design.with_twins(self.twin, np.flatnonzero(~left))

    def with_twins(self, twin: Ints | None, asked: Ints) -> Self:
        return self if twin is None else replace(self, twin=np.where(np.isin(twin, twin[asked]), -1, twin))

    @property
    def repeats(self) -> Mask:
        """The lots that would only ask again what has been asked."""
        return np.zeros(len(self.lots.sizes), bool) if self.twin is None else self.per_lot(self.twin >= 0) == 0

    def per_lot(self, amounts: np.ndarray) -> Floats:
        return (np.bincount(self.lot, amounts) if self.grouped else amounts).astype(float)

    def items_of(self, lots: list[int]) -> list[int]:
        return [int(item) for lot in lots for item in self.lots[lot]]

    def earliest_copies(self, lots: list[int]) -> list[int]:
        """The same purchase, but with no copy of a row passed over for a later one on equal terms."""
        if self.grouped or self.original[-1] == len(self.original) - 1:
            return lots
        terms = np.c_[self.original, self.cost, self.weight, self.noise, self.required, self.allowed]
        kind = np.unique(terms, axis=0, return_inverse=True)[1]
        place = pd.Series(kind).groupby(kind).cumcount().to_numpy()
        return np.flatnonzero(place < np.bincount(kind[lots], minlength=len(kind))[kind]).tolist()

    def chosen(self, lots: list[int]) -> Picks:
        items = self.items_of(lots)
        required = self.per_lot(self.required)[self.lot[items]] > 0
        return Picks.of(items, np.where(required, Reason.REQUIRED, Reason.CHOSEN), round=self.round)

    @property
    def open_lots(self) -> Mask:
        return self.per_lot(~self.allowed) == 0

    def recorded(self, picks: Picks, bought: int) -> Picks:
        """With the terms that an estimate will need, when `bought` items had been asked for before."""
        first = self.lots.members[self.lots.starts[self.lot[picks.item]]]
        barred = len(self.lot) - bought - self.lots.sizes[self.open_lots].sum()
        return replace(picks, lot=first, out_of_reach=np.full(len(picks), barred))

    def open_weights(self, picks: list[int]) -> Floats:
        """The weights of the items still unrevealed once the pending ones and `picks` are in."""
        weights = np.where(self.revealed, 0, self.weight)
        weights[self.pending] = weights[picks] = 0
        return weights


def permitted(items: Items, table: pd.DataFrame | None) -> Mask:
    """By the table of items alone, whatever has been asked."""
    return Design.of(items, Known(), table).allowed


def is_term(column: object) -> bool:
    return plain(column) in (*TERMS, "allowed", "required")


def described(catalogue: Items, table: pd.DataFrame | None) -> Items:
    """With the user's own columns from the table of items."""
    if table is None:
        return catalogue
    listed = ItemTable(catalogue, table)
    key = find_column(listed.table.columns, ITEM_NAMES)
    own = [name != key and not is_term(name) for name in listed.table.columns]
    return catalogue.described_by(listed.table.loc[:, own], listed.positions)


class ItemTable:
    """The user's table of items, lined up with a model's items."""

    def __init__(self, items: Items, table: pd.DataFrame) -> None:
        require_frame(table, "items", "a row for each item, and columns such as cost or allowed")
        self.names = names = names_of_terms(table := items.by_item(table), items)
        self.family = items.family
        self.table, self.size, self.positions = table, len(items.names), locate(items.names, names)
        reject(names, pd.Index(self.positions).duplicated(), "is listed twice")
        self.sources = items.sources(self.positions)

    def column(self, name: str) -> pd.Series | None:
        found = find_column(self.table.columns, [name])
        return None if found is None else self.table[found]

    def amounts(self, name: str, default: float | Floats) -> Floats:
        amounts = np.full(self.size, default, float)
        if (column := self.column(name)) is not None:
            given = finite_numbers(column)
            reject(column, given < 0, "is negative")
            # A tiny weight beside larger ones, or a tiny noise, is as good as none. A cost is divided by.
            matters = (given > 1) | (name == "cost") | ((name == "weight") & (given == size_of(given)))
            reject(column, matters & is_extreme(given), "cannot be computed with; use a unit that puts it nearer 1")
            if (blank := np.isnan(given)).any() and name == "cost":
                note(f"the cost is blank for {listing(self.names[blank], 3)}, and counts as 1")
            amounts[self.positions] = np.where(np.isnan(given), amounts[self.positions], given)
        return amounts[self.sources]

    def flags(self, name: str, default: bool) -> Mask:
        flags = np.full(self.size, default)
        if (column := self.column(name)) is not None:
            words, given = column.astype(str).str.lower(), column.notna().to_numpy()
            reject(column, given & ~words.isin(_YES + _NO).to_numpy(), f"is none of {listing(['yes', 'no', 1, 0])}")
            flags[self.positions[given]] = words.isin(_YES).to_numpy()[given]
        return flags

    def lots(self, apart: Mask) -> Ints:
        """Number the lots by their first items. Items that are `apart` leave their groups."""
        leader, group = np.arange(self.size), self.family.copy()
        if (column := self.column("group")) is not None:
            codes = pd.factorize(column)[0]
            group[self.positions[codes >= 0]] = self.size + codes[codes >= 0]
        if np.array_equal(group, leader):
            return leader
        leader[~apart] = pd.Series(leader[~apart]).groupby(group[~apart], sort=False).transform("min")
        return np.unique(leader, return_inverse=True)[1]
