"""The draw with unequal chances."""

from itertools import product

import numpy as np
import pytest

from asknext.engine.pivotal import Sizes, pivotal


def duels(chances):
    """The exact law of ordered pivotal sampling, by its definition: neighbours duel until each is in or out."""
    open_items = [item for item, chance in enumerate(chances) if 1e-9 < chance < 1 - 1e-9]
    if not open_items:
        return {frozenset(np.flatnonzero(np.array(chances) > 0.5).tolist()): 1.0}
    (i, j), law = open_items[:2], {}
    a, b = chances[i], chances[j]
    ends = [(a / (a + b), a + b, 0), (b / (a + b), 0, a + b)]
    if a + b >= 1:
        ends = [((1 - b) / (2 - a - b), 1, a + b - 1), ((1 - a) / (2 - a - b), a + b - 1, 1)]
    for probability, *after in ends:
        changed = [dict(zip((i, j), after, strict=True)).get(item, chance) for item, chance in enumerate(chances)]
        for sample, share in duels(changed).items():
            law[sample] = law.get(sample, 0) + probability * share
    return law


@pytest.mark.parametrize("chances", [[0.25, 0.5, 0.5, 1, 0, 0.25, 0.5], [0.5, 0.5, 0.5, 0.5], [0.75, 0.75, 0.25, 0.25]])
def test_every_sample_has_the_probability_that_the_duels_give_it(chances):
    # Each chance is a multiple of a quarter, so this grid of random numbers is exact.
    grid, law = (np.arange(12) + 0.5) / 12, {}
    for numbers in product(grid, repeat=4):
        sample = frozenset(pivotal(np.array(chances, float), np.reshape(numbers, (2, 2))).tolist())
        law[sample] = law.get(sample, 0) + 12.0**-4
    assert law == pytest.approx(duels(chances))
    assert [sum(p for sample, p in law.items() if item in sample) for item in range(len(chances))] == pytest.approx(
        chances
    )


@pytest.mark.parametrize("seed", range(20))
def test_chances_sum_to_the_count_and_the_draws_are_distinct(seed):
    rng = np.random.default_rng(seed)
    sizes, count = rng.lognormal(0, 2, 40) * (rng.random(40) < 0.8), int(rng.integers(40))
    chances = Sizes(sizes).chances(count)
    assert chances.sum() == pytest.approx(min(count, (sizes > 0).sum()))
    free = (chances < 1) & (sizes > 0)
    assert chances[free] * sizes[free].sum() == pytest.approx(sizes[free] * chances[free].sum())
    assert sizes[chances == 1].min(initial=np.inf) >= sizes[free].max(initial=0)
    drawn = pivotal(chances, rng.random((count, 2)))
    assert (len(set(drawn)), chances[drawn].all()) == (round(chances.sum()), True)
