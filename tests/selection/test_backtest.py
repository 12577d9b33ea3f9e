"""Backtests against the same steps taken by hand."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from oracles import random_covariance, sensor_field

from asknext import GaussianField, Predictions, Sensors, backtest, criteria, select
from asknext.criteria.trace import BEST_LINEAR, Trace
from asknext.problem.classes import Classes
from asknext.problem.design import Design
from asknext.selection import verdict
from asknext.selection.judges import judge_for

SIGMA = random_covariance(30, np.random.default_rng(0))
TRUTH = pd.Series(np.random.default_rng(1).multivariate_normal(np.zeros(30), SIGMA))


def test_errors_are_those_of_select_reveal_and_predict():
    field, covered = GaussianField.from_covariance(SIGMA), TRUTH[5:]
    table = backtest(field, covered, 4).to_frame()
    picks = select(field, 4, items=pd.DataFrame({"allowed": [0] * 5})).items
    for row in table.query("criterion == 'best-linear'").itertuples():
        seen = picks[: int(row.picks)]
        errors = (field.condition(covered[seen]).predict().estimate - covered).drop(seen).dropna()
        assert row.error == pytest.approx(np.sqrt((errors**2).mean()))
    random = table.query("criterion == 'random'")
    assert (random.error_sd[1:] > 0).all()
    assert random.random_equivalent.tolist() == [0, 1, 2, 3, 4]


def test_one_good_pick_is_worth_many_random_ones():
    sd = np.where(np.arange(400) == 17, 100.0, 1.0)
    result = backtest(GaussianField.from_covariance(np.diag(sd**2)), pd.Series(sd), budget=3)
    assert result.to_frame().error[:4].tolist() == pytest.approx([np.sqrt(np.mean(sd**2)), 1, 1, 1])
    assert result.to_frame().random_equivalent[3] == 12
    assert "at least 12 random picks" in result.summary()


def test_no_true_value_reaches_a_criterion(monkeypatch):
    seen = []

    @dataclass(frozen=True)
    class Spy(Trace):
        def start(self, model, design, rng):
            seen.append((len(model.known), objective := super().start(model, design, rng)))
            return objective

    monkeypatch.setitem(criteria.CRITERIA, "spy", Spy(BEST_LINEAR.needs, BEST_LINEAR.belief))
    for truth in TRUTH, 100 - 7 * TRUTH[::-1].set_axis(range(30)):
        backtest(GaussianField.from_covariance(SIGMA), truth, 5, criteria="spy", repeats=2)
    assert [known for known, _ in seen] == [0, 0]
    assert seen[0][1].record().steps == seen[1][1].record().steps


def test_sensors_are_tested_on_later_readings(run):
    history = sensor_field(np.random.default_rng(2), 900)[0]
    files = {"h_csv": history[:300].reset_index(), "t_csv": history[300:].reset_index()}
    table = run("backtest sensors h.csv --truth t.csv -k 3 --repeats 4", **files).table
    last, picks = table.iloc[3], select(model := Sensors(history[:300]), 3, exchange=False).items
    misses = (model.reconstruct(history[picks][300:]) - history[300:]).drop(columns=picks)
    assert last.error == pytest.approx(np.sqrt((misses**2).mean(axis=None)))
    assert last.error < 0.95 * table.error.iloc[-1]
    assert last.error == pytest.approx(last.forecast, rel=0.1)
    assert "<table" in backtest(model, history[300:], 1, repeats=2)._repr_html_()


def test_the_random_rows_forecast_is_of_the_plans_that_were_scored():
    # Each true value is one standard deviation, so every plan's real error equals its own forecast.
    sd = np.geomspace(1, 100, 12)
    result = backtest(GaussianField.from_covariance(np.diag(sd**2)), pd.Series(sd), 6, repeats=5)
    random = result.to_frame().query("criterion == 'random'")
    assert random.forecast.to_numpy() == pytest.approx(random.error.to_numpy())
    assert random.error_sd.iloc[-1] > 1
    assert result.summary() in repr(result)


@pytest.mark.parametrize(
    ("error", "finding", "change"),
    [(0.05, "Better than", "fell from 9.0% to 5.0%"), (0.095, "No clear", "rose from"), (0.12, "Worse than", "rose")],
)
def test_a_verdict_agrees_with_itself(error, finding, change):
    row = pd.Series({"criterion": "c", "picks": 10, "error": error, "forecast": 0.07, "random_equivalent": 40})
    random, rivals = pd.Series({"error": 0.1, "error_sd": 0.01, "forecast": 0.08}), np.linspace(0.08, 0.119, 99)
    said = str(verdict.of_picks(row, random, rivals, pd.Series({"error": 0.09}), Classes.words, 80))
    assert said.startswith(finding)
    assert change in said
    assert ("40 random picks" in said) == (finding == "Better than")
    assert not re.search(r"\d\.\d+(?![\d%])", said)


def finding_of(error, rivals):
    row = pd.Series({"criterion": "c", "picks": 3, "error": error, "forecast": 1, "random_equivalent": 3})
    random = pd.Series({"error": np.mean(rivals), "error_sd": np.std(rivals), "forecast": 2})
    return verdict.of_picks(row, random, rivals, row, Classes.words, 80).finding.split()[0]


@pytest.mark.parametrize(("plans", "each_way"), [(20, 0), (21, 1), (100, 4)])
def test_under_one_in_twenty_of_equally_good_plans_is_called_better_or_worse(plans, each_way):
    errors = np.geomspace(0.1, 0.9, plans)
    found = [finding_of(error, np.delete(errors, at)) for at, error in enumerate(errors)]
    assert (found.count("Better"), found.count("Worse")) == (each_way, each_way)
    assert ("Too" in found) == (not each_way)


def test_a_tie_is_no_win():
    assert finding_of(0.1, [0.1 + 1e-15] * 4 + [0.5] * 95) == finding_of(0.5, [0.5] * 4 + [0.1] * 95) == "No"
    assert finding_of(0.1, [0.1] * 3 + [0.5] * 96) == "Better"


def test_the_test_stops_early_only_when_no_verdict_is_left():
    assert not verdict.is_hopeless(0.2, [0.1] * 3 + [0.5] * 30, 99)
    assert verdict.is_hopeless(0.2, [0.1] * 4 + [0.5] * 30, 99)


def test_picks_that_the_model_had_no_ground_for_were_only_lucky():
    truth = pd.Series(np.r_[3, 3, 3, np.linspace(-1, 1, 17)])
    blind, seeing = (GaussianField.from_covariance(np.diag(sd**2)) for sd in (np.ones(20), truth.to_numpy() + 2))
    assert backtest(blind, truth, 2, repeats=8).summary().startswith("No clear")
    assert backtest(seeing, truth, 3, repeats=8).summary().startswith("Better")


@pytest.mark.parametrize(
    ("tested", "weight"), [(range(20), np.ones(60)), (range(3), np.r_[[10] * 3, [1] * 57])], ids=["more", "weightier"]
)
def test_a_rival_gets_the_spread_that_noise_gives_the_tested_picks(tested, weight):
    rng, field = np.random.default_rng(0), GaussianField.from_covariance(np.eye(60))
    design = Design.of(field.catalogue, field.known, pd.DataFrame({"weight": weight}))
    truth, tested, random = pd.Series(rng.normal(size=60)), list(tested), [57, 58, 59]
    score = judge_for(field, design, truth, np.zeros(60), rng).score(random)
    added = np.array([score.as_lucky(tested, rng) ** 2 - score.error**2 for _ in range(4000)])
    shuffled = rng.permuted(np.tile(truth**2, (4000, 1)), axis=1)
    ours, theirs = (
        np.average(np.delete(shuffled, picks, 1), 1, np.delete(weight, picks)) - np.average(shuffled, 1, weight)
        for picks in (random, tested)
    )
    assert added.var() == pytest.approx(theirs.var() - ours.var(), rel=0.15)
    assert abs(added.mean()) < 0.06 * added.std()
    assert score.as_lucky([54, 55, 56], rng) == score.error


def test_a_rival_in_a_contest_gets_as_many_disputes_settled_by_lot():
    rng, table = np.random.default_rng(0), pd.DataFrame({"a": 1, "b": [0] * 10 + [1] * 30})
    model = Predictions(table, "best", of=["a", "b"])
    design = Design.of(model.catalogue, model.known)
    score = judge_for(model, design, table.a, np.zeros(40), rng).score([20, 21])
    errors = np.array([score.as_lucky([0, 1], rng) for _ in range(60)])
    assert np.unique(errors.round(2)).tolist() == [0.42, 0.5, 0.58]
    assert errors.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("width", "luck", "coverage", "finding"),
    [
        (0.05, 0.001, 0.9, "Better"),
        (0.05, 0.001, 0.7, "Narrower"),
        (0.099, 0, 0.9, "No clear"),
        (0.2, 0, 1, "Worse"),
        (0.05, 0.025, 0.9, "No clear"),
        (0.15, 0.025, 0.9, "No clear"),
    ],
)
def test_a_samples_verdict_follows_its_margin_and_its_coverage(width, luck, coverage, finding):
    row = pd.Series({"criterion": "c", "picks": 10, "width": width, "width_se": luck, "coverage": coverage})
    said = verdict.of_sample(row, pd.Series({"width": 0.1, "width_se": luck}), Classes.words, 100)
    assert said.finding.startswith(finding)
    assert ("4.0 times as many" in said.evidence) == (finding == "Better")


def test_free_items_keep_their_rows():
    field, free = GaussianField.from_covariance(SIGMA), pd.DataFrame({"cost": np.zeros(30)})
    plain, priced = (backtest(field, TRUTH, 3, items=items, repeats=2) for items in (None, free))
    pd.testing.assert_frame_equal(plain.to_frame().drop(columns="spent"), priced.to_frame().drop(columns="spent"))
    assert plain.summary() == priced.summary()
