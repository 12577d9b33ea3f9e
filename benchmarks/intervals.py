"""How often 90% intervals hold in the hard cases: intervals.py FOLDER [PART...]

FOLDER holds the folders predictions, graph, features and ratings, each with a subfolder for each set.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from defaults import prepare
from estimates import OTHERS
from real_data import QUESTIONS, feature_table, predictions, with_truth

import asknext

REPLAYS = 200
# Simulated: the items, the class's share, how often a judge flags a member and another item, and the labels.
WORLDS = {
    "1%, good judges": (3000, 0.01, 0.7, 0.005, 100),
    "0.5%, sharp judges": (10_000, 0.005, 0.9, 0.001, 400),
    "2%, poor judges": (1000, 0.02, 0.4, 0.08, 150),
    "5%, few labels": (5000, 0.05, 0.85, 0.02, 30),
}
OPTIONS = {name: {"of": "model"} for name in ("accuracy", "precision", "recall", "f1")} | {
    "share": {"positive": 1, "by": "group"},
    "difference": {"of": ["model", "a"]},
}


def bought(model, truth, k, **options):
    sheet = asknext.select(model, k, **options).sheet()
    return model.condition(sheet.assign(value=truth[sheet.item].to_numpy()))


def simulated(world, seed):
    (size, share, found, false_alarm, _), rng = WORLDS[world], np.random.default_rng(seed)
    truth = rng.random(size) < share
    said = {name: rng.random(size) < np.where(truth, found, false_alarm) for name in ("model", "a", "b")}
    return pd.DataFrame(said).astype(int).assign(group=rng.choice(["x", "y"], size)), pd.Series(truth * 1)


def real_figures(table, truth):
    hits, right = (table.model * truth).sum(), (table.model == truth).mean()
    return {
        "accuracy": right,
        "precision": hits / table.model.sum(),
        "recall": hits / truth.sum(),
        "f1": 2 * hits / (table.model.sum() + truth.sum()),
        "share": truth.mean(),
        "group": truth[table.group == "x"].mean(),
        "difference": right - (table.a == truth).mean(),
    }


def held(found, real):
    return {"coverage": found.low - 1e-12 <= real <= found.high + 1e-12, "width": found.high - found.low}


def rare(_):
    runs = []
    for world, seed in product(WORLDS, range(REPLAYS // 2)):
        real = real_figures(*(data := simulated(world, seed)))
        for figure, criterion in product(OPTIONS, ("stratified", "random")):
            model = asknext.Predictions(data[0], figure, columns=["model", "a", "b"], **OPTIONS[figure])
            table = bought(model, data[1], WORLDS[world][-1], criterion=criterion, rng=seed).estimate()
            for name, found in zip((figure, "group"), table.iloc, strict=False):
                runs.append({"world": world, "figure": name, "criterion": criterion} | held(found, real[name]))
    return pd.DataFrame(runs).groupby(["world", "figure", "criterion"]).mean().unstack()


def audited(folder, name):
    """A model that delivers a table, and the true values."""
    if name == "normal":
        truth = pd.Series(np.random.default_rng(0).normal(size=1000))
        return asknext.GaussianField.from_covariance(np.eye(len(truth))), truth
    kind = name.partition("/")[0]
    if kind == "features":
        table, truth, numeric, _ = feature_table(folder / name)
        return asknext.Features(table, numeric=numeric), truth
    table, truth, _ = with_truth(kind, folder / name)
    if kind == "graph":
        return asknext.Graph(table), truth
    forecasts = table.groupby("item").answer.mean().to_frame("forecast")
    return asknext.Features(forecasts, numeric=True, formula="forecast"), truth


def audits(folder, cases):
    """Each case is a set, the picks, how many of them are an audit, and the replays."""
    runs = []
    for name, k, audit, replays in cases:
        model, truth = audited(folder, name)
        for seed in range(replays):
            after = bought(model, truth, k, audit=audit, rng=seed)
            said = after.predict().estimate[truth.index]
            real = np.sqrt(((said - truth) ** 2).mean()) if truth.dtype == float else (said == truth).mean()
            found = after.estimate().iloc[0]
            relative = {"estimate / real": found.estimate / real, "high / real": found.high / real}
            runs.append({"set": name, "picks": k, "audit": audit} | held(found, real) | relative)
    rules = {"coverage": "mean", "width": "mean", "estimate / real": "median", "high / real": "median"}
    return pd.DataFrame(runs).groupby(["set", "picks", "audit"]).agg(rules)


def rmse(folder):
    cases = [("ratings/frankfurt_rain", k, k, REPLAYS) for k in (15, 30, 100)]
    cases += [("normal", 30, 30, REPLAYS), *((f"features/{name}", 30, 30, 50) for name in ("concrete", "meuse"))]
    return audits(folder, cases)


def accuracy(folder):
    graphs = product(("usa_airports", "webkb_wisconsin"), ((30, 30), (40, 20), (60, 40)))
    cases = [(f"graph/{name}", *sizes, REPLAYS // 2) for name, sizes in graphs]
    return audits(folder, cases + [(name, 60, 40, 50) for name in ("graph/cora", "graph/football", "features/glass")])


def halved(model, truth, k, *, row=0, audit=False, replays=30):
    """The count that `estimate` names after k values, and the margin after that many more over the one before."""
    runs = []
    for seed in range(replays):
        first = bought(model, truth, k, audit=k if audit else None, rng=seed)
        if np.isnan(more := (before := first.estimate().iloc[row]).to_halve):
            continue
        second = bought(first, truth, int(more), audit=int(more) if audit else None, rng=replays + seed)
        after = second.estimate().iloc[row]
        runs.append({"more": more, "margin": (after.high - after.low) / (before.high - before.low)})
    runs = pd.DataFrame(runs)
    quartiles = {f"margin {share:.0%}": runs.margin.quantile(share) for share in (0.25, 0.5, 0.75)}
    return {"named": len(runs) / replays, "more": runs.more.median()} | quartiles


def halving(folder):
    cases = {}
    for name, question in [*QUESTIONS.items(), *OTHERS]:
        table, truth = predictions(folder / "predictions", name)
        cases[name, question["figure"]] = halved(asknext.Predictions(table, **question), truth, 100)
    table, truth = simulated("1%, good judges", 0)
    for figure, row in ("share", 1), ("recall", 0):
        model = asknext.Predictions(table, figure, columns=["model", "a", "b"], **OPTIONS[figure])
        cases["simulated", "group" if row else figure] = halved(model, truth, 100, row=row)
    for name in "graph/usa_airports", "graph/football", "normal", "ratings/frankfurt_rain":
        cases[name, "delivered"] = halved(*audited(folder, name), 30, audit=True, replays=20)
    return pd.DataFrame(cases).T


PARTS = {part.__name__: part for part in (rare, rmse, accuracy, halving)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    prepare()
    for part in arguments.parts:
        print(PARTS[part](arguments.folder).round(3).to_string(), end="\n\n", flush=True)
