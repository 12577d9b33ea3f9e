"""Sheets that go to an expert and come back, over several rounds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd

from asknext.io.write import write_table

VOTES, TRUTH = label_crowd(np.random.default_rng(0), 40, classes=("cat", "dog"))


def test_every_file_of_known_values_counts(run):
    files = {"v_csv": VOTES, "a_csv": "item,value\n0,cat\n", "b_csv": "item,value\n1,dog\n"}
    assert run("predict labels v.csv --known a.csv --known b.csv", **files).table.known.sum() == 2
    assert "c.csv, line 2" in run("predict labels v.csv --known a.csv --known c.csv", c_csv="item,value\n0,dog\n").error


@pytest.mark.parametrize(("kind", "answers"), [("labels", VOTES), ("ratings", VOTES.assign(answer=VOTES.index % 7))])
def test_cannot_tell_is_no_value_and_is_not_asked_again(run, kind, answers):
    plain = run(f"predict {kind} v.csv", v_csv=answers).table
    known = "item,value\n0,Cannot tell\n1,can't tell\n2,unsure\n"
    pd.testing.assert_frame_equal(run(f"predict {kind} v.csv --known k.csv", k_csv=known).table, plain)
    assert set(run(f"select {kind} v.csv --known k.csv -k 40").table.item) == set(map(str, range(3, 40)))


def test_a_class_that_the_crowd_calls_unsure_stays_a_class(run):
    done = run("predict labels v.csv --known k.csv", v_csv=VOTES.replace("dog", "unsure"), k_csv="0,unsure\n")
    assert done.table.query("known").estimate.tolist() == ["unsure"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_sheet_is_written_over_a_blank_one_only(run, suffix):
    command, read = (
        f"select labels v.csv -k 4 --sheet s.{suffix}",
        getattr(pd, f"read_{suffix.replace('xlsx', 'excel')}"),
    )
    run(command, v_csv=VOTES.assign(text="photo " + VOTES.item.astype(str)))
    plan, sheet = run(command).table, read(f"s.{suffix}")
    assert list(sheet) == ["item", "text", "value", "reason", "chance", "round"]
    assert sheet.text.tolist() == ("photo " + plan.item).tolist()
    write_table(sheet.assign(value=["cat", None, None, None]), Path(f"s.{suffix}"))
    assert "not a blank sheet" in run(command).error
    assert read(f"s.{suffix}").value[0] == "cat"


def test_sheets_that_disagree_are_both_named(run):
    files = {"a_csv": "item,value\n1,dog\n0,cat\n", "b_csv": "item,value\n2,cat\n", "c_csv": "item,value\n0,dog\n"}
    message = run("predict labels v.csv --known a.csv --known b.csv --known c.csv", v_csv=VOTES, **files).error
    assert all(part in message for part in ("c.csv, line 2", "a.csv, line 3", "'cat' and 'dog'"))


def test_a_code_for_no_answer_need_not_be_a_number(run):
    answers = VOTES.assign(answer=[*["n.d."] * 2, *(VOTES.index[2:] % 7)])
    coded = run("predict ratings v.csv --known k.csv --missing n.d.", v_csv=answers, k_csv="item,value\n0,n.d.\n1,3\n")
    blank = run("predict ratings v.csv --known k.csv", v_csv=answers.replace("n.d.", ""), k_csv="item,value\n1,3\n")
    pd.testing.assert_frame_equal(coded.table, blank.table)
    assert "Read 1 true value, 1 pending." in coded.err
