"""Every example in the manual runs, in the order written, and the output shown is the real one."""

import re
from pathlib import Path

import pytest
from pages import PAGES, ROOT, STYLES, agrees, run_page

from asknext.cli.app import COMMANDS, KINDS
from asknext.cli.verbs import VERBS

# Their pictures come from long runs, or from a browser.
DRAWN_ELSEWHERE = "benchmarks.md", "papers.md", "report.md"
# A quantised encoder gives other picks on another processor. The tests of texts bound these figures instead.
ENCODED = ("label-texts.md",)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_what_its_examples_give(page, tmp_path, monkeypatch, request):
    if page.name in ENCODED:
        request.getfixturevalue("real_encoder")
    monkeypatch.chdir(tmp_path)
    text, outputs = page.read_text("utf-8"), run_page(page)
    for _, shown, real in outputs:
        assert shown and agrees(shown, real, numbers=page.name not in ENCODED), (
            f"run make manual; the output is now\n{real}"
        )
    for figure in re.findall(r"\*\*([\d.,]+%?)\*\*", text):
        assert any(figure in each.shown.split() for each in outputs), f"{figure} is not in the page's output"
    if page.name not in DRAWN_ELSEWHERE:
        shown = set(re.findall(r"figures/([\w-]+\.png)\)", text))
        assert {each.name for each in Path().glob("*.png")} == shown - {"label.png"}
    for link in re.findall(r"\]\(([^):#]+)[^):]*\)", text):
        assert (page.parent / link).exists(), link


def test_a_stale_output_or_a_failing_command_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (page := tmp_path / "tutorials/page.md").parent.mkdir()
    page.write_text("```python\nprint(6 * 7)\n```\n\n```text\n41\n```\n")
    assert [each[1:] for each in run_page(page)] == [("41\n", "42\n")]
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


def test_every_kind_has_a_page_with_output():
    table = (ROOT / "README.md").read_text("utf-8")
    for kind in KINDS:
        page = re.search(rf"(?m)^\|.*\| .*`{kind}`.* \| \[.*\((docs/\w+\.md)\) \|$", table)[1]
        assert "```\n\n```text\n" in (ROOT / page).read_text("utf-8"), kind


def test_the_manual_names_every_option(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    for command in *COMMANDS, *(f"{verb} {kind}" for verb in VERBS for kind in KINDS):
        options = set(re.findall(r"--[a-z][a-z-]+", STYLES.sub("", run(f"{command} --help").out)))
        assert len(options) > 1
        assert not {option for option in options if option not in manual}
