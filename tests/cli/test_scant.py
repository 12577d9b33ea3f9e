"""Too few random draws are never promised or quoted as a measurement."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asknext import GaussianField, Labels, Predictions, select

pytestmark = pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
RNG, SCANT = np.random.default_rng(0), "cannot measure the result"
TRUTH = pd.Series(RNG.integers(2, size=60))
VOTES = pd.DataFrame({"item": np.arange(180) // 3, "worker": np.arange(180) % 6})
VOTES["answer"] = TRUTH[VOTES["item"]].to_numpy() ^ (RNG.random(180) < 0.2)
FIELD = GaussianField.from_covariance(np.eye(60))


def filled(plan):
    return plan.sheet().assign(value=TRUTH[plan.items].to_numpy())


def noted(plan):
    return [int(note.split()[0]) for note in plan.notes if SCANT in note]


def test_a_plan_counts_the_draws_of_every_round():
    assert [noted(select(FIELD, 12, audit=count)) for count in (0, 1, 9, 10)] == [[], [1], [9], []]
    later = FIELD.condition(filled(select(FIELD, 8, audit=6)))
    assert [noted(select(later, 5, audit=count)) for count in (0, 3, 4)] == [[], [9], []]


def test_the_default_audit_is_remarked_on_once():
    model, notes = Labels(VOTES), []
    assert noted(select(model, 20)) == []
    for _ in range(4):
        notes += noted(plan := select(model, 2))
        model = model.condition(filled(plan))
    assert notes == [1]


def test_a_group_is_one_draw():
    assert noted(select(Labels(VOTES), 6, items=pd.DataFrame({"group": np.arange(60) // 5}))) == [3]


def test_a_few_values_that_are_all_there_are_do_measure():
    table = pd.DataFrame({"a": [1] * 4 + [0] * 56})
    assert noted(select(Predictions(table, "accuracy", of="a"), 4)) == [4]
    assert noted(select(Predictions(table[2:8], "accuracy", of="a"), 6)) == []


@pytest.mark.parametrize(("audit", "blank", "scant"), [(3, 0, True), (10, 0, False), (10, 1, True)])
def test_only_enough_answered_draws_are_called_measured(run, audit, blank, scant):
    sheet = filled(select(Labels(VOTES), 12, audit=audit))
    sheet["value"] = sheet.value.where(np.arange(12) < 12 - blank)
    for verb in "predict", "estimate":
        said = run(f"{verb} labels v.csv --known s.csv --report page.html", v_csv=VOTES, s_csv=sheet).err
        page = Path("page.html").read_text("utf-8")
        assert (SCANT in page, "It is measured" in page) == (scant, not scant)
        assert ("The accuracy of" in said) == (verb == "estimate" or not scant)


def test_a_plans_page_promises_a_measurement_only_at_budgets_that_give_one(run):
    def page(options):
        run(f"select labels v.csv {options} --report page.html", v_csv=VOTES, s_csv=sheet)
        return Path("page.html").read_text("utf-8")

    sheet = filled(select(Labels(VOTES), 8, audit=8))
    assert "lets you measure" not in page("-k 6")
    later = page("-k 4 --audit 2 --known s.csv")
    assert "9 random draws in all" in later
    assert "An audit of 2, drawn at random, with 8 from earlier rounds, lets you measure" in later
