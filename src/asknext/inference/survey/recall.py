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
from asknext.support.arrays import Floats, Ints, Mask, ratio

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
        The draws that count as hits, and how many of those have no clear answer.
    unreached
        The items that the last audit could not draw, and that are not known to be hits or misses.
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
    def of(cls, picks: Picks, answered: Mask, hit: Mask, doubtful: Mask, allowed: Mask) -> Self:
        """A draw whose answer is `doubtful` is a gap. `allowed` marks the items that the user's terms let be drawn."""
        history, size, found = History.of(picks, answered), len(answered), int(hit.sum())
        nothing = cls(found, size - int(answered.sum()), np.empty(0), np.empty(0))
        if (draws := _draws(history, answered & ~hit & ~doubtful)).empty:
            return nothing
        before, cleared = _out_of_the_pool(history, draws, hit, allowed)
        unreached = np.maximum(size - draws.pool.to_numpy() - cleared - before, 0)
        done, struck = (answered & ~doubtful)[draws["item"]], hit[draws["item"]]
        miss, ahead, turn = done & ~struck, draws.place.to_numpy() - 1, draws.turn.to_numpy()
        beyond = size - draws.pool.to_numpy() - cleared
        pool, outside = draws.pool.to_numpy() - ahead, beyond + ahead - _earlier(miss, turn)
        lost = int(draws.groupby("turn").place.max().sum() - miss.sum())
        first = Urn(int(draws.pool[0]), int(beyond[0]), int(draws.drawn[0]), miss[turn == turn[0]].sum())
        # The number at which the draws' hits are just as many as expected.
        rate, known = done / (pool + unreached), before + _earlier(struck, turn)
        estimate = float(np.clip(ratio(struck.sum() + rate @ known, rate.sum()), found, found + nothing.unknown))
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


def _draws(history: History, miss: Mask) -> pd.DataFrame:
    """The simple random draws in order, each plan's up to its last answer."""
    picks = history.picks
    rows = pd.DataFrame({"turn": history.turn, "round": picks.round, "item": picks.item, "place": picks.place})
    records = [(draw.open, draw.drawn) if draw and draw.rows is not None else (0, 0) for draw in picks.draw]
    rows[["pool", "drawn"]] = np.reshape(records, (-1, 2))
    rows = rows.assign(done=history.answered[picks.item], chance=picks.chance, bare=pd.isna(picks.draw))
    simple = (picks.reason == Reason.AUDIT) & ~np.isin(history.turn, history.turn[picks.lot != picks.item])
    # Without a stamp, the rows at hand are the draw, and may have been sorted. So they take the least helpful order.
    rows = rows.assign(place=rows.place.mask(rows.bare, miss[picks.item].astype(int)), draw=picks.draw)
    rows["barred"] = [
        draw.restricted if draw else barred > 0 for draw, barred in zip(picks.draw, picks.out_of_reach, strict=True)
    ]
    rows = rows[simple].drop_duplicates(["turn", "item"]).sort_values(["turn", "place"], kind="stable")
    count = (plans := rows.groupby("turn"))["item"].transform("size")
    rows["place"], rows["drawn"] = rows.place.mask(rows.bare, plans.cumcount() + 1), rows.drawn.mask(rows.bare, count)
    rows["pool"] = rows.pool.mask(rows.bare, (count / rows.chance).round().fillna(0).astype(int))
    rows["last"] = (rows.place * rows.done).groupby(rows.turn).transform("max")
    # Two plans for one round may share their random numbers, so only one of them is evidence.
    fullest = rows.sort_values("last", kind="stable").groupby("round").turn.transform("last")
    passed_over = (rows.drawn == 1) & (rows.turn < rows.turn[rows.done].to_numpy().max(initial=-1))
    kept = (rows.turn == fullest.reindex(rows.index)) & (rows.pool > 0) & ((rows.place <= rows["last"]) | passed_over)
    return rows[kept & rows.done[kept].any()].reset_index(drop=True)


def _out_of_the_pool(history: History, draws: pd.DataFrame, hit: Mask, allowed: Mask) -> tuple[Ints, Ints]:
    """For each draw, the known hits that may have been out of its reach, and the known misses that surely were.

    Those are rows that were added since, forbidden ones, those of earlier rounds, and its own plan's chosen ones. If
    they are more than the draw left out, some were answered only later, and those are taken to be misses.
    """
    before, cleared = np.zeros((2, len(draws)), int)
    miss, tables = history.answered & ~hit, pd.factorize(draws.draw.map(lambda draw: draw and draw.origin))[0]
    chosen_in = np.where(history.drawn_first, np.inf, history.asked_in)
    for _, rows in draws.groupby([tables, draws.barred]):
        draw, barred = rows.draw.iloc[0], rows.barred.iloc[0]
        (then := np.zeros(len(hit), bool))[draw.rows if draw else slice(None)] = True
        since = np.where(barred & ~allowed, -1, history.round_in)
        # With no list of what was forbidden, a value of no known date could take the place of any such item.
        dated = then & ~(history.bare & miss & barred & allowed.all())

        def count(among: Mask, rows: pd.DataFrame = rows, since: Floats = since) -> Ints:
            own = np.sort(chosen_in[among & (since >= 0)])
            earlier = np.searchsorted(np.sort(since[among]), rows["round"])
            return np.asarray(earlier + np.searchsorted(own, rows.turn, "right") - np.searchsorted(own, rows.turn))

        later = np.maximum(count(dated) - (then.sum() - rows.pool.to_numpy()), 0)
        before[rows.index] = count(dated & hit) + np.count_nonzero(hit & ~then)
        cleared[rows.index] = np.maximum(count(dated & miss) - later, 0) + np.count_nonzero(miss & ~then)
    return before, cleared


def _earlier(marked: Mask, turn: Ints) -> Ints:
    """How many of the same plan's earlier draws are marked."""
    counts: Ints = np.cumsum(marked) - marked
    return np.asarray(counts - counts[np.searchsorted(turn, turn)])


def _log_choose(n: int, k: Ints | int) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
