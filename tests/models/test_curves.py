"""Draws that depend on each other in curves, decisions and weights, against closed forms."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from asknext import AsknextWarning, Draws, InputError, backtest, select


def normals(seed, count=4000, names="abcdef"):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(count, len(names) + 1)), columns=[*names, "e0"])


def with_outcome(formula, seed=0, **options):
    draws = normals(seed, **options)
    return draws.assign(y=draws.eval(formula) + 0.5 * draws.e0).drop(columns="e0")


@pytest.mark.parametrize(
    ("formula", "k", "picks", "variance"),
    [
        ("2 * a**2 + 0.3 * b", 1, "a", 0.09),
        ("2 * sin(3 * c) + 0.3 * b", 2, "bc", 0),
        ("2 * a * d + 0.7 * b + 0.3 * c", 2, "ad", 0.58),
        ("2 * a * d + 0.7 * b + 0.3 * c", 1, "b", 4.09),
        ("(1 + a) * (1 + b) * (1 + c)", 3, "abc", 0),
    ],
)
def test_curves_and_products_leave_the_true_residual(formula, k, picks, variance):
    plan = select(Draws(with_outcome(formula), measure=list("abcdef"), target="y"), k)
    assert (sorted(plan.items), plan.criterion) == (list(picks), "smooth-regression")
    assert plan.error_after == pytest.approx(np.sqrt(variance + 0.25), rel=0.06)


def test_one_curve_among_many_candidates_with_noise():
    draws = with_outcome("2 * x77**2 + x3", names=[f"x{n}" for n in range(120)])
    plan = select(Draws(draws, measure="x*", target="y"), 2, items=pd.DataFrame({"noise": [1.0]}, ["x3"]))
    assert (plan.items, plan.error_after) == (["x77", "x3"], pytest.approx(0.75**0.5, rel=0.06))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("tails", [3, 1000])
def test_linear_draws_keep_the_linear_route(seed, tails):
    rng = np.random.default_rng(seed)
    draws = stats.multivariate_t(shape=np.cov(rng.normal(size=(15, 30))), df=tails + 2).rvs(600, random_state=rng)
    assert Draws(draws).condition({0: 1.0}).default_criterion == "best-linear"


def test_a_known_value_is_read_off_the_curve_and_decides_the_next_pick():
    model = Draws(with_outcome("2 * a**2 + 2 * a * b + c", count=8000), measure=list("abcdef"), target="y")
    for a, follower in (0.05, "c"), (1.5, "b"):
        row, sd = (given := model.condition({"a": a})).predict().loc["y"], np.sqrt(4 * a**2 + 1.25)
        assert [row.estimate, row.sd] == pytest.approx([2 * a**2, sd], abs=0.12 * sd)
        assert [row.low, row.high] == pytest.approx(stats.norm.interval(0.9, 2 * a**2, sd), abs=0.25 * sd)
        assert select(given, 1).items == [follower]
    with pytest.warns(AsknextWarning, match="no draw reaches"):
        model.condition({"a": 9}).predict()


def expected_excess(mean, sd):
    """E max(X, 0) − max(E X, 0) for a normal X."""
    return sd * stats.norm.pdf(mean / sd) - abs(mean) * stats.norm.sf(abs(mean) / sd)


def test_the_value_of_information_is_the_normal_loss_integral(run):
    draws = normals(1, 20_000, "abc")
    draws = draws.assign(old=9000 * draws.c, new=draws.eval("9000 * c + 500 + 2000 * a + 1200 * b + 800 * e0"))
    done = run("select draws d.csv --decision old,new -k 3", d_csv=draws.drop(columns="e0"))
    values = [expected_excess(500, np.linalg.norm([2000, 1200, 800][:count])) for count in (1, 2, 3)]
    assert done.table.item.tolist() == ["a", "b", "c"]
    assert done.table.gain.cumsum().tolist() == pytest.approx([values[0], values[1], values[1]], rel=0.04)
    assert done.table.error_before[0] == pytest.approx(values[2], rel=0.03)
    model = Draws(draws.drop(columns="e0"), decision=["old", "new"])
    after = select(model.condition({"a": -0.5}), 1)
    assert after.to_frame().gain[0] == pytest.approx(expected_excess(-500, 1200), rel=0.05)
    with pytest.raises(InputError, match="one truth"):
        backtest(model, draws.iloc[0], 1)
    assert "at least two options" in run("select draws d.csv --decision new -k 1").error


def test_a_decision_that_turns_on_a_curve_and_ignores_a_larger_variance():
    draws = normals(2, 20_000, "ab")
    model = Draws(
        draws.assign(wait=0.0, act=draws.a**2 - 1, never=10 * draws.b - 90), decision=["wait", "act", "never"]
    )
    plan = select(model, 1)
    assert (plan.items, plan.to_frame().gain[0]) == (["a"], pytest.approx(2 * stats.norm.pdf(1), rel=0.04))


@pytest.mark.parametrize("curved", [False, True])
def test_weighted_draws_stand_for_the_tilted_distribution(run, curved):
    draws = with_outcome("a**2 + b" if curved else "a + b", count=8000, names="ab")
    # This turns b from N(0, 1) into N(0.5, 0.25).
    logs = stats.norm.logpdf(draws.b, 0.5, 0.5) - stats.norm.logpdf(draws.b)
    table = run("predict draws d.csv", d_csv=draws.assign(**{".log_weight": np.where(logs < -25, -np.inf, logs)})).table
    assert table.item.tolist() == ["a", "b", "y"]
    assert table.estimate.to_numpy() == pytest.approx(np.average(draws, 0, np.exp(logs)))
    plan = select(Draws(draws, measure=["a", "b"], target="y", weights=np.exp(logs)), 1)
    assert (plan.items, plan.error_after) == (["a"], pytest.approx(0.5**0.5, rel=0.04))


def test_predictive_groups_are_measured_when_named(run):
    rng = np.random.default_rng(3)
    mu, dims = rng.normal(size=(4, 500)), ("chain", "draw")
    posterior = xr.Dataset({"mu": (dims, mu), "z": (dims, np.where(mu > 2, np.nan, mu))})
    predictive = xr.Dataset({"y": ((*dims, "o"), mu[..., None] + rng.normal(size=(4, 500, 2)) * [3, 1])})
    xr.DataTree.from_dict({"posterior": posterior, "posterior_predictive": predictive}).to_netcdf(
        "fit.h5", engine="h5netcdf"
    )
    done = run("select draws fit.h5 --measure y -k 1")
    assert (done.table.item[0], done.table.error_after[0]) == ("y[1]", pytest.approx(0.5**0.5, rel=0.05))
    assert "left out 'z'" in done.err
    assert "predictive variables 'y'" in run("predict draws fit.h5").err
    assert "'z' are not all finite" in run("select draws fit.h5 --target z -k 1").error


def test_a_rare_state_and_a_skewed_outcome_are_read_off_their_own_draws():
    draws = normals(4, names="xz")
    rare = draws.assign(x=1.0 * (draws.x > 1.7), y=5 * (draws.x > 1.7) * draws.z, none=0.0)
    plan = select(Draws(rare, decision=["none", "y"]).condition({"x": 1}), 1)
    assert (plan.items, plan.to_frame().gain[0]) == (["z"], pytest.approx(5 * stats.norm.pdf(0), rel=0.2))
    skewed = Draws(draws.assign(y=np.exp(1.5 * draws.x + 0.5 * draws.z)), target="y").condition({"x": -2}).predict()
    oracle = stats.lognorm(0.5, scale=np.exp(-3))
    assert skewed.loc["y", ["estimate", "sd"]].tolist() == pytest.approx([oracle.mean(), oracle.std()], abs=0.012)


def test_a_parameter_named_like_a_weight():
    draws = normals(5, 500, "a").rename(columns={"e0": "log_weight"})
    with pytest.warns(AsknextWarning, match="is taken to weight the draws"):
        assert Draws(draws).items.tolist() == ["a"]
    for options in {"weights": "none"}, {"target": "log_weight"}:
        assert Draws(draws, **options).predict().estimate.to_numpy() == pytest.approx(draws.mean().to_numpy())
