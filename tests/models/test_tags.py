"""Several tags for one item, on simulated crowds."""

import numpy as np
import pandas as pd
import pytest
from oracles import joined, risk, tag_crowd

from asknext import AsknextWarning, InputError, Labels, select

pytestmark = pytest.mark.filterwarnings("ignore:(with no true label|an answer such as)")
TABLE, TRUTH = tag_crowd(np.random.default_rng(0), 30)


def test_tags_beat_joined_classes_and_are_measured():
    table, truth = tag_crowd(np.random.default_rng(1), 600)
    model, whole = Labels(table, multi=True), Labels(table.assign(answer=table.answer.map(joined)))
    flips = np.linspace(0.04, 0.3, 12)[table.worker]
    votes = pd.DataFrame({tag: np.where([tag in said for said in table.answer], 1, -1) for tag in "abcd"})
    odds = votes.mul(np.log((1 - flips) / flips), axis=0).groupby(table.item).sum() + np.log(0.35 / 0.65)
    bayes = (odds.apply(lambda row: joined(row.index[row > 0]), axis=1) == truth).mean()
    ours, theirs = ((each.predict().estimate == truth).mean() for each in (model, whole))
    assert ours > (theirs + bayes) / 2
    sheet = select(model, 100, audit=90).sheet()
    model = model.condition(sheet.assign(value=truth[sheet.item].array))
    right, figure = (delivered := model.predict()).estimate == truth, model.estimate().iloc[0]
    assert figure.low < right.mean() < figure.high
    assert delivered.probability.mean() == pytest.approx(right.mean(), abs=0.07)
    real = (table.answer.map(joined) == truth[table.item].array).groupby(table.worker).mean()
    assert model.worker_stats().accuracy.to_numpy() == pytest.approx(real.to_numpy(), abs=0.12)


@pytest.mark.parametrize("spell", ["+".join, "; ".join, lambda tags: ",".join(tags[::-1]), str, set])
def test_order_and_spelling_never_matter(spell):
    respelt = TABLE.assign(answer=TABLE.answer.map(lambda tags: spell(tags) or "None"))
    ours, theirs = (
        Labels(TABLE, multi=True).condition({0: "a+c"}),
        Labels(respelt, multi=True).condition({0: ["C", "a"]}),
    )
    pd.testing.assert_frame_equal(ours.predict(), theirs.predict())


def test_lists_need_multi():
    with pytest.raises(InputError, match="multi"):
        Labels(TABLE)
    with pytest.raises(InputError, match="multi"):
        Labels(TABLE.assign(answer=TABLE.answer.map(joined))).condition({0: ["a", "b"]})


def test_a_row_for_each_tag_is_one_answer():
    rows = TABLE.explode("answer").fillna("(none)")
    pd.testing.assert_frame_equal(Labels(rows, multi=True).predict(), Labels(TABLE, multi=True).predict())


def test_a_tag_may_hold_a_separator():
    table = TABLE.assign(answer=TABLE.answer.map(lambda tags: [{"a": "C++", "b": "x, y"}.get(t, t) for t in tags]))
    row = Labels(table, multi=True).condition({0: "x, y + c++"}).predict().iloc[0]
    assert row[["estimate", "p_C++", "p_c", "p_x, y"]].tolist() == ["C+++x, y", 1, 0, 1]


@pytest.mark.parametrize("groups", [None, np.arange(30) // 2])
def test_picks_are_those_of_the_dense_covariance(groups):
    model, lots = Labels(TABLE, multi=True), np.arange(30) if groups is None else groups
    belief = model.covariance()
    sigma, picked = belief.covariance.multiply(np.eye(120)), []
    for _ in range(3):
        risks = [risk(sigma, np.flatnonzero(np.isin(lots[belief.owner], [*picked, lot]))) for lot in np.unique(lots)]
        picked.append(int(np.argmin(risks)))
    plan = select(model, 3, audit=0, items=None if groups is None else pd.DataFrame({"group": groups}))
    assert list(dict.fromkeys(lots[plan.items])) == picked
    assert plan.to_frame().gain.sum() == pytest.approx(sigma.trace() - min(risks))


def test_a_mistyped_tag_teaches_nothing():
    table = TABLE.assign(answer=TABLE.answer.map(lambda tags: [tag * 3 for tag in tags]))
    with pytest.warns(AsknextWarning, match="'bbx', which no worker gave; the nearest is 'bbb'"):
        delivered = Labels(table, multi=True).condition({0: "bbx+aaa", 1: "aaa+cannot tell", 2: "none"}).predict()
    assert delivered.estimate[delivered.known].to_dict() == {0: "aaa+bbx", 2: "(none)"}
    pd.testing.assert_frame_equal(delivered[1:], Labels(table, multi=True).condition({2: []}).predict()[1:])
    with pytest.raises(InputError, match="nearest is 'bbb'"):
        Labels(table, multi=True, classes=["aaa", "bbb", "ccc", "ddd"]).condition({0: "bbx+aaa"})
    with pytest.raises(InputError, match="'ddd' in column 'answer'"):
        Labels(table, multi=True, classes=["aaa", "bbb", "ccc"])
