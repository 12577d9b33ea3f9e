"""How many hits may be left, from audits alone. The limit holds at every look at once, whatever was chosen between.

A number of hits is ruled out by either of two tests, which share the risk equally. One is the exact hypergeometric
test of the first audit, whose size was fixed beforehand. The other bets on each draw that it will be a miss. If that
many hits exist the bets are at best fair, so their wealth seldom grows large (Ville's inequality; for samples without
replacement see Waudby-Smith and Ramdas, 2020).
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp, xlogy

from asknext.inference.survey.rounds import History
from asknext.problem.picks import Picks, Reason
from asknext.support.arrays import Floats, Ints, Mask

# Each gambler expects this share of the hits that the tested number implies. Most expect next to none.
_HOPES = (np.arange(16) / 16) ** 2


class Urn(NamedTuple):
    """`misses` among `drawn` of a `pool`. Up to so many hits lay `outside` it."""

    pool: int
    outside: int
    drawn: int
    misses: int

    def chance_of_so_few(self, total: int) -> float:
        """Of hits among the draws, if there are `total` in all."""
        inside = int(np.clip(total - self.outside, 0, self.pool))
        hits = np.arange(max(self.drawn - self.pool + inside, 0), min(self.drawn - self.misses, inside) + 1)
        ways = _log_choose(inside, hits) + _log_choose(self.pool - inside, self.drawn - hits)
        return float(np.exp(ways - _log_choose(self.pool, self.drawn)).sum())


@dataclass(frozen=True, eq=False)
class Audits:
    """The evidence about the number of hits among all items. A draw that was passed over counts as a hit.

    Attributes
    ----------
    found, unknown
        The hits that are known, and the items that have no answer.
    pool, outside
        For each draw that was a miss: how many items it was drawn from, and the most hits that can have lain elsewhere.
    lost, gaps
        The draws that count as hits, and how many of those have no answer.
    unreached
        The items without an answer that the last audit could not draw.
    estimate
        Of the number of hits, if the gaps and the unreached items are like the rest. NaN with no draw.
    """

    found: int
    unknown: int
    pool: Floats
    outside: Floats
    lost: int = 0
    gaps: int = 0
    unreached: int = 0
    first: Urn | None = None
    estimate: float = np.nan

    @classmethod
    def of(cls, picks: Picks, answered: Mask, hit: Mask) -> Self:
        history, size, found = History.of(picks, answered), len(answered), int(hit.sum())
        nothing = cls(found, size - int(answered.sum()), np.empty(0), np.empty(0))
        if (draws := _draws(history)).empty:
            return nothing
        # A plan's chosen items were out of its own draw's reach.
        asked = history.asked_in + history.drawn_first / 2
        before, seen = (np.searchsorted(np.sort(asked[each]), draws.turn, "right") for each in (hit, answered))
        unreached = np.maximum(size - draws.pool.to_numpy() - seen, 0)
        done, struck = answered[draws["item"]], hit[draws["item"]]
        miss, ahead, turn = done & ~struck, draws.place.to_numpy() - 1, draws.turn.to_numpy()
        pool, outside = draws.pool.to_numpy() - ahead, before + unreached + ahead - _earlier(miss, turn)
        lost = int(draws.groupby("turn").place.max().sum() - miss.sum())
        first = Urn(int(draws.pool[0]), int(before[0] + unreached[0]), int(draws.drawn[0]), miss[turn == turn[0]].sum())
        # The number at which the draws' hits are just as many as expected.
        rate, known = done / (pool + unreached), before + _earlier(struck, turn)
        estimate = float(np.clip((struck.sum() + rate @ known) / rate.sum(), found, found + nothing.unknown))
        counts = lost, lost - int(struck.sum()), int(unreached[-1])
        return cls(found, nothing.unknown, pool[miss], outside[miss], *counts, first, estimate)

    @property
    def drawn(self) -> int:
        """How many draws have an answer."""
        return len(self.pool) + self.lost - self.gaps

    def most(self, level: float) -> int:
        """An upper limit on the number of hits, found or not."""
        more = range(self.found + 1, self.found + self.unknown + 1)
        return self.found + bisect_left(more, True, key=lambda total: self.rules_out(total, level))

    def shows(self, recall: float, level: float) -> bool:
        """Whether at least that share of the hits is found."""
        return self.rules_out(int(self.found / recall + 1e-9) + 1, level)

    def rules_out(self, total: int, level: float) -> bool:
        risk = (1 - level) / 2
        if total > self.found + self.unknown or (self.first and self.first.chance_of_so_few(total) <= risk):
            return True
        chance = ((total - self.outside) / self.pool).clip(0, 1 - 1e-12)
        winnings = np.log1p(-np.outer(_HOPES, chance)).sum(axis=1) - np.log1p(-chance).sum()
        return bool(logsumexp(winnings + xlogy(self.lost, _HOPES), b=1 / len(_HOPES)) >= -np.log(risk))

    def after_reading(self, count: int, hits: int) -> Self:
        return replace(self, found=self.found + hits, unknown=self.unknown - count)

    def after_drawing(self, count: int, hits: int, pool: int, whole: bool) -> Self:
        """With the hits evenly spread. Unless they are drawn as a `whole`, the exact test has no use for them."""
        ahead, beyond = np.arange(count), self.found + self.unknown - pool
        struck = (np.arange(count + 1) * hits / max(count, 1)).round()
        miss, first = np.diff(struck) == 0, self.first or (Urn(pool, beyond, count, count - hits) if whole else None)
        pools, outside = np.r_[self.pool, pool - ahead[miss]], np.r_[self.outside, beyond + struck[:-1][miss]]
        return replace(self.after_reading(count, hits), pool=pools, outside=outside, lost=self.lost + hits, first=first)


def _draws(history: History) -> pd.DataFrame:
    """The simple random draws in order, each plan's up to its last answer."""
    picks = history.picks
    rows = pd.DataFrame({"turn": history.turn, "round": picks.round, "item": picks.item, "place": picks.place})
    records = [(draw.open, draw.drawn) if draw and draw.rows is not None else (0, 0) for draw in picks.draw]
    rows[["pool", "drawn"]] = np.reshape(records, (-1, 2))
    rows = rows.assign(done=history.answered[picks.item], chance=picks.chance, bare=pd.isna(picks.draw))
    simple = (picks.reason == Reason.AUDIT) & ~np.isin(history.turn, history.turn[picks.lot != picks.item])
    rows = rows[simple].drop_duplicates(["turn", "item"]).sort_values(["turn", "place"], kind="stable")
    # Without a stamp, the rows at hand are the draw.
    count = (plans := rows.groupby("turn"))["item"].transform("size")
    rows["place"], rows["drawn"] = rows.place.mask(rows.bare, plans.cumcount() + 1), rows.drawn.mask(rows.bare, count)
    rows["pool"] = rows.pool.mask(rows.bare, (count / rows.chance).round().fillna(0).astype(int))
    rows["last"] = (rows.place * rows.done).groupby(rows.turn).transform("max")
    # Two plans for one round may share their random numbers, so only one of them is evidence.
    fullest = rows.sort_values("last", kind="stable").groupby("round").turn.transform("last")
    passed_over = (rows.drawn == 1) & (rows.turn < rows.turn[rows.done].to_numpy().max(initial=-1))
    kept = (rows.turn == fullest.reindex(rows.index)) & (rows.pool > 0) & ((rows.place <= rows["last"]) | passed_over)
    return rows[kept & rows.done[kept].any()].reset_index(drop=True)


def _earlier(marked: Mask, turn: Ints) -> Ints:
    """How many of the same plan's earlier draws are marked."""
    counts: Ints = np.cumsum(marked) - marked
    return np.asarray(counts - counts[np.searchsorted(turn, turn)])


def _log_choose(n: int, k: Ints | int) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
