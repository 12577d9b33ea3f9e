"""Run the manual's examples. As a script, write their output and pictures into the pages named, or into all.

The `python` blocks of a page are run, and so are the lines of its `sh` blocks that start with `asknext`. A `text` block
right after one shows its output, but for that of `asknext example`.
A picture that the code saves is the one of that name in docs/figures.
"""

import io
import logging
import math
import re
import shlex
import shutil
import sys
import tempfile
import textwrap
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt

from asknext import AsknextWarning
from asknext.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
STYLES = re.compile(r"\x1b\[[0-9;]*m")
_BLOCK = re.compile(r"(?ms)^```(?P<language>sh|python)\n(?P<code>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?")
# A number that is no part of a name such as scan-0345 or w01.
_NUMBER = re.compile(r"(?<![\w.-])(-?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]\d+)?)")
# These depend on what is in the caches.
_FIRST_TIME = "note: compiling", "note: downloading", "note: embedding"
_COMMAND = "  asknext "
_WIDTH, _MOST_LINES, _KEPT_LINES = 110, 12, 7


class Output(NamedTuple):
    """`span` is where the page shows it."""

    span: tuple[int, int]
    shown: str
    real: str
    code: str


class _Stream(io.TextIOBase):
    """One of two streams that share a screen. Only tables are told of it, so no progress bar is drawn."""

    encoding = "utf-8"

    def __init__(self, screen: list[tuple[bool, str]], *, tables: bool) -> None:
        self._screen, self._tables = screen, tables

    def isatty(self) -> bool:
        return self._tables

    def write(self, text: str) -> int:
        self._screen.append((self._tables, text))
        return len(text)


def run_page(page: Path) -> list[Output]:
    """Run the examples in the current folder, which should be empty: they get no file of the checkout."""
    outputs, shell = [], partial(_shell, whole=page.parent.name == "tutorials")
    for block in _BLOCK.finditer(page.read_text("utf-8")):
        code = block["code"]
        real = _python(code) if block["language"] == "python" else "".join(map(shell, code.splitlines()))
        if block["shown"] is not None:
            outputs.append(Output(block.span("shown"), block["shown"], real, code))
    return outputs


def _python(code: str) -> str:
    """Each block stands alone, so that a reader can save it as a script."""
    with redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings(action="ignore", category=AsknextWarning):
        exec(code, {})
    plt.close("all")
    return "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())


def _shell(line: str, whole: bool) -> str:
    words = shlex.split(line, comments=True)
    if words == ["make", "demo"]:
        return _python(f"import runpy; runpy.run_path({str(ROOT / 'examples/demo.py')!r}, run_name='__main__')")
    if words[:1] != ["asknext"]:
        return ""
    screen: list[tuple[bool, str]] = []
    with redirect_stdout(_Stream(screen, tables=True)), redirect_stderr(_Stream(screen, tables=False)):
        try:
            main(words[1:])
        except SystemExit as stop:
            if stop.code:
                raise RuntimeError(f"{line}\n{''.join(text for _, text in screen)}") from None
        finally:
            logging.getLogger("asknext").handlers = []
    return "" if words[1] == "example" else _for_the_page(screen, whole)


def _for_the_page(screen: list[tuple[bool, str]], whole: bool) -> str:
    """Sentences are wrapped, and long tables cut short. Only a `whole` output has what was read, and the next step."""
    lines, left_out = [], _FIRST_TIME if whole else (*_FIRST_TIME, "Read ", "Next, ", _COMMAND)
    for table, parts in groupby(screen, key=lambda part: part[0]):
        found = STYLES.sub("", "".join(text for _, text in parts)).splitlines()
        if table:
            lines += found if len(found) <= _MOST_LINES else [*found[:_KEPT_LINES], "..."]
            continue
        for line in (each for each in found if not each.startswith(left_out)):
            lines += [line] if line.startswith(_COMMAND) else textwrap.wrap(line, _WIDTH, break_on_hyphens=False)
    return "".join(f"{line.rstrip()}\n" for line in lines)


def agrees(shown: str, real: str, *, numbers: bool = True) -> bool:
    """The words are the same, and so are the `numbers` but for what another processor may do to their last digits."""
    one, other = (_NUMBER.split(" ".join(re.sub("─+", "─", text).split())) for text in (shown, real))
    return one[::2] == other[::2] and (not numbers or all(map(_close, one[1::2], other[1::2])))


def _close(shown: str, real: str) -> bool:
    one, other = (float(text.replace(",", "")) for text in (shown, real))
    # A small whole number is a count or a name.
    last_place = 10.0 ** -len(shown.partition(".")[2]) if "." in shown or abs(one) >= 100 else 0
    return math.isclose(one, other, rel_tol=1e-3, abs_tol=1.01 * last_place)


def refresh(page: Path) -> None:
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        outputs = run_page(page)
        for picture in Path().glob("*.png"):
            shutil.copyfile(picture, ROOT / "docs/figures" / picture.name)
    for (start, end), _, real, _ in reversed(outputs):
        text = text[:start] + real + text[end:]
    if outputs:
        page.write_text(text, "utf-8")


if __name__ == "__main__":
    for each in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        print(each.relative_to(ROOT), flush=True)
        refresh(each)
