"""Sheets that go to an expert and come back, over several rounds."""

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd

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
