"""Rounds of draws and of chosen items, as one set of weights.

Each round gives its own unbiased total: the values known before it, plus its draws divided by their chances. The
rounds' totals are then averaged (Des Raj, 1956). That holds however a later round depended on an earlier one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from asknext.inference.survey.rounds import History, Lost, Round, Rules
from asknext.problem.draws import Draw
from asknext.problem.known import Known
from asknext.problem.stamps import STAMP
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.errors import InputError, counted, warn


@dataclass(frozen=True, eq=False)
class Sample:
    """One entry for each answered item: those with a value in the order of `Known`, and then those not told.

    Attributes
    ----------
    weight, drawn
        How many items each stands for if the gaps are random, and the part of that which is owed to chance.
    lot, round
        Lots are numbered in the order of the draws, and are -1 for what was chosen.
    stratified
        Whether its draw was spread over the guesses.
    reach
        For every item, 1 if it is answered or could have been drawn.
    lost, kept
        What the gaps stand for, and the share of each one's `drawn` that does not make up for them.
    """

    item: Ints
    weight: Floats
    drawn: Floats
    chance: Floats
    lot: Ints
    round: Ints
    stratified: Mask
    reach: Floats
    lost: Lost
    kept: Floats

    @classmethod
    def of(cls, known: Known, allowed: Mask, rules: Rules | None = None) -> Self:
        """`allowed` marks, among all items, those that the user's table of items lets be bought."""
        item, row = np.r_[known.index, known.untold], np.full(len(allowed), -1)
        row[item] = np.arange(len(item))
        history = History.of(known.picks, row >= 0)
        rounds, total, every = _gathered(history.rounds(allowed, rules or Rules()), item, len(allowed))

        asked_in, count = history.asked_in[item].astype(int), len(item)
        weight, drawn, chance, kept = np.where(total[item] > 0, 0.0, 1.0), np.zeros(count), *np.ones((2, count))
        lot, stratified = np.full(count, -1), np.zeros(count, bool)
        for each, cover in (pair for pair in rounds if len(pair[0].draws)):
            part, rows = ratio(each.share * cover, total[item]), row[each.draws.item]
            weight += part * each.earlier
            drawn[rows], chance[rows] = part[rows] / each.chance, np.minimum(each.chance, 1)
            lot[rows], stratified[rows] = lot.max() + 1 + pd.factorize(each.draws.lot)[0], each.stratified
            kept[rows] = each.kept * ratio(total[each.draws.item], every[each.draws.item])
        reach = ((row >= 0) | (total > 0)).astype(float)
        return cls(item, weight + drawn, drawn, chance, lot, asked_in, stratified, reach, _lost(rounds, every), kept)


def _gathered(found: Iterable[Round | Draw], item: Ints, size: int) -> tuple[list[tuple[Round, Mask]], Floats, Floats]:
    """The rounds, and each item's sum of shares in those that have an answer, and in all.

    A loop has a round for each draw, so their masks are cut down to the answered `item`s as they come. Only a round
    with gaps keeps its whole cover.
    """
    rounds, gone, (total, blank) = [], [], np.zeros((2, size))
    for each in found:
        if isinstance(each, Draw):
            gone.append(each)
            continue
        np.add(sums := total if len(each.draws) else blank, each.share, out=sums, where=each.cover)
        cover = each.cover if each.lost.weight.any() else np.empty(0, bool)
        rounds.append((each._replace(cover=cover, earlier=each.earlier[item]), each.cover[item]))
    if gone:
        then = gone[0].origin.size
        fault = f"round {gone[0].round} was drawn from {counted(then, 'item')}, and "
        fault += f"the table has {size:,}" if size < then else "they cannot be found again among the table's rows"
    if not any(len(each.draws) for each, _ in rounds):
        if gone:
            raise InputError(f"{fault}; give the table that it was drawn from, with any new rows last, or draw again")
        raise InputError(
            "no known value was drawn at random, and chosen ones cannot measure anything; draw some with select "
            f"(--audit N, for kinds other than predictions), and keep the column {STAMP}"
        )
    if gone:
        warn(f"{fault}, so its values count as chosen ones")
    return rounds, total, total + blank


def _lost(rounds: list[tuple[Round, Mask]], total: Floats) -> Lost:
    """An item that is not named may be one for which its round has the most say."""
    parts = []
    for each, _ in rounds:
        if (some := each.lost.weight > 0).any():
            item = each.lost.item[some]
            part = each.share / np.where(item < 0, total[each.cover].min(), total[item])
            parts.append((item, each.lost.weight[some] * part, each.lost.draws[some]))
    return Lost(*map(np.concatenate, zip((np.empty(0, int), np.empty(0), np.empty(0)), *parts, strict=True)))
