"""The ceiling on any set's gain, against linear programming, and the sampler."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from asknext.engine.greedy import FixedScores, Limits, greedy, most_gain
from asknext.engine.sampler import random_plan
from asknext.problem.design import Design
from asknext.problem.known import Known


def design_of(**terms):
    return Design.of(pd.RangeIndex(9), Known(), pd.DataFrame(terms))


@pytest.mark.parametrize("limits", [Limits(3), Limits(budget=0.4), Limits(budget=5), Limits(2, 9), Limits(6, 2)])
def test_most_gain_is_the_tighter_fractional_knapsack(limits):
    rng = np.random.default_rng(0)
    gains, cost, allowed = rng.random(9), rng.uniform(0.5, 3, 9), np.arange(9) % 4 > 0
    by_count, by_budget = (
        -linprog(-gains * allowed, [sizes], [min(most, 1e9)], bounds=(0, 1)).fun
        for sizes, most in zip((np.ones(9), cost), limits, strict=True)
    )
    assert most_gain(gains, design_of(cost=cost, allowed=allowed), limits) == pytest.approx(min(by_count, by_budget))


def test_a_random_plan_keeps_the_terms_and_favours_no_item():
    design = design_of(required=np.arange(9) == 4, allowed=np.arange(9) > 0)
    plans = np.array([random_plan(design, Limits(3), seed).item for seed in range(400)])
    assert (plans[:, 0] == 4).all()
    assert np.bincount(plans[:, 1:].ravel()) / 400 == pytest.approx([0, *[2 / 7] * 3, 0, *[2 / 7] * 4], abs=0.07)
    assert random_plan(design, Limits(3), 7).item.tolist() == plans[7].tolist()


def bought(scores, limits, priced=False, **terms):
    design = design_of(**terms)
    return list(
        greedy(FixedScores(np.array(scores, float)), replace(design, price=design.cost if priced else None), limits)
    )


def test_a_price_divides_the_gain():
    cost, scores = [4, 1, 2, *[9] * 6], [8, 3, 5, *[0] * 6]
    assert [bought(scores, Limits(3), priced, cost=cost) for priced in (False, True)] == [[0, 2, 1], [1, 2, 0]]


def test_required_lots_are_paid_for_once_and_first():
    terms = {"cost": [2, 3, 1, 1, *[9] * 5], "required": np.arange(9) == 1}
    assert [bought(range(9, 0, -1), Limits(budget=budget), **terms) for budget in (3, 4, 6)] == [[1], [1, 2], [1, 0, 2]]
