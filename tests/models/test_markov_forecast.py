"""The floor and the ceiling of a discrete field's forecast, against enumeration."""

from itertools import product

import numpy as np
import pytest
from oracles import conditioned

import asknext
from asknext import MarkovField, select

COUPLINGS = np.triu(np.random.default_rng(0).normal(0, 0.4, (6, 6)), 1)
STATES = np.array(list(product([-1, 1], repeat=6)))
SHARES = np.exp(np.einsum("si,ij,sj->s", STATES, COUPLINGS, STATES) + 0.3 * STATES.sum(axis=1))
SIGMA, MEAN = np.cov(STATES.T, aweights=SHARES, ddof=0), np.average(STATES, 0, SHARES)


def last_row(numeric, criterion):
    model = MarkovField.ising(COUPLINGS, 0.3, numeric=numeric)
    plan = select(model, 2, criterion=criterion)
    return plan, plan.to_frame().iloc[-1], asknext.risk(model, plan.items, "residual-bound")[-1] / 4


@pytest.mark.parametrize("numeric", [True, False])
def test_the_ceiling_is_the_linear_predictors_risk(numeric):
    plan, row, floor = last_row(numeric, "best-linear")
    ceiling = conditioned(SIGMA, plan.items).trace() / 4
    # For two classes, the Brier risk is half the variance of ±1.
    expected = [floor**0.5, ceiling**0.5] if numeric else [floor / 2, ceiling / 2]
    assert [row.error_low, row.error_high] == pytest.approx(expected)
    assert (plan.forecast_type, plan.solver) == ("exact", "dense")
    assert row.error_low < row.error_after <= row.error_high


@pytest.mark.parametrize("numeric", [True, False])
def test_where_exact_inference_is_too_dear_the_forecast_is_the_linear_predictors(numeric, monkeypatch):
    monkeypatch.setattr("asknext.models.markov.model._MOST_WORK", 0)
    plan, row, _ = last_row(numeric, "best-linear")
    assert plan.forecast_type == ("bound" if numeric else "estimate")
    assert row.own_gain == pytest.approx(conditioned(SIGMA, plan.items[:1])[row["item"], row["item"]] / (2 - numeric))


@pytest.mark.parametrize("numeric", [True, False])
def test_without_a_covariance_the_ceiling_is_that_picks_teach_nothing(numeric, monkeypatch):
    monkeypatch.setattr("asknext.models.markov.model._MOST_LINEAR", 1)
    monkeypatch.setattr("asknext.models.markov.model._MOST_WORK", 0)
    plan, row, floor = last_row(numeric, "residual-bound")
    ceiling = np.delete(SIGMA.diagonal(), plan.items).mean()
    assert [row.error_low, row.error_high] == pytest.approx(
        [floor**0.5, ceiling**0.5] if numeric else [floor / 2, ceiling / 2]
    )
    assert plan.error_before == pytest.approx(SIGMA.diagonal().mean() ** 0.5 if numeric else np.mean(1 - abs(MEAN)) / 2)
    assert row.error_low < row.error_after < row.error_high
