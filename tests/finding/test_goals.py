"""Searches through the library, on simulated data."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import asknext
from asknext import Above, AsknextWarning, Below, Errors, Highest, InputError, Lowest
from asknext.examples.sets import EXAMPLES

RNG = np.random.default_rng(0)
RARE = pd.Series(np.where(RNG.random(400) < 0.08, "rare", "usual"))
ROWS = asknext.Features(RNG.normal(size=(400, 4)) + 2.2 * (RARE == "rare").to_numpy()[:, None])

TRUE = pd.Series(RNG.choice(list("abc"), 300))
LABELLED = pd.DataFrame(RNG.normal(size=(300, 3)) + 4 * pd.get_dummies(TRUE).to_numpy()).add_prefix("x")
LABELLED["tag"] = TRUE.mask((TRUE == "a") & (RNG.random(300) < 0.25), "b")
WRONG, GIVEN = LABELLED.tag != TRUE, asknext.Features(LABELLED, given="tag")

GRID = pd.DataFrame(np.indices((11, 11)).reshape(2, -1).T, columns=["x", "y"])
HILL = 50 - (GRID.x - 7) ** 2 - (GRID.y - 3) ** 2 / 2
SOME = HILL[::13]


def filled(plan, truth):
    return (sheet := plan.sheet()).assign(value=truth[sheet["item"]].array)


def searched(model, find, truth, rounds, k):
    for _ in range(rounds):
        model = model.condition(filled(asknext.select(model, k, find=find), truth))
    return model


def test_a_class_is_found_from_nothing_and_from_one_member():
    for start in ROWS, ROWS.condition(RARE[RARE == "rare"][:1]):
        table = searched(start, "RARE", RARE, 4, 15).predict(find="rare")
        assert table.known[RARE == "rare"].mean() > 0.9
        assert list(table) == ["estimate", "probability", "known", "p_rare"]
        assert (table.estimate == RARE).mean() > 0.98


def test_a_description_starts_the_search():
    words = np.array([f"{first}{last}" for first in "bcdfgh" for last in ("ax", "ex", "ix", "ox", "ux")])
    texts = [" ".join(RNG.choice(words, 8)) + " about heart trials" * (each == "rare") for each in RARE]
    model = asknext.Features(texts, classes={"rare": "trials on the heart", "usual": ""}, encoder="words")
    plan = asknext.select(model, 20, find="rare")
    assert (RARE[plan.items] == "rare").all()
    assert plan.summary().endswith("No true value has tested this yet.")
    assert (RARE[asknext.select(asknext.Features(texts, encoder="words"), 20, find="heart").items] == "rare").all()


def test_a_community_is_found_in_a_graph():
    graph = nx.stochastic_block_model([20, 90, 90], np.where(np.eye(3), [0.4, 0.1, 0.1], 0.005), seed=0)
    plan = asknext.select(asknext.Graph(graph).condition({0: "small"}), 19, find="small")
    assert np.mean(np.array(plan.items) < 20) > 0.6


def test_the_forecast_counts_hits_and_a_budget_buys_the_most():
    model = searched(ROWS, "rare", RARE, 2, 10)
    table = (plan := asknext.select(model, 30, find="rare")).to_frame()
    assert table.found_after.tolist() == pytest.approx(model.predict(find="rare").p_rare[plan.items].cumsum().tolist())
    assert table.found_low.iloc[-1] <= (RARE[plan.items] == "rare").sum() <= table.found_high.iloc[-1]
    assert plan.summary().startswith(f"About {plan.error_after:.0f} of these 30 should be 'rare'")
    dear = pd.DataFrame({"cost": 6.0}, plan.items[:2])
    assert asknext.select(model, budget=6, find="rare", items=dear).items == plan.items[2:8]


def test_a_target_recall_reads_and_then_audits_until_it_is_shown():
    model, reasons = ROWS, []
    while len(plan := asknext.select(model, find="rare", target_recall=0.8)):
        assert model.estimate(find="rare").low[0] < 0.8
        reasons += set(plan.to_frame().reason)
        model = model.condition(filled(plan, RARE))
    assert plan.summary() == "A recall of 80% is shown, so you can stop."
    assert (reasons[0], reasons[-1]) == ("chosen", "audit")
    assert model.estimate(find="rare").low[0] >= 0.8
    assert len(model.known) < 280


def test_a_planned_audit_keeps_to_the_limits():
    model = searched(ROWS, "rare", RARE, 4, 40)
    terms = pd.DataFrame({"cost": 2.0, "required": RARE.index == RARE.index.drop(model.known.index)[-1]})
    table = asknext.select(model, budget=21, find="rare", target_recall=0.7, items=terms).to_frame()
    assert table.reason.tolist() == ["required", *["audit"] * 9]
    assert len(asknext.select(model, 7, find="rare", target_recall=0.7)) == 7


def test_a_loop_starts_its_own_audit_and_its_log_shows_the_same():
    loop = asknext.Loop(ROWS.condition(RARE[RARE == "rare"][:2]), find="rare", target_recall=0.6)
    while not loop.done:
        for item in loop.ask(10):
            loop.tell(item, RARE[item])
    log = loop.log()
    assert (log.reason[:20] == "chosen").all()
    assert 20 < (log.reason == "audit").sum() < 150
    assert (resumed := ROWS.condition(log)).estimate(find="rare").low[0] >= 0.6
    assert asknext.Loop(resumed, find="rare", target_recall=0.6).done
    assert not asknext.Loop(resumed, find="rare", target_recall=0.99).done


def test_wrong_labels_are_found_and_mended_and_never_shown():
    with pytest.warns(AsknextWarning, match="rough guess"):
        plan = asknext.select(GIVEN, WRONG.sum(), find=Errors())
    assert WRONG[plan.items].mean() > 0.9
    assert "tag" not in plan.sheet()
    table = (model := GIVEN.condition(filled(plan, TRUE)[:10])).predict()
    assert (table.estimate != TRUE).sum() < WRONG.sum() / 2
    assert table["given"].tolist() == LABELLED.tag.tolist()
    assert table.p_given_wrong.sum() == pytest.approx(WRONG.sum(), rel=0.35)
    assert table.filter(regex="^p_[abc]$").sum(axis=1).tolist() == pytest.approx([1] * 300)
    assert model.confusions().iloc[0][["given", "true", "known"]].tolist() == ["b", "a", 10]
    assert model.estimate(find=Errors()).attrs["summary"].startswith("10 items are known to be wrongly labelled.")
    assert (model.predict(LABELLED[:50].drop(columns="tag")).estimate == TRUE[:50]).mean() > 0.9
    assert model.importance().index.sort_values().tolist() == ["x0", "x1", "x2"]
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(), table)


def test_a_blank_label_is_predicted_and_is_no_error():
    table = LABELLED.assign(tag=LABELLED.tag.mask(LABELLED.index < 40, "skip"))
    model = asknext.Features(table, given="TAG").condition(TRUE[:5])
    found = model.predict(find=Errors())
    assert found.p_given_wrong[:40].isna().all()
    assert (found.estimate == TRUE)[:40].mean() > 0.9
    assert min(asknext.select(model, 100, find=Errors()).items) >= 40
    assert model.estimate(find=Errors()).attrs["summary"].startswith("0 items")


def test_a_crowds_errors_are_those_of_its_majority():
    votes, truth = EXAMPLES["crowd"].files().values()
    model = asknext.Labels(votes).condition((truth := truth.set_index("item").value)[:30])
    table, plan = model.predict(find=Errors()), asknext.select(model, 40, find=Errors())
    counts = pd.crosstab(votes["item"], votes.answer)
    assert all(counts.loc[item, given] == counts.loc[item].max() for item, given in table["given"].items())
    assert (table["given"] != truth)[plan.items].mean() > 3 * (table["given"] != truth).mean()
    assert (plan.to_frame().reason == "chosen").all()
    assert (truth[asknext.select(model, 20, find="fox").items] == "fox").mean() > 0.9


@pytest.mark.parametrize("options", [{}, {"coordinates": ["x", "y"]}, {"formula": "x + y + I(x**2) + I(y**2)"}])
@pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
def test_the_highest_is_found_and_the_lowest_mirrors_it(options):
    prior = asknext.Features(GRID, numeric=True, log=False, **options)
    high, low = searched(prior, Highest(), HILL, 3, 6), searched(prior, Lowest(), -HILL, 3, 6)
    assert HILL[high.predict(find=Highest()).index[0]] >= 49.5
    assert low.estimate(find=Lowest()).estimate[0] == pytest.approx(-high.estimate(find=Highest()).estimate[0], abs=0.3)


def test_a_batch_allows_for_itself_for_pending_runs_and_for_noise():
    model = asknext.Features(GRID, numeric=True, replicates=4).condition(SOME)
    plan = asknext.select(model, 6, find=Highest())
    assert len({str(item).split()[0] for item in plan.items}) > 4
    assert asknext.select(model.condition(dict.fromkeys(plan.items[:2])), 4, find=Highest()).items == plan.items[2:]
    noisy = pd.DataFrame({"noise": 100.0}, plan.items[:1])
    assert asknext.select(model, 1, find=Highest(), items=noisy).items != plan.items[:1]
    assert (order := plan.sheet()["item"].tolist()) != plan.items
    assert sorted(order, key=plan.items.index) == plan.items


def test_a_setting_has_one_row_and_its_readings_are_not_exact():
    runs = {at + copy: HILL[int(at)] + RNG.normal(0, 3) for at in map(str, SOME.index) for copy in ("", " #2")}
    table = asknext.Features(GRID, numeric=True, replicates=2).condition(runs).predict(find=Highest())
    tried = table[table.known]
    assert (len(table), table.p_best.sum(), set(tried.runs)) == (len(GRID), pytest.approx(1), {2})
    assert tried.reading[13] == pytest.approx((runs["13"] + runs["13 #2"]) / 2)
    assert (tried.sd > 0.5).all()
    assert ((tried.low < HILL[tried.index]) & (HILL[tried.index] < tried.high)).mean() >= 0.7


def test_picks_close_in_on_a_contour():
    prior = asknext.Features(GRID, numeric=True, coordinates=["x", "y"], log=False).condition(HILL[::5])
    near, usual = (asknext.select(prior, 12, find=find).items for find in (Above(35), None))
    assert (HILL[near] - 35).abs().mean() < 0.6 * (HILL[usual] - 35).abs().mean()
    table = prior.condition(HILL[near]).predict(find=Above(35))
    assert ((table.p_above > 0.5) == (HILL > 35)).mean() > 0.93


@pytest.mark.parametrize("options", [{}, {"log": True}, {"formula": "x + y"}])
def test_the_chances_of_a_limit_agree_with_the_intervals(options):
    model = asknext.Features(GRID, numeric=True, **options).condition(values := SOME + 60)
    row = model.predict().iloc[60]
    assert model.predict(find=Above(row.high)).p_above[60] == pytest.approx(0.05, abs=0.01)
    assert model.predict(find=Below(row.low)).p_below[60] == pytest.approx(0.05, abs=0.01)
    # A value that equals the limit is on neither side.
    assert model.predict(find=Above(values[13])).p_above[13] == model.predict(find=Below(values[13])).p_below[13] == 0


def test_later_readings_get_their_chances():
    history = pd.DataFrame(RNG.normal(size=(200, 1)) + RNG.normal(0, 0.4, (200, 4)), columns=list("abcd"))
    table = asknext.Sensors(history).reconstruct(pd.DataFrame({"a": [-2.0, 0.3, 2.0]}), find=Above(0.3))
    assert table.a_p_above.tolist() == [0, 0, 1]
    assert table.b_p_above.tolist() == pytest.approx([0, 0.5, 1], abs=0.1)


def test_a_backtest_counts_what_the_rounds_find():
    result = asknext.backtest(ROWS, RARE, 60, find="rare")
    table = result.to_frame().set_index(["criterion", "picks"])
    assert (
        table.found["likeliest", 60]
        == searched(ROWS, "rare", RARE, 20, 3).predict(find="rare").query("known").p_rare.sum()
    )
    assert table.found["random", 60] == pytest.approx(60 * (RARE == "rare").mean(), rel=0.15)
    assert result.summary().startswith("Better than random order.")
    random, _, own = result.plot(Figure().subplots()).lines
    assert own.get_ydata()[-1] > 4 * random.get_ydata()[-1]


def test_a_backtest_keeps_to_a_budget_and_scores_true_values():
    model = asknext.Features(GRID, numeric=True, formula="x + y + I(x**2) + I(y**2)", replicates=2).condition(SOME)
    terms = pd.DataFrame({"cost": 1 + GRID.x % 2, "noise": 1.0})
    own = asknext.backtest(model, HILL, budget=8, find=Highest(), items=terms).to_frame().query("criterion != 'random'")
    assert 6 < own.spent.max() <= 8
    assert (own.best.iloc[0], own.best.iloc[-1]) == (SOME.max(), 50)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: asknext.select(ROWS, 1, find=Highest()), "Features of numbers, and this is Features of classes"),
        (lambda: asknext.select(ROWS, 1, find=Errors()), "no labels to check"),
        (lambda: asknext.select(ROWS, 1, find=Errors), r"find=Errors\("),
        (lambda: asknext.select(ROWS, 1, find=["a"]), "name one class"),
        (lambda: asknext.select(GIVEN, 1, find="d"), "none of the classes"),
        (lambda: asknext.select(ROWS, 1, find="a", criterion="random"), "criterion of its own"),
        (lambda: asknext.select(ROWS, target_error=0.1, find="a"), "no error to bring down"),
        (lambda: asknext.select(ROWS, target_recall=0.9), "needs a class or wrong labels"),
        (lambda: asknext.select(ROWS, 5, find="a", target_recall=0.9, audit=2), "its own audit"),
        (lambda: asknext.Loop(ROWS, find="a", target_recall=95), "at most 1"),
        (lambda: asknext.Loop(ROWS, find="a", target_recall=0.9, items=pd.DataFrame({"group": [1, 1]})), "groups"),
        (lambda: asknext.GaussianField.from_covariance(np.eye(2)).estimate(find=Above(1)), "this is GaussianField"),
        (lambda: asknext.Features(GRID, numeric=True).predict(find=Lowest()), "get some more"),
        (lambda: asknext.Features(GRID, numeric=True, given="x"), "no numbers"),
        (lambda: asknext.Features(LABELLED, given="tag", classes=["a", "b"]), "'c'.* is not one of the 2 classes"),
        (lambda: ROWS.predict(find="rare"), "nothing says yet"),
        (lambda: Above(np.nan), "finite"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_labels_may_come_apart_from_the_rows_and_a_copy_of_them_is_left_out():
    expected = GIVEN.condition(TRUE[:3]).predict()
    spelt = asknext.Features(LABELLED.assign(code=LABELLED.tag.map(ord)), given="tag", columns=[*LABELLED, "code"])
    assert spelt.left_out == {"tag": "given labels", "code": "given labels"}
    assert "code" not in asknext.select(spelt.condition(TRUE[:3]), 1).sheet()
    rows = LABELLED.drop(columns="tag")
    for model in spelt, *(asknext.Features(rows, given=each) for each in (LABELLED.tag[::-1], LABELLED.tag.tolist())):
        pd.testing.assert_frame_equal(model.condition(TRUE[:3]).predict(), expected)


def test_a_value_under_a_detection_limit_is_below_it():
    model = asknext.Features(GRID, numeric=True).condition(dict(enumerate(["<5", "<5", 7, 12, 20, 9])))
    assert (model.predict(find=Below(5)).p_below[0], model.predict(find=Above(5)).p_above[0]) == (1, 0)
    assert model.predict(find=Lowest()).reading[[0, 2]].tolist() == pytest.approx([np.nan, 7], nan_ok=True)


def test_one_dear_item_does_not_stall_an_audit_in_silence():
    model = searched(ROWS, "rare", RARE, 4, 40)
    terms = pd.DataFrame({"cost": 25.0}, RARE.index.drop(model.known.index)[:1])
    poor, enough = (
        asknext.select(model, budget=each, find="rare", target_recall=0.7, items=terms) for each in (20, 34)
    )
    assert (len(poor), len(enough)) == (0, 10)
    assert "needs a budget of" in poor.summary()
