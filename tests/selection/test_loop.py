"""The loop, as its user meets it."""

import io

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd, random_covariance, tag_crowd

from asknext import AsknextWarning, Features, GaussianField, InputError, Labels, Loop, Predictions, select

pytestmark = pytest.mark.filterwarnings("ignore:with no true")
VOTES, TRUTH = label_crowd(np.random.default_rng(0), 150, each=3)
CROWD = Labels(VOTES)
SIGMA = random_covariance(12, np.random.default_rng(1))
FIELD, NUMBERS = GaussianField.from_covariance(SIGMA), pd.Series(np.linspace(-1, 1, 12))


def answered(loop, count, truth=TRUTH):
    for _ in range(count):
        (item,) = loop.ask()
        loop.tell(item, truth[item])
    return loop


def saved(log):
    return pd.read_csv(io.StringIO(log.to_csv(index=False)))


def other(value):
    return "cat" if value == "dog" else "dog"


def test_a_batch_is_a_loop_whose_answers_have_not_come():
    """A Gaussian field's covariance does not depend on the values, so the answers change nothing."""
    plan = select(FIELD, 6, exchange=False).items
    assert Loop(FIELD, audit_share=0).ask(6) == plan
    assert answered(Loop(FIELD, audit_share=0), 6, NUMBERS).log().item.tolist() == plan
    assert Loop(CROWD, audit_share=0).ask(6) == select(CROWD, 6, audit=0).items


def test_questions_stay_until_they_are_answered():
    loop = Loop(CROWD)
    first = loop.ask(5)
    assert (loop.ask(), loop.ask(5), loop.ask(0)) == (first[:1], first, [])
    loop.tell(first[1], "cat")
    assert loop.ask(4) == [first[0], *first[2:]]
    stepwise = Loop(CROWD)
    assert [stepwise.ask(k)[-1] for k in range(1, 6)] == first


def test_nothing_is_left():
    loop = Loop(FIELD)
    assert sorted(loop.ask(99)) == list(range(12))
    assert not loop.done
    assert answered(loop, 12, NUMBERS).ask() == []
    assert loop.done


@pytest.mark.parametrize("share", [None, 0, 0.1, 0.8, 1])
def test_the_share_that_is_drawn(share):
    loop = Loop(GaussianField.from_covariance(np.eye(99)), audit_share=share)
    for item in loop.ask(60)[-1:]:
        loop.tell(item, 0)
    drawn = (loop.log().reason == "audit").sum()
    assert drawn == round(60 * (1 / 3 if share is None else share))


def test_draws_come_at_any_place_and_reach_every_item_alike():
    logs = pd.concat(answered(Loop(FIELD, rng=seed), 3, NUMBERS).log() for seed in range(90))
    drawn = logs[logs.reason == "audit"]
    assert drawn["round"].value_counts().between(18, 42).tolist() == [True] * 3
    assert drawn.chance.to_numpy() == pytest.approx(1 / (13 - drawn["round"].to_numpy()))
    firsts = pd.Series([Loop(FIELD, audit_share=1, rng=seed).ask()[0] for seed in range(240)])
    assert firsts.value_counts().between(7, 35).tolist() == [True] * 12


def test_undo_at_any_depth_and_the_same_answers_give_the_same_questions():
    loop = answered(Loop(CROWD), 25)
    log, following = loop.log(), loop.ask()
    for depth in 1, 25:
        for _ in range(depth):
            loop.undo()
        pd.testing.assert_frame_equal(loop.log(), log[:-depth], check_dtype=False)
        assert answered(loop, depth).ask() == following
    pd.testing.assert_frame_equal(loop.log(), log)


def test_a_correction_leaves_no_trace_of_the_first_answer_and_can_be_undone():
    loop = answered(Loop(CROWD), 20)
    log, item = loop.log(), loop.log().item[1]
    loop.tell(item, other(TRUTH[item]))
    corrected = log.assign(value=log.value.mask(log.item == item, other(TRUTH[item])))
    pd.testing.assert_frame_equal(loop.log(), corrected)
    assert loop.ask(5) == Loop(CROWD.condition(corrected)).ask(5)
    loop.undo()
    pd.testing.assert_frame_equal(loop.log(), log)
    assert loop.ask(5) == Loop(CROWD.condition(log)).ask(5)


def test_a_class_goes_with_the_only_answer_that_had_it():
    points = Features(pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2))))
    loop = Loop(points.condition({0: "ant", 1: "bee", 2: "wasp"}))
    loop.tell(2, "bee")
    assert set(loop.model.classes) == {"ant", "bee"}


def test_cannot_tell_is_not_asked_again():
    loop = Loop(FIELD)
    loop.tell(item := loop.ask()[0], None)
    assert item not in loop.ask(12)
    assert FIELD.condition(saved(loop.log())).known.untold.tolist() == [item]


@pytest.mark.parametrize(
    ("item", "value", "message"),
    [
        (99, 1, "no item '99'"),
        ([1], 1, "one item at a time"),
        (None, 1, "no item"),
        (1, "many", "not a finite number"),
        (1, np.inf, "not a finite number"),
        (1, [1, 2], "several values"),
        (1, np.nan, "counts as no answer"),
        (1, "", "counts as no answer"),
    ],
)
def test_a_bad_answer_loses_nothing(item, value, message):
    loop = answered(Loop(FIELD), 3, NUMBERS)
    log, waiting = loop.log(), loop.ask(2)
    with pytest.raises(InputError, match=message):
        loop.tell(item, value)
    assert loop.ask(2) == waiting
    pd.testing.assert_frame_equal(loop.log(), log)
    loop.undo()
    assert len(loop.log()) == 2


def test_bad_arguments():
    for message, call in {
        "from 0 to 1": lambda: Loop(FIELD, audit_share=30),
        "0 or more": lambda: Loop(FIELD, target_error=-1),
        "must be a model": lambda: Loop(VOTES),
        "whole number": lambda: Loop(FIELD).ask(1.5),
        "give k": lambda: Loop(FIELD).ask(None),
        "no answer to undo": Loop(FIELD).undo,
    }.items():
        with pytest.raises(InputError, match=message):
            call()


def test_a_value_that_was_not_asked_for_is_a_chosen_one():
    loop = Loop(FIELD, audit_share=0)
    waiting = loop.ask()
    loop.tell("3" if waiting != [3] else "4", 1.5)
    assert loop.log()[["reason", "value"]].to_numpy().tolist() == [["chosen", 1.5]]
    assert loop.ask() == waiting


def test_a_draw_that_is_passed_over_is_a_gap_in_the_estimate():
    loop = answered(Loop(CROWD, audit_share=1), 15)
    skipped, second = loop.ask(2)
    assert len(loop.log()) == 15
    loop.tell(second, TRUTH[second])
    with pytest.warns(AsknextWarning, match="passed over 1 sampled row"):
        loop.model.estimate()
    assert Loop(CROWD.condition(saved(loop.log()))).ask() == [skipped]


def test_a_resumed_loop_is_the_one_that_never_stopped():
    whole, log = answered(Loop(CROWD), 45), Loop(CROWD).log()
    for count in 7, 13, 25:
        log = saved(answered(Loop(CROWD.condition(log)), count).log())
    pd.testing.assert_frame_equal(log, saved(whole.log()))
    found = CROWD.condition(log).estimate()
    pd.testing.assert_frame_equal(found, whole.model.estimate())
    assert found.labels.tolist() == [15]
    assert not set(select(CROWD.condition(log), 20).items) & set(log.item)


def test_the_log_keeps_all_that_the_model_knew():
    sheet = select(CROWD, 24).sheet()
    sheet["value"] = TRUTH[sheet.item].to_numpy(object)
    sheet.loc[3, "value"], sheet.loc[22:, "value"] = "cannot tell", None
    bare = TRUTH.drop(sheet.item)[:2]
    start = CROWD.condition(sheet).condition(bare)
    loop = Loop(start)
    pd.testing.assert_frame_equal(saved(loop.log())[:24], saved(sheet))
    assert loop.log().set_index("item").value[bare.index].tolist() == bare.tolist()
    assert loop.ask(2) == sheet.item[22:].tolist()
    log = answered(loop, 9).log()
    assert len(log) == 33
    pd.testing.assert_frame_equal(Loop(start.condition(log)).log(), log)


def test_noise_is_kept():
    terms = pd.DataFrame({"noise": [0.5] * 12})
    loop = answered(Loop(FIELD.condition({0: 1.0}, noise=2), items=terms), 2, NUMBERS)
    assert loop.model.known.noise.tolist() == [4, 0.25, 0.25]


def test_costs_weights_and_limits():
    field = GaussianField.from_covariance(np.diag([6.0, 5, 4, 3, 2, 1]))
    for terms, order in (
        ({"cost": [12, 1, 1, 1, 1, 1]}, [1, 2, 3, 4, 5, 0]),
        ({"weight": [1, 1, 1, 1, 1, 9]}, [5, 0, 1, 2, 3, 4]),
        ({"allowed": [0, 1, 1, 0, 1, 1], "required": [0, 0, 0, 0, 1, 0]}, [4, 1, 2, 5]),
        ({"group": [None, None, "a", None, "a", "a"]}, [0, 1, 3, 2, 4, 5]),
    ):
        loop = answered(Loop(field, audit_share=0, items=pd.DataFrame(terms)), len(order), NUMBERS)
        assert (loop.log().item.tolist(), loop.ask()) == (order, [])


def test_draws_keep_to_the_terms():
    terms = pd.DataFrame({"allowed": TRUTH.index >= 30, "required": TRUTH.index == 40, "group": TRUTH.index // 2})
    loop = answered(Loop(CROWD, audit_share=1, items=terms), 30)
    log = loop.log()
    assert log.reason.tolist() == ["required"] * 2 + ["audit"] * 28
    assert (log.item >= 30).all()
    assert (log.item[::2].to_numpy() + 1 == log.item[1::2]).all()
    with pytest.warns(AsknextWarning, match="^30 items could not be drawn") as caught:
        loop.model.estimate(items=terms)
    assert len(caught) == 1
    loop.tell(item := min(set(range(30, 150, 2)) - set(log.item)), "cat")
    assert loop.ask() == [item + 1]


def test_a_warning_is_given_once():
    loop = Loop(CROWD)
    with pytest.warns(AsknextWarning, match="'dgo' is not a class"):
        loop.tell(loop.ask()[0], "dgo")
    assert answered(loop, 8).model.known.strays.tolist() == ["dgo"]


def test_sets_of_tags_survive_a_file():
    model = Labels(tag_crowd(np.random.default_rng(0), 20, "ab", 5)[0], multi=True)
    loop = Loop(model)
    for value in ["b", "a"], [], {"a"}, None:
        loop.tell(loop.ask()[0], value)
    assert saved(loop.log()).value.tolist() == ["a+b", "(none)", "a", "cannot tell"]


def test_every_question_for_a_figure_is_drawn():
    table = pd.DataFrame({"guess": np.linspace(0.01, 0.99, 150)})
    model = Predictions(table, "share", positive="cat", probability="guess")
    log = answered(Loop(model), 12).log()
    assert set(log.reason) == {"sampled"}
    assert model.condition(saved(log)).estimate().labels[0] == 12
    with pytest.raises(InputError, match="every question"):
        Loop(model, audit_share=0.5)
