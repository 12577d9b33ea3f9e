"""Forecasts from a covariance, against dense formulas and simulation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from oracles import conditioned, random_covariance
from scipy import stats

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Proposal
from asknext.covariance.dense import Dense
from asknext.engine.forecast import class_forecast, linear_forecast, realised_range, replayed
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.picks import Picks

RNG = np.random.default_rng(0)
WEIGHT = RNG.uniform(0.5, 2, 6)


def proposal(picks, **terms):
    """Item 0 is pending."""
    design = Design.of(pd.RangeIndex(6), Known(pending=np.array([0])), pd.DataFrame({"weight": WEIGHT} | terms))
    return Proposal(Picks.of(picks), design)


def test_a_linear_forecast_starts_after_the_pending_items():
    sigma = random_covariance(6, RNG)
    found = linear_forecast(Belief.over_items(Dense(sigma)), proposal([4, 2]), "bound")
    left = [conditioned(sigma, seen).diagonal() for seen in ([0], [0, 4], [0, 4, 2])]
    rest = [[1, 2, 3, 4, 5], [1, 2, 3, 5], [1, 3, 5]]
    assert found.error**2 == pytest.approx(
        [np.average(v[at], weights=WEIGHT[at]) for v, at in zip(left, rest, strict=True)]
    )
    assert found.gain == pytest.approx(-np.diff(left, axis=0) @ WEIGHT)
    assert (found.type, found.solver, found.standard_error) == ("bound", "dense", None)


def test_a_class_pick_shrinks_the_others_chances_as_it_shrinks_their_brier_risk():
    sigma, owner, wrong = random_covariance(13, RNG), np.r_[np.repeat(range(6), 2), -1], RNG.uniform(0.1, 0.4, 6)
    found = class_forecast(Belief(Dense(sigma), owner), proposal([4, 2]), wrong)
    for error, seen in zip(found.error, ([0], [0, 4], [0, 4, 2]), strict=True):
        rest = np.setdiff1d(range(6), seen)
        after, before = (
            each.diagonal()[:12].reshape(6, 2).sum(axis=1)[rest] @ WEIGHT[rest]
            for each in (conditioned(sigma, np.flatnonzero(np.isin(owner, seen))), sigma)
        )
        assert after < 0.95 * before
        assert error == pytest.approx(np.average(wrong[rest], weights=WEIGHT[rest]) * after / before)
    linear = linear_forecast(Belief(Dense(sigma), owner), proposal([4, 2]), "exact")
    assert np.r_[found.gain, found.own_gain] == pytest.approx(np.r_[linear.gain, linear.own_gain])
    assert (found.type, found.solver) == ("estimate", "dense")


def test_the_realised_range_of_one_last_item_is_a_half_normals():
    rng, sigma, noise = np.random.default_rng(1), 0.9 + 0.1 * np.eye(6), np.linspace(0.2, 1.2, 6)
    asked = proposal([1, 2, 3, 4], noise=noise)
    belief = replace(Belief.over_items(Dense(sigma)), noise=0.5)
    ends = realised_range(belief, asked, rng.multivariate_normal(np.zeros(6), sigma, 100_000), rng)
    sd = np.sqrt(conditioned(sigma, range(5), noise**2 + 0.5)[5, 5])
    assert ends.shape == (2, 5)
    assert ends[:, -1] == pytest.approx(stats.halfnorm.ppf([0.05, 0.95], scale=sd), rel=0.03)


def test_the_realised_range_of_one_draw_is_its_error_after_each_pick():
    rng, picks = np.random.default_rng(2), [4, 1, 3]
    sigma, error, asked = random_covariance(6, rng), rng.normal(size=6), proposal(picks)
    ends = realised_range(Belief.over_items(Dense(sigma)), asked, error[None].copy(), rng)
    for count, end in enumerate(ends[0]):
        seen = [*asked.design.pending, *picks[:count]]
        left = error - sigma[:, seen] @ np.linalg.solve(sigma[np.ix_(seen, seen)], error[seen])
        assert end**2 == pytest.approx(np.average(np.delete(left, seen) ** 2, weights=np.delete(WEIGHT, seen)))


def test_a_known_item_is_outside_the_realised_range():
    design = Design.of(pd.RangeIndex(3), Known(np.array([1]), np.zeros(1), np.ones(1)))
    belief, errors = Belief.over_items(Dense(np.eye(3))), np.array([[3.0, 50, 4]])
    ends = realised_range(belief, Proposal(Picks.of([2]), design), errors, np.random.default_rng(0))
    assert ends[0] == pytest.approx([12.5**0.5, 3])


def test_a_record_is_read_only_for_its_own_belief_and_brings_its_doubt():
    belief, asked = Belief.over_items(Dense(np.eye(6))), proposal([4])
    asked = replace(asked, record=replayed(belief, asked)._replace(risk_error=1e-4))
    found, total = linear_forecast(belief, asked, "exact"), WEIGHT[[1, 2, 3, 5]].sum()
    assert (found.type, found.standard_error) == ("estimate", pytest.approx(np.sqrt(1 + 1e-4 / total) - 1, rel=1e-3))
    assert linear_forecast(Belief.over_items(Dense(4 * np.eye(6))), asked, "exact").error == pytest.approx([2, 2])
