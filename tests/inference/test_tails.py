"""The fitted tail behind the RMSE's upper end. The errors are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from asknext import GaussianField
from asknext.inference.survey.tails import pareto_fit, spread_of_squares


def test_the_fit_is_scipys():
    excess = stats.genpareto(0.25, scale=3).rvs(400, random_state=0)
    shape, _, scale = stats.genpareto.fit(excess, floc=0)
    assert pareto_fit(excess) == pytest.approx((shape, scale), rel=0.05)


def test_errors_that_follow_the_law_give_its_own_spread():
    law = stats.genpareto(0.2)
    sample, whole = (law.ppf((np.arange(n) + 0.5) / n) ** 2 for n in (100, 500))
    assert spread_of_squares(sample, 500) == pytest.approx(stats.variation(whole) ** 2, rel=0.2)


def test_errors_of_zero_count_as_tiny_ones_do():
    wet = stats.expon.ppf((np.arange(12) + 0.5) / 12) ** 2
    exact, nearly = (spread_of_squares(np.r_[wet, tiny * np.arange(1, 19)], 600) for tiny in (0, 1e-20))
    assert exact == pytest.approx(nearly)


@pytest.mark.parametrize("squares", [[0.0, 0.0], [-1.0, 0.0, 2.0], [4.0] * 9, [1e200, 1e199, 1e-200]])
def test_odd_errors_give_a_finite_spread(squares):
    assert np.isfinite(spread_of_squares(np.array(squares), 50))


@pytest.mark.filterwarnings("ignore:the known value")
@pytest.mark.parametrize(("law", "widest"), [(stats.lognorm(1.5), 4), (stats.norm(), 1.6)], ids=["heavy", "light"])
def test_the_rmse_holds_and_only_a_heavy_tail_widens_it(law, widest):
    errors, rng, runs = law.ppf((np.arange(300) + 0.5) / 300), np.random.default_rng(0), []
    field = GaussianField.from_covariance(np.eye(300))
    for _ in range(40):
        items = rng.choice(300, 30, replace=False)
        sheet = pd.DataFrame({"item": items, "value": errors[items], "reason": "audit", "chance": 0.1})
        found = field.condition(sheet).estimate().iloc[0]
        runs.append(np.array([found.low, found.high]) / np.sqrt(np.sum(np.delete(errors, items) ** 2) / 300))
    low, high = np.transpose(runs)
    assert np.mean((low <= 1) & (high >= 1)) >= 0.8
    assert np.median(high) < widest
