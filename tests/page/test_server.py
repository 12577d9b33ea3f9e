"""What `label` keeps, what it refuses and what it measures, without a browser."""

import errno
import io
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from asknext.examples.sets import EXAMPLES

ROWS = "features rows.csv --classes fox,cat,dog"
MINE = f"{ROWS} --sheet mine.csv"


def test_each_answer_is_on_disk_before_the_reply_and_a_kill_loses_none(run, connect, labelling, animals):
    command = [sys.executable, "-m", "asknext", "label", *MINE.split(), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            client = connect(process.stdout.readline().decode().strip())
            while "loading" in client.state:
                time.sleep(0.05)
            client.label(animals, 4)
            assert "has this sheet open" in run(f"label {MINE} --no-browser").error
        finally:
            process.kill()
    assert (sheet := pd.read_csv("mine.csv")).value.tolist() == [animals[item] for item in sheet["item"]]
    with labelling(MINE) as client:
        assert client.state["answered"] == len(sheet) == 4
        client.label(animals, 1)
    assert pd.read_csv("mine.csv")[:4].equals(sheet)
    assert not list(Path().glob("mine.old*"))


def test_a_full_disk_keeps_the_file_and_the_item(labelling, animals, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with labelling(MINE) as client:
        client.label(animals, 2)
        before, state = Path("mine.csv").read_bytes(), client.settled()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            assert "No space left" in client.answer("cat")["error"]
            assert client.request("undo", {"turn": state["turn"]}).status == 422
        assert (Path("mine.csv").read_bytes(), client.state) == (before, state)
        assert client.answer("dog")["answered"] == 3
    assert pd.read_csv("mine.csv").iloc[-1][["item", "value"]].tolist() == [state["item"]["position"], "dog"]


def test_two_tabs_cannot_answer_one_item_twice(labelling, animals):
    with labelling(MINE) as client:
        sent = {"turn": client.state["turn"], "position": client.item}
        assert [client.request("answer", sent | {"value": each}).status for each in ("cat", "dog")] == [200, 409]
        unasked = min(set(range(5)) - {sent["position"], client.item})
        assert "not recorded" in client.answer("cat", unasked)["error"]
    assert pd.read_csv("mine.csv").value.tolist() == ["cat"]


def test_undo_and_corrections_reach_the_sheet_and_an_empty_one_resumes(labelling, animals):
    with labelling(MINE) as client:
        first = client.item
        client.answer("cat"), client.answer(None), client.answer("dog", first)
        assert pd.read_csv("mine.csv").value.tolist() == ["dog", "cannot tell"]
        assert [each["value"] for each in client.get("answers")] == ["cannot tell", "dog"]
        assert [each["position"] for each in client.get("answers?words=DOG")] == [first]
        assert "not one of the 3 classes" in client.answer("bird")["error"]
        for _ in range(3):
            client.request("undo", {"turn": client.state["turn"]})
        assert (client.item, len(pd.read_csv("mine.csv"))) == (first, 0)
    with labelling(MINE) as client:
        assert client.item == first


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "tsv"])
def test_a_sheet_from_select_is_resumed_and_serves_as_known(run, labelling, animals, suffix):
    planned = run(f"select {ROWS} -k 6 --audit 3 --sheet mine.{suffix}").table["item"].astype(int)
    with labelling(f"{ROWS} --sheet mine.{suffix}") as client:
        client.label(animals, 7)
        assert set(planned) < {each["position"] for each in client.get("answers")}
    table = run(f"predict {ROWS} --known mine.{suffix}").table.query("known")
    assert table.estimate.tolist() == [animals[item] for item in table.index]
    assert (len(table), run(f"estimate {ROWS} --known mine.{suffix}").table.labels[0] >= 3) == (7, True)


def test_the_users_own_work_in_a_sheet_survives(run, labelling, animals):
    run(f"select {ROWS} -k 3 --sheet mine.xlsx")
    cells = (book := openpyxl.load_workbook("mine.xlsx")).active
    cells.cell(1, last := cells.max_column + 1, "remark"), cells.cell(3, last, "=ask Ann").__setattr__("data_type", "s")
    book.save("mine.xlsx")
    edited, other = Path("mine.xlsx").read_bytes(), "item,value\n0,cat\n"
    with labelling(f"{ROWS} --sheet mine.xlsx --known other.csv", other_csv=other) as client:
        client.label(animals, 4)
    sheet = pd.read_excel("mine.xlsx")
    assert (sheet.remark.fillna("").tolist(), 0 in set(sheet["item"])) == (["", "=ask Ann", "", ""], False)
    assert [path.read_bytes() for path in Path().glob("mine.old*")] == [edited]


def test_the_keys_keep_their_classes(labelling, animals):
    for _ in range(2):
        with labelling("features rows.csv --sheet open.csv") as client:
            for name in "zebra", "Ant", "ZEBRA ":
                client.answer(name)
            assert client.state["question"]["choices"] == ["zebra", "Ant"]
    with labelling("features rows.csv --sheet open.csv") as client:
        client.request("undo", {"turn": client.answer("zbera")["turn"]})
        assert client.state["question"]["choices"] == ["zebra", "Ant"]
    with labelling(MINE) as client:
        assert client.state["question"]["choices"] == ["fox", "cat", "dog"]


def test_a_column_of_ones_own_reasons_is_kept(labelling, animals):
    for _ in range(2):
        with labelling(
            MINE, **{} if Path("mine.csv").exists() else {"mine_csv": "item,value,reason\n1,cat,it purrs"}
        ) as client:
            client.label(animals, 1)
        assert pd.read_csv("mine.csv")["reason (yours)"].dropna().tolist() == ["it purrs"]


def test_a_search_counts_what_other_files_found_and_owns_up_to_the_untold(labelling, animals):
    known = pd.DataFrame({"item": range(119), "value": animals[:119]})
    with labelling(f"{MINE} --find cat --known known.csv", known_csv=known) as client:
        assert client.answer(None)["found"] == animals[:119].count("cat")
        assert client.settled()["progress"]["details"] == [
            "Every item has been checked.",
            "The count leaves out 1 item that could not be told, which may hold more.",
        ]


def test_nothing_gives_away_a_guess_or_a_draw_and_k_ends_the_work(run, labelling, animals):
    with labelling(f"{MINE} -k 41") as client:
        states = []
        for _ in range(41):
            states.append(client.settled())
            client.label(animals, 1)
        last = client.settled()
        table = pd.read_csv(io.BytesIO(client.request("downloads/labelled.csv", {}).data))
        assert b"The estimates" in client.request("downloads/report.html", {}).data
    assert not any(word in json.dumps([each["item"] for each in states]) for word in ("never", "audit", "cat", "stamp"))
    assert all(each["progress"] == states[30]["progress"] for each in states[30:40])
    assert (states[-1]["done"], last["done"]) == ("", "You have given the 41 answers that you planned.")
    measured = run(f"estimate {ROWS} --known mine.csv").table.iloc[0]
    assert last["progress"]["headline"] == f"Accuracy {measured.estimate:.1%}"
    assert f"{measured.low:.1%} to {measured.high:.1%}" in last["progress"]["details"][0]
    assert "another 50 answers" in last["progress"]["details"][-1]
    assert "<svg" in last["progress"]["picture"]
    assert table.estimate.equals(run(f"predict {ROWS} --known mine.csv").table.estimate)
    Path("new.csv").write_bytes(Path("rows.csv").read_bytes())
    assert run(last["command"]["line"].split()[1:]).status == 0


def test_a_target_error_ends_the_work(labelling):
    outputs, truth = EXAMPLES["classifier"].files().values()
    command = "predictions a.csv --figure accuracy --of model --sheet mine.csv --target-error 0.13"
    with labelling(command, a_csv=outputs[:300]) as client:
        while not client.settled()["done"]:
            client.label(truth.value.astype(str).tolist(), 10)
        state = client.settled()
        assert state["item"]["details"] == state["item"]["texts"] == []
    low, high = (float(each.strip("%")) for each in state["progress"]["details"][0].split()[2::2])
    assert (high - low) / 2 <= 13
    assert 10 <= state["answered"] <= 60


def test_a_search_says_when_it_is_safe_to_stop(run, labelling, animals):
    command = f"{ROWS} --find fox --target-recall 0.7"
    with labelling(f"{command} --sheet mine.csv") as client:
        while not (state := client.state)["done"]:
            assert state["caution"] == "It is not yet safe to stop."
            client.label(animals, 1)
    assert (state["found"], "safe to stop" in state["done"], state["answered"] < 90) == (
        (pd.read_csv("mine.csv").value == "fox").sum(),
        True,
        True,
    )
    assert "is shown" in run(f"estimate {command} --known mine.csv").err


@pytest.mark.parametrize(
    ("kind", "typed", "saved"),
    [
        ("ratings a.csv", "-1,5", -1.5),
        ("labels a.csv", "=2", "'=2"),
        ("labels a.csv --multi", ["2", "1"], "1+2"),
        ("graph edges.csv --numeric", "1e3", 1000),
    ],
)
def test_each_kind_takes_its_own_answers(run, labelling, kind, typed, saved):
    crowd = pd.DataFrame({"item": np.arange(24) // 3, "worker": np.arange(24) % 3, "answer": np.arange(24) % 5})
    with labelling(f"{kind} --sheet mine.csv", a_csv=crowd, edges_csv="source,target\na,b\nb,c\n") as client:
        assert "error" in client.answer(" ")
        assert client.answer(typed)["answered"] == 1
    assert pd.read_csv("mine.csv").value.tolist() == [saved]
    assert run(f"predict {kind} --known mine.csv").table.known.sum() == 1


def test_only_the_page_itself_gets_in(labelling, animals):
    with labelling(MINE) as client:
        sent, own = {"turn": 1, "position": client.item, "value": "cat"}, client.parts.netloc
        assert own.startswith("127.0.0.1:")
        refused = [
            client.request("/"),
            client.request("/wrong/state"),
            client.request("/wrong/answer", sent),
            client.request("state", Host="example.org"),
            client.request("state", Host="localhost.example.org"),
            client.request("answer", sent, Origin="http://example.org"),
            client.request("answer", sent, Origin="null"),
            client.request("answer", sent | {"value": "x" * 20_000}),
            client.request("answer", b"[" * 9000),
            client.request("answer", sent | {"position": "a"}),
            client.request("../rows.csv"),
            client.request("downloads/rows.csv", {}),
        ]
        assert [each.status for each in refused] == [404, 403, 403, 403, 403, 403, 403, 413, 400, 400, 404, 404]
        assert client.state["answered"] == 0
        assert client.request("answer", sent, Host="localhost:9", Origin="http://localhost:9").status == 200
        assert "default-src 'none'" in client.request("").headers["Content-Security-Policy"]


def test_only_the_images_that_the_table_names_are_served(labelling):
    Path("data/pictures").mkdir(parents=True)
    for name in "pictures/a.svg", "pictures/b.png", "secret.txt":
        Path("data", name).write_text(name)
    Path("data/t.csv").write_text("x,photo\n1,pictures\\a.svg\n2,secret.txt\n3,pictures/gone.png\n")
    with labelling("features data/t.csv --columns x --sheet mine.csv") as client:
        found = [client.request(f"images/{path}") for path in ("0/2", "0/1", "1/2", "2/2", "3/2", "0/9", "b.png")]
    assert [each.status for each in found] == [200, *[404] * 6]
    assert (found[0].data, found[0].headers["Content-Security-Policy"][:7]) == (b"pictures/a.svg", "sandbox")


def test_mistakes_are_named_and_leave_the_sheet_alone(run, animals):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "give another --port" in run(f"label {MINE} --no-browser --port {taken.getsockname()[1]}").error
    assert "this is an input" in run(f"label {ROWS} --sheet rows.csv").error
    assert "must end in" in run(f"label {ROWS} --sheet mine.json").error
    assert "buttons" in run(f"label {MINE} -o out.csv").error
    result = run(f"label {MINE} --no-browser", mine_csv=(text := "item,value\n0,bird\n"))
    assert (result.status, "'bird'" in result.err, Path("mine.csv").read_text()) == (2, True, text)
