"""Reports, in a real browser."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from oracles import numeric_crowd
from playwright.sync_api import sync_playwright

HOSTILE = "<script>document.title='owned'</script>$x_$"


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on the PATH")
def test_reports_in_a_browser(run):
    table, truth = numeric_crowd(np.random.default_rng(3))
    files = {
        "a_csv": table.replace("q0", HOSTILE),
        "t_csv": truth.rename({"q0": HOSTILE}).rename("truth").reset_index(),
    }
    commands = {
        "select": "select ratings a.csv -k 12",
        "predict": "predict ratings a.csv",
        "backtest": "backtest ratings a.csv --truth t.csv -k 3 --repeats 2",
        "rows": "rows a.csv -k 48 --components 2",
    }
    for name, command in commands.items():
        assert run(f"{command} --report {name}.html", **files).status == 0
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        for name, command in commands.items():
            page.goto(Path(f"{name}.html").resolve().as_uri())
            assert page.evaluate(
                "document.images.length && [...document.images].every(image => image.naturalWidth > 500)"
            )
            assert page.title() != "owned"
            assert command in page.inner_text("pre")
            assert name == "backtest" or HOSTILE in page.inner_text("table")
        page.goto(Path("select.html").resolve().as_uri())
        page.fill("#budget", "2")
        assert re.fullmatch(r"The first 2 true values .*, between [\d.]+ and [\d.]+", page.inner_text("#bought"))
        assert page.locator("tr.beyond").count() == 10
    assert all(url.startswith(("file:", "data:")) for url in requests)
