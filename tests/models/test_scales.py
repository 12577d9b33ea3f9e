"""Quantities that are never negative, and numbers of extreme size."""

import pickle

import numpy as np
import pandas as pd
import pytest
from oracles import communities
from scipy import stats
from scipy.linalg import cholesky
from scipy.spatial.distance import cdist

from asknext import AsknextWarning, Features, Graph, InputError, Sensors, select
from asknext.inference.warps import Warp

RNG = np.random.default_rng(0)
PLACES = pd.DataFrame(RNG.uniform(0, 12, (120, 2)), pd.Index([f"s{n}" for n in range(120)], name="item"), ["x", "y"])
SITES = PLACES.rename_axis("site").reset_index()
LOGS = pd.DataFrame(
    RNG.normal(size=(500, 120)) @ cholesky(np.exp(-cdist(PLACES, PLACES) / 5)), columns=list(PLACES.index)
)
SHAPES = {1.0: lambda z: z - z.min(axis=None) + 0.05, 0.5: lambda z: (z - z.min(axis=None) + 0.2) ** 2, 0.0: np.exp}
MODELS = {
    "kriging": lambda **log: Features(PLACES, numeric=True, coordinates=["x", "y"], **log),
    "features": lambda **log: Features(PLACES, numeric=True, **log),
    "formula": lambda **log: Features(PLACES, numeric=True, formula="x + y", **log),
    "graph": lambda **log: Graph(communities(np.random.default_rng(1), 120, 3, 0.2, 0.02)[0], numeric=True, **log),
    "kernel": lambda **log: Sensors.from_kernel(SITES, "matern12", range=5, **log),
    "history": lambda **log: Sensors(np.exp(LOGS[1:80]), **log),
}


def told(model, values, count=30):
    return model.condition(pd.Series(np.asarray(values)[:count], model.items[:count]))


def rmse(misses):
    return np.sqrt(np.mean(np.square(np.asarray(misses))))


@pytest.mark.parametrize(
    ("warp", "law"),
    [(Warp(0, 0, 0, 1e9), stats.lognorm(0.5, scale=np.exp(3))), (Warp(0.5, 0, 0, 1e9), stats.ncx2(1, 36, scale=0.25))],
)
def test_a_warp_gives_the_moments_and_quantiles_of_its_law(warp, law):
    found = np.concatenate([*warp.summaries(np.array([3.0]), np.array([0.5])).values()])
    assert found == pytest.approx([law.mean(), law.std(), *law.interval(0.9)])


def test_warps_have_their_slopes_and_inverses_and_never_explode():
    y = np.array([0.1, 1, 7, 500])
    for warp in Warp.rivals(np.array([0, 1, 5.0])):
        assert warp.slope(y) == pytest.approx((warp(y + 1e-6) - warp(y - 1e-6)) / 2e-6, rel=1e-5)
        assert warp.inverse(warp(y)) == pytest.approx(y)
        assert warp.summaries(np.array([2.0]), np.array([8.0]))["estimate"] < 50


@pytest.mark.parametrize("zeros", [0, 0.4])
@pytest.mark.parametrize("name", MODELS)
def test_nothing_is_negative_unless_the_plain_scale_is_forced(name, zeros):
    values = np.exp(1.5 * LOGS.iloc[0])
    values = np.maximum(values - values.quantile(zeros), 0) if zeros else values
    table, plain = (told(MODELS[name](**log), values).predict() for log in ({}, {"log": False}))
    assert plain.low.min() < 0 <= table.low.min()
    assert table.estimate.between(table.low, table.high).all()
    assert table.estimate[:30].tolist() == values[:30].tolist()


@pytest.mark.parametrize("name", ["kriging", "formula", "kernel"])
def test_a_few_values_or_one_negative_do_not_rule_out_a_sign(name):
    for values in [0.1, 3, 0.5, 9], [0.1, 3, 0.5, 9, 2, 7, -0.1]:
        found, plain = (told(MODELS[name](log=log), values, len(values)).predict() for log in (None, False))
        assert (found.equals(plain), found.low.min() < 0) == (True, True)


@pytest.mark.parametrize("power", SHAPES)
def test_evidence_finds_the_scale_whatever_the_unit(power):
    values = SHAPES[power](LOGS.iloc[2])
    fits = [told(MODELS["kriging"](), values * unit, 110)._fit for unit in (1, 1e6)]
    assert fits[0].leader.warp.power == power
    assert fits[0].weights == pytest.approx(fits[1].weights, abs=1e-3)


@pytest.mark.parametrize("name", ["kriging", "kernel"])
def test_skewed_fields_are_mapped_better_and_covered(name):
    scores = []
    for _, values in np.exp(1.3 * LOGS[:6]).iterrows():
        found, plain = (told(MODELS[name](log=log), values, 50).predict()[50:] for log in (None, False))
        rest = values[50:].to_numpy()
        scores.append(
            (
                rmse(found.estimate - rest) / rmse(plain.estimate - rest),
                ((found.low < rest) & (rest < found.high)).mean(),
            )
        )
    error, coverage = np.mean(scores, axis=0)
    assert (error < 1, coverage) == (True, pytest.approx(0.9, abs=0.05))


def test_a_forecast_is_in_the_users_units():
    model = told(MODELS["kriging"](), 400 * np.exp(LOGS.iloc[0]))
    assert select(model, 2).error_before == pytest.approx(rmse(model.predict().sd[30:]))


@pytest.mark.parametrize("name", ["kriging", "formula", "graph"])
def test_forced_logarithms_are_the_plain_model_of_the_logs(name):
    logs, plain = told(MODELS[name](log=True), np.exp(LOGS.iloc[0])), told(MODELS[name](), LOGS.iloc[0])
    ends = ["estimate", "low", "high"]
    assert logs.predict()[ends].to_numpy() == pytest.approx(np.exp(plain.predict()[ends].to_numpy()), rel=1e-4)
    assert select(logs, 2).error_after == pytest.approx(select(plain, 2).error_after, rel=1e-4)
    with pytest.warns(AsknextWarning, match="half the least positive"):
        assert told(MODELS[name](log=True), [0, 4, 6], 3).known.value[0] == pytest.approx(np.log(2))


def test_the_command_line_takes_either_scale(run):
    files = {"p_csv": PLACES.reset_index(), "k_csv": np.exp(1.5 * LOGS.iloc[0, :20]).to_csv(header=False)}
    command = "predict features p.csv --numeric --coordinates x,y --known k.csv"
    lows = [run(f"{command} {option}", **files).table.low.min() for option in ("", "--log", "--no-log")]
    assert np.sign(lows[1:]).tolist() == [1, -1]
    assert lows[0] >= 0
    assert "only numbers have a scale" in run("select features p.csv -k 1 --log").error


def test_a_history_weighs_each_quantity_by_itself():
    smog, frost = np.exp(1.2 * LOGS.iloc[:, :12]), LOGS.iloc[::-1, :12].reset_index(drop=True)
    both = pd.concat({"pm": smog, "t": frost}, axis=1).swaplevel(axis=1)
    model, later = Sensors(both[:300]), both[300:][["s0", "s1", "s2", "s3"]]
    found = pickle.loads(pickle.dumps(model)).reconstruct(later, sd=True)
    plain = Sensors(both[:300], log=False).reconstruct(later, sd=True)
    truth, others = smog[300:].iloc[:, 4:].to_numpy(), smog.columns[4:] + "/pm"
    assert found[others + "_low"].min(axis=None) >= 0 > found["s9/t"].min()
    inside = (found[others + "_low"].to_numpy() < truth) & (truth < found[others + "_high"].to_numpy())
    assert inside.mean() == pytest.approx(0.9, abs=0.04)
    assert rmse(found[others] - truth) < rmse(plain[others] - truth)
    assert model.reconstruct(later).equals(found[model.items])


def test_a_frost_after_a_mild_history_is_believed_and_new_sites_stay_positive():
    mild = LOGS.iloc[:, :8].add(LOGS.s20 * 3, axis=0) + 15
    assert Sensors(mild).reconstruct(pd.DataFrame({"s0": [-9.0], "s1": -8.0})).max(axis=None) < 0
    with pytest.warns(AsknextWarning, match="inferred from nearby sites"):
        model = Sensors(np.exp(LOGS.iloc[:, :10]), SITES[:14])
    assert model.condition({"s0": 0.01}).predict().low.min() >= 0


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore:.* would be negative")
def test_extreme_values_give_the_same_result_or_a_refusal(name):
    def build(unit):
        model = Sensors(np.exp(LOGS.iloc[1:40, :35]) * unit) if name == "history" else MODELS[name]()
        return told(model, np.exp(LOGS.iloc[0]) * unit, 12)

    def result(unit):
        model = build(unit)
        return np.r_[model.predict().high, select(model, 2).error_after] / unit

    usual = result(1)
    for sign in 1, -1:
        assert result(10.0 ** (68 * sign)) == pytest.approx(usual, rel=1e-2)
        with pytest.raises(InputError, match=f"too {'large' if sign > 0 else 'small'} .* in units of 1e"):
            build(10.0 ** (200 * sign))


@pytest.mark.filterwarnings("ignore:there is no history")
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_coordinates_and_a_formulas_columns_take_any_unit(unit):
    def results(unit):
        places = PLACES[:30] * unit
        models = [
            Features(places, numeric=True, coordinates=["x", "y"]),
            Features(places, numeric=True, formula="x + y"),
            Sensors.from_kernel(places, range=5 * unit),
            Sensors(LOGS.iloc[:50, :20], places),
        ]
        models = [told(model, LOGS.iloc[0], 12) for model in models]
        parameters = models[0].parameters().high["range"] / unit, models[1].parameters().high["x"] * unit
        return np.r_[*(model.predict().high for model in models), parameters]

    assert results(unit) == pytest.approx(results(1), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("low", [0, 0.01])
def test_a_reading_far_below_a_skewed_history_does_not_sink_the_others(low):
    rng = np.random.default_rng(0)
    history = pd.DataFrame(np.exp(3 + 0.6 * rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 5))))
    readings, model = pd.DataFrame({0: [low, 30], 1: 20.0}), Sensors(history)
    found = model.reconstruct(readings).to_numpy()
    assert found[0] == pytest.approx(Sensors(history, log=False).reconstruct(readings).to_numpy()[0])
    assert found[1] == pytest.approx(model.reconstruct(readings[1:]).to_numpy()[0])


def test_a_floor_that_binds_is_announced():
    table = pd.DataFrame({"height": np.linspace(0, 3000, 60)})
    warmth = 12 - table.height / 150 + np.random.default_rng(0).normal(0, 0.2, 60)
    with pytest.warns(AsknextWarning, match="would be negative, and stop at 0"):
        Features(table, numeric=True, formula="height").condition(warmth[:20]).predict()


def test_nothing_but_limits_leaves_every_level_below_them_open():
    places = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["x", "y"])
    model = Features(places, numeric=True, coordinates=["x", "y"]).condition(dict.fromkeys(range(10), "<1000"))
    with pytest.warns(AsknextWarning, match="until two different"):
        assert model.predict()[["low", "high"]].to_numpy() == pytest.approx(np.tile([50, 950], (30, 1)))


def test_a_fill_value_among_known_numbers_is_a_gap(run):
    table, known = pd.DataFrame({"a": np.sin(range(30))}), pd.DataFrame({"item": range(12), "value": range(40, 52)})
    command = "predict features t.csv --numeric --known k.csv"
    expected = run(command, t_csv=table, k_csv=known[1:]).table
    pd.testing.assert_frame_equal(run(command, k_csv=known.replace({"value": {40: -9999}})).table, expected)
