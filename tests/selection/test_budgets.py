"""Costs, groups, targets and swaps against exhaustive search."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from oracles import random_covariance, risk

from asknext import AsknextWarning, GaussianField, InputError, select


def problem(seed):
    rng = np.random.default_rng(seed)
    terms = pd.DataFrame(
        {"cost": rng.uniform(0.5, 3, 9), "weight": rng.uniform(0, 2, 9), "noise": rng.choice([0, 0.5], 9)}
    )
    terms = terms.assign(group=[*"aabb", *[None] * 5], allowed=np.arange(9) != rng.choice([0, 4, 9]))
    return random_covariance(9, rng), terms.assign(required=np.arange(9) == rng.choice([2, 8, 9])), rng.uniform(6, 10)


def feasible(picks, terms, budget):
    chosen = np.isin(range(9), picks)
    whole_groups = chosen[0] == chosen[1] and chosen[2] == chosen[3]
    return (
        whole_groups
        and terms.cost[chosen].sum() <= budget
        and terms.allowed[chosen].all()
        and chosen[terms.required].all()
    )


@pytest.mark.filterwarnings("ignore:the budget")
def test_plans_keep_every_constraint_and_nearly_match_exhaustive_search():
    shares = []
    for seed in range(40):
        sigma, terms, budget = problem(seed)
        weight, noise = terms.weight.to_numpy(), terms.noise.to_numpy() ** 2
        sets = (picks for size in range(10) for picks in combinations(range(9), size) if feasible(picks, terms, budget))
        best = risk(sigma, [], weight) - min(risk(sigma, picks, weight, noise) for picks in sets)
        plans = [
            select(GaussianField.from_covariance(sigma), budget=budget, items=terms, exchange=on)
            for on in (False, True)
        ]
        for plan in plans:
            assert feasible(plan.items, terms, budget)
            assert plan.to_frame().gain.sum() == pytest.approx(
                risk(sigma, [], weight) - risk(sigma, plan.items, weight, noise)
            )
        shares.append([plan.to_frame().gain.sum() / best for plan in plans])
    greedy, exchanged = np.transpose(shares)
    assert (exchanged >= greedy - 1e-12).all()
    assert 0.98 < greedy.mean() < exchanged.mean() <= 1 + 1e-9


def test_one_dear_item_can_beat_the_cheap_ones():
    field = GaussianField.from_covariance(np.diag([2.0, 10.0]))
    assert select(field, budget=10, items=pd.DataFrame({"cost": [1, 10]})).items == [1]


def test_a_swap_undoes_a_greedy_first_pick_and_keeps_the_ranks_greedy():
    place = np.linspace(0, 1, 21)
    field = GaussianField.from_covariance(np.exp(-np.abs(place - place[:, None]) / 0.7))
    plain, swapped = select(field, 2), select(field, 2, exchange=True)
    assert 10 in plain.items
    assert 10 not in swapped.items
    assert swapped.to_frame().gain.sum() > plain.to_frame().gain.sum()
    assert swapped.to_frame().gain.is_monotonic_decreasing
    with pytest.raises(InputError, match="exchange"):
        select(field, 2, criterion="random", exchange=True)


def test_a_group_is_one_pick():
    sigma, terms, _ = problem(0)
    table = select(GaussianField.from_covariance(sigma), 7, items=terms[["group"]]).to_frame().set_index("item")
    assert (len(table), table["rank"].max(), table["rank"][0]) == (9, 7, table["rank"][1])


@pytest.mark.parametrize("count", [0, 3, 12])
def test_a_target_stops_at_the_first_plan_that_reaches_it(count):
    field = GaussianField.from_covariance(random_covariance(30, np.random.default_rng(0)))
    plan = select(field, count)
    assert select(field, target_error=plan.error_after * 1.0001).items == plan.items
    with pytest.warns(AsknextWarning, match="cannot be reached"):
        assert len(select(field, 4, target_error=1e-3)) == 4


def test_information_criteria_on_a_gaussian():
    sigma = random_covariance(8, np.random.default_rng(1))

    def entropy(picks):
        return np.linalg.slogdet(sigma[np.ix_(picks, picks)])[1]

    scores = {
        "entropy": entropy,
        "mutual-information": lambda picks: entropy(picks) + entropy(np.setdiff1d(range(8), picks)),
    }
    for criterion, score in scores.items():
        picks = select(GaussianField.from_covariance(sigma), 4, criterion=criterion).items
        for step, pick in enumerate(picks):
            assert pick == max(set(range(8)) - set(picks[:step]), key=lambda other: score([*picks[:step], other]))
    with pytest.raises(InputError, match="cannot honour 'weight'"):
        select(GaussianField.from_covariance(sigma), 1, criterion="entropy", items=pd.DataFrame({"weight": range(8)}))
