"""Each rival on the crowd that suits it, and their average."""

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd

from asknext import AsknextWarning, Labels, select
from asknext.covariance.blocks import class_belief
from asknext.models.labels import constants, rivals, subtypes
from asknext.models.labels.votes import Votes, majority, weighted
from asknext.problem.known import Known

pytestmark = pytest.mark.filterwarnings("ignore:with no true label")


def votes_of(answers, classes=2):
    """From a full table of items by workers."""
    item, worker = np.indices(answers.shape).reshape(2, -1)
    return Votes(item, worker, answers.ravel(), np.ones(answers.size), *answers.shape, classes)


def knowing(index, value):
    return Known(np.asarray(index), np.asarray(value, float), np.zeros(len(index)))


def test_with_every_label_known_a_vote_weighs_its_workers_record_on_the_other_items():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=30)
    answers = np.where(rng.random((30, 4)) < [0.9, 0.7, 0.5, 0.3], truth[:, None], rng.integers(3, size=(30, 4)))
    right, strength = answers == truth[:, None], 2 * constants.PSEUDO_COUNT
    accuracy = (right[1:].sum(axis=0) + strength * (right.sum() + 1) / 122) / (29 + strength)
    expected = np.bincount(answers[0], np.log(accuracy / ((1 - accuracy) / 2)), 3)
    assert weighted(votes_of(answers, 3), knowing(range(30), truth))[0] == pytest.approx(expected)


def test_named_subtypes_see_through_a_clique():
    """Four workers copy one poor guess, and seven work alone."""
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=2000)
    guess = truth ^ (rng.random(2000) < 0.3)
    answers = np.c_[guess[:, None] ^ (rng.random((2000, 4)) < 0.03), truth[:, None] ^ (rng.random((2000, 7)) < 0.25)]
    votes = votes_of(answers)
    known, belonging = knowing(range(200), truth[:200]), subtypes.fit(votes)
    odds = subtypes.log_odds(belonging, known, 2)
    theirs, counted = (np.mean(each.argmax(axis=1) != truth) for each in (odds, weighted(votes, known)))
    assert theirs < 0.7 * counted
    assert odds[0] == pytest.approx(subtypes.log_odds(belonging, knowing(range(1, 200), truth[1:200]), 2)[0], abs=1e-4)
    assert (majority(votes).argmax(axis=1) == (answers.mean(axis=1) > 0.5)).all()


def test_weights_are_the_posterior_mean():
    rng = np.random.default_rng(2)
    opinions, truth = rng.dirichlet([1, 1], (25, 3)).swapaxes(1, 2), np.zeros(25)
    opinions[:, :, 1] = [0.8, 0.2]
    points = rng.dirichlet(np.full(3, constants.PSEUDO_COUNT), 200_000)
    expected = np.average(points, axis=0, weights=(points @ opinions[:, 0].T).prod(axis=1))
    assert expected[1] > 0.7
    assert rivals.Average(opinions, knowing(range(25), truth)).weights == pytest.approx(expected, abs=0.02)


def test_a_pick_teaches_only_where_the_rivals_disagree():
    """Every item is a toss-up. On the first twenty, the two rivals are sure of opposite classes."""
    opinions = np.full((40, 2, 2), 0.5)
    opinions[:20] = [[0.95, 0.05], [0.05, 0.95]]
    average = rivals.Average(opinions, Known())
    draws = average.scattered(opinions, average.probabilities, np.zeros((40, 2, 256), np.float32))
    sigma = class_belief(draws).covariance.multiply(np.eye(40))
    # The variance of a Beta weight, carried to the two classes' probabilities.
    assert abs(sigma[0, 1]) == pytest.approx(2 * 0.9**2 / (4 * (2 * constants.PSEUDO_COUNT + 1)), rel=0.15)
    assert sigma[20:, :20] == pytest.approx(0, abs=1e-6)


def test_known_labels_choose_between_a_biased_majority_and_confusion_matrices():
    rng = np.random.default_rng(3)
    truth = rng.integers(2, size=600)
    answers = rng.random((600, 15)) < np.where(truth, 0.9, 0.5)[:, None]
    table = pd.DataFrame(answers.astype(int)).stack().rename_axis(["item", "worker"]).reset_index(name="answer")
    model = Labels(table)
    after = model.condition(pd.Series(truth)[select(model, 30).items])
    assert np.mean((answers.mean(axis=1) > 0.5) != truth) > 0.2
    assert np.mean(after.predict().estimate != truth) < 0.07


TABLE, TRUTH = label_crowd(np.random.default_rng(4), 400)


def share_wrong(model):
    return (model.predict().estimate != TRUTH).mean()


def test_a_majority_of_workers_who_give_one_class_changes_little():
    lazy = pd.concat(pd.DataFrame({"item": range(400), "worker": 100 + n, "answer": "cat"}) for n in range(6))
    with pytest.warns(AsknextWarning, match="'100', '101', '102', '103' and 2 more gave one class"):
        model = Labels(pd.concat([TABLE, lazy]))
    assert share_wrong(model) < share_wrong(Labels(TABLE)) + 0.02


def test_known_labels_reveal_that_an_answer_is_an_abstention():
    silent = np.random.default_rng(5).random(len(TABLE)) < 0.4
    model = Labels(TABLE.assign(answer=TABLE.answer.mask(silent, "pass")))
    picks = select(model, 30).items
    with pytest.warns(AsknextWarning, match="'pass' is never true"):
        found = share_wrong(model.condition(TRUTH[picks]))
    with pytest.warns(AsknextWarning, match="nobody answered|skipped"):
        blank = Labels(TABLE.assign(answer=TABLE.answer.mask(silent)))
    assert found < share_wrong(blank.condition(TRUTH[picks])) + 0.04 < share_wrong(model)


def test_a_class_that_a_few_labels_happen_to_miss_keeps_its_chance():
    model = Labels(TABLE)
    average = model.condition(TRUTH[TRUTH.iloc[0] != TRUTH][:6])._fit.average
    assert 0.05 < average.never_true.max() < 0.5
    assert average.probabilities == pytest.approx(average.opinions @ average.weights)
