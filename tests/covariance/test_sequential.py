"""Measuring in turn, against measuring all at once."""

import numpy as np
import pytest
from oracles import conditioned, random_covariance

from asknext.covariance.dense import Dense
from asknext.covariance.sequential import in_turn


@pytest.mark.parametrize("rank", [9, 40])
def test_every_prefix_equals_plain_regression(rank):
    rng = np.random.default_rng(rank)
    lift = rng.normal(size=(40, rank))
    sigma, order = lift @ random_covariance(rank, rng) @ lift.T, list(rng.permutation(40)[:35])
    noise = rng.choice([0, 0.7], 40)
    readings = (rng.normal(size=(3, rank)) @ lift.T + rng.normal(0, np.sqrt(noise), (3, 40)))[:, order]
    turns = in_turn(Dense(sigma), order, noise[order])
    for count in 1, 5, 17, 35:
        seen, effects = order[:count], turns.effects[:count]
        assert sigma - effects.T @ effects == pytest.approx(conditioned(sigma, seen, noise), abs=1e-6)
        among = sigma[np.ix_(seen, seen)] + np.diag(noise[seen])
        mean = readings[:, :count] @ np.linalg.pinv(among, 1e-11, hermitian=True) @ sigma[seen]
        assert turns.innovations(readings)[:, :count] @ effects == pytest.approx(mean, abs=1e-5)
