"""Running trials, and writing their figure and numbers."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from asknext.io.files import replacing
from asknext.io.write import write_table
from asknext.plots import axes, descriptions
from asknext.support.errors import AsknextWarning
from asknext.support.runtime import progress


class Point(NamedTuple):
    panel: str
    method: str
    x: float
    value: float


class Experiment(NamedTuple):
    """`trial` takes a generator and the data folder. Panels whose names start with "table" are not drawn."""

    trial: Callable[[np.random.Generator, Any], Iterator[Point]]
    trials: int
    across: str = "True values"
    data: tuple[str, ...] = ()


def curve(panel: str, method: str, values: Iterable[float]) -> Iterator[Point]:
    return (Point(panel, method, x, float(value)) for x, value in enumerate(values))


def run(name: str, experiment: Experiment, trials: int, data: Path | None, folder: Path, seed: int) -> pd.DataFrame:
    """Write NAME.png, and NAME.csv with each point's mean and standard deviation over the trials."""
    with warnings.catch_warnings(action="ignore", category=AsknextWarning):
        streams = progress(np.random.default_rng(seed).spawn(trials), "Trials")
        points = pd.DataFrame([point for rng in streams for point in experiment.trial(rng, data)])
    panels = [panel for panel in points.panel.unique() if not panel.startswith("table")]
    across = 2 if len(panels) == 4 else min(3, len(panels))
    figure = Figure((5 * across, 3.8 * -(-len(panels) // across)), layout="constrained")
    for number, panel in enumerate(panels, 1):
        title, up = panel.split(": ")
        ax = figure.add_subplot(-(-len(panels) // across), across, number)
        axes.curves(descriptions.trials(points[points.panel == panel], title, experiment.across, up), ax)
    values = points.groupby(["panel", "method", "x"], sort=False).value
    summary = values.agg(mean="mean", sd="std", trials="count").reset_index()
    with replacing(folder / f"{name}.png") as scratch:
        figure.savefig(scratch, dpi=90, metadata={"Software": None})
    write_table(summary, folder / f"{name}.csv")
    return summary
