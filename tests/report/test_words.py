"""What a page says. These tests read its text, and need no browser."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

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
