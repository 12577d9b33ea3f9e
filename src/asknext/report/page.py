"""One self-contained page: no fonts, scripts or images from elsewhere."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from asknext.plots.style import SIZE
from asknext.support.display import formatted

_MOST_ROWS = 2000


class Step(NamedTuple):
    """A position of the slider: what it says, and how many rows of the table stay dark."""

    sentence: str
    rows: int


class Page(NamedTuple):
    title: str
    answer: str
    advice: str
    heading: str
    table: pd.DataFrame
    drawings: Sequence[Callable[[Any], Any]]
    assumptions: str
    steps: Sequence[Step] = ()


def render(page: Page, said: Callable[[], list[str]], command: str) -> str:
    """`said` gives the warnings. It is called last, since drawing can add to them."""
    pictures, shown = [_drawn(draw) for draw in page.drawings], page.table.head(_MOST_ROWS)
    template = jinja2.Environment(autoescape=True).from_string(
        files(__package__).joinpath("page.html").read_text("utf-8")
    )
    return template.render(
        page=page,
        columns=list(shown.columns),
        numeric=[dtype.kind in "iuf" for dtype in shown.dtypes],
        rows=zip(*(formatted(column) for _, column in shown.items()), strict=True),
        left_out=len(page.table) - len(shown),
        pictures=pictures,
        steps=[list(step) for step in page.steps],
        warnings=said(),
        command=command,
    )


def _drawn(draw: Callable[[Any], Any]) -> tuple[str, str]:
    figure, image = Figure(SIZE, layout="constrained"), io.BytesIO()
    title = draw(figure.add_subplot()).get_title("left")
    with warnings.catch_warnings():
        # The table above shows names in any script. Matplotlib's font lacks some.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return title, base64.b64encode(image.getvalue()).decode()
