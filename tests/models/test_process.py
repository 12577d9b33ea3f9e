"""What rows and nodes share: honest first forecasts, and a guide that takes one more value cheaply."""

import numpy as np
import pandas as pd
import pytest
from oracles import communities, conditioned
from scipy.special import logit

from asknext import AsknextWarning, Features, Graph, Loop, select
from asknext.inference.gaussian_process import constants
from asknext.models.process import guide
from asknext.problem.design import Design

pytestmark = pytest.mark.filterwarnings("ignore:until ")
POINTS = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (300, 2)))
SIDE = pd.Series(np.where(POINTS[0] > 0, "right", "left"))


def wrong(model, truth):
    rest = model.predict().query("not known")
    return (rest.estimate != truth[rest.index]).mean()


def objective(earlier, later, terms=None):
    frozen = earlier.guide(Design.of(earlier.catalogue, earlier.known), np.random.default_rng(0))
    return frozen.objective(later, Design.of(later.catalogue, later.known, terms))


@pytest.mark.parametrize("k", [5, 20, 100])
def test_a_first_range_allows_for_useless_columns(k):
    truth = pd.Series(np.random.default_rng(1).integers(100, size=300)).map("c{}".format)
    plan = select(Features(POINTS), k)
    real = wrong(Features(POINTS, classes=truth.unique()).condition(truth[plan.items]), truth)
    assert plan.to_frame().error_low.iloc[-1] < 0.9 < real <= plan.to_frame().error_high.iloc[-1]


def test_one_label_of_each_class_tests_nothing_and_the_range_says_so():
    rng, label = np.random.default_rng(2), np.arange(400) % 8
    x, truth = 1.5 * rng.normal(size=(8, 60))[label] + rng.normal(size=(400, 60)), pd.Series(label).map("c{}".format)
    model = Features(x).condition(truth[:8])
    with pytest.warns(AsknextWarning, match="until some class has two labels"):
        last = (plan := select(model, 1)).to_frame().iloc[-1]
    assert (last.error_low < 0.1, last.error_high > 0.7, "No true value has tested" in plan.summary()) == (True,) * 3


def test_the_range_narrows_as_labels_test_it():
    noisy = SIDE.where(np.random.default_rng(3).random(300) > 0.2, "left")
    ends = [select(Features(POINTS).condition(noisy[:n]), 1).to_frame().iloc[-1] for n in (6, 20, 120)]
    assert (np.diff([np.log(end.error_high / end.error_low) for end in ends]) < 0).all()
    assert ends[-1].error_low < wrong(Features(POINTS).condition(noisy[:120]), noisy) < ends[-1].error_high


def test_a_guides_gains_are_those_of_the_dense_posterior():
    values, weight = 100 * np.sin(3 * POINTS[0]), np.linspace(1, 2, 300)
    earlier = Features(POINTS, numeric=True).condition(values[:10])
    belief, variance = earlier.covariance(), values[:10].var()
    found = objective(
        earlier, earlier.condition(values[10:14], noise=20), pd.DataFrame({"weight": weight, "noise": 30})
    )
    found.add(20)
    noise = belief.noise + np.where(np.arange(300) < 14, 20**2, 30**2) / variance
    left = conditioned(belief.covariance.multiply(np.eye(300)), [10, 11, 12, 13, 20], noise)
    assert found.gains()[21:] == pytest.approx((left**2 @ weight / (left.diagonal() + noise))[21:], rel=1e-3)


def test_a_small_sample_still_finds_a_nearly_best_item(monkeypatch):
    model = Graph(communities(np.random.default_rng(4), 600, 3, 0.02, 0.002)[0], numeric=True).condition({0: 1, 1: 2})
    exact = objective(model, model).gains()
    monkeypatch.setattr(guide, "_CELLS", 600 * 40)
    rough = objective(model, model).gains()
    assert (rough <= exact * 1.001).all()
    assert (exact > exact[rough.argmax()]).mean() < 0.02


def test_later_labels_move_a_guides_doubt_to_the_boundary():
    earlier = Features(POINTS).condition(SIDE[POINTS[0].abs() > 0.7][:12])
    told = POINTS.index[POINTS[0].abs() < 0.7][:12]
    for boundary in -0.4, 0.4:
        gains = objective(earlier, earlier.condition((POINTS[0][told] > boundary).map({True: "right", False: "left"})))
        assert 0.25 < POINTS[0][np.argsort(-gains.gains())[:15]].median() / boundary < 1.5


@pytest.mark.parametrize("kind", ["rows", "nodes"])
def test_a_loop_finds_the_classes_one_by_one(kind):
    edges, truth = communities(np.random.default_rng(5), 240, 6, 0.25, 0.002)
    points = 3 * np.eye(6)[pd.factorize(truth)[0]] + np.random.default_rng(6).normal(0, 0.5, (240, 6))
    loop = Loop(Features(points) if kind == "rows" else Graph(edges), audit_share=0)
    for _ in range(14):
        (item,) = loop.ask()
        loop.tell(item, truth[item])
    assert wrong(loop.model, truth) < 0.05


def test_a_loop_runs_a_designed_experiment():
    runs = pd.DataFrame({"x": np.linspace(-1, 1, 9)})
    loop = Loop(Features(runs, numeric=True, formula="x"), audit_share=0)
    assert select(Features(runs, numeric=True, formula="x"), 2, exchange=False).items == loop.ask(2)


def test_a_rare_error_is_as_doubtful_as_so_many_tests_leave_it():
    """With few mistakes among the labels, the log odds are far less sure than those of a fair coin."""
    last = select(Features(POINTS).condition(SIDE[:100]), 1).to_frame().iloc[-1]
    error = last.error_after
    posterior = logit(np.random.default_rng(0).beta(1 + 100 * error, 1 + 100 * (1 - error), 100_000))
    variance = posterior.var() + constants.MISS**2 + 1 / (199 * error * (1 - error))
    assert error < 0.05
    assert logit(last.error_high) - logit(error) == pytest.approx(1.645 * np.sqrt(variance), rel=0.01)
