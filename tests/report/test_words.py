"""What a page says. These tests read its text, and need no browser."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd, numeric_crowd, sensor_field

pytestmark = pytest.mark.filterwarnings("always::asknext.AsknextWarning")
GRID = pd.DataFrame(np.indices((6, 6)).reshape(2, -1).T, columns=["x", "y"]).rename_axis("item").reset_index()
HEIGHTS = GRID[["item"]].assign(value=100 * GRID.x + GRID.y**2)
RING = pd.DataFrame({"source": np.arange(36), "target": (np.arange(36) + 1) % 36})


@pytest.fixture
def read(run):
    """The run, and its page's text with a bar between elements."""

    def read(command, **files):
        done = run(f"{command} --report page.html", **files)
        assert done.status == 0, done.err
        body = re.search(r"<main>.*</main>", Path("page.html").read_text(encoding="utf-8"), re.DOTALL)[0]
        return done, html.unescape(re.sub(r"(\s*<[^>]*>\s*)+", "|", body))

    return read


@pytest.mark.parametrize(
    ("kind", "unit"),
    [
        ("features t.csv --numeric", "standard deviations of the values"),
        ("graph e.csv --numeric", "standard deviations of the values"),
        ("sensors t.csv --kernel matern32 --range 3", "standard deviations of the values"),
        ("features t.csv --numeric --formula x+y", "multiples of a run's noise"),
    ],
)
def test_a_first_round_says_that_its_error_is_not_in_the_users_units(read, monkeypatch, kind, unit):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    done, text = read(f"select {kind} -k 5", t_csv=GRID, e_csv=RING, k_csv=HEIGHTS[::5], all_csv=HEIGHTS)
    assert f"It is in {unit}." in text
    assert f"({unit})" in done.out
    assert "your units" not in text + done.out
    assert "It is in your units." in read(f"select {kind} -k 5 --known k.csv")[1]
    done, text = read(f"backtest {kind} -k 5 --truth all.csv --repeats 2")
    assert "It is in your units." in text
    assert "the forecast was" not in text + done.err


def judged(run, figure):
    """Model a misses most foxes, which are in the south. Model b is a little worse everywhere."""
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.choice(["cat", "dog", "fox"], 900))
    a, b = truth.mask((truth == "fox") & (rng.random(900) < 0.7), "dog"), truth.mask(rng.random(900) < 0.4, "cat")
    table = pd.DataFrame({"item": truth.index, "a": a, "b": b, "zone": np.where(truth == "fox", "south", "north")})
    done = run(f"select predictions t.csv {figure} -k 200", t_csv=table)
    done.table.assign(value=truth[done.table.item.astype(int)].to_numpy()).to_csv("k.csv", index=False)
    return done


@pytest.mark.parametrize("figure", ["--figure recall --of a", "--figure accuracy --of a,b"])
def test_with_several_figures_the_lowest_and_highest_are_named(run, read, figure):
    planned = judged(run, figure)
    done, text = read(f"estimate predictions t.csv {figure} --known k.csv")
    ranked = done.table.sort_values("estimate", kind="stable")
    low, high = (f"{row.estimate:.1%} for {row.of}" for row in ranked.iloc[[0, -1]].itertuples())
    assert f"runs from {low} to {high}|" in text
    assert re.search(rf"runs from {low} \(90% .* to {high} \(90% ", done.err)
    assert f"the margin of error for {done.table.of[0]} " in planned.err


def test_the_whole_does_not_hide_a_group(run, read):
    judged(run, figure := "--figure accuracy --of a --by zone")
    done, text = read(f"estimate predictions t.csv {figure} --known k.csv")
    assert f"|The accuracy of a is {done.table.estimate[0]:.1%} over all the groups" in text
    worst = f"By group it runs from {done.table.estimate.min():.1%} for 'south'"
    assert worst in text
    assert worst in done.err


@pytest.mark.parametrize(
    "command",
    ["select {} -k 3", "select {} --close 3", "predict {}", "predict {} --readings r.csv", "predict {} --above 0"],
)
def test_a_table_has_each_sites_name_and_its_own_numbers_in_full(read, command):
    history = sensor_field(np.random.default_rng(0), 80)[0].rename_axis("day")
    at = np.arange(history.shape[1])
    sites = pd.DataFrame({"site": history.columns, "lon": -87.63089 + at / 1000, "lat": 41.88574 + at**2 / 1000}).round(
        5
    )
    sites = sites.assign(line=np.where(at % 2, "red", "blue"), side=np.where(at % 3, "east", "west"))
    sites = sites.assign(name=[f"Stop {n}" for n in at])
    files = {"h_csv": history.reset_index(), "r_csv": history.reset_index().iloc[:9, :4], "s_csv": sites}
    text = read(command.format("sensors h.csv --items s.csv"), **files)[1]
    assert len(re.findall(r"\|Stop \d+\|", text)) >= 3
    found = re.findall(r"\|Stop (\d+)\|(?:\w+\|)?(-[\d.]+)\|([\d.]+)\|", text)
    assert bool(found) == ("--close" not in command and "--readings" not in command)
    assert all(sites.loc[int(row), ["lon", "lat"]].tolist() == [float(lon), float(lat)] for row, lon, lat in found)


def test_costs_kept_rows_and_shown_columns_are_not_rounded(read, monkeypatch):
    table = GRID.assign(x=1000 + GRID.x / 8)
    assert (
        "|1,234.56|2,469.12|"
        in read("select features t.csv -k 2 --items i.csv", t_csv=table, i_csv=GRID[["item"]].assign(cost=1234.56))[1]
    )
    assert "|1000.125|" in read("rows t.csv -k 36 --criterion random")[1]
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "1000.125" in read("predict features t.csv --numeric --known k.csv --show x", k_csv=HEIGHTS[::5])[0].out


def test_a_maps_legend_has_a_unit_or_no_numbers(read):
    text = read("select features t.csv -k 3", t_csv=GRID, k_csv=HEIGHTS[::5])[1]
    assert "|Picked|Surest|Least sure|" in text
    text = read("select features t.csv --numeric --known k.csv -k 3")[1]
    assert re.search(
        r"typical miss \(standard deviation\), in your units, after the picks[^|]*\|Picked\|[\d.]+ to ", text
    )


def replays():
    rng = np.random.default_rng(0)
    (votes, classes), (ratings, values) = label_crowd(rng, 40), numeric_crowd(rng)[:2]
    sides = HEIGHTS.assign(value=np.where(GRID.x < 3, "west", "east"))
    return {
        "labels a.csv": {"a_csv": votes, "t_csv": classes.to_csv()},
        "ratings a.csv": {"a_csv": ratings, "t_csv": values.rename("value").rename_axis("item").to_csv()},
        "features a.csv": {"a_csv": GRID, "t_csv": sides},
        "features a.csv --numeric": {"a_csv": GRID, "t_csv": HEIGHTS},
        "features a.csv --numeric --formula x+y": {"a_csv": GRID, "t_csv": HEIGHTS},
        "graph a.csv": {"a_csv": RING, "t_csv": sides},
    }


@pytest.mark.parametrize("kind", replays())
def test_a_backtest_does_not_warn_that_no_true_value_is_known(read, kind):
    assert "|Warning.|" in read(f"select {kind} -k 4", **replays()[kind])[1]
    done, text = read(f"backtest {kind} -k 4 --truth t.csv --repeats 2")
    assert "warning" not in (done.err + text).lower()


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("select {} -k 4", "ratings a.csv"),
        ("select {} -k 4", "labels a.csv"),
        ("backtest {} -k 4 --truth t.csv --repeats 2", "ratings a.csv"),
        ("backtest {} -k 4 --truth t.csv --repeats 2", "labels a.csv"),
        ("rows a.csv -k 2 --columns x,y", "features a.csv"),
        ("rows a.csv -k 30 --columns x,y --components 1", "features a.csv"),
    ],
)
def test_a_page_needs_no_glossary(read, command, kind):
    text = read(command.format(kind), **replays()[kind])[1]
    assert not re.findall(r"laplace|best-linear|prior|herd|gaussian", text, re.IGNORECASE)


@pytest.mark.parametrize("figure", ["--figure accuracy --of a", "--figure recall --of a"])
def test_an_estimate_gives_the_command_that_halves_its_widest_margin(run, read, figure):
    judged(run, figure)
    done, text = read(f"estimate predictions t.csv {figure} --known k.csv")
    widest = (before := done.table).iloc[(before.high - before.low).argmax()]
    assert f"About {widest.to_halve:.0f} more would halve" in text
    command = re.search(
        rf"Halve the margin with about {widest.to_halve:.0f} more.*?\|asknext\|(.*?)\|The estimates", text
    )
    assert len(run(command[1].split("|")).table) == widest.to_halve


def test_closing_sites_of_a_kernel_with_no_scale_is_not_in_the_users_units(read):
    done, text = read("select sensors t.csv --kernel matern32 --range 3 --close 3", t_csv=GRID)
    assert set(re.findall(r"in (standard deviations|your units|the units)", text + done.err)) == {"standard deviations"}
