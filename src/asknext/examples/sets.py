"""Each example is a few files, by name. One that ends in -truth.csv has what an expert would answer."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import softmax

from asknext.examples import simulated

Tables = dict[str, pd.DataFrame]
_TRAINING_DIGITS, _CHECKED_DIGITS = 300, 1000
_LATER_MESSAGES, _LATER_INTENT = 250, "lost or stolen phone"
_DIGITS = "Handwritten digits by Alpaydin and Kaynak, from the UCI Machine Learning Repository (CC BY 4.0)."


class Example(NamedTuple):
    files: Callable[[], Mapping[str, pd.DataFrame | str]]
    credit: str


def _stored(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv.gz"))


def _digits() -> Tables:
    table = _stored("digits")
    table.insert(0, "item", [f"scan-{number:04}" for number in table.index])
    truth = table[["item"]].assign(value=table.pop("digit"))
    return {"digits.csv": table, "digits-truth.csv": truth}


def _mislabelled() -> Tables:
    """One label in twenty is changed to the digit whose mean scan is the most like its own digit's."""
    table, truth = (each[:_CHECKED_DIGITS] for each in _digits().values())
    means = table.drop(columns="item").groupby(truth.value).mean()
    alike = np.argsort(cdist(means, means), axis=1)[truth.value, 1]
    labels = truth.value.mask(np.random.default_rng(0).random(len(truth)) < 0.05, alike)
    return {"scans.csv": table.assign(label=labels), "scans-truth.csv": truth}


def _classifier() -> Tables:
    """Three plain classifiers learn from the first digits, and label the others."""
    table, truth = _digits().values()
    known, rest = np.split(table.drop(columns="item").to_numpy(float), [_TRAINING_DIGITS])
    labels = truth.value.to_numpy()[:_TRAINING_DIGITS]
    centres = [known[labels == digit].mean(axis=0) for digit in range(10)]
    chances = softmax(-cdist(rest, centres, "sqeuclidean") / 150, axis=1)
    slopes = np.linalg.solve(known.T @ known + 1000 * np.eye(64), known.T @ np.eye(10)[labels])
    outputs = truth[["item"]][_TRAINING_DIGITS:].assign(
        model=chances.argmax(axis=1),
        confidence=chances.max(axis=1).round(3),
        neighbour=labels[cdist(rest, known, "sqeuclidean").argmin(axis=1)],
        linear=(rest @ slopes).argmax(axis=1),
    )
    return {"outputs.csv": outputs, "outputs-truth.csv": truth[_TRAINING_DIGITS:]}


def _messages() -> Tables:
    """The last messages arrive later, and with them all those of an intent that the first lack."""
    table = _stored("banking")
    table.insert(0, "item", [f"message-{number:04}" for number in table.index])
    truth = table[["item"]].assign(value=table.pop("intent"))
    later = (truth.value == _LATER_INTENT) | (table.index >= len(table) - _LATER_MESSAGES)
    return {
        "messages.csv": table[~later],
        "intents.csv": pd.DataFrame({"class": sorted(set(truth.value[~later]))}),
        "tomorrow.csv": table[later],
        "messages-truth.csv": truth,
    }


def _stations() -> Tables:
    entries = _stored("entries")
    return {"entries.csv": entries[entries.date < "2015"], "entries-2015.csv": entries[entries.date >= "2015"]}


def _polls() -> Tables:
    return {"polls.csv": _stored("polls"), "polls-truth.csv": _stored("election")}


EXAMPLES = {
    "classifier": Example(_classifier, f"{_DIGITS} The outputs are those of three simple models."),
    "digits": Example(_digits, _DIGITS),
    "mislabelled": Example(_mislabelled, f"{_DIGITS} The wrong labels are simulated."),
    "messages": Example(_messages, "Queries to a bank and their intents, from Banking77 by PolyAI (CC BY 4.0)."),
    "stations": Example(
        _stations, "Daily entries at Chicago's L stations, from Kuhn and Johnson through the R package modeldata (MIT)."
    ),
    "polls": Example(_polls, "Polls collected by FiveThirtyEight, through Irizarry and Gill's R package dslabs."),
    **{
        name: Example(getattr(simulated, name), "This data is simulated.")
        for name in ("air", "benchmark", "crowd", "meadow", "network", "parts", "pump", "reactor", "review", "trial")
    },
}
