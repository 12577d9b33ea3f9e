"""What experts type in place of a class, for every kind that has classes."""

import itertools

import numpy as np
import pandas as pd
import pytest
from oracles import communities, label_crowd, numeric_crowd, sensor_field

import asknext
from asknext import AsknextWarning, InputError
from asknext.problem.slips import one_slip_apart

pytestmark = pytest.mark.filterwarnings("ignore:(with no true|until|the links|with so few)")
PETS = np.array(["cat", "dog"])
VOTES, TRUTH = label_crowd(np.random.default_rng(0), 40, classes=PETS)
EDGES = communities(np.random.default_rng(0), 40, 2)[0]
POINTS = pd.DataFrame(6 * np.eye(2)[np.arange(40) % 2] + np.random.default_rng(0).normal(size=(40, 2)))
BUILDERS = {
    "labels": lambda **options: asknext.Labels(VOTES, **options),
    "graph": lambda **options: asknext.Graph(EDGES, **options),
    "features": lambda **options: asknext.Features(POINTS, **options),
    "clusters": lambda **options: asknext.Clusters(POINTS, components=2, **options),
}
GOOD = {item: PETS[item % 2] for item in range(6)}
every_kind = pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)


@every_kind
def test_a_typo_stands_for_its_own_item_and_changes_no_other(build):
    with pytest.warns(AsknextWarning, match=r"'dgo'.*'dog'"):
        model = build().condition(GOOD | {7: "dgo"})
    table, clean = model.predict(), build().condition(GOOD).predict()
    assert table.loc[7, ["estimate", "probability", "known", "p_dgo", "p_dog"]].tolist() == ["dgo", 1, True, 1, 0]
    pd.testing.assert_frame_equal(table.drop(7, axis=0).drop(columns="p_dgo"), clean.drop(7), check_dtype=False)
    assert 7 not in asknext.select(model, 33).items


@every_kind
@pytest.mark.filterwarnings("ignore:the true value")
@pytest.mark.parametrize("late", [{7: "dgo"}, {7: "dgo", 9: "dgo"}])
def test_the_order_of_the_rounds_does_not_decide_what_is_a_slip(build, late):
    parts, whole = [GOOD, *({item: value} for item, value in late.items())], build().condition(GOOD | late)
    assert ("dgo" in whole.classes) == (len(late) == 2)
    for order in itertools.permutations(parts):
        model = build()
        for part in order:
            model = model.condition(part)
        assert set(model.classes) == set(whole.classes)
        assert model.predict().query("known").estimate.to_dict() == GOOD | late


@every_kind
def test_declared_classes_refuse_a_typo_and_keep_an_odd_name(build):
    with pytest.raises(InputError, match=r"'dgo'.*the nearest is 'dog'"):
        build(classes=["cat", "dog"]).condition(GOOD | {7: "dgo"})
    model = build(classes=["cat", "dog", "NA", "dot", "skip"]).condition(GOOD | {7: "NA", 8: "dot", 9: "skip"})
    assert len(model.known) == 9


@every_kind
def test_codes_for_no_answer_equal_a_blank(build):
    with pytest.warns(AsknextWarning, match="took 'N/A', '\\?' for no answer"):
        model = build(missing=-1).condition(GOOD | {7: "N/A", 8: "?", 9: "-1", 10: "Not sure", 11: " "})
    pd.testing.assert_frame_equal(model.predict(), build().condition(GOOD).predict())
    assert (model.known.pending.tolist(), model.known.untold.tolist()) == ([7, 8, 9, 11], [10])


def test_a_slip_still_contradicts_a_later_value():
    with pytest.warns(AsknextWarning):
        model = asknext.Labels(VOTES).condition({0: "dgo"})
    with pytest.raises(InputError, match="two different"):
        model.condition({0: "dog"})


def test_a_rare_class_of_a_graph_is_no_slip():
    with pytest.warns(AsknextWarning, match="only class to occur once"):
        assert "fox" in asknext.Graph(EDGES).condition(GOOD | {7: "fox"}).classes


def test_declared_classes_bind_a_crowd_but_not_a_model_under_test():
    with pytest.raises(InputError, match="'dog' in column 'answer'"):
        asknext.Labels(VOTES, classes=["cat", "fox"])
    table = pd.DataFrame({"model": ["cat", "dog", "no idea", "-1"]})
    model = asknext.Predictions(table, "accuracy", of="model", classes=PETS, missing=[])
    with pytest.raises(InputError, match="nearest is 'cat'"):
        model.condition({0: "cta"})
    assert len(model.condition({2: "cat"}).known) == 1


@pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
def test_codes_among_numbers_equal_gaps():
    answers, history = numeric_crowd(np.random.default_rng(0))[0], sensor_field(np.random.default_rng(0), 60, 5)[0]
    answers.loc[3, "answer"] = history.iloc[4, 2] = -999
    for build, table in (asknext.Ratings, answers), (asknext.Sensors, history):
        coded, blank = build(table, missing=-999), build(table.replace(-999, np.nan))
        pd.testing.assert_frame_equal(coded.condition({coded.items[0]: -999}).predict(), blank.predict())


def test_one_slip_agrees_with_an_enumeration_of_edits():
    words = ["".join(letters) for size in (3, 4) for letters in itertools.product("abc", repeat=size)]
    for word in words[::5]:
        cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
        edits = {a + new + b[drop:] for a, b in cuts for new in ("", *"abc") for drop in (0, 1)}
        edits |= {a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1}
        assert {other for other in words if one_slip_apart(word, other)} == edits.intersection(words) - {word}
    assert not any(one_slip_apart(*pair) for pair in [("class 10", "class 11"), ("A", "B"), ("male", "female")])
