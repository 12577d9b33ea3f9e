"""Sheets that go to an expert and come back, over several rounds."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from oracles import communities, label_crowd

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


def test_a_class_called_unsure_must_be_declared(run):
    files = {"v_csv": VOTES.replace("dog", "unsure"), "b_csv": VOTES.replace("dog", None), "k_csv": "0,unsure\n"}
    done = run("predict labels v.csv --known k.csv --classes cat,unsure", **files)
    assert done.table.query("known").estimate.tolist() == ["unsure"]
    done = run("predict labels v.csv --known k.csv")
    assert "took the workers' 'unsure' for no answer" in done.err
    pd.testing.assert_frame_equal(done.table, run("predict labels b.csv").table)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_sheet_is_written_over_a_blank_one_only(run, suffix):
    command, read = (
        f"select labels v.csv -k 4 --sheet s.{suffix}",
        getattr(pd, f"read_{suffix.replace('xlsx', 'excel')}"),
    )
    run(command, v_csv=VOTES.assign(text="photo " + VOTES.item.astype(str)))
    plan, sheet = run(command).table, read(f"s.{suffix}")
    assert list(sheet) == ["item", "text", "value", "reason", "chance", "round", "asknext_stamp"]
    assert dict(zip(sheet.item.astype(str), sheet.text, strict=True)) == {item: f"photo {item}" for item in plan.item}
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


def suggested(done):
    assert done.status == 0, done.err
    return shlex.split(done.err.splitlines()[-1])[1:]


def test_three_rounds_with_slips_end_in_a_measured_file(run):
    votes, truth = label_crowd(np.random.default_rng(5), 300)
    truth.index, votes["item"] = truth.index.map("{:04d}".format), votes.item.map("{:04d}".format)
    done = run("select labels v.csv -k 30 --sheet r1.xlsx", v_csv=votes.assign(text="=photo " + votes.item))

    book = openpyxl.load_workbook("r1.xlsx")
    first = [row[0].value for row in book.active["2:31"]]
    for row, value in zip(book.active["2:31"], [None, "cannot tell", "dgo", *truth[first[3:]]], strict=True):
        row[2].value = value
    book.save("r1.xlsx")
    assert "the nearest is 'dog'" in run(suggested(done)).err
    assert "not a blank sheet" in run("select labels v.csv -k 30 --sheet r1.xlsx").error

    run("select labels v.csv --known r1.xlsx -k 30 --sheet r2.csv")
    second = pd.read_csv("r2.csv", dtype=str)
    second["value"] = ["unsure", "N/A", *truth[second.item[2:]].str.upper()]
    second.assign(note="seen").sort_values("item").to_csv("r2.csv", sep=";", index=False)

    done = run("select labels v.csv --known r1.xlsx --known r2.csv -k 30 --sheet r3.json")
    tasks = json.loads(Path("r3.json").read_text())
    third, real = [task["data"]["item"] for task in tasks], Path(__file__).parents[1] / "io/returned/class.json"
    for task, item in zip(tasks, third, strict=True):
        task["annotations"] = json.loads(real.read_text())[0]["annotations"]
        task["annotations"][0]["result"][0]["value"]["choices"] = [truth[item]]
    tasks[0]["annotations"][0]["was_cancelled"] = True
    Path("r3-export.json").write_text(json.dumps(tasks))
    assert (len({*first, *second.item, *third}), tasks[0]["data"]["round"]) == (90, 3)

    done = run(suggested(run(suggested(done))))
    delivered = pd.read_excel("delivered.xlsx", dtype={"item": str}).set_index("item")
    assert "Read 85 true values, 2 pending, 3 'cannot tell'." in done.err
    assert (delivered.text == "=photo " + delivered.index).all()
    assert set(delivered.query("source == 'expert'").index) == {*first[2:], *second.item[2:], *third[1:]}
    assert delivered.query("estimate not in ['cat', 'dog', 'fox']").index.tolist() == [first[2]]
    low, high = map(float, re.search(r"interval ([\d.]+)% to ([\d.]+)%", done.err).groups())
    assert low < 100 * (delivered.estimate == truth).mean() < high < low + 25


@pytest.mark.parametrize(
    ("inputs", "table", "value"),
    [
        ("ratings t.csv --log --missing 0", VOTES.assign(answer=VOTES.index % 7), "3"),
        ("graph t.csv --classes a,b,c", communities(np.random.default_rng(0), 30)[0], "a"),
        (
            "sensors t.csv --kernel matern32 --range 2",
            pd.DataFrame({"site": list("abcdefgh"), "x": range(8), "y": 0}),
            "20",
        ),
        ("predictions t.csv --figure accuracy --of a", pd.DataFrame({"a": TRUTH, "b": TRUTH[::-1].array}), "cat"),
        ("features t.csv --numeric --formula x", pd.DataFrame({"x": np.arange(9) ** 2}), "1"),
        ("covariance t.csv", pd.DataFrame(np.eye(8) + 1, columns=list("abcdefgh")), "1"),
    ],
)
def test_each_command_ends_with_one_that_runs(run, inputs, table, value):
    done = run(suggested(run(f"select {inputs} -k 3 --no-exchange", t_csv=table)))
    sheet = pd.read_excel("round-1.xlsx", dtype=str)
    write_table(sheet.assign(value=value), Path("round-1.xlsx"))
    for _ in range(3):
        if not Path("round-2.xlsx").exists():
            done = run(suggested(done))
    assert set(pd.read_excel("round-2.xlsx", dtype=str).item).isdisjoint(sheet.item)


def test_a_terminal_gets_words_and_a_pipe_its_columns(run, monkeypatch):
    assert list(run("predict labels v.csv", v_csv=VOTES).table)[:4] == ["item", "estimate", "probability", "known"]
    share = run("select labels v.csv -k 2").table.error_after[0]
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = run("select labels v.csv -k 2").out
    assert all(part in shown for part in ("(share wrong)", "90% range", f"{share:.1%}"))
    assert "error_after" not in shown


@pytest.mark.parametrize("model", ["gaussian", "potts"])
@pytest.mark.parametrize("slip", ["gren", "red?", "-", "cannot tel"])
def test_a_graph_with_no_declared_classes_survives_a_slip(run, model, slip):
    edges, command = communities(np.random.default_rng(0), 30, inside=0.7)[0], f"graph e.csv --model {model}"
    run(f"select {command} -k 3 --sheet s.xlsx", e_csv=edges)
    book = openpyxl.load_workbook("s.xlsx")
    assert [cell.value for cell in book["Choices"]["A"]] == ["cannot tell"]
    assert not book.active.data_validations.dataValidation[0].showErrorMessage
    done = run(
        f"predict {command} --known k.csv",
        k_csv=f"item,value\n0,red\n3,red\n1,green\n4,green\n6,red\n7,green\n2,{slip}\n",
    )
    assert set(done.table.query("item != '2'").estimate) == {"red", "green"}
    assert (repr(slip) if slip != "cannot tel" else "1 'cannot tell'") in done.err


def test_the_next_round_keeps_the_size_and_the_columns_of_the_last(run):
    items = pd.DataFrame({"item": range(40), "group": np.arange(40) // 5, "text": "shown", "guess": "withheld"})
    done = run("select labels v.csv --items i.csv -k 2 --sheet s.csv --show text", v_csv=VOTES, i_csv=items)
    pd.read_csv("s.csv").assign(value="cat").to_csv("s.csv", index=False)
    run(suggested(run(suggested(run(suggested(done))))))
    assert (len(sheet := pd.read_csv("round-2.csv")), "guess" in sheet) == (10, False)
    assert "a table of estimates" in run("predict labels v.csv --known delivered.xlsx").error


def test_the_next_command_fits_what_was_done(run):
    history = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)).cumsum(axis=1), columns=list("abcd"))
    files = {"h_csv": history.rename_axis("day").reset_index()}
    done = run("select sensors h.csv -k 2", **files)
    kept = files["h_csv"][["day", *done.table["item"]]]
    assert run(done.err.splitlines()[-1].split()[1:], readings_csv=kept).table.shape == (60, 5)
    replayed = run("backtest sensors h.csv --truth h.csv -k 1 --criterion max-variance")
    assert " ".join(suggested(replayed)) == "select sensors h.csv -k 1 --criterion max-variance"


@pytest.mark.parametrize("suffix", ["json", "xlsx"])
def test_a_mean_with_gaps_has_no_limits_and_its_sentence_says_what_it_assumes(run, suffix):
    scores = pd.DataFrame({"score": np.random.default_rng(0).normal(size=300)})
    run("select predictions t.csv --figure mean -k 40 --sheet s.csv", t_csv=scores)
    sheet = pd.read_csv("s.csv").assign(value=lambda rows: np.sin(rows.item))
    done = run(f"estimate predictions t.csv --figure mean --known k.csv -o e.{suffix}", k_csv=sheet.drop([3, 8]))
    assert "The mean, if the gaps are random, is" in done.err
    found = pd.read_excel("e.xlsx") if suffix == "xlsx" else pd.DataFrame(json.loads(Path("e.json").read_text()))
    assert (found.high.isna().tolist(), found.group[1]) == ([True, False], "(if gaps are random)")
