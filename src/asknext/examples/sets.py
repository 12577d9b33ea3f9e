"""Each example is a few tables, by the name of their file."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import softmax

Tables = dict[str, pd.DataFrame]
_TRAINING_DIGITS, _CHECKED_DIGITS = 300, 1000
_LATER_MESSAGES, _LATER_INTENT = 250, "lost or stolen phone"
_DIGITS = "Handwritten digits by Alpaydin and Kaynak, from the UCI Machine Learning Repository (CC BY 4.0)."


class Example(NamedTuple):
    tables: Callable[[], Tables]
    credit: str


def _stored(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv.gz"))


def _crowd() -> Tables:
    """Twelve workers of varying care name the animal in 600 photos, three to a photo. Some photos are dark."""
    rng, animals = np.random.default_rng(0), np.array(["deer", "dog", "fox"])
    names = np.array([f"photo-{number:03}" for number in range(600)])
    truth, dark = rng.choice(3, 600, p=[0.5, 0.2, 0.3]), rng.random(600) < 0.2
    photo, worker = np.repeat(np.arange(600), 3), np.argsort(rng.random((600, 12)), axis=1)[:, :3].ravel()
    careful = rng.random(1800) < np.linspace(0.95, 0.35, 12)[worker] * np.where(dark[photo], 0.7, 1)
    answer = np.where(careful, truth[photo], rng.integers(3, size=1800))
    votes = {"item": names[photo], "worker": [f"w{number + 1:02}" for number in worker], "answer": animals[answer]}
    return {"crowd.csv": pd.DataFrame(votes), "crowd-truth.csv": pd.DataFrame({"item": names, "value": animals[truth]})}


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


EXAMPLES = {
    "crowd": Example(_crowd, "The photos, the workers and their answers are simulated."),
    "classifier": Example(_classifier, f"{_DIGITS} The outputs are those of three simple models."),
    "digits": Example(_digits, _DIGITS),
    "mislabelled": Example(_mislabelled, f"{_DIGITS} The wrong labels are simulated."),
    "messages": Example(_messages, "Queries to a bank and their intents, from Banking77 by PolyAI (CC BY 4.0)."),
    "stations": Example(
        _stations, "Daily entries at Chicago's L stations, from Kuhn and Johnson through the R package modeldata (MIT)."
    ),
}
