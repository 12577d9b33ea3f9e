"""The trace objective and the greedy loop, through Gaussian fields."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from oracles import conditioned, greedy_by_inversion, grid, laplacian, random_covariance, risk

from asknext import AsknextWarning, GaussianField, InputError, select


@pytest.fixture
def sigma():
    return random_covariance(10, np.random.default_rng(1))


@pytest.fixture
def field(sigma):
    return GaussianField.from_covariance(sigma)


@pytest.mark.parametrize("solver", ["dense", "sparse-exact"])
@pytest.mark.parametrize("ridge", [1, 1e-2, 1e-9])
def test_picks_are_those_of_algorithm_1(solver, ridge):
    precision = grid(14, ridge)
    plan = select(GaussianField.from_precision(precision, solver=solver), 40)
    assert (plan.items, plan.solver) == (greedy_by_inversion(precision.toarray(), 40), solver)


def test_plan_columns_equal_the_dense_formulas(field, sigma):
    rng = np.random.default_rng(0)
    weight, noise = rng.uniform(0.2, 2, 10), rng.choice([0, 0.6], 10)
    table = select(field, 10, items=pd.DataFrame({"weight": weight, "noise": noise})).to_frame()
    for count, row in enumerate(table.itertuples()):
        before, after = (conditioned(sigma, table.item[:n], noise**2).diagonal() for n in (count, count + 1))
        rest = np.setdiff1d(range(10), table.item[: count + 1])
        assert row.gain == pytest.approx(weight @ (before - after))
        assert row.own_gain == pytest.approx((weight * (before - after))[row.item])
        assert row.error_after**2 == pytest.approx(np.average(after[rest], weights=weight[rest]) if len(rest) else 0)
    assert list(table.error_before[1:]) == list(table.error_after[:-1])


def test_prediction_is_the_conditional_normal(sigma):
    mean, picks, values = np.arange(10.0), [2, 7], np.array([1.0, 5.0])
    expected = mean + sigma[:, picks] @ np.linalg.solve(sigma[np.ix_(picks, picks)], values - mean[picks])
    for field in GaussianField.from_covariance(sigma, mean), GaussianField.from_precision(np.linalg.inv(sigma), mean):
        table = field.condition(dict(zip(picks, values, strict=True))).predict()
        assert table.estimate.to_numpy() == pytest.approx(expected)
        assert table.sd.to_numpy() ** 2 == pytest.approx(conditioned(sigma, picks).diagonal(), abs=1e-12)
        assert list(table.index[table.known]) == picks


def test_noisy_repeats_pool_and_exact_ones_must_agree():
    field, twice = GaussianField.from_covariance([[1.0]]), pd.Series([1.0, 2.0], [0, 0])
    assert field.condition(twice, noise=1).predict().loc[0, ["estimate", "sd"]].tolist() == pytest.approx([1, 3**-0.5])
    with pytest.raises(InputError, match="two different exact values"):
        field.condition(twice)


@pytest.mark.parametrize("seed", range(8))
def test_share_of_best_is_a_true_floor(seed):
    rng = np.random.default_rng(seed)
    precision = laplacian(rng.integers(0, 5, 12), rng.integers(5, 10, 12), 10, rng.choice([0.01, 1]), rng)
    sigma, plan = np.linalg.inv(precision.toarray()), select(GaussianField.from_precision(precision), 3)
    best = sigma.trace() - min(risk(sigma, picks) for picks in combinations(range(10), 3))
    assert 0.5 < plan.share_of_best <= plan.to_frame().gain.sum() / best + 1e-12


def test_no_guarantee_without_a_stieltjes_matrix(sigma):
    assert select(GaussianField.from_precision(sigma), 3).share_of_best is None


@pytest.mark.parametrize("solver", ["dense", "sparse-exact"])
def test_picks_spread_along_a_path_with_known_ends(solver):
    bare = laplacian(np.arange(99), np.arange(1, 100), 100, 0, np.random.default_rng(0))
    field = GaussianField.from_precision(bare, solver=solver).condition({0: 0.0, 99: 1.0})
    assert np.diff([0, *sorted(select(field, 5).items), 99]).min() >= 8
    assert (np.diff(field.predict().estimate) > 0).all()


@pytest.mark.parametrize("value", [1.0, None])
def test_a_second_round_continues_the_first(field, value):
    whole = select(field, 6).to_frame()
    second = select(field.condition(dict.fromkeys(whole.item[:3], value)), 3).to_frame()
    assert list(second.item) == list(whole.item[3:])
    assert second.error_after.to_numpy() == pytest.approx(whole.error_after[3:].to_numpy())


def test_identical_items_give_distinct_picks_and_a_note():
    plan = select(GaussianField.from_covariance(np.kron(np.eye(2), np.ones((4, 4)))), 5)
    assert plan.items == [0, 4, 1, 2, 3]
    assert "zero for the last 3 picks" in plan.notes[0]


def test_limits_at_their_edges(field):
    assert select(field, 0).to_frame().empty
    with pytest.warns(AsknextWarning, match="only 10 candidates"):
        assert select(field, 99).error_after == 0
    with pytest.warns(AsknextWarning, match="cheapest pick costs 1"):
        assert not select(field, budget=0.5).items
    for limits in {}, {"k": -1}, {"k": 1.5}, {"budget": float("nan")}:
        with pytest.raises(InputError):
            select(field, **limits)


def test_required_and_forbidden_items_are_hard_constraints(field):
    favourite = select(field, 1).items[0]
    terms = pd.DataFrame({"item": [favourite, (favourite + 1) % 10], "allowed": [0, 1], "required": [0, 1]})
    for k in range(1, 10):
        plan = select(field, k, items=terms)
        assert (favourite in plan.items, plan.items[0], plan.to_frame().reason[0]) == (False, terms.item[1], "required")
    with pytest.raises(InputError, match="cannot fit"):
        select(field, 0, items=terms)
    with pytest.raises(InputError, match="required but not allowed"):
        select(field, 2, items=terms.assign(required=1))


def test_bayes_optimal_equals_the_trace_on_a_gaussian(field):
    assert select(field, 4, criterion="bayes-optimal").items == select(field, 4).items


@pytest.mark.parametrize(
    ("matrix", "verdict"),
    [
        ([[1, 0.5], [0, 1]], "asymmetric"),
        ([[1, 2], [2, 1]], "indefinite"),
        ([[1, 0]], "square"),
        ([[np.nan]], "missing"),
    ],
)
def test_invalid_covariances_are_named(matrix, verdict):
    with pytest.raises(InputError, match=verdict):
        GaussianField.from_covariance(matrix)
