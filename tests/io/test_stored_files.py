"""Files that users stored with a release, all from made-up answers.

Those in version_1 were written by 692dd41, and those in version_2 by e8523e7. Those in version_3 have stamps.
"""

from pathlib import Path

import pandas as pd
import pytest

from asknext import AsknextWarning, Predictions

HERE = Path(__file__).parent
FOLDER, TABLE = HERE / "version_1", HERE / "version_2" / "table.csv"
each_format = pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "xlsx", "parquet"])


def command(verb, option, name, *more):
    return [verb, "labels", str(FOLDER / "answers.csv"), option, str(FOLDER / name), *more]


@each_format
def test_a_filled_plan(run, suffix):
    done = run(command("predict", "--known", f"plan.{suffix}"))
    assert done.table.query("known").set_index("item").estimate.to_dict() == {"d": "x", "f": "x", "h": "y"}
    assert "from 2 sampled values" in run(command("estimate", "--known", f"plan.{suffix}")).err
    assert set(run(command("select", "--known", f"plan.{suffix}", "-k", "4")).table.item) == set("bceg")


@each_format
def test_known_values(run, suffix):
    table = run(command("predict", "--known", f"known.{suffix}")).table
    assert table.query("known").set_index("item").estimate.to_dict() == {"007": "y", "b": "x"}


@each_format
def test_a_table_of_items(run, suffix):
    table = run(command("select", "--items", f"items.{suffix}", "-k", "6")).table.set_index("item")
    assert table.loc["007", ["rank", "reason", "cost"]].tolist() == [1, "required", 2.5]
    assert ("b" in table.index, table["rank"]["c"]) == (False, table["rank"]["d"])


def estimated(run, version, *names, table=TABLE, more=()):
    known = [part for name in names for part in ("--known", str(HERE / f"version_{version}" / name))]
    return run(["estimate", "predictions", str(table), "--figure", "accuracy", "--of", "model", *known, *more]).table


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", ["sheet.csv", "plan.csv", "sheet.xlsx", "tasks.json"])
def test_a_sample_gives_the_estimate_that_it_gave(run, version, name):
    found = estimated(run, version, name)
    assert (found.labels.tolist(), found.estimate[0]) == ([20], pytest.approx(0.7369, abs=1e-4))


@pytest.mark.parametrize("versions", [(2, 2), (2, 3), (3, 2)])
def test_rounds_of_either_version_add_up(run, versions):
    second = ["--known", str(HERE / f"version_{versions[1]}" / "round-2.csv")]
    found = estimated(run, versions[0], "sheet.csv", more=second)
    assert (found.labels.tolist(), found.estimate[0]) == ([30], pytest.approx(0.7801, abs=1e-4))


@pytest.mark.parametrize("version", [2, 3])
def test_groups_and_forbidden_items(run, version):
    found = estimated(run, version, "grouped.csv", more=["--items", str(TABLE.with_name("items.csv"))])
    assert (found.group[1], found.estimate.tolist()) == ("(within reach)", pytest.approx([0.8496, 0.8712], abs=1e-4))
    assert estimated(run, version, "grouped.csv").low[0] < found.low[0] + 0.02


def test_what_befell_a_sheet_without_stamps_is_read_from_its_chances_and_its_order():
    table, sheet = (pd.read_csv(TABLE.with_name(name), dtype=str) for name in ("table.csv", "sheet.csv"))

    def rows(table, sheet):
        return Predictions(table, "accuracy", of="model").condition(sheet).estimate().group.tolist()

    assert rows(table, sheet.assign(value=sheet.value[:12])) == [None]
    with pytest.warns(AsknextWarning, match="passed over 8 sampled rows"):
        rows(table, sheet.sort_values("text", ignore_index=True).assign(value=sheet.value[:12]))
    with pytest.warns(AsknextWarning, match="do not account for about 24 items"):
        rows(table, sheet[:12])
    with pytest.warns(AsknextWarning, match="60 items could not be drawn"):
        assert rows(pd.concat([table, table.assign(id="new " + table.id)]), sheet) == [None, "(within reach)"]
