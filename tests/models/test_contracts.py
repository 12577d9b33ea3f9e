"""What holds for every model with every criterion that fits it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from oracles import communities, grid, label_crowd, numeric_crowd, random_covariance, sensor_field, tag_crowd

import asknext
from asknext import criteria, select
from asknext.engine.greedy import Limits
from asknext.problem.design import Design
from asknext.selection.plan import pictures_behind
from asknext.selection.search import Request, search
from asknext.support.display import amount

pytestmark = pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
RNG = np.random.default_rng(0)
SIGMA = random_covariance(7, RNG)
DRAWS = RNG.multivariate_normal(np.zeros(7), SIGMA, 300)
NUMBERS = pd.Series(DRAWS[0])
RATINGS, EDGES = numeric_crowd(RNG, 7, 4, 3), communities(RNG, 15, 3, 0.9, 0.08)
HISTORY = sensor_field(RNG, 60, 7)[0]
POINTS = pd.DataFrame(5 * np.eye(2)[np.arange(40) % 2] + RNG.normal(size=(40, 2)))
RUNS = POINTS.set_axis(["a", "b"], axis=1)

# The class, how to build it, its input and its true values.
CASES = {
    "ratings": (asknext.Ratings, lambda table: asknext.Ratings(table, draws=12), *RATINGS),
    "independent": (asknext.Ratings, lambda table: asknext.Ratings(table, errors="independent", draws=12), *RATINGS),
    "labels": (asknext.Labels, asknext.Labels, *label_crowd(RNG, 15, 5, 3, ("x", "y"))),
    "tags": (
        asknext.Labels,
        lambda table: asknext.Labels(table, multi=True),
        *tag_crowd(np.random.default_rng(0), 15, "ab", 5),
    ),
    "graph": (asknext.Graph, asknext.Graph, *EDGES),
    "numeric graph": (
        asknext.Graph,
        lambda edges: asknext.Graph(edges, numeric=True),
        EDGES[0],
        pd.Series(DRAWS[:15, 0]),
    ),
    "markov": (
        asknext.MarkovField,
        lambda j: asknext.MarkovField.ising(j, 0.1, numeric=True),
        np.triu(SIGMA / 3, 1),
        np.sign(NUMBERS),
    ),
    "potts": (
        asknext.MarkovField,
        lambda edges: asknext.MarkovField.potts(edges, "ab"),
        EDGES[0][:9],
        pd.Series(["a", "b"] * 8),
    ),
    "precision": (asknext.GaussianField, asknext.GaussianField.from_precision, grid(3), pd.Series(DRAWS[:9, 0])),
    "covariance": (asknext.GaussianField, asknext.GaussianField.from_covariance, SIGMA, NUMBERS),
    "sensors": (asknext.Sensors, asknext.Sensors, HISTORY, HISTORY.iloc[0]),
    "draws": (asknext.Draws, asknext.Draws, DRAWS, NUMBERS),
    "log density": (
        asknext.LogDensity,
        lambda draws: asknext.LogDensity(stats_density, draws, gradient=lambda x: -np.linalg.solve(SIGMA, x)),
        DRAWS,
        NUMBERS,
    ),
    "mixture": (
        asknext.MixtureField,
        lambda means: asknext.MixtureField([1, 2], means, [SIGMA, 2 * SIGMA]),
        DRAWS[1:3],
        NUMBERS,
    ),
    "features": (asknext.Features, asknext.Features, POINTS, pd.Series(["a", "b"] * 20)),
    "numeric features": (asknext.Features, lambda table: asknext.Features(table, numeric=True), POINTS, POINTS[0] ** 2),
    "linear design": (
        asknext.Features,
        lambda table: asknext.Features(table, numeric=True, formula="a"),
        RUNS,
        POINTS[1],
    ),
    "logistic design": (
        asknext.Features,
        lambda table: asknext.Features(table, formula="a + b"),
        RUNS,
        pd.Series(["a", "b"] * 20),
    ),
    "clusters": (
        asknext.Clusters,
        lambda table: asknext.Clusters(table, components=2),
        POINTS,
        pd.Series(["a", "b"] * 20),
    ),
}
PAIRS = [(name, criterion) for name, (cls, *_) in CASES.items() for criterion in criteria.fitting(cls)]
# It needs one number for each item.
PAIRS.remove(("tags", "sigma-optimal"))


def stats_density(x):
    return -x @ np.linalg.solve(SIGMA, x) / 2


def built(name):
    _, build, data, truth = CASES[name]
    model = build(data)
    return model, truth[model.items]


@pytest.mark.parametrize(("name", "criterion"), PAIRS)
def test_plans(name, criterion):
    before, (model, truth) = pickle.dumps(CASES[name][2]), built(name)
    known = pd.concat([truth[:2].astype(object), pd.Series([None], truth.index[2:3])])
    plan = select(model.condition(known), 3, criterion=criterion, exchange=False)
    table = plan.to_frame()
    assert len({*plan.items, *known.index}) == 6
    assert np.isfinite(table.drop(columns="chance").select_dtypes("number")).all(axis=None)
    again = select(built(name)[0].condition(known), 2, criterion=criterion, exchange=False).to_frame()
    of_the_draw = ["chance", "asknext_stamp"] if table.chance.notna().any() else []
    pd.testing.assert_frame_equal(again.drop(columns=of_the_draw), table[:2].drop(columns=of_the_draw), rtol=1e-6)
    assert pickle.dumps(CASES[name][2]) == before


@pytest.mark.parametrize(
    "name", ["precision", "covariance", "mixture", "markov", "potts", "labels", "tags", "independent", "clusters"]
)
def test_gains_add_up_to_the_whole_risk(name):
    model = built(name)[0]
    plan = select(model, len(model.items))
    assert plan.to_frame().gain.sum() == pytest.approx(model.covariance().covariance.variances().sum())
    assert plan.error_after == 0


@pytest.mark.parametrize("name", [*CASES, "unrelated draws", "curved draws", "one target", "unrelated sensors"])
@pytest.mark.parametrize("told", [0, 3])
def test_an_item_s_own_gain_is_a_part_of_its_gain(name, told):
    """Of the model's own forecast, since a plan's table would hide an excess as rounding."""
    noise = np.random.default_rng(1).normal(size=(200, 7))
    others = {
        "unrelated draws": lambda: asknext.Draws(noise),
        "curved draws": lambda: asknext.Draws(np.c_[noise, noise[:, 0] ** 2], target=["4", "5", "6", "7"]),
        "one target": lambda: asknext.Draws(noise, target="6", measure=list("012345")),
        "unrelated sensors": lambda: asknext.Sensors(noise),
    }
    model, truth = (others[name](), pd.Series(noise[0])) if name in others else built(name)
    model = model.condition(truth[:told])
    design = model.adjusted(Design.of(model.catalogue, model.known))
    forecast = search(model, design, Request(model.default_criterion, Limits(4), 0))[1]
    assert ((forecast.own_gain >= 0) & (forecast.own_gain <= forecast.gain * (1 + 1e-6))).all()


@pytest.mark.parametrize("name", ["ratings", "independent", "labels", "tags", "graph", "potts"])
def test_row_order_never_matters(name):
    _, build, table, _ = CASES[name]
    plans = [select(build(rows), 3).to_frame() for rows in (table, table.sample(frac=1, random_state=1))]
    pd.testing.assert_frame_equal(*plans, check_exact=True)


@pytest.mark.parametrize(
    ("name", "columns"), [("ratings", ["item"]), ("labels", ["item"]), ("graph", ["source", "target"])]
)
def test_renaming_matters_only_through_ties_and_sampling(name, columns):
    _, build, table, truth = CASES[name]
    names = dict(zip(truth.index, np.random.default_rng(1).permutation(len(truth)) + 100, strict=True))
    renamed = table.assign(**{column: table[column].map(names) for column in columns})
    assert select(build(renamed), 3).error_after == pytest.approx(select(build(table), 3).error_after, rel=0.15)


@pytest.mark.parametrize("name", CASES)
def test_predictions_pictures_and_backtests(name):
    model, truth = built(name)
    table = model.condition(truth[:2]).predict()
    assert (table.estimate[:2].tolist(), table.known.sum(), len(model.known)) == (truth[:2].tolist(), 2, 0)
    plan, result = select(model, 2), asknext.backtest(model, truth[1:], 2, repeats=2)
    for what in pictures_behind(plan).kinds:
        ax = Figure().add_subplot()
        assert plan.plot(ax, what) is ax
        assert ax.has_data()
    assert result.plot(Figure().add_subplot()).has_data()
    assert result.to_frame().query("picks == 2").error.notna().tolist() == [True, True]


@pytest.mark.parametrize("name", CASES)
def test_plans_and_models_survive_pickling(name):
    model, truth = built(name)
    plan = select(model := model.condition(truth[:2]), 2)
    other, copy = pickle.loads(pickle.dumps((model, plan)))
    pd.testing.assert_frame_equal(select(other, 2).to_frame(), copy.to_frame())
    assert copy.plot(Figure().add_subplot(), "picks").has_data()


@pytest.mark.parametrize("name", ["ratings", "labels", "graph", "numeric graph", "features", "numeric features"])
def test_an_untested_forecast_leads_with_its_range(name):
    model, truth = built(name)
    plan = select(model, 2)
    low, high = plan.to_frame().iloc[-1][["error_low", "error_high"]]
    assert (
        f"between {amount(low, model.words.form)} and {amount(high, model.words.form)}" in plan.summary().split(". ")[0]
    )
    assert "between" not in select(model.condition(truth[:4]), 2).summary()


@pytest.mark.parametrize("name", CASES)
def test_a_loop_asks_for_each_item_once_and_its_log_gives_its_model(name):
    model, truth = built(name)
    loop, asked = asknext.Loop(model), []
    while len(asked) < 14 and (items := loop.ask(2)):
        loop.tell(items[0], truth[items[0]])
        asked.append(items[0])
    assert len(set(asked)) == len(asked) == min(14, len(truth))
    assert loop.log().item.tolist() == asked
    assert loop.done == (len(asked) == len(truth))
    pd.testing.assert_frame_equal(loop.model.predict(), model.condition(loop.log()).predict())
    pd.testing.assert_frame_equal(asknext.Loop(loop.model).log(), loop.log(), check_dtype=False)
    assert asknext.Loop(loop.model, audit_share=0, target_error=1e9).done
