"""Intervals for a class that the sample hardly holds. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from asknext import Predictions, select
from asknext.inference.survey.rare import Surprises

FIGURES = {
    "share": ({"positive": 1}, lambda truth, _: truth.mean()),
    "accuracy": ({"of": "model"}, metrics.accuracy_score),
    "recall": ({"of": "model"}, metrics.recall_score),
    "f1": ({"of": "model"}, metrics.f1_score),
}


def rare(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random(2000) < 0.015
    said = {name: rng.random(2000) < np.where(truth, 0.8, 0.004) for name in ("model", "a", "b")}
    return pd.DataFrame(said).astype(int), pd.Series(truth * 1)


@pytest.mark.parametrize("k", [1, 3, 40])
def test_k_draws_as_expected_reach_as_far_as_the_exact_binomial_bound(k):
    effect, room = np.full(k, 500 / k), np.array([[500.0, 0], [0, 0]])
    reach = Surprises.of(effect, np.full(k, 0.99), effect, room).reaches(-np.log(0.05))
    assert reach == pytest.approx([500 * (1 - stats.binomtest(k, k).proportion_ci(0.9).low), 0])


def test_three_hits_do_not_prove_a_judge_right():
    """The judge flags 300 items in 10,000. The sample holds three of them, and they are its only members."""
    model = Predictions(pd.DataFrame({"judge": (np.arange(10_000) < 300) * 1}), "share", positive=1)
    items = np.r_[0:3, 300:397]
    sheet = pd.DataFrame({"item": items, "value": (items < 300) * 1, "reason": "audit", "chance": 0.01})
    exact = stats.binomtest(3, 3).proportion_ci(0.9).low
    assert model.condition(sheet).estimate().low[0] == pytest.approx(0.03 * exact, rel=0.15)


@pytest.mark.parametrize("criterion", ["stratified", "random"])
@pytest.mark.parametrize("figure", FIGURES)
def test_intervals_hold(figure, criterion):
    (options, real), held = FIGURES[figure], []
    for seed in range(30):
        table, truth = rare(seed)
        model = Predictions(table, figure, **options)
        sheet = select(model, 80, criterion=criterion, rng=seed).sheet()
        found = model.condition(sheet.assign(value=truth[sheet.item].to_numpy())).estimate().iloc[0]
        held.append(found.low <= real(truth, table.model) <= found.high)
    assert np.mean(held) >= 0.85


def test_a_surprise_counts_for_as_much_as_the_regression_made_of_it():
    """Three flagged draws stand for 300 items by their chances, and for 600 by the regression."""
    model = Predictions(pd.DataFrame({"judge": (np.arange(10_000) < 600) * 1}), "share", positive=1)
    items = np.r_[0:3, 600:697]
    sheet = pd.DataFrame({"item": items, "value": (items < 3) * 1, "reason": "audit", "chance": 0.01})
    exact = stats.binomtest(3, 3).proportion_ci(0.9).low
    assert 0.06 - model.condition(sheet).estimate().low[0] == pytest.approx(0.06 * (1 - exact), rel=0.1)
