"""Closing stations and modelling logarithms on real histories, and smooth regression on simulated draws.

python benchmarks/field_work.py FOLDER
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import asknext

# The outcome in independent normals, then k, and the variance that the best k leave besides noise of sd 0.5.
OUTCOMES = {
    "a + b / 2 + c / 4": (2, 0.25**2),
    "2 * a**2 + b / 2": (1, 0.25),
    "2 * sin(3 * a) + b / 2": (2, 0),
    "3 * (a > 0.5) + b / 2": (2, 0),
    "2 * a * b + c / 2": (2, 0.25),
    "exp(a / 2 + b / 2 + c / 2)": (3, 0),
}


def split(path):
    history = pd.read_csv(path, index_col=0)
    return history.iloc[: int(0.7 * len(history))], history.iloc[int(0.7 * len(history)) :]


def closing(past, future):
    """Close a fifth of the sites, and compare each one's stated error with its error on the later rows."""
    model = asknext.Sensors(past)
    kept = asknext.select(model, len(model.items) - max(2, len(model.items) // 5)).items
    stated = model.site_errors(kept).query("not kept").error
    real = ((model.reconstruct(future[kept]) - future)[stated.index] ** 2).mean() ** 0.5
    both = (stated > 0) & (real > 0)
    others = [past.columns.to_series().sample(len(kept), random_state=seed) for seed in range(5)]
    random = [((model.reconstruct(future[each]) - future).drop(columns=each) ** 2).mean(axis=None) for each in others]
    return {
        "factor": np.exp(np.log(stated[both] / real[both]).abs().median()),
        "rank agreement": stats.spearmanr(stated[both], real[both]).statistic if both.sum() > 4 else np.nan,
        "over random": np.sqrt((real**2).mean() / np.mean(random)),
    }


def scales(past, future, log):
    model = asknext.Sensors(past, log=log)
    picks = asknext.select(model, 5).items
    rebuilt, others = model.reconstruct(future[picks], sd=True), future.columns.difference(picks)
    truth, estimate, reach = (
        future[others].to_numpy(),
        rebuilt[others].to_numpy(),
        1.645 * rebuilt[others + "_sd"].to_numpy(),
    )
    low, high = (
        (rebuilt[others + end].to_numpy() for end in ("_low", "_high")) if log else (estimate - reach, estimate + reach)
    )
    return {
        "rmse": np.sqrt(np.nanmean((estimate - truth) ** 2)),
        "coverage": ((low <= truth) & (truth <= high))[~np.isnan(truth)].mean(),
        "negative": (low < 0).mean(),
    }


def curves(formula, k, count, seed):
    rng = np.random.default_rng(seed)
    draws = pd.DataFrame(rng.normal(size=(count, 10)), columns=list("abcdefghij"))
    model = asknext.Draws(
        draws.assign(y=draws.eval(formula) + rng.normal(0, 0.5, count)), measure=list(draws), target="y"
    )
    plan = asknext.select(model, k)
    return {"error": plan.error_after, "curved": plan.criterion == "smooth-regression"}


if __name__ == "__main__":
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    sets = {path.parent.name: split(path) for path in sorted(Path(sys.argv[1]).glob("*/history.csv"))}
    print(pd.DataFrame({name: closing(*each) for name, each in sets.items()}).T.round(2))
    positive = {
        name: each for name, each in sets.items() if name in ("german_pm10", "midwest_ozone", "colorado_precipitation")
    }
    print(
        pd.DataFrame(
            {(name, log): scales(*each, log) for name, each in positive.items() for log in (False, True)}
        ).T.round(3)
    )
    for formula, (k, left) in OUTCOMES.items():
        for count in 500, 4000:
            mean = pd.DataFrame(curves(formula, k, count, seed) for seed in range(10)).mean()
            excess = mean.error / np.sqrt(left + 0.25)
            print(f"{formula:28} {count:5} draws: {excess:.2f} of the least, curved {mean.curved:.0%}")
