"""Figures of a table of predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import entropy
from sklearn import metrics

from asknext import AsknextWarning, InputError, Predictions, backtest, select
from asknext.contracts.capabilities import Contest
from asknext.criteria.contest import entropy_falls


def judged(size=1500, seed=0):
    """Two models and two judges, who all tend to fail on the same hard items."""
    rng = np.random.default_rng(seed)
    spam, hard = rng.random(size) < 0.3, rng.random(size) < 0.25
    slips = {"a": 0.3, "b": 0.5, "j1": 0.15, "j2": 0.2}
    said = {name: spam ^ (rng.random(size) < np.where(hard, slip, 0.02)) for name, slip in slips.items()}
    table = pd.DataFrame(said).replace({True: "spam", False: "ham"}).assign(site=rng.choice(["x", "y"], size))
    return table, pd.Series(np.where(spam, "spam", "ham"))


TABLE, TRUTH = judged()
REAL = {
    "share": ({"positive": "spam"}, lambda table, truth: (truth == "spam").mean()),
    "accuracy": ({"of": "a"}, lambda table, truth: metrics.accuracy_score(truth, table.a)),
    "difference": ({"of": ["a", "b"]}, lambda table, truth: (table.a == truth).mean() - (table.b == truth).mean()),
} | {
    name: (
        {"of": "a", "positive": "spam"},
        lambda table, truth, name=name: getattr(metrics, f"{name}_score")(truth, table.a, pos_label="spam"),
    )
    for name in ("precision", "recall", "f1")
}
ACCURACY = Predictions(TABLE, "accuracy", of="a")


def filled(plan, truth=TRUTH):
    return plan.sheet().assign(value=truth[plan.items].to_numpy())


def replays(model, truth, count, rounds=(60,), **options):
    for seed in range(count):
        known = model
        for k in rounds:
            known = known.condition(filled(select(known, k, rng=seed, **options), truth))
        yield known.estimate().iloc[0]


def check(runs, real):
    runs = pd.DataFrame(runs)
    assert ((runs.low <= real) & (real <= runs.high)).mean() >= 0.83
    assert abs(runs.estimate.mean() - real) < 0.35 * runs.estimate.std()
    return runs


@pytest.mark.filterwarnings("ignore:k is")
@pytest.mark.parametrize("figure", REAL)
def test_every_value_gives_the_exact_figure_of_each_group(figure):
    options, real = REAL[figure]
    model = Predictions(TABLE, figure, by="site", **options)
    found = model.condition(filled(select(model, 2000))).estimate()
    expected = [real(TABLE, TRUTH), *(real(part, TRUTH[part.index]) for _, part in TABLE.groupby("site"))]
    assert found.group.tolist() == [None, "x", "y"]
    for column in "estimate", "low", "high":
        assert found[column].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("figure", REAL)
def test_intervals_hold_over_two_rounds_and_are_not_far_too_wide(figure):
    options, real = REAL[figure]
    runs = check(replays(Predictions(TABLE, figure, **options), TRUTH, 50, (40, 60)), real(TABLE, TRUTH))
    assert (runs.high - runs.low).mean() < 1.6 * 3.29 * runs.estimate.std()


@pytest.mark.parametrize(
    ("said", "real"),
    [((0.001, 0.4), (0.03, 0.4)), ((0.001, 0.4), (0.001, 0.1)), ((0.9, 0.1), (0.05, 0.9)), ((0.2, 0.8), (0.01, 0.01))],
    ids=["hidden errors", "rare", "reversed", "useless"],
)
def test_a_wrong_probability_does_not_cost_coverage(said, real):
    rng = np.random.default_rng(1)
    doubtful = (rng.random(3000) < 0.05).astype(int)
    truth = pd.Series(rng.random(3000) < np.take(real, doubtful))
    model = Predictions(pd.DataFrame({"p": np.take(said, doubtful)}), "share", positive=True, probability="p")
    check(replays(model, truth, 80, (50,)), truth.mean())


def test_a_mean_with_gaps_and_a_judge_in_other_units():
    rng = np.random.default_rng(2)
    truth = pd.Series(rng.normal(3, 1, 1000))
    table = pd.DataFrame({name: (truth + rng.normal(1, 0.3, 1000)).mask(rng.random(1000) < 0.1) for name in "uv"})
    runs = check(
        replays(Predictions(table.assign(words=rng.integers(4000, size=1000)), "mean"), truth, 80), truth.mean()
    )
    assert runs.worth.mean() > 150


def test_turns_of_one_conversation_are_not_independent():
    rng, talk = np.random.default_rng(3), np.arange(2000) // 8
    truth = pd.Series((rng.random(250) < 0.3)[talk] ^ (rng.random(2000) < 0.05))
    model, terms = Predictions(pd.DataFrame(index=truth.index), "share", positive=True), pd.DataFrame({"group": talk})
    assert check(replays(model, truth, 80, (25,), items=terms), truth.mean()).worth.mean() < 50


def test_a_budget_is_kept_and_dear_items_are_rarer_but_still_count():
    terms = pd.DataFrame({"cost": np.where(TABLE.site == "x", 1, 9), "required": TABLE.index < 2})
    plans = [select(ACCURACY, budget=400, items=terms, rng=seed) for seed in range(200)]
    rows = pd.concat([plan.to_frame() for plan in plans])
    assert (rows.spent.max() <= 400, rows.reason[:3].tolist()) == (True, ["required", "required", "sampled"])
    assert (rows.cost == 1).mean() == pytest.approx(0.75, abs=0.04)
    check([ACCURACY.condition(filled(plan)).estimate().iloc[0] for plan in plans], (TABLE.a == TRUTH).mean())


def test_the_target_is_met_after_a_first_round():
    first = ACCURACY.condition(filled(select(ACCURACY, 100)))
    plan = select(first, target_error=0.015)
    assert plan.error_after <= 0.015 < select(first, len(plan) - 1).error_after
    found = first.condition(filled(plan)).estimate().iloc[0]
    assert (found.high - found.low) / 2 == pytest.approx(0.015, rel=0.25)


def test_with_no_judge_the_first_forecast_is_the_pollsters_rule():
    blank = pd.DataFrame(index=range(100_000))
    assert len(select(Predictions(blank, "share"), target_error=0.02)) == pytest.approx(1 / (1 / 1691 + 1e-5), abs=5)
    assert "cannot be forecast" in select(Predictions(blank, "mean"), 30).summary()
    with pytest.raises(InputError, match="first round"):
        select(Predictions(blank, "mean"), target_error=0.1)


def test_a_sheet_serves_other_figures_as_far_as_it_reaches():
    sheet = filled(select(ACCURACY, 200))
    found = Predictions(TABLE, "recall", of="b").condition(sheet).estimate()
    assert found.of.tolist() == ["b on ham", "b on spam"]
    assert found.low[1] < metrics.recall_score(TRUTH, TABLE.b, pos_label="spam") < found.high[1]
    narrow = filled(select(Predictions(TABLE, "precision", of="a", positive="spam"), 100))
    with pytest.warns(AsknextWarning, match=f"{(TABLE.a == 'ham').sum():,} items could not be drawn"):
        whole = ACCURACY.condition(narrow).estimate().iloc[0]
    assert whole.high - whole.low > 0.6


@pytest.mark.parametrize(
    ("figure", "options", "unreached"),
    [
        ("precision", {"of": "b", "positive": "ham"}, TABLE.b != "ham"),
        ("difference", {"of": ["j2", "b"]}, TABLE.j2 == TABLE.b),
    ],
)
def test_what_another_figure_could_not_reach_is_found_again_among_new_columns(figure, options, unreached):
    sheet = filled(select(Predictions(TABLE, figure, **options), 15))
    later = Predictions(TABLE.iloc[:, ::-1].assign(c=TABLE.a), "share", positive="spam")
    with pytest.warns(AsknextWarning, match=f"^{unreached.sum():,} items could not be drawn"):
        assert later.condition(sheet).estimate().group.tolist() == [None, "(within reach)"]


def test_several_models_get_a_row_each_from_one_sample():
    model = Predictions(TABLE, "accuracy", of=["b", "a", "j1"])
    sheets = [filled(select(model, 80, rng=seed)) for seed in range(60)]
    runs = pd.concat(model.condition(sheet).estimate() for sheet in sheets)
    assert runs.of[:3].tolist() == ["b", "a", "j1"]
    for name, rows in runs.groupby("of"):
        check(rows, (TABLE[name] == TRUTH).mean())
    assert ACCURACY.condition(sheets[0]).estimate().estimate[0] == pytest.approx(runs.estimate.iloc[1])


def test_a_sheet_shows_no_prediction_and_a_column_of_truth_is_no_judge():
    with pytest.warns(AsknextWarning, match="looks like the true values"):
        model = Predictions(TABLE.assign(truth=TRUTH, row=range(1500), score=0.5), "accuracy", of="a", columns=None)
    assert model.judges == ["a", "b", "j1", "j2", "score"]
    fewer = Predictions(TABLE, "accuracy", of="a", columns=["j1"])
    assert list(select(pickle.loads(pickle.dumps(fewer)), 3).sheet().loc[:, :"value"]) == ["item", "site", "value"]


def test_true_values_in_another_spelling_get_a_warning():
    with pytest.warns(AsknextWarning, match="the true values hold 'junk'"):
        ACCURACY.condition(filled(select(ACCURACY, 50), TRUTH.replace("spam", "junk"))).estimate()


def test_a_probability_is_a_chance_or_a_confidence():
    chance = np.random.default_rng(4).random(200)
    table = pd.DataFrame({"a": (chance > 0.5).astype(int), "chance": chance, "sure": np.maximum(chance, 1 - chance)})
    for figure in "accuracy", "f1":
        ways = [{"probability": "chance", "positive": 1}, {"probability": "chance"}, {"probability": "sure"}]
        first, *rest = (select(Predictions(table, figure, of="a", columns=[], **way), 20).to_frame() for way in ways)
        assert all(other.chance.tolist() == pytest.approx(first.chance.tolist()) for other in rest)


@pytest.mark.parametrize(
    ("figure", "options", "complaint"),
    [
        ("auc", {}, "must be one of"),
        ("accuracy", {}, "scores one column"),
        ("accuracy", {"of": ["a", "b"], "probability": "p"}, "belongs to one model"),
        ("accuracy", {"of": "blank"}, "is empty"),
        ("accuracy", {"of": "c"}, "no column 'c'"),
        ("accuracy", {"of": "p"}, "holds fractions"),
        ("difference", {"of": ["a", "a"]}, "two different columns"),
        ("share", {"positive": "spam", "probability": "p"}, "1.001 in column 'p' is not a probability"),
        ("share", {"probability": "p"}, "which class"),
        ("recall", {"of": "a", "positive": "junk"}, "is never 'junk'"),
        ("mean", {"columns": ["a"]}, "does not hold numbers"),
        ("mean", {"positive": 1}, "no meaning"),
        ("best", {"of": "a"}, "at least two"),
    ],
)
def test_bad_options(figure, options, complaint):
    with pytest.raises(InputError, match=complaint):
        Predictions(TABLE.assign(p=TABLE.index / 1000, blank=None), figure, **options)


def test_predict_repairs_an_overconfident_probability_and_a_biased_score():
    rng = np.random.default_rng(5)
    real = rng.random(3000)
    truth, stated = pd.Series(1 * (rng.random(3000) < real)), real**4 / (real**4 + (1 - real) ** 2)
    model = Predictions(pd.DataFrame({"p": stated}), "share", positive=1, probability="p")
    found = model.condition(filled(select(model, 400), truth)).predict().query("not known")
    assert np.abs(found.p_1 - real[found.index]).mean() < np.abs(stated - real).mean() / 2
    truth = pd.Series(10 + 5 * real + rng.normal(0, 0.5, 3000))
    model = Predictions(pd.DataFrame({"score": real}), "mean")
    found = model.condition(filled(select(model, 400), truth)).predict()
    assert truth.between(found.low, found.high)[~found.known].mean() == pytest.approx(0.9, abs=0.03)
    assert found.sd.max() == pytest.approx(0.5, rel=0.1)


def test_the_fall_in_entropy_is_that_of_each_answer_in_turn():
    rng = np.random.default_rng(6)
    contest = Contest(rng.integers(-1, 4, (5, 30)), np.r_[rng.normal(size=4), -np.inf], 0.7)
    after = [[entropy(softmax(contest.log_odds + 0.7 * (votes == c))) for c in range(4)] for votes in contest.votes.T]
    assert entropy_falls(contest) == pytest.approx(np.sum(entropy(softmax(contest.log_odds)) - np.array(after), axis=1))


def test_the_best_model_is_named_and_is_certain_only_when_it_cannot_be_caught():
    model = Predictions(TABLE, "best", of=["b", "a"])
    for seed in range(5):
        model = model.condition(filled(plan := select(model, 10, rng=seed)))
        assert (TABLE.a != TABLE.b)[plan.items].all()
    found = model.estimate()
    assert (found.of.tolist(), 0.7 < found.chance_best[0] < 1) == (["a", "b"], True)
    assert found.estimate.isna().all()
    assert model.condition(TRUTH).estimate().chance_best.tolist() == [1, 0]


def test_a_small_lead_over_many_values_is_luck():
    table = pd.DataFrame({"a": [1] * 2000, "b": 0})
    found = Predictions(table, "best", of=["a", "b"]).condition(pd.Series([1] * 210 + [0] * 190)).estimate()
    assert found.chance_best[0] == pytest.approx(0.841, abs=0.001)


def test_a_backtest_finds_the_width_the_coverage_and_the_gain():
    result = backtest(ACCURACY, TRUTH, 80, repeats=40)
    ours, plain = (result.to_frame().query(f"criterion == '{name}'").iloc[-1] for name in ("stratified", "random"))
    real = (TABLE.a == TRUTH).mean()
    assert plain.error == pytest.approx(np.sqrt(real * (1 - real) * (1 / 80 - 1 / 1500)), rel=0.25)
    assert (ours.picks, ours.gain) == (80, pytest.approx((plain.error / ours.error) ** 2))
    assert (ours.width < plain.width, ours.coverage >= 0.8, ours.gain > 1.3) == (True, True, True)
    contest = backtest(Predictions(TABLE, "best", of=["a", "b"]), TRUTH, 60, repeats=2).to_frame()
    assert contest.query("criterion == 'best-model'").error.iloc[[0, -1]].tolist() == pytest.approx([0.5, 0.1], abs=0.1)


@pytest.mark.filterwarnings("always::asknext.AsknextWarning")
@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"}])
def test_two_rounds_on_the_command_line_give_what_python_gives(run, saved):
    table = TABLE.assign(id=[f"{n:05}" for n in TABLE.index], p=np.where(TABLE.a == TABLE.j1, 0.95, 0.6))
    truth, sheets = TRUTH.set_axis(table.id), []
    table.to_csv("t.csv", index=False, **saved)
    command = "predictions t.csv --figure accuracy --of a --probability p --by site"
    for name in "one", "two":
        run(f"select {command} -k 40 --sheet {name}.csv --report plan.html")
        sheets.append(pd.read_csv(f"{name}.csv", dtype={"item": str}).assign(value=lambda s: truth[s.item].to_numpy()))
        sheets[-1].to_csv(f"{name}.csv", index=False, **saved)
        command += f" --known {name}.csv"
    done = run(f"estimate {command} --level 0.95 --report e.html")
    model = Predictions(table, "accuracy", of="a", probability="p", by="site").condition(pd.concat(sheets))
    assert done.table.high.tolist() == pytest.approx((found := model.estimate(level=0.95)).high.tolist())
    assert (found.labels[0], found.attrs["summary"] in done.err) == (80, True)
    assert run(f"predict {command} --report p.html").table.known.sum() == 80
    table.assign(p=table.p.mask(table.index == 3, 1.2)).to_csv("t.csv", index=False, **saved)
    assert "t.csv, line 5: 1.2 in column 'p'" in run(f"estimate {command}").error
