"""The curve from doubt to error, against simulation."""

import numpy as np
import pytest
from scipy.special import expit

from asknext.inference.calibration import Calibration, Curve, doubts, features

PRIOR = Curve(slope=1.2, sd=0.5)
NOTHING = np.empty(0), np.empty(0, bool)


@pytest.mark.parametrize("labels", [0, 12, 100])
def test_chances_equal_draws_of_the_prior_weighted_by_their_likelihood(labels):
    rng = np.random.default_rng(labels)
    x, at = rng.uniform(-5, 0, labels), np.array([-4.0, -2, 0])
    wrong = rng.random(labels) < expit(0.5 + 0.6 * x)
    draws = rng.normal([0, 1.2, 0, 0, 0, 0], 0.5, (50_000, 6))
    likelihood = np.abs(~wrong - expit(draws @ features(x).T)).prod(axis=1)
    expected = np.average(expit(draws @ features(at).T), axis=0, weights=likelihood)
    assert Calibration.of(PRIOR, x, wrong).chances(at) == pytest.approx(expected, rel=0.1)


def test_probabilities_take_the_calibrated_chance_and_keep_order_and_ties():
    raw = np.array([[0.8, 0.15, 0.05], [0.2, 0.6, 0.2], [0.45, 0.45, 0.1]])
    calibration = Calibration.of(PRIOR._replace(slope=2), *NOTHING)
    p = calibration.probabilities(raw)
    assert 1 - p.max(axis=1)[:2] == pytest.approx(calibration.chances(doubts(raw))[:2], rel=1e-6)
    assert (np.argsort(p, kind="stable") == np.argsort(raw, kind="stable")).all()
    assert p[2, 0] == p[2, 1]


def test_the_range_is_that_of_simulated_errors():
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(-3, 0, 150), rng.uniform(0.5, 2, 150)
    picks = np.argsort(-x)[:30].tolist()
    errors = weights * (
        rng.random((20_000, 150)) < expit(rng.multivariate_normal(*PRIOR.moments(), 20_000) @ features(x).T)
    )
    spread = Calibration.of(PRIOR, *NOTHING).spread(x, weights, picks)
    for count in 0, 30:
        totals = np.delete(errors, picks[:count], axis=1).sum(axis=1)
        assert spread[:, count] == pytest.approx(np.quantile(totals, [0.05, 0.95]) / totals.mean(), rel=0.1)


def test_doubtful_items_do_not_vouch_for_the_confident_ones():
    rng = np.random.default_rng(1)
    x = np.sort(rng.uniform(-4, 0, 5000))
    wrong = rng.random(5000) < expit(x)
    chosen, sampled = (
        Calibration.of(PRIOR, x[seen], wrong[seen]).spread(x, np.ones(5000), [])
        for seen in (slice(-300, None), slice(0, None, 17))
    )
    assert chosen[1] / chosen[0] > 1.5 * sampled[1] / sampled[0]
