"""How long a loop keeps its user waiting, and how far its log and `done` can be trusted: loops.py FOLDER [PART...]

FOLDER holds the folders labels, ratings, features and predictions, each with a subfolder for each set.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from defaults import prepare
from problems import embeddings, grid_edges, label_crowd, numeric_crowd
from real_data import QUESTIONS, each_items_part, feature_table, predictions, with_truth

import asknext
from asknext.selection.stopping import highest_error, look

SETS = "labels/rte", "labels/face_sentiment", "ratings/frankfurt_rain", "features/vehicle", "features/concrete"
ANSWERS, MOST_ANSWERS = 90, 160


def answered(loop, truth, count):
    """The seconds from each answer to the next question."""
    seconds, asked = [], loop.ask()
    for _ in range(count):
        start = time.perf_counter()
        loop.tell(asked[0], truth[asked[0]])
        asked = loop.ask()
        seconds.append(time.perf_counter() - start)
    return seconds


def waits(*_):
    """On 20,000 simulated items, with answers that come at once."""
    votes, ratings, rows = label_crowd(200_000), numeric_crowd(200_000), embeddings(20_000)
    edges, found = pd.DataFrame(np.transpose(grid_edges(142)), columns=["source", "target"]), {}
    for name, model, truth in (
        ("labels", asknext.Labels(votes), votes.groupby("item").answer.first()),
        ("ratings", asknext.Ratings(ratings), ratings.groupby("item").answer.first()),
        ("features", asknext.Features(rows), rows.iloc[:, :8].idxmax(axis=1)),
        ("graph", asknext.Graph(edges), pd.Series(np.arange(142**2) * 3 // 142**2)),
    ):
        for known in 0, 2000:
            seconds = answered(asknext.Loop(model.condition(truth.sample(known, random_state=0))), truth, 200)
            found[name, known] = np.quantile(seconds, [0.5, 0.95, 1])
    return pd.DataFrame(found, ["median", "95%", "longest"]).T.rename_axis(["kind", "known before"])


def loaded(folder, name):
    if (kind := name.split("/")[0]) == "features":
        table, truth, numeric, _ = feature_table(folder / name)
        return asknext.Features(table, numeric=numeric), truth
    table, truth, _ = with_truth(kind, folder / name)
    return (asknext.Labels if kind == "labels" else asknext.Ratings)(table[table.item.isin(truth.index)]), truth


def real_error(model, truth, *, known_too):
    table = model.predict()
    table = table if known_too else table[~table.known]
    return model.outcome.error(model.outcome.losses(table.estimate, truth[table.index]).mean())


def coverage(folder, replays):
    """Of the 90% interval from the log."""
    runs = []
    for name in SETS:
        model, truth = loaded(folder, name)
        for seed in range(replays):
            answered(loop := asknext.Loop(model, rng=seed), truth, ANSWERS)
            found, error = loop.model.estimate().iloc[0], real_error(loop.model, truth, known_too=True)
            real = error if found.figure == "rmse" else 1 - error
            runs.append((name, found.low <= real <= found.high, found.high - found.low, found.estimate / real))
    return pd.DataFrame(runs, columns=["set", "coverage", "width", "estimate / real"]).groupby("set").mean()


def stopping(folder, replays):
    """One course of answers serves every target. A stop is false if the real error then exceeds the target."""
    found = {}
    for name in SETS[:4]:
        model, truth = loaded(folder, name)
        claimed, real = np.transpose([course(model, truth, seed) for seed in range(replays)], (2, 0, 1))
        targets = np.median(real[:, -1]) * np.geomspace(0.5, 4, 61)[:, None, None]
        first = (met := claimed <= targets) & (met.cumsum(axis=2) == 1)
        found[name] = {
            "false stops, at the worst target": (first & (real > targets)).any(axis=2).mean(axis=1).max(),
            "ever below the real error": (claimed < real).any(axis=1).mean(),
            "last claim / real": np.median(claimed[:, -1] / real[:, -1]),
        }
    return pd.DataFrame(found).T


def course(model, truth, seed):
    """The least target that `done` would accept at each look, and the real error."""
    loop, looks = asknext.Loop(model, rng=seed), []
    for count in range(1, MOST_ANSWERS + 1):
        answered(loop, truth, 1)
        if count > 25 and look(count) > look(count - 1):
            claimed = highest_error(loop.model, None, None, None, audited=True)
            looks.append((claimed, real_error(loop.model, truth, known_too=False)))
    return looks


def figures(folder, replays):
    """Of the 90% interval of a figure, once its margin is what a plan of 90 draws would leave."""
    runs = []
    for name, question in list(QUESTIONS.items())[::3]:
        table, truth = predictions(folder / "predictions", name)
        model, real = asknext.Predictions(table, **question), each_items_part(table, truth, question).mean()
        for seed in range(replays):
            loop, count = asknext.Loop(model, target_error=asknext.select(model, ANSWERS).error_after, rng=seed), 0
            while not loop.done and count < 3 * ANSWERS:
                count += len(answered(loop, truth, 1))
            found = loop.model.estimate().iloc[0]
            runs.append((name, found.low <= real <= found.high, count))
    return pd.DataFrame(runs, columns=["set", "coverage", "answers"]).groupby("set").mean()


PARTS = {part.__name__: part for part in (waits, coverage, stopping, figures)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--replays", type=int, default=40)
    arguments = parser.parse_args()
    prepare()
    for part in arguments.parts or PARTS:
        print(PARTS[part](arguments.folder, arguments.replays).round(3).to_string(), flush=True)
