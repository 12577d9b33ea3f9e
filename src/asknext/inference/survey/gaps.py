"""How far sampled rows that were skipped or deleted could move a total, whatever their values (Manski, 1989)."""

import numpy as np

from asknext.inference.survey.noise import Noise
from asknext.inference.survey.rounds import Lost
from asknext.support.arrays import Floats, ratio


def worst_case(lost: Lost, gain: Floats, possible: Floats, draws: int) -> tuple[float, Noise]:
    """The most that the lost weights could add, and its noise, beside that many answered `draws`.

    `gain` is what each item would add at its most extreme value. One that is not named may be any `possible` one.
    """
    named = lost.item >= 0
    each = np.where(named, gain[lost.item], _mean_of_largest(gain * possible, lost.weight[~named].sum()))
    drawn = lost.draws > 0
    weight, count = lost.weight[drawn], lost.draws[drawn]
    terms = weight * each[drawn] * np.sqrt(np.maximum(1 - count / weight, 0))
    squares, share = terms**2 / count, count.sum() / (count.sum() + draws)
    variance = max(float(squares.sum() - terms.sum() ** 2 / (count.sum() + draws)), 0)
    # A few gaps are a rare event, whose variance grows with it.
    step = ratio(squares @ (terms / count), squares.sum()) * max(1 - 2 * share, 0)
    return float(lost.weight @ each), Noise(variance, np.full(2, step))


def share_left(lost: Lost, say: Floats, possible: Floats) -> float:
    """Of the `say` that all items have, the part that the gaps do not stand for."""
    each = np.where(lost.item >= 0, say[lost.item], ratio(say @ possible, possible.sum()))
    return max(1 - float(ratio(lost.weight @ each, say.sum())), 0)


def _mean_of_largest(values: Floats, count: float) -> float:
    count = int(np.clip(count, 1, len(values)))
    return float(np.partition(values, -count)[-count:].mean())
