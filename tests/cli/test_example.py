"""The command that writes the tutorials' files."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.datasets import load_digits


def test_the_digits_are_the_public_ones_with_their_credit(run):
    done = run("example digits -o a/b")
    pixels, digits = load_digits(return_X_y=True)
    np.testing.assert_array_equal(pd.read_csv("a/b/digits.csv", index_col="item"), pixels)
    np.testing.assert_array_equal(pd.read_csv("a/b/digits-truth.csv").value, digits)
    assert "Alpaydin" in done.err


def test_nothing_is_written_if_one_file_is_in_the_way(run):
    Path("crowd-truth.csv").write_text("mine")
    assert "crowd-truth.csv: this file exists" in run("example crowd").error
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"crowd-truth.csv": "mine"}


def test_a_link_to_nowhere_is_not_followed(run):
    Path("crowd.csv").symlink_to("elsewhere.csv")
    assert "this file exists" in run("example crowd").error
    assert not Path("elsewhere.csv").exists()


def test_an_unknown_name_lists_the_examples(run):
    assert "'stations'" in run("example station").error


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_stand_in_fills_a_sheet_that_still_measures(run, suffix):
    run("example benchmark")
    run(f"select predictions scores.csv --figure mean -k 30 --sheet s.{suffix}")
    assert "Filled in 30" in run(f"example benchmark --fill s.{suffix}").err
    found = run(f"estimate predictions scores.csv --figure mean --known s.{suffix}").table.iloc[0]
    assert found.labels == 30
    assert found.low < pd.read_csv("scores-truth.csv").value.mean() < found.high


def test_the_stand_in_keeps_answers_and_refuses_other_items(run):
    run("example network --fill s.csv", s_csv="item,value,note\n0,,a\n1,mine,007\n")
    assert Path("s.csv").read_text() == "item,value,note\n0,red,a\n1,mine,007\n"
    assert "not those of the example" in run("example polls --fill s.csv").error
    assert "no true values" in run("example pump --fill s.csv").error
    assert "No such file" in run("example polls --fill absent.csv").error


def test_a_workbook_is_filled_in_place_and_only_once(run):
    run("example crowd")
    run("select labels crowd.csv -k 4 --sheet s.xlsx -o plan.csv")
    assert "lacks the column" in run("example crowd --fill plan.csv").error
    said = [run("example crowd --fill s.xlsx").err for _ in range(2)]
    assert said == ["Filled in 4 true values.\n", "Filled in 0 true values.\n"]
    assert openpyxl.load_workbook("s.xlsx").active.column_dimensions["C"].hidden
