"""The command that a run ends by suggesting."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd

from asknext.selection import verdict

RNG = np.random.default_rng(0)
TRUTH = pd.Series(RNG.choice(["cat", "dog"], 2000), name="value").rename_axis("item")
OUTPUTS = pd.DataFrame({"model": TRUTH.mask(RNG.random(2000) < 0.3, "cat"), "text": "shown", "private": "withheld"})
POINTS = pd.DataFrame({"x": (TRUTH == "cat") + RNG.normal(0, 0.5, 2000), "y": RNG.normal(size=2000)})[:300]


def suggested(done):
    assert done.status == 0, done.err
    return " ".join(shlex.split(done.err.splitlines()[-1])[1:])


def filled(name, truth=TRUTH):
    sheet = pd.read_csv(name)
    sheet.assign(value=truth[sheet.item].array).to_csv(name, index=False)
    return sheet


def test_a_measurement_keeps_its_options_and_its_next_round_halves_the_margin(run):
    inputs = "predictions t.csv --figure accuracy --of model"
    first = run(f"select {inputs} -k 60 --sheet s.csv --show text --seed 3 --report a-2024.html", t_csv=OUTPUTS)
    assert "from the top" in first.err
    filled("s.csv")
    measured = run(suggested(first))
    before = measured.table.iloc[0]
    command = suggested(measured)
    assert command == (
        f"select {inputs} -k {before.to_halve:.0f} --sheet round-2.csv --show text --known s.csv --seed 3 "
        "--report a-2024-3.html"
    )
    second = run(command)
    assert "private" not in filled("round-2.csv")
    after = run(suggested(second)).table.iloc[0]
    assert (after.high - after.low) / (before.high - before.low) == pytest.approx(0.5, abs=0.1)
    assert len(list(Path().glob("*.html"))) == 4


def test_a_delivered_table_is_measured_further_by_random_picks_alone(run):
    run("select features t.csv -k 30 --audit 20 --sheet s.csv", t_csv=POINTS)
    filled("s.csv")
    measured = run("estimate features t.csv --known s.csv")
    assert run(suggested(measured)).table.reason.tolist() == ["audit"] * int(measured.table.to_halve[0])


@pytest.mark.parametrize(
    ("kind", "asked", "kept"),
    [
        ("features", "-k 12 --audit 5", "-k 12 --audit 5"),
        ("features", "-k 12", "-k 12"),
        ("labels", "-k 12 --audit 0", "-k 12 --audit 0"),
        ("labels", "-k 12", "-k 12"),
    ],
)
def test_the_next_round_is_audited_as_the_last_was(run, kind, asked, kept):
    table, truth = (POINTS, TRUTH) if kind == "features" else label_crowd(np.random.default_rng(0), 40)
    run(f"select {kind} t.csv {asked} --sheet s.csv", t_csv=table)
    filled("s.csv", truth)
    done = run(f"predict {kind} t.csv --known s.csv -o all.csv")
    assert suggested(done) == f"select {kind} t.csv {kept} --sheet round-2.csv --known s.csv"


def test_a_search_keeps_the_columns_that_are_shown(run):
    inputs = "features t.csv --find cat --known k.csv --show y"
    files = {"t_csv": POINTS, "k_csv": TRUTH[:20].reset_index()}
    assert all("--show y" in suggested(run(f"{verb} {inputs}", **files)) for verb in ("predict", "estimate"))


def test_a_plan_without_a_sheet_is_suggested_again_whole(run):
    options = "--budget 4 --criterion max-variance --no-exchange"
    done = run(f"select features ./-t.csv {options} --threads 1", **{"-t_csv": POINTS})
    assert suggested(done) == f"select features ./-t.csv {options} --sheet round-1.xlsx --threads 1"


def test_picks_that_did_worse_than_random_ones_are_not_suggested(run):
    # The matrix says that the first item tells all about the others, and its true value is wildly misleading.
    covariance = pd.DataFrame(np.outer(*[np.r_[1, np.full(59, 0.3)]] * 2) + np.diag(np.r_[0, np.ones(59)]))
    files = {"c_csv": covariance.add_prefix("v"), "t_csv": "item,value\n" + "".join(f"v{n},0\n" for n in range(1, 60))}
    files["t_csv"] += "v0,400\n"
    done = run("backtest covariance c.csv --truth t.csv -k 1 --criterion best-linear", **files)
    assert "Worse than random picks" in done.err
    assert suggested(done) == "select covariance c.csv -k 1 --criterion random --sheet round-1.xlsx"


@pytest.mark.parametrize(
    ("limit", "expected"),
    [("-k 5", "-k 5 --audit 5 --sheet round-1.xlsx --find cat"), ("--budget 5", "--criterion random")],
)
def test_a_search_that_did_worse_goes_on_at_random(run, monkeypatch, limit, expected):
    monkeypatch.setattr(verdict, "of_search", lambda *_: verdict.Verdict("Worse than random order", "", ""))
    files = {"t_csv": POINTS[:40], "v_csv": TRUTH[:40].reset_index()}
    command = suggested(run(f"backtest features t.csv --find cat --truth v.csv {limit} --repeats 2", **files))
    assert expected in command
    assert len(run(command).table) == 5


def test_too_few_repeats_are_followed_by_enough(run):
    places = pd.DataFrame({"x": np.sqrt(np.arange(60))})
    files = {"t_csv": places, "v_csv": np.sin(places.x).rename("value").rename_axis("item").reset_index()}
    done = run("backtest features t.csv --numeric --truth v.csv -k 10 --repeats 2", **files)
    assert "Too few" in done.err
    assert suggested(done) == "backtest features t.csv --numeric --truth v.csv -k 10"


def test_a_plain_run_ends_with_its_answer_and_the_next_step(run, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    plain = run("select features t.csv -k 8 --audit 2", t_csv=POINTS)
    verbose = run("select features t.csv -k 8 --audit 2 --verbose")
    for done in plain, verbose:
        assert [line.split()[0] for line in done.err.splitlines()[-3:]] == ["Getting", "Next,", "asknext"]
    for words in "Criterion: best-linear", "Solver: dense", "The error is", "Assumed: Rows", "Brier", "--verbose":
        assert (words in plain.out + plain.err, words in verbose.out + verbose.err) == (False, True), words
    replayed = run("backtest features t.csv --truth v.csv -k 2 --repeats 2", v_csv=TRUTH[:300].reset_index())
    assert "best-linear" not in replayed.out + replayed.err


@pytest.mark.parametrize(("shown", "kept"), [("model,text", {"text"}), ("model", {"text", "private"})])
def test_a_prediction_in_a_delivered_table_does_not_reach_the_next_sheet(run, shown, kept):
    done = run(f"predict predictions t.csv --figure accuracy --of model --show {shown} -o all.csv", t_csv=OUTPUTS)
    run(suggested(done))
    assert {*pd.read_excel("round-1.xlsx")} & {*OUTPUTS} == kept


@pytest.mark.parametrize(
    ("terms", "first", "second"),
    [
        ({"group": np.arange(300) // 5}, "--find cat -k 3", "-k 3"),
        ({"cost": 1 + np.arange(300) % 3}, "-k 12 --audit 6", "-k 12 --audit 6"),
    ],
)
def test_the_next_round_suits_groups_and_costs(run, terms, first, second):
    items = pd.DataFrame(terms).reset_index(names="item")
    done = run(f"select features t.csv --items i.csv {first} --sheet s.csv", t_csv=POINTS, i_csv=items)
    filled("s.csv")
    command = suggested(run(f"{suggested(done)} -o out.csv"))
    assert f"t.csv {second} --sheet" in command
    assert len(run(command).table)


@pytest.mark.parametrize(("known", "k"), [(1, 20), (290, 10)])
def test_values_from_no_plan_are_no_round(run, known, k):
    files = {"t_csv": POINTS, "k_csv": TRUTH[:known].reset_index(), "i_csv": "item,cost\n1,10\n"}
    assert f"t.csv -k {k} --sheet" in suggested(
        run("predict features t.csv --known k.csv --items i.csv -o o.csv", **files)
    )
