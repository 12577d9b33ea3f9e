"""What a long run shows."""

import io
import re
import threading
import time
from concurrent.futures import CancelledError

import numpy as np
import pytest
from oracles import random_covariance, sensor_field

from asknext import GaussianField, Sensors, backtest, select
from asknext.cli import bars
from asknext.cli.terminal import progress_bars
from asknext.support.runtime import in_parallel, progress, reporter


@pytest.fixture
def reported():
    """The description of each step that has been taken."""
    seen = []
    token = reporter.set(lambda steps, description, _: (seen.append(description) or step for step in steps))
    yield seen
    reporter.reset(token)


def test_a_target_shows_each_pick_and_the_error_so_far(reported):
    model = GaussianField.from_covariance(random_covariance(40, np.random.default_rng(0)))
    after_eight, target = (select(model, k).error_after for k in (8, 12))
    reported.clear()
    assert len(select(model, target_error=1.0001 * target)) == 12
    assert reported[:16] == ["Picking"] * 8 + [f"Picking on from 8, which leave an error of {after_eight:.3g}"] * 8


def test_a_backtest_moves_within_its_first_repeat(reported):
    history = sensor_field(np.random.default_rng(0), 120, 8)[0]
    backtest(Sensors(history[:80]), history[80:], 3, repeats=2)
    first, second = (at for at, description in enumerate(reported) if description == "Random picks")
    assert reported[first:second].count("Scoring") >= 4


def test_threads_report_too(reported):
    assert in_parallel(lambda count: sum(progress(range(count), "Inner")), [3, 4], "Outer") == [3, 6]
    assert sorted(reported) == ["Inner"] * 7 + ["Outer"] * 2


def test_a_failure_stops_the_loops_of_the_other_threads(monkeypatch):
    started, ended = threading.Event(), threading.Event()

    def work(task):
        if task == "interrupted":
            started.wait()
            raise KeyboardInterrupt
        try:
            for _ in progress(range(3000), "Sampling"):
                started.set()
                time.sleep(0.01)
        except CancelledError:
            ended.set()

    monkeypatch.setattr("asknext.support.runtime.thread_count", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        in_parallel(work, ["interrupted", "long"])
    assert ended.wait(40)


@pytest.mark.parametrize(("patience", "shown"), [(0, ["Working", "[b]Picking", "2 of 5"]), (1e9, [])])
def test_a_terminal_shows_a_clock_and_counts_for_what_lasts(monkeypatch, patience, shown):
    monkeypatch.setattr(bars, "PATIENCE", patience)
    monkeypatch.setattr("sys.stderr", screen := io.StringIO())
    monkeypatch.setattr(screen, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    with progress_bars():
        for step in progress(range(5), "[b]Picking"):
            if step == 2:
                reporter.get().__self__.live.refresh()
                text = screen.getvalue()
    assert [word for word in ("Working", "[b]Picking", "2 of 5") if word in text] == shown
    assert bool(re.search(r"0:00:\d\d", text)) == bool(shown)
