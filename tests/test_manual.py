"""Every example in the manual runs, in the order written, and the output shown is the real one."""

import re
from pathlib import Path

import pytest
from pages import PAGES, ROOT, STYLES, agrees, run_page

from asknext.cli.app import COMMANDS, KINDS
from asknext.cli.verbs import VERBS
from asknext.examples.sets import EXAMPLES

# Their pictures come from long runs, or from a browser.
DRAWN_ELSEWHERE = "benchmarks.md", "papers.md", "report.md"
# A quantised encoder gives other picks on another processor. The tests of texts bound these figures instead.
ENCODED, TEXTS = ("README.md", "label-texts.md"), "messages.csv"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_what_its_examples_give(page, tmp_path, monkeypatch, request):
    if page.name in ENCODED:
        request.getfixturevalue("real_encoder")
    monkeypatch.chdir(tmp_path)
    text, outputs = page.read_text("utf-8"), run_page(page)
    for _, shown, real, code in outputs:
        assert shown and agrees(shown, real, numbers=TEXTS not in code), f"run make manual; the output is now\n{real}"
    if page.name not in DRAWN_ELSEWHERE:
        shown = set(re.findall(r"figures/([\w-]+\.png)\)", text))
        assert {each.name for each in Path().glob("*.png")} == shown - {"label.png"}
    for link in re.findall(r"\]\(([^):#]+)[^):]*\)", text):
        assert (page.parent / link).exists(), link


def test_a_stale_output_or_a_failing_command_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (page := tmp_path / "tutorials/page.md").parent.mkdir()
    page.write_text("```python\nprint(6 * 7)\n```\n\n```text\n41\n```\n")
    assert [each[1:3] for each in run_page(page)] == [("41\n", "42\n")]
    page.write_text("```sh\nasknext select labels votes.csv -k 1\n```\n")
    with pytest.raises(RuntimeError, match="No such file"):
        run_page(page)


@pytest.mark.parametrize(
    ("shown", "real", "same"),
    [
        ("from 9.45 to 27.6%.", "from 9.46 to  27.5%.", True),
        ("───\n1,107", "────\n1,108", True),
        ("from 9.45", "from 9.47", False),
        ("rose to 9.45", "fell to 9.45", False),
        ("-0.5", "0.5", False),
        ("5 picks", "6 picks", False),
        ("scan-1344", "scan-1345", False),
        ("1 2", "1 2 3", False),
    ],
)
def test_only_last_digits_may_differ(shown, real, same):
    assert agrees(shown, real) == same


def test_the_front_page_leads_to_every_kind_and_the_manual_runs_every_example():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Which command do I want?")[2].partition("\n## ")[0]
    assert not [kind for kind in KINDS if not re.search(rf"`(select )?{kind}\b", table)]
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    assert set(re.findall(r"(?m)^asknext example (\w+)$", manual)) == set(EXAMPLES)


def test_the_manual_names_every_option(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    for command in *COMMANDS, *(f"{verb} {kind}" for verb in VERBS for kind in KINDS):
        options = set(re.findall(r"--[a-z][a-z-]+", STYLES.sub("", run(f"{command} --help").out)))
        assert len(options) > 1
        assert not {option for option in options if option not in manual}
