"""Real data sets, one to a subfolder, and the budget for each. The peers read them too, so asknext is not imported."""

from pathlib import Path

import numpy as np
import pandas as pd

FILES = {"ratings": "answers.csv", "labels": "answers.csv", "graph": "edges.csv", "sensors": "history.csv"}


def folders(kind, parent):
    return sorted(path.parent for path in Path(parent).glob(f"*/{FILES[kind]}"))


def with_truth(kind, folder):
    """The answers or edges, the true values of the items in them, and the budget: a fifth of those, up to 20."""
    table, truth = pd.read_csv(folder / FILES[kind], dtype=str), pd.read_csv(folder / "truth.csv", dtype=str)
    truth = truth.set_index(truth.columns[0]).iloc[:, 0]
    truth = truth[truth.index.isin(table.to_numpy().ravel() if kind == "graph" else table.item)]
    if kind == "ratings":
        table, truth = table.astype({"answer": float}), truth.astype(float)
    return table, truth, min(20, len(truth) // 5)


def past_and_future(folder):
    """The first 70% of rows, the rest with gaps interpolated, and the budget: a quarter of the sites, up to 10."""
    history = pd.read_csv(folder / FILES["sensors"], index_col=0).astype(float)
    cut = int(0.7 * len(history))
    return history[:cut], without_gaps(history[cut:]), min(10, history.shape[1] // 4)


def without_gaps(readings):
    return readings.interpolate(limit_direction="both").fillna(np.nanmean(readings))


def error(estimates, truth, picks):
    """On the items that were not picked: the root mean square for numbers, and the share wrong for classes."""
    truth = truth.drop(picks)
    estimates, truth = estimates.loc[truth.index].to_numpy(), truth.to_numpy()
    return float(np.sqrt(np.mean((estimates - truth) ** 2)) if truth.dtype == float else np.mean(estimates != truth))
