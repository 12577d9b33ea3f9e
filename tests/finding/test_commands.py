"""Searches on the command line, and the RIS files of reference managers."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rispy

WORDS = ["bone", "skin", "lung", "liver", "brain", "blood", "sleep", "diet", "child", "water", "steel", "paper"]
RNG = np.random.default_rng(0)
WANTED = np.arange(60) % 6 == 0
TITLES = [" ".join(RNG.choice(WORDS, 5)) + " heart trial" * each for each in WANTED.tolist()]
RIS = "".join(
    f"TY  - JOUR\nAU  - Writer {at}\nT1  - {title}\nY1  - 2001///\nN2  - We studied {title}\nand it went well.\n"
    f"ZZ  - kept\nKW  - own\nER  - \n\n"
    for at, title in enumerate(TITLES)
)
CLASSES = "class,description\ninclude,heart trials\nexclude,\n"
SCREEN = "features papers.ris --classes classes.csv --encoder words --find include"
GRID = pd.DataFrame(np.indices((7, 7)).reshape(2, -1).T, columns=["x", "y"])
HILL = pd.DataFrame({"item": GRID.index, "value": 30 - (GRID.x - 4) ** 2 - (GRID.y - 2) ** 2})


def suggested(result):
    assert result.status == 0, result.err
    return shlex.split(result.err.splitlines()[-1])[1:]


def fill(name, values):
    sheet = pd.read_csv(name)
    sheet.assign(value=np.asarray(values)[sheet["item"]]).to_csv(name, index=False)


def test_a_review_follows_its_own_suggestions_to_a_file_of_decisions(run):
    command = f"select {SCREEN} --target-recall 0.8 -k 15 --sheet round-1.csv --report found.html".split()
    Path("papers.ris").write_text(RIS), Path("classes.csv").write_text(CLASSES)
    while command[0] == "select":
        estimate = suggested(run(command))
        fill(command[command.index("--sheet") + 1], np.where(WANTED, "include", "exclude"))
        command = suggested(result := run(estimate))
    assert "A recall of 80% is shown, so you can stop. 10 items are known to be 'include'." in result.err
    assert "Found so far" in Path(estimate[-1]).read_text("utf-8")
    assert (run(command).status, command[-3]) == (0, "decisions.ris")
    written = Path("decisions.ris").read_text("utf-8")
    assert ["asknext: include" in each["keywords"] for each in rispy.loads(written)] == WANTED.tolist()
    assert "".join(line for line in written.splitlines(True) if "asknext" not in line) == RIS

    again = run(f"predict {SCREEN} --known decisions.ris".replace("papers", "decisions") + " -o again.ris")
    assert "Features: 'title', 'abstract'." in again.err
    assert Path("again.ris").read_text("utf-8") == written


@pytest.mark.parametrize(
    "saved",
    [
        RIS.replace("\n", "\r\n").encode("utf-8-sig"),
        RIS.replace("\n", "\r").encode("utf-16"),
        (
            "Provider: a database\n\n" + RIS.replace("T1", "TI").replace("N2", "AB").replace("\nand", "\nAB  - and")
        ).encode(),
        RIS.replace("\nTY", "\n\ufeffTY").replace("ER  - \n", "ID  - 1\nER  -\n").encode(),
    ],
    ids=["windows", "utf-16", "other tags", "joined"],
)
def test_exports_as_they_are_saved_give_the_same_picks(run, saved):
    clean = run(f"select {SCREEN} -k 10 --sheet a.csv", papers_ris=RIS, classes_csv=CLASSES).table
    assert set(run(f"select {SCREEN} -k 10", papers_ris=saved).table["item"]) == set(clean["item"])
    assert WANTED[clean["item"].astype(int)].all()
    assert pd.read_csv("a.csv").iloc[0].abstract.endswith("heart trial and it went well.")


def test_wrong_labels_come_with_their_confusions(run):
    table = GRID.assign(label=np.where((GRID.x > 3) | (GRID.index == 8), "high", "low"))
    command = "features rows.csv --given label --find-errors"
    assert run(f"select {command} -k 1 --sheet s.csv --report s.html", rows_csv=table).table["item"].tolist() == ["8"]
    assert "label" not in pd.read_csv("s.csv")
    fill("s.csv", ["low"] * 49)
    result = run(f"predict {command} --known s.csv --confusions c.csv --show x --report p.html")
    assert result.table.loc[8, ["x", "estimate", "given", "p_given_wrong"]].tolist() == [1, "low", "high", 1]
    assert pd.read_csv("c.csv").query("known == 1")[["given", "true"]].to_numpy().tolist() == [["high", "low"]]
    assert "Which classes are confused" in Path("p.html").read_text("utf-8")


def test_the_best_setting_is_named_by_its_levels(run):
    command = "features grid.csv --numeric --highest --known some.csv"
    result = run(f"predict {command} --show all --report p.html", grid_csv=GRID, some_csv=HILL[::2])
    assert "The model recommends '30' (x 4, y 2), with a mean of" in result.err
    assert result.table.loc[0, ["item", "x", "y"]].tolist() == ["30", 4, 2]
    assert "best_after" in run(f"select {command} -k 3 --report s.html").table
    assert "The highest mean should be about" in Path("s.html").read_text("utf-8")


@pytest.mark.parametrize(
    "kind", ["features grid.csv --numeric --coordinates x,y", "sensors grid.csv --kernel gaussian --range 3"]
)
def test_a_limit_has_its_chances_on_a_map(run, kind):
    files = {"grid_csv": GRID.rename_axis("item").reset_index(), "some_csv": HILL[::3]}
    table = run(f"predict {kind} --below 22.5 --known some.csv --report p.html", **files).table
    assert ((table.p_below > 0.5) == (HILL.value < 22.5)).mean() > 0.9
    assert run(f"select {kind} --below 22.5 --known some.csv -k 3 --report s.html").status == 0
    for page in "p.html", "s.html":
        assert all(part in Path(page).read_text("utf-8") for part in ("hance of being below 22.5", "75% to 95%"))


def test_a_replay_is_headed_by_its_score(run):
    truth = HILL.assign(value=np.where(HILL.value > 27, "top", "rest"))
    result = run(
        "backtest features grid.csv --find top -k 12 --truth t.csv --report b.html", grid_csv=GRID, t_csv=truth
    )
    assert list(result.table) == ["criterion", "picks", "spent", "found", "found_sd", "forecast"]
    assert "Higher is better" in Path("b.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select ratings grid.csv -k 1 --find a", "--find makes no sense for ratings"),
        ("select graph grid.csv -k 1 --above 0", "it is for 'features', 'sensors'"),
        ("select features grid.csv -k 1 --highest", "add --numeric"),
        ("select features grid.csv -k 1 --numeric --find a", "--find is for classes"),
        ("select features grid.csv -k 1 --numeric --above 0 --below 1", "different goals"),
        ("select features grid.csv -k 1 --find-errors", "--given"),
        ("select features grid.csv --target-recall 0.9", "needs --find"),
        ("estimate features grid.csv --find a --target-recall 0.9 --level 0.95", "leave out --level"),
        ("predict features grid.csv -o a.ris", "RIS file's own records"),
        ("select features cut.ris -k 1", "2 records begin with 'TY  -', and 1 end"),
        ("select features cut.txt -k 1", "this is RIS"),
    ],
)
def test_a_mistake_is_named(run, command, message):
    assert message in run(command, grid_csv=GRID, cut_ris=RIS[:200], cut_txt=RIS).error


def test_the_help_lists_only_the_goals_that_suit_the_kind(run):
    listed = {kind: run(f"select {kind} --help").out for kind in ("ratings", "sensors")}
    assert ["--above" in each for each in listed.values()] == [False, True]


def test_known_papers_come_as_another_export(run):
    records = RIS.split("\n\n")
    files = {"papers_ris": RIS + records[6] + "\n", "classes_csv": CLASSES}
    result = run(f"predict {SCREEN} --known few.ris -o a.ris", few_ris=f"{records[6].upper()}\n{records[0]}\n", **files)
    assert "all 2 are taken to be 'include'" in result.err
    for command in f"predict {SCREEN} --known a.ris", f"predict {SCREEN}".replace("papers", "a"):
        assert run(command).table.query("known")["item"].tolist() == ["0", "6", "60"]
    assert (
        "record 1: no item has" in run(f"predict {SCREEN} --known b.ris", b_ris="TY  - JOUR\nTI  - x\nER  - \n").error
    )
    assert "no record has a decision" in run(f"predict {SCREEN} --known papers.ris").error
