"""`estimate` for the kinds that deliver a table."""

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd

from asknext import AsknextWarning, GaussianField, Graph, Labels, select

pytestmark = pytest.mark.filterwarnings("ignore:with no true")


def filled(plan, truth):
    return plan.sheet().assign(value=truth[plan.items].to_numpy())


def test_the_rmse_of_independent_items_is_that_of_the_sample_less_what_is_revealed():
    truth, field = pd.Series(np.random.default_rng(0).normal(size=100)), GaussianField.from_covariance(np.eye(100))
    sheet = filled(select(field, 30, audit=20), truth)
    found = field.condition(sheet).estimate().iloc[0]
    assert (found.figure, found.labels) == ("rmse", 20)
    assert found.estimate**2 == pytest.approx(np.mean(sheet.value[10:] ** 2) * 70 / 100)
    assert found.worth == 20
    noisy = field.condition(sheet, noise=0.5).estimate().iloc[0]
    assert noisy.estimate**2 == pytest.approx(found.estimate**2 + 0.25 * (30 - 70) / 100)


@pytest.mark.filterwarnings("ignore:the known value of")
def test_a_huge_error_that_is_chosen_later_does_not_cancel_the_others():
    field, truth = GaussianField.from_covariance(np.eye(100)), pd.Series(np.linspace(0.99, 1.01, 100))
    model = field.condition(filled(select(field, 20, audit=20), truth))
    found = model.condition(select(model, 1).sheet().assign(value=30)).estimate().iloc[0]
    assert found.estimate == pytest.approx(np.sqrt(0.79), abs=0.01)


@pytest.mark.filterwarnings("ignore:the known value of")
def test_the_rmse_holds_when_the_model_is_far_too_sure():
    rng, held = np.random.default_rng(1), []
    sigma = np.exp(-np.abs(np.subtract.outer(*[np.arange(120)] * 2)) / 5)
    field, truth = GaussianField.from_covariance(sigma), pd.Series(4 * np.linalg.cholesky(sigma) @ rng.normal(size=120))
    for seed in range(40):
        model = field.condition(filled(select(field, 30, audit=20, rng=seed), truth))
        found = model.estimate().iloc[0]
        held.append(found.low <= np.sqrt(np.mean((model.predict().estimate - truth) ** 2)) <= found.high)
        assert found.high < 4 * found.low
    assert np.mean(held) >= 0.8


def test_the_accuracy_of_a_misled_crowd_over_two_rounds():
    table, truth = label_crowd(np.random.default_rng(1), 600, each=5, misleading=0.25)
    model = Labels(table)
    for _ in range(2):
        model = model.condition(filled(select(model, 90, audit=60), truth))
    found, real = model.estimate().iloc[0], (model.predict().estimate == truth).mean()
    assert (found.figure, found.labels) == ("accuracy", 120)
    assert real - 0.1 < found.low < real < found.high < real + 0.1


def test_an_audit_of_hard_items_alone_does_not_speak_for_the_rest():
    table, truth = label_crowd(np.random.default_rng(2), 400, each=3)
    model = Labels(table)
    terms = (model.predict().probability.rank(method="first") <= 120).to_frame("allowed")
    model = model.condition(filled(select(model, 60, audit=60, items=terms), truth))
    right = model.predict().estimate == truth
    with pytest.warns(AsknextWarning, match="280 items could not be drawn"):
        whole, reached = model.estimate(items=terms).iloc
    assert whole.low < right.mean() < whole.high
    assert reached.low < right[terms.allowed].mean() < reached.high
    with pytest.warns(AsknextWarning, match="do not account for about 280 items"):
        unnamed = model.estimate().iloc[0]
    assert unnamed.low < right.mean() < unnamed.high


@pytest.mark.filterwarnings("always::asknext.AsknextWarning")
def test_one_sentence_in_the_terminal_and_in_both_reports(run, tmp_path):
    table, truth = label_crowd(np.random.default_rng(3), 100)
    run("select labels a.csv -k 30 --sheet s.csv", a_csv=table)
    sheet = pd.read_csv("s.csv").assign(value=lambda sheet: truth[sheet.item].to_numpy())
    sentence = run("estimate labels a.csv --known s.csv --report e.html", s_csv=sheet).err.splitlines()[-3]
    assert sentence.startswith("The accuracy of the delivered table is")
    assert sentence in run("predict labels a.csv --known s.csv --report p.html").err
    assert all(sentence[:-1] in (tmp_path / name).read_text() for name in ("e.html", "p.html"))
    assert "should be right" not in (tmp_path / "p.html").read_text()
    assert "--audit" in run("estimate labels a.csv --known k.csv", k_csv=sheet[["item", "value"]]).error


def test_a_near_tie_between_classes_does_not_turn_every_fold_against_its_own_values():
    """The links say nothing, so every node gets the commonest class. Hiding two of its values would make it lose."""
    rng = np.random.default_rng(0)
    edges = pd.DataFrame({"source": np.arange(1, 400), "target": 0})
    values = np.where(np.arange(41) % 10 < 5, "a", "b")
    sheet = pd.DataFrame(
        {"item": rng.permutation(399)[:41] + 1, "value": values, "reason": "audit", "chance": 41 / 400}
    )
    model = Graph(edges).condition(sheet)
    assert (model.predict().estimate.drop(sheet.item) == "a").all()
    assert model.estimate().estimate[0] == pytest.approx((41 + 359 * 21 / 41) / 400, abs=0.02)
