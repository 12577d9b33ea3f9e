"""Sensor histories against the covariance that they were drawn from."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from oracles import conditioned, sensor_field
from scipy import stats
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist

from asknext import AsknextWarning, Sensors, backtest, select
from asknext.covariance import patchwork
from asknext.data.places import Places
from asknext.inference.gaussian_process.places import KERNELS, distances
from asknext.inference.spectrum import Spectrum
from asknext.models.sensors import bends, constants, kernel
from asknext.models.sensors.episodes import gamma_regression
from asknext.models.sensors.filling import Predictor, medians


def real_error(model, sites, future):
    return np.sqrt(((model.reconstruct(future[sites]) - future).drop(columns=sites) ** 2).mean(axis=None))


@pytest.mark.parametrize(("times", "sites", "gaps"), [(400, 12, 0), (400, 12, 0.3), (50, 120, 0.05)])
def test_the_forecast_is_what_the_future_brings(times, sites, gaps):
    rng = np.random.default_rng(1)
    history = sensor_field(rng, times + 2000, sites)[0]
    model = Sensors(history[:times].mask(rng.random((times, sites)) < gaps))
    plan = select(model, 4)
    assert plan.error_after == pytest.approx(real_error(model, plan.items, history[times:]), rel=0.12)


def test_standard_deviations_and_a_sensor_that_drops_out():
    history, _, sigma = sensor_field(np.random.default_rng(2), 3000)
    readings = history[["s2", "s9"]][:2].copy()
    readings.iloc[1, 1] = np.nan
    table = Sensors(history).reconstruct(readings, sd=True)
    for row, seen in enumerate([[2, 9], [2]]):
        assert table.filter(like="_sd").iloc[row].to_numpy() ** 2 == pytest.approx(
            conditioned(sigma, seen).diagonal(), rel=0.12, abs=1e-9
        )
    assert table.s2.tolist() == readings.s2.tolist()


def test_gamma_regression_finds_the_minimum_of_its_objective():
    rng = np.random.default_rng(11)
    x = rng.normal(size=(500, 3))
    y = 7 * np.exp(x @ [1, -0.5, 0]) * rng.chisquare(1, 500)

    def objective(b):
        return np.mean(y * np.exp(-b[0] - x @ b[1:]) + b[0] + x @ b[1:])

    assert gamma_regression(x, y) == pytest.approx(minimize(objective, np.zeros(4)).x[1:], abs=1e-4)


def test_intervals_widen_in_episodes_unless_the_readings_are_missing():
    smog = np.exp((sensor_field(np.random.default_rng(12), 3000)[0] - 20) / 2)
    model, future = Sensors(smog[:1500], log=False), smog[1500:]
    picks = select(model, 3).items
    rebuilt, others = model.reconstruct(future[picks], sd=True), future.columns.difference(picks)
    inside = (rebuilt - future)[others].abs() < 1.645 * rebuilt[others + "_sd"].to_numpy()
    level = rebuilt[others].mean(axis=1).rank(pct=True)
    assert [inside[part].mean(axis=None) for part in (level < 0.2, level > 0.9)] == pytest.approx([0.92] * 2, abs=0.05)
    peak = future[picks].loc[[level.idxmax()]]
    assert model.condition(peak.iloc[0]).predict().sd[others].to_numpy() == pytest.approx(
        model.reconstruct(peak, sd=True)[others + "_sd"].to_numpy()[0]
    )
    blind = model.reconstruct(peak * np.nan, sd=True).filter(like="_sd").to_numpy()[0]
    assert blind == pytest.approx(smog[:1500].std().to_numpy(), rel=0.15)


def test_the_range_allows_for_drift_even_if_the_past_was_steady():
    last = select(Sensors(sensor_field(np.random.default_rng(13), 20_000)[0]), 3).to_frame().iloc[-1]
    ends = np.log([last.error_low / last.error_after, last.error_high / last.error_after])
    assert ends == pytest.approx(stats.norm.interval(0.9, scale=constants.DRIFT), rel=0.02)


def test_a_bent_relation_is_learnt():
    x = np.random.default_rng(3).uniform(-2, 2, 600)
    history = pd.DataFrame({"a": x, "b": x**2 + np.random.default_rng(4).normal(0, 0.1, 600)})
    assert real_error(Sensors(history[:400]), ["a"], history[400:]) < 0.25


def test_constant_and_empty_columns():
    clean = sensor_field(np.random.default_rng(5), 600)[0]
    with pytest.warns(AsknextWarning, match="no readings for 'empty'"):
        model = Sensors(clean.assign(flat=7.0, empty=np.nan))
    plan = select(model, 4)
    assert not {"flat", "empty"} & set(plan.items)
    assert real_error(model, plan.items, clean) < 1.05 * real_error(Sensors(clean), plan.items, clean)
    assert (model.reconstruct(clean[plan.items]).flat == 7).all()


def test_coordinates_extend_the_history():
    history, sites, sigma = sensor_field(np.random.default_rng(6), 2000)
    with pytest.warns(AsknextWarning, match="inferred from nearby sites"):
        model = Sensors(history.drop(columns=["s4", "s8"]), sites)
    order = model.items.get_indexer(history.columns)
    assert model.covariance().covariance.matrix[np.ix_(order, order)] == pytest.approx(sigma, abs=0.45)
    plan = select(model, 3, items=sites.assign(required=sites.site == "s4"))
    assert plan.error_after == pytest.approx(real_error(model, plan.items, history), rel=0.1)


def test_a_kernel_with_no_history(run):
    assert distances(Places(np.array([[0, 0], [90, 0], [0, 90]]), True))[0] == pytest.approx([0, 10007.56, 10007.56])
    table = run("select sensors s.csv --kernel matern32 --range 2 -k 1", s_csv="site,x,y\na,0,0\nb,1,0\nc,2,0\n").table
    near = (1 + 3**0.5 / 2) * np.exp(-(3**0.5) / 2)
    assert table.loc[0, ["item", "gain", "forecast_type"]].tolist() == ["b", pytest.approx(1 + 2 * near**2), "exact"]


def test_many_sites_get_nearly_the_best_picks_and_an_exact_forecast(monkeypatch):
    sites = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["x", "y"])
    whole = select(Sensors.from_kernel(sites, kernel="matern12", range=0.3), 8)
    for module, name, size in (kernel, "DENSE", 100), (patchwork, "LANDMARKS", 64), (patchwork, "PATCH", 40):
        monkeypatch.setattr(module, name, size)
    plan = select(Sensors.from_kernel(sites, kernel="matern12", range=0.3), 8)
    left = conditioned(np.exp(-cdist(sites, sites) / 0.3), list(plan.items), np.zeros(300))
    assert (whole.solver, plan.solver, plan.to_frame().forecast_type[0]) == ("dense", "patchwork", "exact")
    assert plan.error_after == pytest.approx(np.sqrt(left.trace() / 292))
    assert plan.error_after < 1.01 * whole.error_after


def test_swaps_gain_nothing_from_rounding_under_a_very_smooth_kernel():
    sites = pd.DataFrame(np.random.default_rng(0).random((400, 2)) * 100, columns=["x", "y"])
    plan, kernel = select(Sensors.from_kernel(sites, "gaussian", range=25), 80), KERNELS["gaussian"]
    rows = kernel(cdist(sites.loc[plan.items], sites) / 25)
    explained = np.linalg.solve(np.linalg.cholesky(rows[:, plan.items] + 1e-12 * np.eye(80)), rows)
    assert plan.error_after == pytest.approx(np.sqrt((400 - np.square(explained).sum()) / 320), rel=0.05)
    assert plan.error_after < 1e-3


def test_medians_pass_over_gaps():
    readings = (rng := np.random.default_rng(0)).normal(size=(9, 40))
    readings[1:][rng.random((8, 40)) < 0.5] = np.nan
    assert medians(readings) == pytest.approx(np.nanmedian(readings, axis=0))


def test_a_bend_is_kernel_ridge_regression(monkeypatch):
    monkeypatch.setattr(bends, "_RIDGES", (2.0,))
    past, present = np.split(np.random.default_rng(0).normal(size=(130, 2)), [120])
    residuals, scale, held = np.abs(past) - 0.8, np.median(pdist(past)), np.arange(120) < 30
    weights = np.linalg.solve(np.exp(-cdist(past, past) / scale) + 2 * np.eye(120), residuals)
    exact = np.exp(-cdist(present, past) / scale) @ weights
    assert bends.correction(past, residuals, [(held, residuals)], present) == pytest.approx(exact, abs=1e-4)
    monkeypatch.setattr(bends, "LANDMARKS", 60)
    assert np.std(bends.correction(past, residuals, [(held, residuals)], present) - exact) < 0.1 * exact.std()
    misleading = np.where(held[:, None], -residuals, residuals)
    assert not bends.correction(past, residuals, [(held, misleading)], present).any()


def test_readings_keep_their_layout(run):
    history = sensor_field(np.random.default_rng(7), 60, 4)[0].round(2).rename_axis("When").reset_index()
    files = {"h_csv": history.to_csv(sep=";", decimal=",", index=False), "r_csv": "When,s1\n007,20.5\nnoon,\n"}
    table = run("predict sensors h.csv --readings r.csv", **files).table
    assert (list(table.columns), table.When.tolist(), table.s1[0]) == (list(history.columns), ["007", "noon"], 20.5)
    assert "nearest is 's1'" in run("predict sensors h.csv --readings r.csv", r_csv="t,S1\n1,2\n").error
    assert "line 3" in run("select sensors h.csv -k 1", h_csv="t,a,b\n1,2,3\n2,broken,4\n").error


def test_known_sites_go_on_reporting_in_a_backtest():
    history = sensor_field(np.random.default_rng(8), 1500)[0]
    model = Sensors(history[:500]).condition(history.iloc[0, [1, 4, 7]])
    table = backtest(model, history[500:], 1, repeats=2).to_frame().query("criterion == 'best-linear'")
    assert table.error.to_numpy() == pytest.approx(table.forecast.to_numpy(), rel=0.08)
    assert table.error[0] == pytest.approx(real_error(model, ["s1", "s4", "s7"], history[500:]))


def test_reconstruct_uses_the_known_sites_that_the_readings_lack():
    history, sites, _ = sensor_field(np.random.default_rng(9), 2)
    model, now = Sensors.from_kernel(sites, range=4, mean=20), history.iloc[0]
    known, expected = model.condition(now[["s1"]]), model.condition(now[["s1", "s8"]]).predict().estimate
    assert known.reconstruct(history[["s8"]][:1]).iloc[0].to_numpy() == pytest.approx(expected.to_numpy())
    assert known.reconstruct(history[["s1", "s8"]]).equals(model.reconstruct(history[["s1", "s8"]]))
    with pytest.warns(AsknextWarning, match="lack 's1'"):
        known.reconstruct(history[["s8"]])


def test_gaps_are_filled_about_their_conditional_means():
    rng = np.random.default_rng(0)
    readings = (rng.normal(size=(200, 3)) @ rng.normal(size=(3, 12)) + rng.normal(size=(200, 12))) * np.logspace(
        -3, 3, 12
    )
    spectrum, gaps = Spectrum.of(readings, rank=12), rng.random(readings.shape) < 0.3
    predictor, filled = Predictor(spectrum, readings.shape), readings.copy()
    predictor.fill(filled, gaps, SimpleNamespace(standard_normal=np.zeros))
    sigma, mean = np.linalg.inv(predictor.pull(np.eye(12))), spectrum.mean
    for row, found, gap in zip(readings, filled, gaps, strict=True):
        expected = mean + sigma[:, ~gap] @ np.linalg.solve(sigma[~gap][:, ~gap], (row - mean)[~gap])
        assert (found - expected) / readings.std(axis=0) == pytest.approx(0, abs=0.01)
