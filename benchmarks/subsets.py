"""A new model's score on a benchmark from 50 of its questions, which earlier models' scores help to draw.

python benchmarks/subsets.py FOLDER

The weaker 70% of the models are the past, and the others are measured, so each is better than any that was seen.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import asknext

QUESTIONS, DRAWS, PAST = 50, 12, 0.7


def by_sample(past, new):
    model = asknext.Predictions(past, "mean")
    for seed in range(DRAWS):
        sheet = asknext.select(model, QUESTIONS, rng=seed).sheet()
        for _, scores in new.items():
            found = model.condition(sheet.assign(value=scores[sheet.item].array)).estimate().iloc[0]
            real = scores.mean()
            yield {"miss": found.estimate - real, "held": found.low <= real <= found.high, "worth": found.worth}


def by_sensors(past, new):
    """Each question is a site, and each model a time. The score is the mean of the rebuilt ones."""
    past, new = (scores.T.reset_index(drop=True) for scores in (past, new))
    # Scores are bounded, and a logarithm would overshoot them wildly.
    model = asknext.Sensors(past, log=False)
    return model.reconstruct(new[asknext.select(model, QUESTIONS).items]).mean(axis=1) - new.mean(axis=1)


def scored(path):
    scores = pd.read_csv(path, index_col="item")
    order = scores.mean().sort_values().index
    past, new = scores[order[: (cut := int(PAST * len(order)))]], scores[order[cut:]]
    # The exact error of the mean of questions drawn at random, without replacement.
    random = np.sqrt((new.var() / QUESTIONS * (1 - QUESTIONS / len(new))).mean())
    runs, chosen = pd.DataFrame(by_sample(past, new)), by_sensors(past, new)
    return {
        "random error": random,
        "error over random": np.sqrt(np.mean(runs.miss**2)) / random,
        "bias": runs.miss.mean(),
        "coverage": runs.held.mean(),
        "worth by the widths": runs.worth.median(),
        "sensors: error over random": np.sqrt(np.mean(chosen**2)) / random,
        "sensors: bias": chosen.mean(),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    paths = sorted(Path(sys.argv[1]).glob("*/scores.csv*"))
    table = pd.DataFrame(map(scored, paths), [path.parent.name for path in paths])
    means, ratios = table.mean(), table.filter(like="over random")
    means.update(np.exp(np.log(ratios).mean()))
    print(pd.concat([table, means.to_frame("mean").T]).round(3).to_string())
