"""One draw, as it came back: the items that it could reach, its answered rows, and its gaps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.problem.draws import Draw
from asknext.problem.picks import Picks, Reason
from asknext.problem.unstamped import reach_of
from asknext.support.arrays import Floats, Ints, Mask


class Rules(NamedTuple):
    """What a figure says of draws: its `own` rule and `spread`, and the items that a rule reaches, if it is known."""

    own: int = 0
    spread: int = 0
    reach: Callable[[int], Mask | None] = lambda _: None


class Lost(NamedTuple):
    """Weights that no value fills. `item` is -1 where it is not known, and `draws` is 0 where luck had no part."""

    item: Ints
    weight: Floats
    draws: Floats


class Round(NamedTuple):
    """
    Attributes
    ----------
    draws, chance
        The answered draws, with the chances that they would have if the gaps were random.
    cover, earlier
        The items that it speaks for, and those that had been asked for when it was drawn.
    share
        Its weight among the rounds.
    lost, kept
        The part of its items that its gaps stand for, and the share that is left for its answered draws.
    """

    draws: Picks
    chance: Floats
    cover: Mask
    earlier: Mask
    stratified: bool
    share: float
    lost: Lost
    kept: float


@dataclass(frozen=True, eq=False)
class History:
    """Every pick so far. `turn` numbers their plans in order, and `asked_in` has each item's first, or infinity.

    `round_in` has that plan's round. `bare` items came with no stamp and were not drawn, so nothing says when they
    were first known.
    """

    picks: Picks
    turn: Ints
    asked_in: Floats
    drawn_first: Mask
    bare: Mask
    answered: Mask
    round_in: Floats

    @classmethod
    def of(cls, picks: Picks, answered: Mask) -> "History":
        # A row that has lost its stamp is no draw of its own.
        stamped = pd.notna(picks.draw)
        sampled = picks.sampled & (stamped | ~np.isin(picks.round, picks.round[stamped & picks.sampled]))
        order = {draw: at for at, draw in enumerate(sorted(set(picks.draw[stamped])), 1)}
        plan = np.array([order.get(draw, 0) for draw in picks.draw], int)
        turn = np.unique(picks.round * (len(order) + 1) + plan, return_inverse=True)[1]
        # An item may be listed twice. A bare value, with no round and no mark, yields to the sheet that it came from.
        ranked = np.lexsort([~sampled, turn, ~stamped & np.isin(picks.item, picks.item[stamped | sampled]) & ~sampled])
        first = ranked[np.unique(picks.item[ranked], return_index=True)[1]]
        asked_in, drawn_first = np.full(len(answered), np.inf), np.zeros(len(answered), bool)
        asked_in[picks.item[first]], drawn_first[picks.item[first]] = turn[first], sampled[first]
        bare = np.bincount(picks.item[first], ~(stamped | sampled)[first], len(answered)) > 0
        (round_in := np.full(len(answered), np.inf))[picks.item[first]] = picks.round[first]
        return cls(picks[sampled], turn[sampled], asked_in, drawn_first, bare, answered, round_in)

    def rounds(self, allowed: Mask, rules: Rules) -> Iterator[Round | Draw]:
        """Each that has begun to come back. One whose table cannot be found again gives its record alone."""
        skipped = np.zeros(len(allowed), bool)
        latest = self.turn[self.answered[self.picks.item]].max(initial=-1)
        for turn in np.unique(self.turn).tolist():
            draws = self.picks[self.turn == turn]
            draws = draws[np.unique(draws.item, return_index=True)[1]]
            draws = draws[np.argsort(draws.place, kind="stable")]
            done = self.answered[draws.item]
            # A whole sheet may be late, but a single question before an answered one was passed over.
            if not (done.any() or (len(set(draws.lot)) == 1 and turn < latest)):
                continue
            if (draw := draws.draw[0]) is not None and draw.rows is None:
                yield draw
                continue
            # What follows the last answer in the order of the draw only makes the sample smaller.
            tried = draws.place <= (draws.place[done].max() if done.any() else np.inf)
            # A table of items may forbid all that has been asked, and then says nothing of those.
            limit = allowed if allowed[draws.item].any() else allowed | np.isfinite(self.asked_in)
            yield self._round(turn, draws, tried, limit, rules, skipped)
            skipped[draws.item[tried & ~done]] = True

    def _round(self, turn: int, draws: Picks, reached: Mask, allowed: Mask, rules: Rules, skipped: Mask) -> Round:
        earlier = (self.asked_in < turn) | ((self.asked_in == turn) & ~self.drawn_first)
        if (draw := draws.draw[0]) is None:
            cover, count = _migrated(draws, ~earlier, allowed, rules)
        else:
            cover, count = _frame(draw, allowed, rules), draw.open
            if (cover & ~earlier).sum() < count and (earlier & self.bare).any():
                # Some bare values were still open to the draw. Taken as known before it, they would count twice.
                earlier &= ~self.bare
        # A chosen row that is still blank was never open to the draw. One that was drawn and not got to is like any.
        cover &= ~earlier | self.answered | self.drawn_first
        skipped, left = skipped & cover, cover & ~skipped & ~(earlier & self.answered)

        weight, draws = np.nan_to_num(1 / draws.chance, nan=count / len(draws))[reached], draws[reached]
        deleted = max(draws.place[-1] - len(draws), 0) if draw else 0
        missing = max(draws.weight_so_far[-1] - weight.sum(), deleted) if deleted else 0
        # A lot that no longer fits the rule, as after a correction, stands for items that have changed places.
        lots = pd.factorize(draws.lot)[0]
        strayed = weight[(np.bincount(lots, cover[draws.item]) == 0)[lots]].sum() / (weight.sum() + missing)
        unnamed = max((cover & ~earlier).sum() - count * (1 - strayed), 0)

        inside = left[draws.item] & ~earlier[draws.item]
        done, blank = (inside & (self.answered[draws.item] == each) for each in (True, False))
        scale = (left.sum() - unnamed) / max(weight[inside].sum() + missing, 1)
        lost = Lost(
            np.r_[draws.item[blank], np.flatnonzero(skipped), -1, -1],
            np.r_[scale * weight[blank], np.ones(skipped.sum()), scale * missing, unnamed],
            np.r_[np.ones(blank.sum()), np.zeros(skipped.sum()), deleted, 0],
        )
        size, tried = (left | skipped).sum(), inside.sum() + deleted
        chance = _calibrated(done.sum() / max(tried, 1) / weight[done], size)
        spread = draw is not None and draw.spread == rules.spread != 0
        # Gaps in a sheet undo the strata.
        stratified = spread and done.sum() > 0.9 * draw.drawn
        kept = scale * weight[done].sum() / max(size, 1)
        # Calibration takes a single lot's chance away, so that goes into the round's share, as in Hájek's ratio.
        single = draw is not None and not draw.audit and draw.drawn == len(draws) and not lots.any()
        share = (weight[inside].sum() / max(size, 1) if single else tried) / max(size - tried, 1e-9)
        return Round(draws[done], chance, cover, earlier, stratified, share, lost, kept)


def _migrated(draws: Picks, unasked: Mask, allowed: Mask, rules: Rules) -> tuple[Mask, float]:
    audit, every = bool((draws.reason == Reason.AUDIT).all()), np.ones(len(allowed), bool)
    own = None if audit else rules.reach(rules.own)
    frames = [rule & limit for rule in (own, every) if rule is not None for limit in (allowed, every)]
    return reach_of(frames, unasked, draws.item, draws.chance, draws.lot, draws.out_of_reach.max(), audit)


def _frame(draw: Draw, allowed: Mask, rules: Rules) -> Mask:
    """Where a limit is not known it is left out. The record's count then shows how many items are not named."""
    frame = np.zeros(len(allowed), bool)
    frame[draw.rows] = True
    reach = rules.reach(draw.rule) if draw.rule else None
    frame = frame & allowed if draw.restricted else frame
    return frame if reach is None else frame & reach


def _calibrated(chance: Floats, items: int) -> Floats:
    """Scaled until the draws stand for exactly that many items. One that was certain stays so, if it can."""
    free = chance < 1 if (chance < 1).any() else np.ones(len(chance), bool)
    chance[free] *= (1 / chance[free]).sum() / max(items - (~free).sum(), 1)
    return chance
