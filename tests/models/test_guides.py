"""A guide's quick gains, against those of the model fitted afresh."""

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd, numeric_crowd, tag_crowd

from asknext import Labels, Loop, Ratings
from asknext.criteria import named
from asknext.models.ratings import guide as ratings
from asknext.problem.design import Design


def gains(prior, truth, checkpoint, count, noise=0.0):
    """Of the items left: by the guide, afresh, and afresh at the checkpoint."""
    then, rng = prior.condition(truth[:checkpoint], noise), np.random.default_rng(0)
    now = then.condition(truth[checkpoint:count], noise)
    first, design = (Design.of(each.catalogue, each.known) for each in (then, now))
    rule = named(prior.default_criterion, type(prior))
    objectives = (
        then.guide(first, rng).objective(now, design),
        rule.start(now, design, rng),
        rule.start(then, first, rng),
    )
    return [each.gains()[design.allowed] for each in objectives]


@pytest.mark.parametrize("multi", [False, True])
def test_labels_are_exact_at_the_checkpoint_and_follow_the_fit_beyond_it(multi):
    table, truth = (tag_crowd if multi else label_crowd)(np.random.default_rng(0), 150)
    prior = Labels(table, multi=multi)
    guided, afresh, _ = gains(prior, truth, 10, 10)
    assert guided == pytest.approx(afresh, rel=1e-4)
    guided, afresh, stale = gains(prior, truth, 10, 50)
    assert np.corrcoef(guided, afresh)[0, 1] > 0.85
    assert multi or np.abs(guided - afresh).mean() < 0.5 * np.abs(stale - afresh).mean()


def test_a_label_counts_for_or_against_the_workers_who_voted_on_it():
    """Two workers disagree on every item, so only the labels can tell who is right."""
    truth = pd.Series(["a", "b"] * 20)
    said = pd.concat([truth, truth.map({"a": "b", "b": "a"})], keys=["right", "wrong"], names=["worker", "item"])
    prior = Labels(said.rename("answer").reset_index())
    guide, known = prior.guide(None, None), prior.condition(truth[:12])
    fit = guide.ballots.given(known.known, known.outcome)
    assert (fit.names[fit.average.probabilities.argmax(axis=1)] == truth)[12:].all()


@pytest.mark.filterwarnings("ignore:the true value 'emu'")
def test_a_class_that_no_worker_gave():
    loop = Loop(Labels(label_crowd(np.random.default_rng(0))[0]), audit_share=0)
    for _ in range(7):
        loop.tell(loop.ask()[0], "emu")
    assert loop.model.predict().estimate[loop.log().item].tolist() == ["emu"] * 7


@pytest.mark.parametrize("errors", ["shared", "independent"])
def test_a_small_crowd_of_ratings_is_exact(errors):
    table, truth = numeric_crowd(np.random.default_rng(0), 40, shared=3)
    guided, afresh, _ = gains(Ratings(table, errors=errors, draws=20), truth, 3, 12)
    assert guided == pytest.approx(afresh, rel=1e-6)


@pytest.mark.parametrize("noise", [0, 1.5])
def test_a_large_crowd_of_ratings_is_near(monkeypatch, noise):
    monkeypatch.setattr(ratings, "_WORK", 300 * 10**2)
    table, truth = numeric_crowd(np.random.default_rng(0), 300, 20, shared=3)
    guided, afresh, _ = gains(Ratings(table, draws=20), truth + np.sin(range(300)), 180, 200, noise)
    assert afresh[guided.argmax()] > 0.95 * afresh.max() > 1.1 * afresh.mean()


def test_woodbury_agrees_with_conditioning():
    table, truth = numeric_crowd(rng := np.random.default_rng(0), 30)
    model = Ratings(table, draws=20)
    known, prior = model.condition(truth[:4]).condition(truth[4:9], 2).known, model.information_at_mode().covariance
    found = ratings._given(ratings._nystrom(prior, rng), known).to_array()
    assert found == pytest.approx(prior.condition(known.index, known.noise).covariance.to_array(), abs=1e-8)
