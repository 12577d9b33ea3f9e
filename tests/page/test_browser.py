"""The page of `label` in a real browser."""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imsave
from playwright.sync_api import expect

MINE = "features rows.csv --classes fox,cat,dog --sheet mine.csv"
READY = "#work[aria-busy=false]:visible, #done:visible"


@pytest.fixture
def opened(browser, labelling):
    """No page may fail in a script, or ask for anything but its own server."""

    @contextmanager
    def opened(command, screen=None, **files):
        with labelling(command, **files) as client, browser.new_context(**screen or {}) as context:
            page, faults = context.new_page(), []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog))
            own = client.address, "data:", "blob:"
            page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
            page.goto(client.address)
            page.wait_for_selector(READY)
            page.client = client
            yield page
        assert not faults

    return opened


def press(page, key, answered):
    page.keyboard.press(key)
    expect(page.locator("#tally")).to_contain_text(f"{answered} ")
    page.wait_for_selector(READY)


def saved():
    return pd.read_csv("mine.csv").value.tolist()


def test_the_keyboard_does_everything(opened, animals):
    with opened(f"{MINE} -k 4") as page:
        assert "never shown" not in page.content()
        press(page, "2", 1), press(page, "=", 2), press(page, "3", 3), press(page, "ArrowLeft", 2)
        assert saved() == ["cat", "cannot tell"]
        page.keyboard.press("?")
        expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
        page.keyboard.press("1"), page.keyboard.press("Escape"), page.keyboard.type(";cat")
        expect(page.locator("#earlier li")).to_have_count(1)
        page.keyboard.press("Enter")
        expect(page.locator("#former")).to_have_text("Correcting an earlier answer: cat")
        page.wait_for_selector(READY)
        page.keyboard.press("1")
        expect(page.locator("#correcting")).to_be_hidden()
        page.reload()
        page.wait_for_selector(READY)
        press(page, "3", 3), press(page, "3", 4)
        expect(page.get_by_role("heading", name="Done")).to_be_visible()
        page.keyboard.press("1")
        with page.expect_download() as download:
            page.get_by_role("button", name="Labelled table").press("Enter")
        assert pd.read_csv(download.value.path()).known.sum() == 3
    assert saved() == ["fox", "cannot tell", "dog", "dog"]


def test_a_held_or_doubled_key_answers_one_item(opened, animals):
    with opened(MINE) as page:
        page.keyboard.down("1")
        expect(page.locator("#tally")).to_contain_text("1 ")
        page.wait_for_selector(READY)
        for _ in range(5):
            page.keyboard.down("1")
        page.keyboard.up("1")
        # The second press comes the moment that the next item is drawn.
        page.evaluate("""() => new MutationObserver((_, watch) => {
            watch.disconnect();
            document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "2", bubbles: true }));
        }).observe(document.getElementById("item"), { childList: true })""")
        press(page, "2", 2), press(page, "3", 3)
    assert saved() == ["fox", "cat", "dog"]


def test_typing_filters_many_classes_and_adds_one(opened, animals):
    known = pd.DataFrame({"item": range(12), "value": [*(f"kind {c * 3}" for c in "abcdefghij"), "lost_card", "10 €"]})
    with opened("features rows.csv --known known.csv --sheet mine.csv", known_csv=known) as page:
        for count, typed in enumerate(["card", "/10", "a new one", "kind"], 1):
            page.keyboard.type(typed)
            page.keyboard.press("ArrowDown" if typed == "kind" else "End")
            press(page, "Enter", count)
        assert page.locator("#choices button").all_inner_texts()[-1] == "a new one"
    assert saved() == ["lost_card", "10 €", "a new one", "kind bbb"]


def test_a_new_class_is_not_taken_for_one_that_holds_its_name(opened, animals):
    typed = ["not spam", "spam", "irrelevant", "relevant", "irr"]
    with opened("features rows.csv --sheet mine.csv") as page:
        for count, name in enumerate(typed, 1):
            page.keyboard.type(name)
            press(page, "Enter", count)
    assert saved() == [*typed[:4], "irrelevant"]


def test_no_digit_stands_for_another_number(opened, animals):
    with opened("features rows.csv --classes 8,3,0,5 --sheet mine.csv") as page:
        press(page, "3", 1), press(page, "8", 2), press(page, "0", 3)
    with opened("features rows.csv --classes 0,1,3,8,10 --sheet mine.csv") as page:
        for count, name in (4, "10"), (5, "1"):
            page.keyboard.type(name)
            press(page, "Enter", count)
    assert saved() == [3, 8, 0, 10, 1]


def test_a_tag_may_hold_a_plus(opened):
    tags = np.tile(["C++", "C", "Go;C"], 8)
    crowd = pd.DataFrame({"item": np.arange(24) // 3, "worker": np.arange(24) % 3, "answer": tags})
    command = "labels a.csv --multi --classes C++,C,Go --sheet mine.csv"
    with opened(command, a_csv=crowd, mine_csv="item,value\n0,C+++Go") as page:
        assert page.client.state["counts"] == [["C++", 1], ["Go", 1]]
        page.keyboard.press("ArrowLeft")
        expect(page.get_by_role("button", pressed=True).locator("bdi")).to_have_text(["C++", "Go"])


def test_numbers_and_tags_have_their_own_inputs(opened):
    crowd = pd.DataFrame({"item": np.arange(24) // 3, "worker": np.arange(24) % 3, "answer": 1 + np.arange(24) % 3})
    with opened("labels a.csv --multi --sheet mine.csv", a_csv=crowd) as page:
        page.keyboard.type("1232")
        assert page.get_by_role("button", pressed=True).count() == 2
        press(page, "Enter", 1)
    assert saved() == ["1+3"]
    Path("mine.csv").unlink()
    with opened("ratings a.csv --sheet mine.csv") as page:
        page.keyboard.type("12x\n")
        expect(page.get_by_role("alert")).to_contain_text("'12x' is not")
        page.keyboard.press("Backspace")
        press(page, "Enter", 1)
    assert saved() == [12]


def test_another_tab_and_a_lost_server_are_noticed(opened, animals):
    with opened(MINE) as page:
        page.client.answer("dog")
        expect(page.locator("#tally")).to_contain_text("1 ")
        assert page.inner_text("#item h2") == str(page.client.item)
        page.client.settled(), page.client.stop()
        expect(page.get_by_role("alert")).to_contain_text("The server has stopped")
        expect(page.get_by_role("button", name="fox")).to_be_disabled()
    assert saved() == ["dog"]


def test_any_text_stays_text_and_fits_a_dark_phone(opened):
    imsave("a.png", np.eye(4))
    texts = [
        "<img src=x onerror=alert(1)> <b>bold</b>",
        "لم تصل بطاقتي بعد",
        "カードがまだ届きません。" * 60,
        "w" * 900,
    ]
    table = pd.DataFrame({"text": texts, "x": range(1, 9, 2), "picture": ["a.png", None, None, None]})
    phone = {"viewport": {"width": 340, "height": 640}, "color_scheme": "dark"}
    with opened("features a.csv --columns x --sheet mine.csv", phone, a_csv=table) as page:
        for count in range(1, 5):
            text, at = page.locator("#item .text"), int(page.inner_text("#item h2"))
            assert text.inner_text() == texts[at]
            assert (
                text.evaluate("p => [getComputedStyle(p).direction, p.lang]")
                == [["ltr", ""], ["rtl", "ar"], ["ltr", "ja"], ["ltr", ""]][at]
            )
            assert page.locator("#item img").evaluate_all("all => all.map(each => each.naturalWidth)") == [4] * (
                at == 0
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= 340
            expect(page.get_by_role("button", name="Cannot tell")).to_be_in_viewport()
            page.keyboard.type("<i>yes</i>")
            press(page, "Enter", count)
        assert page.locator("aside i, main b, main i").count() == 0
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"
