"""The shortcuts that keep a large crowd cheap, against plain versions and closed forms."""

import numpy as np
import pandas as pd
import pytest
from oracles import risk
from scipy.special import digamma, polygamma, softmax

from asknext import Labels, select
from asknext.models.labels import confusion, constants, subtypes
from asknext.models.labels.votes import Votes
from asknext.problem.known import Known

pytestmark = pytest.mark.filterwarnings("ignore:with no true label")


def crowd(items, classes, workers=8, each=3):
    rng = np.random.default_rng(0)
    truth, item = rng.integers(classes, size=items), np.arange(items).repeat(each)
    worker = np.sort(rng.permuted(np.tile(np.arange(workers), (items, 1)), axis=1)[:, :each]).ravel()
    label = np.where(rng.random(len(item)) < 0.7, truth[item], rng.integers(classes, size=len(item)))
    return Votes(item, worker, label, np.ones(len(item)), items, workers, classes), pd.Series(truth)


def model_of(votes):
    return Labels(pd.DataFrame({"item": votes.item, "worker": votes.worker, "answer": votes.label}))


def test_subtypes_follow_the_dense_updates(monkeypatch):
    votes = crowd(30, 6)[0]
    monkeypatch.setattr(constants, "SUBTYPE_ROUNDS", 0)
    belonging = subtypes.fit(votes).astype(float)
    said = votes.matrix.toarray().reshape(30, 8, 6)
    for _ in range(3):
        sizes = belonging.sum(axis=0) + 0.1 / 8
        rows = np.einsum("ijl,ics->jlcs", said, belonging) + np.where(np.eye(6), 4, 0.8)[:, :, None]
        joint = np.einsum("ijl,jlcs->ics", said, digamma(rows) - digamma(rows.sum(axis=1, keepdims=True)))
        joint += digamma(sizes) - digamma(sizes.sum(axis=1, keepdims=True))
        joint += digamma(votes.shares().sum(axis=0) + 1 + belonging.sum(axis=(0, 2)))[:, None]
        belonging = softmax(joint, axis=(1, 2))
    monkeypatch.setattr(constants, "SUBTYPE_ROUNDS", 3)
    assert subtypes.fit(votes) == pytest.approx(belonging, abs=1e-4)


def test_draws_of_a_few_confusions_vary_as_whole_dirichlet_rows_do():
    votes = crowd(900, 6)[0]
    fitted, items, classes = confusion.fit(votes, Known()), np.array([3, 9, 20]), np.array([[0, 4], [4, 2], [5, 4]])
    draws = confusion.logit_draws(votes.matrix[items], fitted, classes, 100_000, np.random.default_rng(0))
    said = votes.matrix[items].toarray().reshape(3, 8, 6)
    cells, rows = polygamma(1, fitted.posterior[:, 4]), polygamma(1, fitted.posterior[:, 4].sum(axis=1))
    expected = np.einsum("ajl,bjl,jl->ab", said, said, cells) - said.sum(axis=2) * rows @ said.sum(axis=2).T
    assert np.cov(draws[classes == 4]) == pytest.approx(expected + polygamma(1, fitted.shares[4]), rel=0.03, abs=0.003)


@pytest.mark.parametrize("classes", [2, 4, 12])
def test_every_item_keeps_its_brier_risk_though_few_are_tied(monkeypatch, classes):
    monkeypatch.setattr(constants, "TIED", 15)
    votes, truth = crowd(60, classes)
    model = model_of(votes).condition(truth[:5])
    belief, brier = model.covariance(), 1 - (model.predict().filter(like="p_") ** 2).sum(axis=1).to_numpy()
    assert np.bincount(belief.owner, belief.covariance.variances()) == pytest.approx(brier)
    assert np.bincount(belief.owner).max() == min(classes - 1, constants.PLAUSIBLE)
    plan, sigma = select(model, 25, audit=0).to_frame(), belief.covariance.multiply(np.eye(len(belief.owner)))
    measured = np.flatnonzero(np.isin(belief.owner, plan.item)).tolist()
    assert plan.gain.sum() == pytest.approx(sigma.trace() - risk(sigma, measured))
    assert set(plan.item[plan.gain > plan.own_gain + 1e-9]) <= set(np.argsort(-brier, kind="stable")[:15])


def test_a_crowd_whose_labels_are_all_known_has_no_doubt_left():
    votes, truth = crowd(20, 3)
    assert not model_of(votes).condition(truth).covariance().covariance.variances().any()


def test_the_quick_digamma_is_scipys():
    x = np.geomspace(0.02, 1e6, 500)
    assert subtypes._digamma(x) == pytest.approx(digamma(x), abs=1e-5)
