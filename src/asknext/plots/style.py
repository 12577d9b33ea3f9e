"""What all the pictures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from asknext.support.display import shortened

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ as well.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
GREY = "#707070"
SIZE = (7.5, 4.4)
MOST_NAMES = 25


def axes(ax: Any, title: str, across: str = "", up: str = "") -> Any:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=SIZE, layout="constrained")[1]
    ax.set_title(title, loc="left", fontsize=11)
    ax.set(xlabel=literal(across, 80), ylabel=literal(up, 80))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object, most: int = 22) -> str:
    """Users' text, shortened, and kept from being read as mathematics."""
    return literals([text], most)[0]


def literals(names: Iterable[object], most: int = 22) -> list[str]:
    return [name.replace("$", r"\$") for name in shortened(names, most)]


def legend_above(ax: Any) -> None:
    """For a picture that may fill every corner. Room is made above the marks."""
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.12 * (high - low))
    ax.legend(frameon=False, loc="upper right", ncols=3, borderaxespad=0)


def dot_size(count: int) -> float:
    return float(np.clip(12_000 / max(count, 1), 1.5, 60))
