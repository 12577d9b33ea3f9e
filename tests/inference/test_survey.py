"""Weights and intervals, against enumeration and textbook formulas."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from asknext import AsknextWarning, InputError, Loop, Predictions
from asknext.inference.survey.noise import Lots, Noise
from asknext.inference.survey.sample import Sample

pytestmark = pytest.mark.filterwarnings("ignore:the interval rests on only")
Y = np.array([1.0, 9, 2, 30, 4, 7, 0])


def bare(size):
    return Predictions(pd.DataFrame(index=range(size)), "mean")


def rows(items, values, chance=np.nan, round=1, **more):
    reason = "chosen" if np.isnan(chance).all() else "audit"
    return pd.DataFrame({"item": items, "value": values, "reason": reason, "chance": chance, "round": round} | more)


def total(tables):
    model = bare(len(Y)).condition(pd.concat(tables))
    sample = Sample.of(model.known, np.ones(len(Y), bool))
    return sample.weight @ Y[sample.item]


def test_rounds_are_unbiased_though_the_second_chooses_by_what_the_first_found():
    totals = []
    for first in combinations(range(1, 7), 2):
        left = [item for item in range(1, 7) if item not in first]
        chosen = max(left, key=Y.__getitem__) if Y[list(first)].sum() > 12 else left[0]
        for second in combinations(set(left) - {chosen}, 2):
            drawn = [rows(first, Y[list(first)], 2 / 6), rows(second, Y[list(second)], 2 / 3, 2)]
            totals.append(total([rows([0], Y[0]), rows([chosen], Y[chosen], round=2), *drawn]))
    assert (np.mean(totals), np.std(totals) > 5) == (pytest.approx(Y.sum()), True)


def test_unequal_chances_are_unbiased():
    """One draw from the first three items, one from the next three, and the last for certain."""
    chances = np.array([1 / 3] * 3 + [1 / 3] * 3 + [1])
    samples = [[a, b, 6] for a in range(3) for b in range(3, 6)]
    totals = [total([rows(s, Y[s], chances[s], reason="sampled")]) for s in samples]
    assert np.mean(totals) == pytest.approx(Y.sum())
    chances = np.array([1 / 2] * 2 + [1 / 5] * 5)
    samples = [[a, b] for a in range(2) for b in range(2, 7)]
    totals = [total([rows(s, Y[s], chances[s], reason="sampled")]) for s in samples]
    assert np.mean(totals) == pytest.approx(Y.sum())


def test_a_plain_sample_gets_the_textbook_interval():
    values = np.r_[np.arange(10.0), -np.arange(10.0)]
    found = bare(100).condition(rows(range(20), values, 0.2)).estimate(level=0.8).iloc[0]
    half = stats.t.ppf(0.9, 18) * stats.sem(values) * np.sqrt(1 - 0.2)
    assert [found.estimate, found.low, found.high] == pytest.approx([0, -half, half], abs=1e-6)
    assert (found.labels, found.worth) == (20, pytest.approx(19, abs=1))


def test_lots_get_the_textbook_interval_of_their_means():
    means = np.r_[np.arange(6.0), -np.arange(6.0)]
    sheet = rows(range(36), np.repeat(means, 3) + [-1, 0, 1] * 12, 0.1, drawn_with=np.arange(36) // 3)
    found = bare(360).condition(sheet).estimate().iloc[0]
    assert found.high == pytest.approx(stats.t.ppf(0.95, 10) * stats.sem(means) * np.sqrt(0.9))


def test_no_event_in_n_reaches_as_far_as_wilson():
    found = bare(10**5).condition(rows(range(200), 0, 0.002)).estimate().iloc[0]
    wilson = stats.binomtest(0, 200).proportion_ci(0.9, "wilson").high
    assert [found.estimate, found.low, found.high] == pytest.approx([0, 0, wilson], rel=0.03, abs=1e-9)


def test_each_side_solves_its_quadratic():
    growth = np.array([-0.3, 0.7])
    reach = Noise(2.0, growth).reaches(1.5)
    assert reach**2 == pytest.approx(1.5**2 * (2 + growth * reach))


def test_the_regression_is_the_dense_greg_estimator():
    rng = np.random.default_rng(0)
    judge = rng.normal(size=200)
    truth, weight = 3 + 2 * judge + rng.normal(size=200), 200 / 30
    found = (
        Predictions(pd.DataFrame({"j": judge}), "mean").condition(rows(range(30), truth[:30], 1 / weight)).estimate()
    )
    x, miss = judge[:30] - judge[:30].mean(), truth[:30] - judge[:30]
    slope = 1 + x @ miss / (x @ x + 10 * judge.var())
    assert found.estimate[0] == pytest.approx(truth[:30].mean() + slope * (judge.mean() - judge[:30].mean()))


def test_what_is_out_of_reach_may_have_any_value_in_the_first_row():
    terms, values = pd.DataFrame({"allowed": np.arange(1000) < 800}), np.arange(100) % 2
    sheet = rows(range(0, 800, 8), values, 1 / 8, out_of_reach=200)
    with pytest.warns(AsknextWarning, match="200 items could not be drawn"):
        whole, reached = bare(1000).condition(sheet).estimate(items=terms).iloc
    assert (whole.group, reached.group, reached.estimate) == (None, "(within reach)", pytest.approx(0.5))
    assert [whole.low, whole.high] == pytest.approx([0.8 * reached.low, 0.8 * reached.high + 0.2])
    with pytest.warns(AsknextWarning, match="do not account for about 200 items"):
        unnamed = bare(1000).condition(sheet.assign(item=range(0, 1000, 10))).estimate().iloc[0]
    assert [unnamed.low, unnamed.high] == pytest.approx([whole.low, whole.high], abs=0.005)
    with pytest.warns(AsknextWarning, match="leaves them out"):
        found = bare(1000).condition(sheet.assign(value=5 * values)).estimate(items=terms)
    assert (found.low[0], found.high[0], found.group[1]) == (-np.inf, np.inf, "(within reach)")
    assert found.estimate[1] == pytest.approx(2.5)


def test_cannot_tell_is_either_answer_in_the_whole_and_neither_within_reach():
    values = [1] * 60 + [0] * 20 + ["cannot tell"] * 20
    with pytest.warns(AsknextWarning, match="could not tell 20 items"):
        whole, told = bare(1000).condition(rows(range(100), values, 0.1)).estimate().iloc
    ends = [bare(1000).condition(rows(range(100), values[:80] + [t] * 20, 0.1)).estimate().iloc[0] for t in (0, 1)]
    assert [whole.low, whole.high, told.estimate, told.labels] == pytest.approx([ends[0].low, ends[1].high, 0.75, 80])


def test_the_first_part_of_a_sample_is_a_sample():
    rng = np.random.default_rng(0)
    items, values = rng.permutation(400)[:40], np.r_[rng.normal(size=20), [np.nan] * 20]
    short = bare(400).condition(rows(items[:20], values[:20], 0.05)).estimate()
    blank = bare(400).condition(rows(items, values, 0.1)).estimate()
    unrecorded = bare(400).condition(rows(items[:20], values[:20], 0.05).drop(columns=["chance", "round"])).estimate()
    for other in blank, unrecorded:
        pd.testing.assert_frame_equal(other, short)


def test_only_marked_values_are_a_sample():
    sheet = rows(range(20), np.arange(20.0), 0.05)
    for unmarked in sheet.drop(columns="reason"), sheet.assign(reason="sampled").drop(columns="chance"):
        with pytest.raises(InputError, match="no known value was drawn at random"):
            bare(400).condition(unmarked).estimate()
    model = bare(401).condition(sheet)
    assert model.condition({400: 1000}).estimate().estimate[0] == pytest.approx((400 * 9.5 + 1000) / 401)
    pd.testing.assert_frame_equal(model.condition(sheet[["item", "value"]]).estimate(), model.estimate())


@pytest.mark.parametrize(
    ("chance", "complaint"), [(np.r_[0.5, [0.05] * 19], "go from 0.05 to 0.5"), (0.01, "imply about 2,000")]
)
def test_impossible_chances_are_refused(chance, complaint):
    with pytest.raises(InputError, match=complaint):
        bare(400).condition(rows(range(20), 1.5, chance)).estimate()


def test_single_draws_among_chosen_items_are_unbiased_and_so_is_their_variance():
    """Every course of choose, draw, choose, draw, where the second choice depends on the first draw."""
    totals, variances = [], []
    for first in range(1, 7):
        left = [item for item in range(1, 7) if item != first]
        chosen = max(left, key=Y.__getitem__) if Y[first] > 5 else left[0]
        for second in set(left) - {chosen}:
            course = zip([0, first, chosen, second], [np.nan, 1 / 6, np.nan, 1 / 4], strict=True)
            sheet = pd.concat(rows([item], Y[item], chance, round) for round, (item, chance) in enumerate(course, 1))
            sample = Sample.of(bare(7).condition(sheet).known, np.ones(7, bool))
            # Each draw's residual is from the mean of the items that it was drawn from.
            residual = Y.copy()
            residual[[first, second]] -= Y[1:].mean(), Y[[item for item in left if item != chosen]].mean()
            totals.append(sample.weight @ Y[sample.item])
            terms = sample.drawn * residual[sample.item] / np.sqrt(1 - sample.chance * (sample.lot >= 0))
            variances.append(Lots.of(sample, np.zeros(7), np.zeros(4)).variance(terms))
    assert (np.mean(totals), np.mean(variances)) == pytest.approx((Y.sum(), np.var(totals)))


def test_single_draws_keep_their_unequal_chances():
    guess = pd.Series(np.repeat([0.001, 0.5], 500))
    loop = Loop(model := Predictions(guess.to_frame("p"), "share", positive=1, probability="p"))
    loop.tell(loop.ask(300)[-1], 0)
    sample = Sample.of(model.condition(loop.log().assign(value=0)).known, np.ones(1000, bool))
    doubtful = sample.item >= 500
    assert doubtful.mean() > 0.6
    assert sample.weight @ doubtful == pytest.approx(500, abs=45)
