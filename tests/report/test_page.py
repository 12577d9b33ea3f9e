"""Reports, in a real browser."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from oracles import label_crowd, numeric_crowd, sensor_field

from asknext.report.page import NEXT, SURE

pytestmark = pytest.mark.filterwarnings("always::asknext.AsknextWarning")
SCRIPT = "</script><script>document.title='owned'</script>"
URLS = [f"https://example.org/a/very/long/path/that/all/share/photo_{n}.jpg?size=large&token=abcdef" for n in (1, 2)]
NAMES = ["00129", "=1+1", SCRIPT, *URLS, *(f"東京都千代田区丸の内一丁目観測所第{n}号機の測定値" for n in (1, 2))]
# What a reader could not see: text that is small or off the screen, and the page's own overflow.
HIDDEN = """() => [...document.querySelectorAll("svg text, td, p, pre, html")].filter((node) => {
  const box = node.getBoundingClientRect(), wide = node.scrollWidth > innerWidth;
  return box.width && node.textContent && (wide || box.left < 0 || box.right > innerWidth || box.height < 12);
}).map((node) => node.outerHTML.slice(0, 99))"""
BOXES = """(nodes) => nodes.map((node) => node.getBBox()).map((b) => [b.x, b.y, b.x + b.width, b.y + b.height])"""
LINES_OF_A_WORD = """(cells) => cells.filter((cell) => /^\\S+$/.test(cell.textContent)).map((cell) => {
  const range = document.createRange();
  range.selectNodeContents(cell);
  return range.getClientRects().length;
})"""
COLOURS = """() => [...document.querySelectorAll("svg text:not(.rank), td, p, h2, dd, output, button")].map((node) => {
  const paint = (each) => getComputedStyle(each).backgroundColor;
  let behind = node;
  while (paint(behind) == "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  return [getComputedStyle(node)[node.tagName == "text" ? "fill" : "color"], paint(behind)];
})"""


def odd_names():
    """Independent items, picked in the order of NAMES, on a map."""
    matrix = pd.DataFrame(np.diag(np.arange(len(NAMES), 0, -1.0) ** 2), NAMES, NAMES)
    places = pd.DataFrame({"item": NAMES, "x": np.arange(len(NAMES)), "y": np.arange(len(NAMES)) % 3})
    return {"c_csv": matrix.to_csv(), "i_csv": places}


def answer(page, question):
    return page.locator(".answer", has_text=question)


def downloaded(page):
    with page.expect_download() as caught:
        page.press("#download", "Enter")
    caught.value.save_as(caught.value.suggested_filename)
    return caught.value.suggested_filename


def test_the_range_and_its_warning_are_on_the_first_screen(report):
    page = report("select ratings a.csv -k 5", a_csv=numeric_crowd(np.random.default_rng(3))[0])
    error, low, high = (f"{page.done.table[name].iloc[-1]:#.3g}" for name in ("error_after", "error_low", "error_high"))
    assert f"{error}, and nine times in ten between {low} and {high}" in answer(page, "does it buy").inner_text()
    warning = answer(page, SURE).locator(".warning", has_text="With no true value known").bounding_box()
    assert warning["y"] + warning["height"] < page.viewport_size["height"]


def test_everything_follows_the_slider_and_back_returns_to_it(report):
    page = report("select covariance c.csv --items i.csv -k 6", **odd_names())

    def agree(count):
        error = f"{page.done.table.error_after[count - 1]:#.3g}"
        assert page.input_value("#budget") == str(count)
        assert f"should be {error}" in answer(page, "does it buy").inner_text()
        assert page.locator("td.main:visible").all_inner_texts()[count - 1 :] == [error]
        assert page.text_content("text.value") == error
        assert page.get_attribute(".marker", "cx") == f"{round(100 * count / 6, 2):g}%"
        assert page.locator(".picked:visible").count() == page.locator("g:not(.beyond) > rect.first").count() == count
        # An item is in the palest shade once it is known, and the last is there from the start.
        assert page.locator("circle.s0").count() == count

    page.press("#budget", "Home")
    assert page.is_disabled("#download")
    for _ in range(2):
        page.press("#budget", "ArrowRight")
    agree(2)
    page.goto("about:blank")
    page.go_back()
    agree(2)
    page.reload()
    agree(2)
    page.press("#budget", "End")
    agree(6)


def test_every_pick_is_printed(report):
    page = report("select labels a.csv -k 500", a_csv=label_crowd(np.random.default_rng(0), 600)[0])
    assert "All 500 rows" in page.inner_text("#count")
    page.emulate_media(media="print")
    assert page.locator("td.name:visible").all_inner_texts() == page.done.table.item.tolist()
    # A box that scrolled would print as one page.
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) >= 500 / 50


def test_the_download_keeps_text_as_text(report, run):
    page = report("select covariance c.csv --items i.csv -k 7", **odd_names())
    assert page.title() != "owned"
    assert page.locator("td.name").all_inner_texts() == NAMES
    page.fill("#budget", "4")
    cells = [row[0] for row in openpyxl.load_workbook(downloaded(page)).active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES[:4]]
    assert [cell.hyperlink and cell.hyperlink.target for cell in cells] == [None, None, None, URLS[0]]
    filled = openpyxl.load_workbook("round-1.xlsx")
    for row in range(2, 6):
        filled.active.cell(row, 4).value = row
    filled.save("round-1.xlsx")
    assert run(page.inner_text("#next").split()[1:]).table.estimate.tolist() == [2, 3, 4, 5, 0, 0, 0]


def test_the_download_is_the_sheet_of_the_smaller_plan(report, run):
    page = report("select labels a.csv -k 30", a_csv=label_crowd(np.random.default_rng(1), 40)[0])
    changed = False
    for count in 5, 12, 30:
        page.fill("#budget", str(count))
        plan = run(f"select labels a.csv -k {count} --sheet direct.xlsx").table
        ours, direct = (
            pd.read_excel(name, index_col="item").sort_index() for name in (downloaded(page), "direct.xlsx")
        )
        pd.testing.assert_frame_equal(ours, direct)
        assert page.locator("td[data-label=Why]:visible").all_inner_texts() == plan.reason.tolist()
        changed |= not plan.reason.equals(page.done.table.reason[:count])
    assert changed, "no drawn item was chosen later, so the hard case was not tried"


def test_part_of_a_sample_still_measures(report, run):
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.integers(2, size=900))
    table = pd.DataFrame({name: truth ^ (rng.random(900) < 0.2) for name in ("a", "judge")}).rename_axis("item")
    page = report("select predictions t.csv --figure accuracy --of a -k 200", t_csv=table.reset_index())
    page.fill("#budget", "100")
    sheet = pd.read_excel(name := downloaded(page))
    sheet.assign(value=truth[sheet["item"]].to_numpy()).to_excel(name, index=False)
    found = (page := report(page.inner_text("#next").removeprefix("asknext "))).done.table.iloc[0]
    assert found.labels == 100
    assert found.low < (table.a == truth).mean() < found.high
    assert f"{found.estimate:.1%}, and nine times in ten between {found.low:.1%}" in page.inner_text(".headline")


def commands():
    rng = np.random.default_rng(2)
    crowd, truth = label_crowd(rng, 60)
    history = sensor_field(rng, 80)[0].set_axis(pd.date_range("2026-01-01", periods=80, name="day")).reset_index()
    table = pd.DataFrame(rng.normal(size=(80, 3)), columns=["east", URLS[0], NAMES[-1]])
    known = table.east[:20].rename("value").rename_axis("item").reset_index()
    return {
        "select covariance c.csv --items i.csv -k 7": odd_names(),
        "predict covariance c.csv --items i.csv": odd_names(),
        "backtest labels a.csv --truth t.csv -k 4 --repeats 3": {"a_csv": crowd, "t_csv": truth.to_csv()},
        "predict features t.csv --numeric --known k.csv": {"t_csv": table, "k_csv": known},
        "select sensors h.csv --close 3": {"h_csv": history},
        "predict sensors h.csv --readings r.csv": {"h_csv": history, "r_csv": history.iloc[:9, :4]},
        "rows t.csv -k 30 --components 1": {"t_csv": table},
    }


@pytest.mark.parametrize("command", commands())
def test_a_page_is_legible_on_a_phone_and_in_both_themes(report, command):
    page = report(command, **commands()[command])
    assert command in page.inner_text("#command")
    assert answer(page, NEXT).locator(".headline").inner_text()
    assert page.locator("svg.picture").count()
    for width in 1100, 720, 320:
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(HIDDEN) == []
    papers = set()
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        pairs = {tuple(map(luminance, pair)) for pair in page.evaluate(COLOURS)}
        assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in pairs) >= 4.5
        papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(papers) == 2


def luminance(colour):
    """As WCAG 2 defines it."""
    levels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
    return float(
        np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]
    )


def test_a_phone_keeps_names_distinct_and_each_error_beside_its_pick(report):
    page = report("select covariance c.csv --items i.csv -k 7", **odd_names())
    page.set_viewport_size({"width": 320, "height": 700})
    bars = page.locator("figure", has_text="contributes").locator("text:not(.end):visible")
    assert len(set(bars.evaluate_all("labels => labels.map((each) => each.lastChild.data)"))) == len(NAMES)
    for row in page.locator("tbody tr").all():
        name, error = (row.locator(cell).bounding_box() for cell in (".name", ".main"))
        assert name["y"] == pytest.approx(error["y"], abs=2)


def test_a_backtest_speaks_in_one_unit(report):
    command = "backtest labels a.csv --truth t.csv -k 4 --repeats 3"
    page = report(command, **commands()[command])
    assert page.inner_text(".headline") + "." in page.done.err
    assert not re.search(r"\d\.\d+(?![\d%])", page.inner_text("main"))


def test_rebuilt_readings_name_every_site_and_the_dates(report):
    command = "predict sensors h.csv --readings r.csv"
    page = report(command, **commands()[command])
    sites, labels = list(page.done.table.columns[1:]), page.locator("svg text").all_text_contents()
    assert {*sites, "2026-01-01", "2026-01-09"} <= set(labels)
    assert page.locator("td.name").all_inner_texts() == sites
    assert f"All {len(sites)} rows" in page.inner_text("#count")


def test_the_pages_of_select_and_predict_give_one_error(report):
    page = report("select ratings a.csv -k 2 --show all", a_csv=numeric_crowd(np.random.default_rng(3))[0])
    now = f"about {page.done.table.error_before[0]:#.3g}, and nine times in ten"
    assert now in answer(report("predict ratings a.csv"), "How good").inner_text()


def test_the_download_of_rows_rounds_nothing(report):
    values = np.random.default_rng(0).normal(size=40).round(6)
    pd.DataFrame({"id": 2**60 + np.arange(40), "a": values}).to_parquet("t.parquet")
    page = report("rows t.parquet -k 10 --columns a --components 1")
    page.fill("#budget", "4")
    _, *rows = openpyxl.load_workbook(downloaded(page)).active.values
    assert [row[2:] for row in rows] == [(str(2**60 + row), values[row]) for row in page.done.table.row[:4]]


@pytest.mark.parametrize(("kind", "ranged"), [("ratings a.csv", True), ("predictions t.csv --figure share", False)])
def test_with_no_pick_the_page_speaks_of_a_range_only_if_it_shows_one(report, kind, ranged):
    judged = pd.DataFrame({"item": range(200), "judge": np.random.default_rng(0).choice(["no", "yes"], 200)})
    page = report(f"select {kind} -k 10", a_csv=numeric_crowd(np.random.default_rng(3))[0], t_csv=judged)
    assert "go by the range" in answer(page, SURE).inner_text()
    page.press("#budget", "Home")
    assert ("nine times in ten between" in answer(page, "does it buy").inner_text()) == ranged
    assert ("go by the range" in answer(page, SURE).inner_text()) == ranged


@pytest.mark.parametrize("seed", range(3))
def test_no_marker_or_name_covers_a_name(report, seed):
    names, places = [f"Station {n}" for n in range(20)], np.random.default_rng(seed).normal(size=(2, 20))
    matrix, items = (
        pd.DataFrame(np.eye(20), names, names),
        pd.DataFrame({"item": names, "x": places[0], "y": places[1]}),
    )
    page = report("select covariance c.csv --items i.csv -k 8", c_csv=matrix.to_csv(), i_csv=items)
    for width in 320, 390, 600, 720, 1100:
        page.set_viewport_size({"width": width, "height": 700})
        labels, markers = (page.locator(f".picture {each}:visible").evaluate_all(BOXES) for each in (".label", ".pick"))
        assert len(labels) >= 3
        for at, (left, top, right, bottom) in enumerate(labels):
            others = np.array(labels[:at] + markers)
            assert not ((others[:, :2] < [right, bottom]) & (others[:, 2:] > [left, top])).all(axis=1).any()


@pytest.mark.parametrize(("limit", "half"), [("-k 4", "-k 2"), ("--budget 10", "--budget 2")])
def test_a_backtests_next_command_follows_the_slider(report, run, limit, half):
    crowd, truth = label_crowd(np.random.default_rng(2), 60)
    page = report(f"backtest labels a.csv --truth t.csv {limit}", a_csv=crowd, t_csv=truth.to_csv())
    assert page.inner_text("#next").strip() in page.done.err
    page.fill("#budget", "2")
    assert f" {half} " in page.inner_text("#next")
    assert len(run(page.inner_text("#next").split()[1:]).table) == int(half.split()[1])
    page.press("#budget", "Home")
    assert page.is_hidden("#next")


@pytest.mark.parametrize(
    "command", ["select features t.csv -k 4 --audit 2 --items i.csv", "rows t.csv -k 4 --criterion random"]
)
def test_a_wide_table_neither_overflows_nor_breaks_a_word(report, command):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5)), columns=list("abcde"))
    items = pd.DataFrame({"item": range(40), "cost": 1234.56, "name": [f"Merchandise_Mart{n}" for n in range(40)]})
    page = report(command, t_csv=table, i_csv=items)
    for width in 320, 720, 850, 1100:
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(HIDDEN) == []
        assert set(page.locator("td:visible").evaluate_all(LINES_OF_A_WORD)) == {1}
