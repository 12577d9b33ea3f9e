"""Files that users stored with an earlier release. Those in version_1 were written by 692dd41, from made-up answers."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "version_1"
pytestmark = pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "xlsx", "parquet"])


def command(verb, option, name, *more):
    return [verb, "labels", str(FOLDER / "answers.csv"), option, str(FOLDER / name), *more]


def test_a_filled_plan(run, suffix):
    done = run(command("predict", "--known", f"plan.{suffix}"))
    assert done.table.query("known").set_index("item").estimate.to_dict() == {"d": "x", "f": "x", "h": "y"}
    assert "from 2 sampled values" in done.err
    assert set(run(command("select", "--known", f"plan.{suffix}", "-k", "4")).table.item) == set("bceg")


def test_known_values(run, suffix):
    table = run(command("predict", "--known", f"known.{suffix}")).table
    assert table.query("known").set_index("item").estimate.to_dict() == {"007": "y", "b": "x"}


def test_a_table_of_items(run, suffix):
    table = run(command("select", "--items", f"items.{suffix}", "-k", "6")).table.set_index("item")
    assert table.loc["007", ["rank", "reason", "cost"]].tolist() == [1, "required", 2.5]
    assert ("b" in table.index, table["rank"]["c"]) == (False, table["rank"]["d"])
