"""What happens to sheets and tables between a draw and its estimate. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd

from asknext import AsknextWarning, Graph, InputError, Labels, Predictions, select
from asknext.inference.survey.sample import Sample

pytestmark = pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
STAMP, RANDOM_GAPS, WITHIN_REACH = "asknext_stamp", "(if gaps are random)", "(within reach)"


def scored(size, seed=0, slips=(0.05, 0.35)):
    """The model errs far more in one language, and the judge knows it."""
    rng = np.random.default_rng(seed)
    truth, english = rng.integers(2, size=size), rng.random(size) < 0.5
    said = {"m": truth ^ (rng.random(size) < np.take(slips, english)), "judge": truth ^ (rng.random(size) < 0.15)}
    texts = [f"text {seed} {number}" for number in range(size)]
    return pd.DataFrame(said | {"language": np.where(english, "en", "de"), "text": texts, "gold": truth})


TABLE = scored(800)
REAL = (TABLE.m == TABLE.gold).mean()


def accuracy(table=TABLE, **options):
    return Predictions(table.drop(columns="gold"), "accuracy", of="m", **options)


def filled(model, k=80, table=TABLE, **options):
    sheet = select(model, k, **options).sheet()
    return sheet.assign(value=table.gold[sheet.item].to_numpy(object))


def ends(row):
    return pytest.approx([row.estimate, row.low, row.high], abs=1e-3)


MODEL = accuracy()
SHEET = filled(MODEL)
FOUND = MODEL.condition(SHEET).estimate()


def test_the_stamp_is_all_that_counts():
    sorted_sheet, edited = SHEET.sort_values(["language", "item"]), SHEET.assign(chance=7, reason="mine", round=3)
    for sheet in sorted_sheet, edited, SHEET[["item", "value", STAMP]]:
        pd.testing.assert_frame_equal(MODEL.condition(sheet).estimate(), FOUND)
    assert MODEL.condition(SHEET).known.picks.chance == pytest.approx(SHEET.chance, rel=2e-4)


@pytest.mark.filterwarnings("error")
def test_stopping_early_leaves_a_smaller_sample_whatever_is_done_with_the_rest():
    blank = SHEET.assign(value=SHEET.value[:30])
    first, *others = (MODEL.condition(each).estimate() for each in (SHEET[:30], blank, blank.sort_values("text")))
    assert first.labels.tolist() == [30]
    for other in others:
        pd.testing.assert_frame_equal(other, first)


@pytest.mark.parametrize("deleted", [False, True])
def test_the_first_row_holds_every_interval_that_the_gaps_could_have_given(deleted):
    gaps = SHEET.index.isin([3, 4, 9, 20, 21, 33, 40, 41, 50, 66])
    sheet = SHEET[~gaps] if deleted else SHEET.assign(value=SHEET.value.mask(gaps))
    with pytest.warns(AsknextWarning, match="has lost 10 sampled rows" if deleted else "passed over 10 sampled rows"):
        whole, hopeful = MODEL.condition(sheet).estimate().iloc
    said = TABLE.m[SHEET.item].to_numpy()
    worst, best = (
        MODEL.condition(SHEET.assign(value=SHEET.value.mask(gaps, each))).estimate().iloc[0]
        for each in (1 - said, said)
    )
    slack = 0.08 if deleted else 0.025
    assert worst.low - slack < whole.low < worst.low + 1e-3
    assert best.high - 1e-3 < whole.high < best.high + slack
    assert (whole.group, hopeful.group) == (None, RANDOM_GAPS)
    assert whole.low < hopeful.low < hopeful.high < whole.high


def test_the_weight_of_deleted_rows_is_known_from_those_that_remain():
    model = accuracy(TABLE.assign(sure=np.linspace(0.5, 1, 800)), probability="sure")
    weight = 1 / (sheet := filled(model)).chance
    gone = weight[:-1].nlargest(12).index
    lost = Sample.of(model.condition(sheet.drop(gone)).known, np.ones(800, bool)).lost
    assert lost.weight.tolist() == pytest.approx([800 * weight[gone].sum() / weight.sum()], 2e-3)
    assert weight[gone].mean() > 1.1 * weight.mean()


def test_a_group_that_was_finished_is_not_blamed_for_anothers_gaps():
    table = scored(4000, slips=(0.02, 0.02)).assign(judge=0, part=np.where(np.arange(4000) < 480, "poor", "good"))
    table["m"] ^= (table.part == "poor") & (table.index % 2 == 0)
    sheet = filled(model := accuracy(table, by="part"), 160, table)
    passed = (table.part[sheet.item] == "good").to_numpy() & (sheet.index % 3 > 0)
    whole, part = (
        model.condition(each).estimate().set_index("group").loc["poor", ["estimate", "low", "high"]].tolist()
        for each in (sheet, sheet.assign(value=sheet.value.mask(passed)))
    )
    assert part[0] == pytest.approx(whole[0], abs=0.01)
    assert whole[1] - 0.12 < part[1] < whole[1] < whole[2] < part[2] < whole[2] + 0.12


@pytest.mark.parametrize("new_first", [False, True])
def test_new_rows_may_have_any_value_until_the_next_plan_samples_them(new_first):
    table = pd.concat([TABLE, scored(200, 1, (0.8, 0.8))][:: -1 if new_first else 1], ignore_index=True)
    model = accuracy(table).condition(SHEET)
    with pytest.warns(AsknextWarning, match="200 items could not be drawn"):
        whole, old = model.estimate().iloc
    assert (old.group, [old.estimate, old.low, old.high]) == (WITHIN_REACH, ends(FOUND.iloc[0]))
    assert [whole.low, whole.high] == pytest.approx([0.8 * old.low, 0.8 * old.high + 0.2], abs=1e-3)
    (after,) = model.condition(filled(model, 150, table)).estimate().iloc
    assert after.low < (table.m == table.gold).mean() < after.high < after.low + 0.15


def test_a_table_that_lost_rows_needs_a_new_draw():
    named = TABLE.set_index(TABLE.text.rename(None))
    sheet = filled(accuracy(named), table=named)
    model = accuracy(cut := named.drop(named.index.difference(sheet.item)[:100])).condition(sheet)
    with pytest.raises(InputError, match="drawn from 800 items, and the table has 700"):
        model.estimate()
    with pytest.warns(AsknextWarning, match="count as chosen ones"):
        assert model.condition(filled(model, 50, cut)).estimate().labels.tolist() == [50]


def test_two_plans_for_one_round_are_two_draws():
    both = pd.concat([SHEET, filled(MODEL, rng=1)])
    found, turned = (MODEL.condition(each).estimate() for each in (both, both[::-1]))
    pd.testing.assert_frame_equal(found, turned)
    assert found.labels.tolist() == [both.item.nunique()]
    pairs = (pd.concat([filled(MODEL, 40, rng=2 * seed + each) for each in (0, 1)]) for seed in range(40))
    runs = pd.concat(MODEL.condition(each).estimate() for each in pairs)
    assert ((runs.low < REAL) & (runs.high > REAL)).mean() >= 0.8


def test_a_round_that_is_left_out_is_allowed_for():
    second = filled(MODEL.condition(SHEET))
    with pytest.warns(AsknextWarning, match="do not account for about 80 items"):
        assert MODEL.condition(second).estimate().group.tolist() == [None, RANDOM_GAPS]


def mishandled(sheet, table, rng):
    """Every mishap leans on the model's errors, which is the worst case."""
    wrong = (sheet.value != table.m[sheet.item].to_numpy()).to_numpy()
    awkward, blank = wrong & (rng.random(len(sheet)) < 0.6), sheet.assign(value=None)
    by_language = sheet.sort_values("language", kind="stable", ignore_index=True)
    sheets = [
        sheet.sample(frac=1, random_state=rng),
        sheet[: rng.integers(30, 80)],
        sheet[~awkward],
        sheet.mask(pd.Series(awkward), blank, axis=0),
        by_language.assign(value=by_language.value[:45]),
    ]
    errors = table.index[table.m != table.gold]
    tables = [
        table,
        table.sort_values("language"),
        table.drop(errors.difference(sheet.item)[:40]),
        pd.concat([table, new := scored(150, 9, (0.9, 0.9)).rename("new {}".format)]),
        pd.concat([new, table]),
        pd.concat([table.drop(errors.difference(sheet.item)[:20]), new]),
        pd.concat([table, new]).sample(frac=1, random_state=rng),
    ]
    return sheets[rng.integers(len(sheets))], tables[rng.integers(len(tables))]


@pytest.mark.parametrize("rows", ["named", "by position", "renumbered", "alike"])
def test_whatever_befalls_sheet_and_table_the_result_is_right_or_refused(rows):
    def model_of(table):
        table = table.drop(columns="text") if rows == "alike" else table
        counted = table.set_axis(pd.Index([*range(1, len(table) + 1)])) if rows == "renumbered" else None
        return accuracy(table if rows == "named" else table.reset_index(drop=True) if counted is None else counted)

    rng, held = np.random.default_rng(0), []
    start = TABLE.rename("old {}".format)
    first = model_of(start)
    for seed in range(60):
        original = start.set_axis(first.items)
        sheet, table = mishandled(filled(first, table=original, rng=seed), original, rng)
        try:
            model = model_of(table.rename(str) if rows != "named" else table).condition(sheet)
            assert model.outcome.spelt(model.known.value).tolist() == table.gold.iloc[model.known.index].tolist()
            found = model.estimate().iloc[0]
        except InputError:
            continue
        held.append(found.low <= (table.m == table.gold).mean() <= found.high)
    assert len(held) > (12 if rows == "alike" else 27)
    assert np.mean(held) >= 0.88


def one_at_a_time(count, passed_over=()):
    answers, truth = label_crowd(np.random.default_rng(0), 200)[:2]
    model = Labels(answers)
    for number in range(count):
        sheet = select(model, 1).sheet()
        model = model.condition(sheet.assign(value=None if number in passed_over else truth[sheet.item[0]]))
    return model, Labels(answers)


def test_plans_of_one_pick_audit_as_often_as_a_long_plan():
    model, fresh = one_at_a_time(30)
    assert model.estimate().labels.tolist() == [(select(fresh, 30).to_frame().reason == "audit").sum()] == [14]


def test_a_single_question_that_was_passed_over_is_a_gap():
    with pytest.warns(AsknextWarning, match="passed over 2 sampled rows"):
        whole, hopeful = one_at_a_time(20, [3, 7])[0].estimate().iloc
    assert whole.low < hopeful.low - 0.05


@pytest.mark.parametrize("stamped", [True, False])
@pytest.mark.parametrize("limited", [0, 1])
def test_rounds_that_were_allowed_different_items_are_unbiased(limited, stamped):
    terms, found = pd.DataFrame({"allowed": TABLE.language == "de"}), []
    for seed in range(25):
        model = MODEL
        for number in 0, 1:
            sheet = filled(model, rng=seed, items=terms if number == limited else None)
            model = model.condition(sheet if stamped else sheet.drop(columns=STAMP))
        found.append(model.estimate(items=terms).estimate[0])
    assert np.mean(found) == pytest.approx(REAL, abs=0.02)


def test_values_that_came_after_the_draw_from_no_plan_do_not_count_twice():
    errors = TABLE.gold[TABLE.m != TABLE.gold][:100]
    after = [MODEL.condition(filled(MODEL, rng=seed)).condition(errors).estimate() for seed in range(25)]
    before = MODEL.condition(errors)
    for runs in after, [before.condition(filled(before, rng=seed)).estimate() for seed in range(25)]:
        assert (len(runs := pd.concat(runs)), runs.estimate.mean()) == (25, pytest.approx(REAL, abs=0.02))


def test_a_crowd_or_a_graph_may_gain_items_whose_names_sort_among_the_old():
    answers, truth = label_crowd(np.random.default_rng(0), 120)[:2]
    answers = answers.sort_values("item").assign(item=lambda rows: "p" + rows.item.astype(str))
    edges = pd.DataFrame({"source": [f"p{n // 2}" for n in range(1, 120)], "target": [f"p{n}" for n in range(1, 120)]})
    for kind, table, old in (Labels, answers, answers.item.str.len() < 4), (Graph, edges, edges.index < 99):
        sheet = select(kind(table[old]), 20, audit=15).sheet()
        model = kind(table).condition(sheet.assign(value=truth[sheet.item.str[1:].astype(int)].to_numpy()))
        with pytest.warns(AsknextWarning, match="20 items could not be drawn"):
            model.estimate()
