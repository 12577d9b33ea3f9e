"""Excel cannot run here, so workbooks are held to the Office Open XML schema, as Microsoft's own SDK has it."""

import re
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openxml_audit import FileFormat, OpenXmlValidator, ValidationSeverity
from oracles import label_crowd

pytestmark = pytest.mark.filterwarnings("always::asknext.AsknextWarning")
SHEET = "xl/worksheets/sheet1.xml"


def faults(path):
    """By the first edition of ECMA-376, which every Excel reads. Warnings only concern how Excel saves it."""
    # The validator's parser forgives XML that is not well formed.
    with zipfile.ZipFile(path) as archive:
        try:
            for name in archive.namelist():
                ElementTree.fromstring(archive.read(name))
        except ElementTree.ParseError as error:
            return [f"{name}: {error}"]
    found = OpenXmlValidator(file_format=FileFormat.OFFICE_2007).validate(path).errors
    return [str(each) for each in found if each.severity is ValidationSeverity.ERROR]


def inputs():
    """Between them: an audit, classes, numbers, links that a small budget drops, odd texts, dates and gaps."""
    rng = np.random.default_rng(1)
    names = ["00129", "=1+1", "<b> & 東京 🦊", "https://example.org/a?b=1&c=2", "https://example.org/b", "last"]
    matrix = pd.DataFrame(np.diag(np.arange(6, 0, -1.0)), names, names)
    notes = pd.DataFrame({"item": names, "note": [" two\nlines ", None, *"abcd"], "size": [1.5, np.inf, None, 1, 2, 3]})
    pool = pd.DataFrame({"a": rng.normal(size=40), "day": pd.date_range("2026-01-01", periods=40), "tag": "=A1"})
    return {
        "select labels a.csv -k {}": {"a_csv": label_crowd(rng, 40)[0]},
        "select covariance c.csv --items i.csv -k {}": {"c_csv": matrix.to_csv(), "i_csv": notes},
        "rows t.parquet --columns a --criterion random -k {}": {"t_parquet": pool.to_parquet()},
    }


@pytest.fixture(params=["chromium", "firefox"])
def download(request):
    """What the button of page.html saves, at a stop of its slider."""
    if request.param == "firefox":
        firefox = request.getfixturevalue("firefox")
        yield lambda stop: shutil.copy(firefox.download(Path("page.html"), stop), "saved.xlsx")
        return
    page = request.getfixturevalue("browser").new_page()

    def download(stop):
        page.goto(Path("page.html").resolve().as_uri())
        page.fill("#budget", str(stop))
        with page.expect_download() as caught:
            page.click("#download")
        return shutil.copy(caught.value.path(), "saved.xlsx")

    yield download
    page.close()


def cells(path):
    """In any order of the rows."""
    rows = openpyxl.load_workbook(path).active.iter_rows()
    return sorted(repr([(cell.value, cell.hyperlink and cell.hyperlink.target) for cell in row]) for row in rows)


@pytest.mark.parametrize("command", inputs())
def test_a_download_is_valid_and_is_the_workbook_of_its_budget(run, download, command):
    assert run(f"{command.format(6)} --report page.html", **inputs()[command]).status == 0
    for stop in 1, 4, 6:
        saved = download(stop)
        assert faults(saved) == []
        assert len(cells(saved)) == 1 + stop
        if command.startswith("select"):
            assert run(f"{command.format(stop)} --sheet {stop}.xlsx").status == 0
            # Without an audit, a stamp is that of the whole plan.
            ours, direct = ([re.sub(r"'\w{40,}'", "", row) for row in cells(each)] for each in (saved, f"{stop}.xlsx"))
            assert ours == direct


@pytest.mark.parametrize("command", inputs())
def test_a_written_workbook_is_valid(run, command):
    sheet = " --sheet sheet.xlsx" * command.startswith("select")
    assert run(f"{command.format(6)} -o table.xlsx{sheet}", **inputs()[command]).status == 0
    assert [faults(each) for each in Path().glob("*.xlsx")] == [[]] * (1 + bool(sheet))


@pytest.mark.parametrize(
    ("sound", "broken"),
    [
        (r"(<autoFilter [^>]*>)(.*)(</worksheet>)", r"\2\1\3"),
        (r"<hyperlinks>.*</hyperlinks>", "<hyperlinks/>"),
        (r't="inlineStr"', 't="text"'),
        (r'<row r="2"', '<row r="two"'),
        (r"</sheetData>", ""),
    ],
)
def test_a_broken_workbook_is_caught(run, sound, broken):
    command = "select covariance c.csv --items i.csv -k {}"
    run(f"{command.format(6)} --sheet sheet.xlsx", **inputs()[command])
    with zipfile.ZipFile("sheet.xlsx") as whole, zipfile.ZipFile("broken.xlsx", "w") as damaged:
        for name in whole.namelist():
            text = whole.read(name).decode()
            damaged.writestr(name, re.sub(sound, broken, text, count=1) if name == SHEET else text)
    assert faults("sheet.xlsx") == []
    assert faults("broken.xlsx")
