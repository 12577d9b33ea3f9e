"""Take the manual's pictures of a report and of the page of `label`. It needs Chromium on the PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
ASKNEXT, ANSWERS = [sys.executable, "-m", "asknext"], 120


def of_report(page, folder):
    for command in "example polls", "select ratings polls.csv -k 20 --report plan.html":
        subprocess.run([*ASKNEXT, *command.split()], cwd=folder, check=True, capture_output=True)
    page.set_viewport_size({"width": 900, "height": 1240})
    page.goto(f"{(folder / 'plan.html').as_uri()}#stop-8")
    page.screenshot(path=ROOT / "docs/figures/report.png")


def of_label(page, folder):
    """The data's own labels stand in for the user."""
    subprocess.run([*ASKNEXT, "example", "messages"], cwd=folder, check=True, capture_output=True)
    truth = pd.read_csv(folder / "messages-truth.csv", index_col="item").value
    command = ["label", "features", "messages.csv", "--classes", "intents.csv", "--sheet", "mine.csv", "--no-browser"]
    page.set_viewport_size({"width": 1200, "height": 680})
    with subprocess.Popen([*ASKNEXT, *command], cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().strip())
            for count in range(ANSWERS):
                expect(page.locator("#tally")).to_contain_text(f"{count} answered", timeout=120_000)
                page.wait_for_selector("#work[aria-busy=false]")
                page.keyboard.type(truth[page.inner_text("#item h2")] + "\n")
            expect(page.locator("#asof")).to_have_text(f"As of {ANSWERS} answers.", timeout=120_000)
            page.screenshot(path=ROOT / "docs/figures/label.png")
        finally:
            server.terminate()


with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for take in of_report, of_label:
        take(browser.new_page(), Path(scratch))
