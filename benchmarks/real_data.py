"""Real data sets, one to a subfolder, and the budget for each. The peers read them too, so asknext is not imported."""

from pathlib import Path

import numpy as np
import pandas as pd

FILES = {"ratings": "answers.csv", "labels": "answers.csv", "graph": "edges.csv", "sensors": "history.csv"}
FILES["features"] = "features.*"
ROUNDS = 4

BUDGETS, REPLAYS = (50, 200), 300
# The figure that is asked of each set of predictions.
QUESTIONS = {
    "politeness": {"figure": "share", "positive": [1], "probability": "gpt_4o_probability"},
    "passage_relevance": {"figure": "share", "positive": [2, 3]},
    "framing": {"figure": "share", "positive": [1]},
    "restaurants": {"figure": "share", "positive": [1], "probability": "similarity"},
}
for name in "imdb", "amazon_google":
    QUESTIONS[name] = {"figure": "share", "positive": [1], "probability": "probability"}
for name in "summeval", "pandalm":
    QUESTIONS[name] = {"figure": "mean"}
for name in "cifar10", "mnist":
    QUESTIONS[name] = {"figure": "accuracy", "of": "predicted", "probability": "confidence"}
for name in "emotion_models", "pacs_models", "qnli_models":
    QUESTIONS[name] = {"figure": "accuracy", "of": "model_1"}


def predictions(parent, name):
    table = pd.read_csv(Path(parent, name, "items.csv"), index_col="item")
    return table.drop(columns=["truth", "group"], errors="ignore"), table.truth


def each_items_part(table, values, question):
    """The figure is the mean of these, where `values` are the true ones."""
    if "of" in question:
        return (values == table[question["of"]]).astype(float)
    return (values.isin(question["positive"]) if "positive" in question else values).astype(float)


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


def feature_table(folder):
    """The table, its true values, whether they are numbers, and the size of a round."""
    path, truth = next(folder.glob(FILES["features"])), pd.read_csv(folder / "truth.csv", index_col=0).iloc[:, 0]
    table = (pd.read_parquet if path.suffix == ".parquet" else pd.read_csv)(path).set_index("item")
    if numeric := truth.dtype.kind in "if" and truth.nunique() > 50:
        return table, truth[table.index].astype(float), numeric, 10 if len(table) < 500 else 20
    return table, truth[table.index], numeric, max(20, 2 * truth.nunique())


def standardised(table):
    """As a user would prepare a table for scikit-learn. An embedding keeps its proportions."""
    x = pd.get_dummies(table, dtype=float)
    alike = x.shape[1] > 300 and x.std().max() < 10 * x.std().median()
    return ((x - x.mean()) / (x.stack().std() if alike else x.std())).fillna(0).to_numpy()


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
