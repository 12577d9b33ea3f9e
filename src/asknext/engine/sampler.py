"""Picks drawn with known chances. They measure a result, where the greedy loop's picks improve it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from math import ceil

import numpy as np

from asknext.contracts.criteria import Objective
from asknext.engine.greedy import FixedScores, Limits, greedy
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.picks import Picks, Reason
from asknext.support.arrays import Floats

# An audit grows as this times the root of all that has been bought: it measures well enough long before it is large.
_AUDIT_GROWTH = 2.5


def audit_chance(drawn: int, bought: int, candidates: int) -> float:
    """When `drawn` of the lots `bought` are a simple random sample of what the others leave."""
    return drawn / max(candidates - bought + drawn, 1)


class LastAudit:
    """After the chosen picks, a simple random sample of `count` of the allowed items that they leave."""

    def __init__(self, design: Design, count: int, seed: int) -> None:
        self._design, self._count, self._seed = design, count, seed

    def order(self, objective: Objective, limits: Limits) -> Iterator[int]:
        return greedy(objective, self._design, self.left(limits))

    def left(self, limits: Limits) -> Limits:
        """For the lots of the order."""
        return limits._replace(lots=limits.lots - self._count)

    def picks(self, lots: list[int]) -> Picks:
        design, chosen = self._design, self._design.chosen(lots)
        if not self._count:
            return chosen
        rest = np.setdiff1d(np.flatnonzero(design.allowed), chosen.item)
        drawn = np.random.default_rng([self._seed, 1, design.round - 1]).permutation(rest)[: self._count].tolist()
        return chosen + Picks.of(drawn, Reason.AUDIT, len(drawn) / max(len(rest), 1), design.round)

    def until(self, picks: Picks) -> Floats:
        return np.where(picks.sampled, np.inf, 0)


class SpreadAudit:
    """Random lots among the chosen ones, at most every second rank, so that a shorter plan is a longer one's prefix.

    The greedy loop never learns of the draws. If it reaches a lot that was drawn, that lot counts as chosen and another
    is drawn. So the audit of every prefix is a simple random sample of what its chosen lots leave. Ranks count on from
    earlier rounds, so that many short plans audit as often as one long one.
    """

    def __init__(self, design: Design, known: Known, seed: int) -> None:
        self._design, self._bought = design, known.asked
        self._lots = len(np.unique(known.picks.lot))
        self._measured = len(np.unique(known.picks.item[known.picks.sampled]))
        self._open = np.flatnonzero(design.open_lots)
        # Each round draws afresh, even under one seed.
        self._rng = np.random.default_rng([seed, 2, self._bought])
        self._chosen_at: dict[int, int] = {}

    def order(self, objective: Objective, limits: Limits) -> Iterator[int]:
        design, cost = self._design, self._design.per_lot(self._design.cost)
        owed, drawn, rank, spent = int(np.count_nonzero(design.per_lot(design.required))), set[int](), 0, 0.0
        choices = greedy(objective, design, limits, lambda: float(cost[list(drawn)].sum()))
        # Passing over a lot that is too dear would tilt the sample toward cheap ones, so the audit ends there.
        fresh = (lot for lot in self._rng.permutation(self._open).tolist() if lot not in self._chosen_at)
        draws = takewhile(lambda lot: spent + cost[lot] <= limits.spendable, fresh)
        while rank < limits.lots:
            due = rank >= owed and (self._lots + rank - owed) % 2 and self._is_short(len(drawn), rank)
            lot = next(draws, None) if due else None
            while lot is None:
                if (lot := next(choices, None)) is None:
                    return
                self._chosen_at[lot] = rank
                if lot in drawn:
                    drawn.remove(lot)
                    lot = next(draws, None)
            if lot not in self._chosen_at:
                drawn.add(lot)
            rank, spent = rank + 1, spent + cost[lot]
            yield lot

    def left(self, limits: Limits) -> Limits:
        return limits

    def _is_short(self, drawn: int, rank: int) -> bool:
        return bool(self._measured + drawn < _AUDIT_GROWTH * np.sqrt(self._bought + rank))

    def picks(self, lots: list[int]) -> Picks:
        """Of any prefix of the order."""
        picks = self._design.chosen(lots)
        drawn = [lot for lot in lots if self._chosen_at.get(lot, len(lots)) >= len(lots)]
        sampled = np.isin(self._design.lot[picks.item], drawn)
        chance = np.where(sampled, audit_chance(len(drawn), len(lots), len(self._open)), np.nan)
        return replace(picks, reason=np.where(sampled, Reason.AUDIT, picks.reason), chance=chance)

    def until(self, picks: Picks) -> Floats:
        """A lot that was drawn is part of the audit until the greedy loop reaches it."""
        return np.array([self._chosen_at.get(lot, np.inf) for lot in self._design.lot[picks.item].tolist()], float)


def random_plan(design: Design, limits: Limits, seed: int) -> Picks:
    """What a user would buy by chance, under the same terms."""
    scores = FixedScores(np.random.default_rng(seed).random(len(design.lots.sizes)))
    return design.chosen(list(greedy(scores, replace(design, price=None), limits)))


def is_audited(place: int, share: float, seed: int) -> bool:
    """Whether a loop's question at that `place` is drawn: one in every run of 1 / `share`, anywhere in the run."""
    if not share:
        return False
    run = int((place + 1e-6) * share)
    first, end = (ceil(each / share - 1e-6) for each in (run, run + 1))
    return place == first + int(np.random.default_rng([seed, 4, run]).random() * (end - first))


def single_draw(design: Design, sizes: Floats, reason: Reason, seed: int) -> tuple[Picks, Floats]:
    """One lot, by chances in proportion to `sizes`, and those chances. Each round draws afresh."""
    chances = sizes / sizes.sum()
    lot = np.random.default_rng([seed, 5, design.round]).choice(len(chances), p=chances)
    return Picks.of(design.items_of([lot]), reason, chances[lot], design.round), chances
