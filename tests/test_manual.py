"""Every example in the manual runs, in the order written, and the README's output is the real one."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from asknext.cli.app import KINDS
from asknext.cli.verbs import VERBS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STYLES = re.compile(r"\x1b\[[0-9;]*m")


@pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(run, page):
    shutil.copytree(ROOT / "examples", "examples")
    runpy.run_path("examples/simulate.py")
    text, names = page.read_text(), {}
    for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else []:
            if line.startswith("asknext "):
                done = run(shlex.split(line, comments=True)[1:])
                assert done.status == 0, (line, done.err)
    for link in re.findall(r"\]\(([^):#]+)[^):]*\)", text):
        assert (page.parent / link).exists(), link


def test_the_readme_shows_the_demos_output(run, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    done = run("select ratings examples/polls_2016/answers.csv -k 5")
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert " ".join(STYLES.sub("", done.out).split()) in readme
    assert done.err.splitlines()[2] in readme


@pytest.mark.parametrize("name", ["sensors", "markov", "draws"])
def test_worked_examples_show_their_real_output(run, monkeypatch, name):
    runpy.run_path(str(ROOT / "examples/simulate.py"))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    command, shown = re.search(
        r"(?s)asknext ([^\n]*)\n```\s+```text\n(.*?)```", (ROOT / f"docs/{name}.md").read_text()
    ).groups()
    done = run(command)
    real = " ".join((STYLES.sub("", done.out) + done.err).split())
    assert all(" ".join(line.split()) in real for line in shown.splitlines())


def test_the_manual_names_every_option(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    manual = " ".join(page.read_text() for page in PAGES)
    for command in "rows", "reproduce", *(f"{verb} {kind}" for verb in VERBS for kind in KINDS):
        options = set(re.findall(r"--[a-z][a-z-]+", STYLES.sub("", run(f"{command} --help").out)))
        assert len(options) > 3
        assert not {option for option in options if option not in manual}


def test_the_page_on_predictions_shows_its_real_output(run, monkeypatch):
    runpy.run_path(str(ROOT / "examples/simulate.py"))
    page = (ROOT / "docs/predictions.md").read_text()
    select, estimate = (re.search(rf"(?m)^asknext ({verb} .*)", page)[1] for verb in ("select", "estimate"))
    run(select)
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], {})
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    done = run(estimate)
    assert " ".join([*STYLES.sub("", done.out).split(), done.err.splitlines()[-3]]) in " ".join(page.split())
