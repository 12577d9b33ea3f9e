"""Designed experiments against known optimal designs, enumeration and least squares."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from asknext import AsknextWarning, Features, InputError, select

pytestmark = pytest.mark.filterwarnings("ignore:(until more values|the best runs)")
LINE = pd.DataFrame({"x": np.linspace(-1, 1, 21).round(1)})
SQUARE = pd.DataFrame(product([-1, 0, 1], repeat=2), columns=["a", "b"])


def rows(plan):
    return [int(str(item).split()[0]) for item in plan.items]


@pytest.mark.parametrize(("formula", "best"), [("x", {-1: 4, 1: 4}), ("y ~ x + I(x**2)", {-1: 2, 0: 4, 1: 2})])
def test_the_i_optimal_designs_of_a_line_and_a_parabola(formula, best):
    plan = select(Features(LINE, numeric=True, formula=formula, replicates=5), 8)
    assert Counter(LINE.x[rows(plan)]) == best


def test_a_half_fraction_is_orthogonal():
    cube = pd.DataFrame(product([-1, 0, 1], repeat=3), columns=list("abc"))
    x = np.c_[np.ones(4), cube.loc[select(Features(cube, numeric=True, formula="a + b + c"), 4).items]]
    assert x.T @ x == pytest.approx(4 * np.eye(4))


def test_noise_costs_and_the_forecast_against_enumeration():
    terms = pd.DataFrame({"noise": np.linspace(0.5, 2, 9), "cost": [3, 1, 1, 1, 1, 1, 2, 1, 1]})
    x = np.c_[np.ones(9), SQUARE, SQUARE.a * SQUARE.b]

    def variances(runs):
        weighted = x[runs] / terms.noise.to_numpy()[runs, None]
        return np.diag(x @ np.linalg.inv(weighted.T @ weighted + 1e-9 * np.eye(4)) @ x.T)

    plans = [
        list(runs) for size in (4, 5, 6) for runs in combinations(range(9), size) if terms.cost[list(runs)].sum() <= 6
    ]
    plan = select(Features(SQUARE, numeric=True, formula="a*b"), budget=6, items=terms)
    assert sorted(plan.items) == min(plans, key=lambda runs: variances(runs).sum())
    assert plan.error_after == pytest.approx(np.delete(variances(plan.items), plan.items).mean() ** 0.5, rel=1e-3)
    assert (plan.forecast_type, np.isnan(plan.error_before)) == ("exact", True)


def test_copies_have_their_rows_terms_unless_listed():
    terms = pd.DataFrame({"item": [0, 20, "20 #3"], "allowed": ["no", "yes", "yes"], "cost": [1, 3, 2]})
    plan = select(Features(LINE, numeric=True, formula="x", replicates=3), 6, items=terms).to_frame()
    assert dict(zip(plan["item"], plan.cost, strict=True)) == {
        1: 1,
        "1 #2": 1,
        "1 #3": 1,
        20: 3,
        "20 #2": 3,
        "20 #3": 2,
    }


def test_copies_are_run_in_order_and_a_vague_prior_shows_no_gain():
    grid = pd.DataFrame(product(range(6), range(5)), columns=["a", "b"])
    plan = select(Features(grid, numeric=True, formula="a * b + I(a**2)", replicates=3), 12)
    names = [
        f"{row} #{count}" if (count := rows(plan)[: at + 1].count(row)) > 1 else row
        for at, row in enumerate(rows(plan))
    ]
    assert plan.items == names != rows(plan)
    assert plan.to_frame().gain.isna().tolist() == [True] * 5 + [False] * 7


def test_known_copies_have_their_rows_noise():
    model = Features(pd.DataFrame({"x": [-1, 0, 1]}), numeric=True, formula="x", replicates=2)
    table = model.condition({0: 1, 2: 5, "0 #2": 2, "2 #2": 6}, noise={0: 0.5, 2: 0.5}).predict()
    assert (table.estimate[1], table.sd[1]) == pytest.approx((3.5, 0.25), rel=1e-4)


@pytest.mark.parametrize("unit", [1e-6, 1e3])
def test_the_unit_of_the_noise_changes_no_run(unit):
    model = Features(LINE, numeric=True, formula="x + I(x**2)", replicates=2)
    usual, scaled = (select(model, 6, items=pd.DataFrame({"noise": sd * np.linspace(1, 2, 21)})) for sd in (1, unit))
    assert (scaled.items, scaled.error_after) == (usual.items, pytest.approx(unit * usual.error_after))


def test_a_plan_with_costs_heeds_only_its_own_runs():
    runs = pd.DataFrame(product([-1, 0, 1], [-1, 0, 1], "ABC"), columns=["x", "y", "kind"])
    model = Features(runs, numeric=True, formula="x * y + kind", replicates=2)
    terms = pd.DataFrame({"noise": 0.5, "cost": np.where(runs.x > 0, 5, 1)})
    assert select(model, budget=7, items=terms).error_after < 1
    for target in 0.28, 0.3, 0.35:
        last = select(model, target_error=target, items=terms).to_frame().iloc[-1]
        assert last.error_after <= target < last.error_before


def test_log_odds_are_of_the_greater_number():
    model = Features(LINE, formula="x").condition(pd.Series(np.where(LINE.x > 0, "10", "2")))
    assert model.parameters().low["x"] > 0


def test_estimates_and_intervals_are_those_of_least_squares():
    y = 1e6 + 3 * LINE.x + np.random.default_rng(0).normal(0, 0.2, 21)
    model, fit = Features(LINE, numeric=True, formula="x").condition(y[::3]), stats.linregress(LINE.x[::3], y[::3])
    slope, t = model.parameters().loc["x"], stats.t.ppf(0.95, 5)
    assert slope.tolist() == pytest.approx(fit.slope + t * fit.stderr * np.array([0, -1, 1]), rel=1e-5)
    known, row = LINE.x[::3], model.predict().iloc[20]
    spread = fit.stderr * np.sqrt((known.var() * 6) * (1 + 1 / 7) + (1 - known.mean()) ** 2)
    assert [row.estimate - 1e6, row.high - row.estimate] == pytest.approx(
        [fit.intercept + fit.slope - 1e6, t * spread], rel=1e-4
    )


def test_logistic_runs_go_where_the_local_optimum_has_them():
    doses, rng = pd.DataFrame({"dose": np.repeat(np.linspace(-10, 10, 41), 12)}), np.random.default_rng(0)
    truth = pd.Series(np.where(rng.random(492) < expit(doses.dose - 2), "yes", "no"))
    model = Features(doses, formula="dose").condition(truth[truth.index % 12 < 6])
    level, slope = model.parameters().estimate
    x, w = np.c_[np.ones(492), doses], (p := expit(level + slope * doses.dose.to_numpy())) * (1 - p)
    weak = LogisticRegression(C=2.5**2, fit_intercept=False).fit(
        (x / x.std(axis=0).clip(1))[model.known.index], truth[model.known.index]
    )
    assert [level, slope] == pytest.approx(weak.coef_[0] / x.std(axis=0).clip(1), abs=0.01)

    def loss(runs):
        runs = [*model.known.index, *runs]
        return np.trace(np.linalg.solve(x[runs].T * w[runs] @ x[runs], x.T * w @ x))

    best = min(loss([a] * 3 + [b] * 3) for a, b in combinations(range(0, 492, 12), 2))
    plan = select(model, 6)
    assert loss([]) - loss(plan.items) > 0.97 * (loss([]) - best)
    rest = model.predict().query("not known")
    assert plan.error_before == pytest.approx((rest.estimate != truth[rest.index]).mean(), abs=0.03)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"formula": "a + c"}, "cannot be worked out.*`c`"),
        ({"formula": "a | b"}, "several parts"),
        ({"formula": "I(a / 2 ^ 2)"}, r"as a\*\*2"),
        ({"formula": "np.log(a + 1)"}, "a finite number for each"),
        ({"formula": "a + (b"}, "cannot be worked out"),
        ({"formula": "a + I(a**3)"}, r"'I\(a \*\* 3\)' repeat earlier ones"),
        ({"formula": "a", "columns": ["a"]}, "its own columns"),
        ({"replicates": 2, "numeric": False}, "or a formula"),
    ],
)
def test_bad_formulas(options, complaint):
    with pytest.raises(InputError, match=complaint):
        Features(SQUARE, **{"numeric": True} | options)


def test_warnings_and_limits():
    with pytest.warns(AsknextWarning, match=r"write I\(a\*\*2\)"):
        model = Features(SQUARE, numeric=True, formula="a^2 + b")
    with pytest.warns(AsknextWarning, match="cannot settle all 3"):
        assert "too few" in select(model, 2).summary()
    with pytest.warns(AsknextWarning, match="noise is taken to be the known values'"):
        model.condition({0: 1, 2: 3, 8: 9}).parameters()
    with pytest.raises(InputError, match="two classes"):
        Features(SQUARE, formula="a").condition(dict(enumerate("xyzxyz"))).predict()


def test_a_design_with_a_category_on_the_command_line(run):
    runs = pd.DataFrame(product(["oak", "elm", "ash"], [10, 20, 30]), columns=["wood", "heat"])
    command = "features r.csv --numeric --formula wood+heat --replicates 2"
    run(f"select {command} -k 8 --sheet s.csv", r_csv=runs)
    sheet = pd.read_csv("s.csv")
    sheet["value"] = 2 * sheet.heat + 5 * (sheet.wood == "oak")
    table = run(f"predict {command} --known s.csv --parameters p.csv", s_csv=sheet).table
    assert table.estimate[:9].tolist() == pytest.approx(2 * runs.heat + 5 * (runs.wood == "oak"), abs=1e-3)
    assert pd.read_csv("p.csv", index_col=0).estimate["wood[T.oak]"] == pytest.approx(5, abs=1e-3)
