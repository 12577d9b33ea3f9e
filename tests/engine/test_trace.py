"""The trace objective and its reversible form, against the risk recomputed from scratch."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from oracles import conditioned, random_covariance, risk

from asknext.contracts.covariances import Belief
from asknext.covariance.dense import Dense
from asknext.engine.exchange import exchanged
from asknext.engine.greedy import Limits
from asknext.engine.trace import TraceObjective
from asknext.problem.design import Design
from asknext.problem.known import Known


def problem(seed, group=None):
    """The objective, and the risk once some lots are measured. The model adds a noise of its own."""
    rng = np.random.default_rng(seed)
    sigma, weight, noise = random_covariance(8, rng), rng.uniform(0.2, 2, 8), rng.choice([0, 0.5, 2], 8)
    design = Design.of(pd.RangeIndex(8), Known(), pd.DataFrame({"weight": weight, "noise": noise, "group": group}))
    own = 0.3 * (seed % 2)
    objective = TraceObjective(Belief.over_items(Dense(sigma), own), design)
    return objective, lambda lots: risk(sigma, design.items_of(lots), weight, noise**2 + own)


@pytest.mark.parametrize("seed", range(4))
def test_single_gains_count_weights_and_noise(seed):
    (objective, left), seen = problem(seed), []
    for item in 5, 2, 7:
        others = [other for other in range(8) if other not in seen]
        assert objective.gains()[others] == pytest.approx([left(seen) - left([*seen, other]) for other in others])
        objective.add(item)
        seen.append(item)
    assert objective.total_gain() == pytest.approx(left([]) - left(seen))


@pytest.mark.parametrize("group", [None, [*"aab", None, "b", None, None, None]])
@pytest.mark.parametrize("seed", range(3))
def test_forgetting_and_learning_keep_the_gains_exact(seed, group):
    objective, left = problem(seed, group)
    for item in objective.design.items_of([0, 1, 3]):
        objective.add(item)
    state = (first := objective.reversible()).copy()
    assert state.forget(1) == pytest.approx(left([0, 3]) - left([0, 1, 3]))
    state.learn(4)
    assert state.forget(0) == pytest.approx(left([3, 4]) - left([0, 3, 4]))
    assert state.gains()[[0, 1, 2]] == pytest.approx([left([3, 4]) - left([3, 4, lot]) for lot in range(3)])
    assert first.gains() == pytest.approx(objective.gains())


@pytest.mark.parametrize("seed", range(6))
def test_no_single_swap_improves_an_exchanged_set(seed):
    objective, left = problem(seed)
    for item in range(3):
        objective.add(item)
    lots = exchanged(objective.reversible(), objective.design, [0, 1, 2], Limits(3))
    swaps = [[*set(lots) - {out}, new] for out in lots for new in set(range(8)) - set(lots)]
    assert len(lots) == 3
    assert left(lots) <= min(map(left, swaps))


@pytest.mark.parametrize("seed", range(5))
def test_block_gains_equal_the_recomputed_risk(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(14, 9 if seed % 2 else 20))
    sigma, owner = root @ root.T, np.array([0, 0, 0, 1, -1, 2, 2, 3, 4, 4, -1, 5, 6, 3])
    terms = pd.DataFrame({"weight": rng.random(7), "noise": rng.choice([0, 0.5], 7), "group": [*"aba", *[None] * 4]})
    design = Design.of(pd.RangeIndex(7), Known(), terms)
    weights, noise = np.where(owner >= 0, terms.weight.to_numpy()[owner], 0), terms.noise.to_numpy()[owner] ** 2
    objective, seen = TraceObjective(Belief(Dense(sigma), owner), design), []
    for lot in range(4):
        before = risk(sigma, seen, weights, noise)
        for other in range(lot, 6):
            block = list(np.flatnonzero(np.isin(owner, design.lots[other])))
            assert objective.gains()[other] == pytest.approx(
                before - risk(sigma, seen + block, weights, noise), abs=1e-6
            )
        for item in design.lots[lot]:
            objective.add(item)
            seen += list(np.flatnonzero(owner == item))


@pytest.mark.parametrize("rank", [10, 80])
def test_gains_of_wide_groups_equal_the_recomputed_risk(rank):
    rng = np.random.default_rng(0)
    root, weight, noise = rng.normal(size=(60, rank)), rng.random(60), rng.choice([0, 0.5], 60)
    root[7], root[8] = root[6], 0
    terms = pd.DataFrame({"weight": weight, "noise": noise, "group": np.repeat([*"abcde"], [15, 15, 25, 3, 2])})
    design, sigma = Design.of(pd.RangeIndex(60), Known(), terms), root @ root.T
    objective = TraceObjective(Belief.over_items(Dense(sigma)), design)
    for item in (seen := design.items_of([3])):
        objective.add(item)
    left = np.array([risk(sigma, seen + design.items_of([lot]), weight, noise**2) for lot in range(3)])
    assert objective.gains()[:3] == pytest.approx(risk(sigma, seen, weight, noise**2) - left, rel=1e-5)


def test_other_numerators_are_divided_by_variance_plus_noise():
    objective, _ = problem(1)
    sigma, noise = objective.belief.covariance.matrix, objective.noise
    objective.add(3)
    doubt = conditioned(sigma, [3], noise).diagonal() + noise
    assert objective.gains_with(np.arange(8.0)) == pytest.approx(np.arange(8) / doubt)


def test_a_swap_spares_a_required_lot_and_may_buy_two_cheap_ones_for_a_dear_one():
    terms = pd.DataFrame({"cost": [1, 2, 2, 1, 1], "required": [1, 0, 0, 0, 0]})
    design = replace(Design.of(pd.RangeIndex(5), Known(), terms), price=terms.cost.to_numpy(float))
    objective = TraceObjective(Belief.over_items(Dense(np.diag([0.1, 5, 4, 3, 3]))), design)
    objective.add(0)
    objective.add(1)
    assert sorted(exchanged(objective.reversible(), design, [0, 1], Limits(budget=3))) == [0, 3, 4]
