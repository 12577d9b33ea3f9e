"""The shapes that a regression may take: a line or a curve in one input, and products of those."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import TypeAlias

import numpy as np
from scipy.special import ndtr

from asknext.support.arrays import Floats, ratio

LINE, BEND, WAVE, RIPPLE = range(4)
# Pairs of an input and its level of detail. The term is the product of their columns.
Term: TypeAlias = tuple[tuple[int, int], ...]
_SCORES = np.linspace(-3, 3, 25)
_MOST_PARTNERS, _MOST_IN_TRIPLES = 8, 5


def shapes(x: Floats, weights: Floats) -> list[Floats]:
    """An input's columns at each level. Most are in its normal score, so that no outlier can pull them about."""
    centred = x - x[weights.argmax()]
    centred -= weights @ centred
    z, knots = ratio(centred, np.sqrt(weights @ centred**2)), np.quantile(x, ndtr(_SCORES))
    score, tame = np.interp(x, knots, _SCORES), np.clip(z, -5, 5)

    def bumps(count: int) -> Floats:
        centres = np.linspace(-2.4, 2.4, count)
        return np.exp(-(((score[:, None] - centres) / (centres[1] - centres[0])) ** 2) / 2)

    return [z[:, None], np.c_[tame, tame**2, score], bumps(6), bumps(16)]


def is_curve(term: Term) -> bool:
    return len(term) > 1 or any(level != LINE for _, level in term)


def columns(term: Term, inputs: Mapping[int, list[Floats]]) -> Floats:
    parts = (inputs[item][level] for item, level in term)
    return reduce(lambda a, b: np.einsum("na,nb->nab", a, b).reshape(len(a), -1), parts)


def offers(item: int, earlier: Sequence[int], admitted: Sequence[Term]) -> Iterator[Term]:
    """The terms to test once `item` is measured, simplest first. `admitted` may grow while this is read."""
    partners = earlier[:_MOST_PARTNERS]
    yield from (((item, level),) for level in (BEND, WAVE, RIPPLE))
    for other in partners:
        yield (other, LINE), (item, LINE)
        yield (other, BEND), (item, BEND)
        if ((other, BEND), (item, BEND)) in admitted:
            yield (other, WAVE), (item, WAVE)
    products = [term for term in admitted if len(term) > 1 and all(level == LINE and at != item for at, level in term)]
    pairs = [((a, LINE), (b, LINE)) for a, b in combinations(earlier[:_MOST_IN_TRIPLES], 2)]
    yield from ((*term, (item, LINE)) for term in dict.fromkeys([*products[:20], *pairs]))
    # With less noise left, an earlier input's curve may now show.
    yield from (term for other in partners for level in (BEND, WAVE) if (term := ((other, level),)) not in admitted)
