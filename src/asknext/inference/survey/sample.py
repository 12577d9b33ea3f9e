"""Rounds of draws and of chosen items, as one set of weights.

Each round gives its own unbiased total: the values known before it, plus its draws divided by their chances. The
rounds' totals are then averaged (Des Raj, 1956). That holds however a later round depended on an earlier one.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.problem.known import Known
from asknext.problem.picks import Picks, Reason
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.errors import InputError, counted, warn


class Frame(NamedTuple):
    """How much of each item a design can draw, and whether it spreads its draws over the guesses of this estimate."""

    cover: np.ndarray
    stratified: bool = False


Frames = Callable[[Picks], Iterable[Frame]]
"""Given one round's draws, the frame of each design that gives those chances."""

# A spreadsheet may round a chance to three digits.
_ROUNDING = 0.01


def odd_chances(chance: Floats, size: Floats) -> Mask:
    """Which chances are not in the proportion to their sizes that the others have. A chance stops at 1."""
    free = (chance < 1) & (size > 0)
    factor = np.median(chance[free] / size[free]) if free.any() else 1 / size[size > 0].min(initial=1)
    return np.asarray(np.abs(np.minimum(factor * size, 1) - chance) > _ROUNDING * chance)


def edited(items: pd.Index, draws: Picks, odd: Mask) -> str:
    first = int(odd.argmax())
    return (
        f"item {str(items[draws.item[first]])!r} has a chance of {draws.chance[first]:.3g}, which does not fit the "
        f"rest of round {draws.round[first]}; restore the plan's own figure, or give each plan a round of its own"
    )


def equal_frames(items: pd.Index, draws: Picks) -> Iterator[Frame]:
    if (odd := odd_chances(draws.chance, np.ones(len(draws)))).any():
        raise InputError(edited(items, draws, odd))
    yield Frame(np.ones(len(items)))


class _Round(NamedTuple):
    """`share` is its weight among the rounds, and `unnamed` counts forbidden items that nobody has named."""

    draws: Picks
    chance: Floats
    frame: Frame
    share: float
    unnamed: float


@dataclass(frozen=True, eq=False)
class Sample:
    """One entry for each answered item: those with a value in the order of `Known`, and then those not told.

    Attributes
    ----------
    weight, drawn
        How many items each stands for, and the part of that which is owed to chance.
    lot, round
        Lots are numbered in the order of the sheets, and are -1 for what was chosen.
    stratified
        Whether its draw was spread over the guesses.
    reach
        For every item, 1 if it is answered or could have been drawn. If it is `blind`, the forbidden items are
        counted but not named, and each has the share that was within reach.
    """

    item: Ints
    weight: Floats
    drawn: Floats
    chance: Floats
    lot: Ints
    round: Ints
    stratified: Mask
    reach: Floats
    blind: bool

    @classmethod
    def of(cls, items: pd.Index, known: Known, allowed: Mask, frames: Frames | None = None) -> Self:
        """`allowed` is the user's own list. Without `frames`, every round must have had equal chances."""
        picks, item = _first_asked(known.picks), np.r_[known.index, known.untold]
        row = np.full(len(items), -1)
        row[item] = np.arange(len(item))
        numbers = np.unique(picks.round[picks.sampled & (row[picks.item] >= 0)])
        rounds = [_round(items, picks, number, row >= 0, allowed, frames) for number in numbers]
        if not (rounds := [each for each in rounds if len(each.draws)]):
            raise InputError(
                "no known value was drawn at random, and chosen ones cannot measure anything; draw some with select "
                "(--audit N, for kinds other than predictions), and keep the columns reason, chance and round"
            )
        _warn_of_blanks(picks, row >= 0)
        fewest = min(each.unnamed for each in rounds)
        if len(usable := [each for each in rounds if each.unnamed == fewest]) < len(rounds):
            warn("some rounds could not reach the same items as others, so their values count as chosen ones")

        asked_in, total = np.zeros(len(items), int), sum(each.share * (each.frame.cover[item] > 0) for each in usable)
        asked_in[picks.item] = picks.round
        weight, drawn, chance = np.where(total > 0, 0.0, 1.0), np.zeros(len(item)), np.ones(len(item))
        lot, stratified = np.full(len(item), -1), np.zeros(len(item), bool)
        for draws, chances, (cover, spread), share, _ in usable:
            part, rows = ratio(share * (cover[item] > 0), total), row[draws.item]
            known_by_then = asked_in[item] <= draws.round[0]
            known_by_then[rows] = False
            weight += part * known_by_then
            drawn[rows], chance[rows] = part[rows] / chances, np.minimum(chances, 1)
            lot[rows] = lot.max() + 1 + pd.factorize(draws.lot)[0]
            # Gaps in a sheet undo the strata.
            stratified[rows] = spread and (chances > 0.9 * draws.chance).all()
        reach = np.where(row >= 0, 1, np.max([each.frame.cover for each in usable], axis=0))
        return cls(item, weight + drawn, drawn, chance, lot, asked_in[item], stratified, reach, bool(fewest))


def _first_asked(picks: Picks) -> Picks:
    """An item may be listed twice. A bare value, with no round and no mark, yields to the sheet that it came from."""
    order = np.lexsort([~picks.sampled, picks.round, ~picks.sampled & (picks.round == 0)])
    return picks[np.sort(order[np.unique(picks.item[order], return_index=True)[1]])]


def _round(items: pd.Index, picks: Picks, number: int, answered: Mask, allowed: Mask, frames: Frames | None) -> _Round:
    size, draws = len(items), picks[picks.sampled & (picks.round == number)]

    def among(which: Mask) -> Mask:
        return np.bincount(picks.item[which], minlength=size) > 0

    chosen, asked = among(~picks.sampled & (picks.round <= number)), among(np.ones(len(picks), bool))
    left = ~chosen & ~(among(picks.round < number) & answered)
    allowed, barred, stated = allowed | asked, draws.out_of_reach.max(), draws[~np.isnan(draws.chance)]
    unnamed = barred if barred != (~allowed).sum() else 0
    # A chosen row that is still blank was never open to the draw.
    possible = ~chosen | answered
    limits: list[np.ndarray]
    if unnamed:
        limits = [possible * np.where(asked, 1, max(0, 1 - unnamed / max((~asked).sum(), 1)))]
    else:
        limits = [possible & allowed, possible] if len(stated) and not barred else [possible & allowed]
    if len(stated) == len(draws):
        designs = frames(draws) if frames else equal_frames(items, draws)
        limited = (Frame(cover * limit, spread) for cover, spread in designs for limit in limits)
        frame, chance = _fitting(limited, draws, left), draws.chance
    else:
        frame, chance = Frame(1.0 * limits[0]), np.full(len(draws), len(draws) / left.sum())

    kept = answered[draws.item] & (frame.cover[draws.item] > 0)
    chance, open_items = chance[kept] * answered[draws.item].mean(), frame.cover @ left
    # The chances are scaled until the draws stand for exactly the items that were open to them.
    if (free := chance < 1).any():
        chance[free] *= (1 / chance[free]).sum() / (open_items - (~free).sum())
    return _Round(draws[kept], chance, frame, kept.sum() / max(open_items - kept.sum(), 1e-9), unnamed)


def _fitting(frames: Iterable[Frame], draws: Picks, left: Mask) -> Frame:
    """The first frame that has as many items as the chances imply."""
    first, lots = None, pd.factorize(draws.lot)[0]
    for frame in frames:
        each = np.bincount(lots, (frame.cover[draws.item] > 0) / draws.chance)
        implied, open_items = each.sum(), frame.cover @ left
        # A few lots say little of how their sizes or their chances vary.
        even = (draws.reason == Reason.AUDIT).all() and (draws.lot == draws.item).all() and len(each) > 3
        luck = 0 if even else 3 * np.hypot(each.std(), each.mean() / np.sqrt(len(each))) * np.sqrt(len(each))
        if abs(implied - open_items) <= luck + 0.05 * open_items:
            return frame
        first = first or (frame, implied, luck, open_items)
    assert first
    frame, implied, luck, open_items = first
    if implied - luck > 1.05 * len(left):
        raise InputError(
            f"the chances of round {draws.round[0]} imply about {implied:,.0f} items, and there are {len(left):,}; "
            "the sheet is from a larger table, or was edited, or two plans share one round and one needs a new number"
        )
    if implied < open_items:
        warn(
            f"the chances of round {draws.round[0]} account for about {implied / open_items:.0%} of the items. The "
            "interval assumes that rows were removed at random; if items were forbidden, give the table of items"
        )
    return frame


def _warn_of_blanks(picks: Picks, answered: Mask) -> None:
    if blank := int((~answered[picks.item[picks.sampled]]).sum()):
        warn(
            f"no value yet for {counted(blank, 'sampled row')}. That is harmless if the expert worked down from the "
            "top; rows that were skipped as too hard must say 'cannot tell'"
        )
