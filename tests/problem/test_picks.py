"""A pick's reason, chance and round, from the search to the plan and back."""

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd, random_covariance

from asknext import GaussianField, InputError, Labels, select

SIGMA = random_covariance(12, np.random.default_rng(0))
FIELD = GaussianField.from_covariance(SIGMA)


def test_an_audited_item_is_drawn_as_often_as_its_chance_says():
    terms = pd.DataFrame({"allowed": [0, 0]})
    tables = [select(FIELD, 5, audit=3, items=terms, rng=seed).to_frame() for seed in range(300)]
    audits = pd.concat(tables).query("reason == 'audit'")
    assert set(audits.chance) == {3 / 8}
    assert audits.item.value_counts().to_numpy() / 300 == pytest.approx(np.full(8, 3 / 8), abs=0.09)
    assert tables[0].chance[:2].isna().all()


def test_a_filled_plan_brings_its_reasons_chances_and_round_back():
    first = select(FIELD, 4, audit=2).to_frame().assign(value=[1, 2, 3, None])
    model = FIELD.condition(first)
    assert sorted(model.known.index[model.known.sampled]) == [first.item[2]]
    assert model.known.picks.chance[2:].tolist() == [0.2, 0.2]
    second = select(model, 2).to_frame().assign(value=0.0)
    third = select(FIELD.condition(pd.concat([first, second])), 1).to_frame()
    assert [set(table["round"]) for table in (first, second, third)] == [{1}, {2}, {3}]


def test_an_edited_chance_is_refused_and_a_users_own_columns_are_not():
    with pytest.raises(InputError, match="not a probability"):
        FIELD.condition(pd.DataFrame({"item": [0], "value": 1, "reason": "audit", "chance": 7}))
    own = FIELD.condition(pd.DataFrame({"item": [0], "value": 1, "chance": "slim", "round": "spring"}))
    assert (own.known.sampled.any(), select(own, 1).to_frame()["round"][0]) == (False, 1)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json", "parquet"])
def test_rounds_are_counted_through_files(run, suffix):
    run(f"select covariance c.csv -k 2 -o one.{suffix}", c_csv=pd.DataFrame(SIGMA).to_csv(header=False, index=False))
    filled = getattr(pd, f"read_{suffix.replace('xlsx', 'excel')}")(f"one.{suffix}").assign(value=1.5)
    assert run("select covariance c.csv -k 1 --known k.csv", k_csv=filled).table["round"].tolist() == [2]


@pytest.mark.filterwarnings("ignore:with no true label")
def test_a_sheet_records_what_was_drawn_together_and_what_could_not_be_drawn():
    terms = pd.DataFrame({"group": np.arange(30) // 3, "allowed": np.arange(30) != 29})
    model = Labels(label_crowd(np.random.default_rng(0), 30)[0])
    sheet = select(model, 4, items=terms).sheet()
    assert list(sheet) == ["item", "value", "drawn_with", "out_of_reach", "reason", "chance", "round", "asknext_stamp"]
    picks = model.condition(sheet).known.picks
    assert (picks.lot.tolist(), set(picks.out_of_reach)) == ((sheet.item // 3 * 3).tolist(), {3})
