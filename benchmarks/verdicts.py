"""How often `backtest` finds a difference from random picks in simulated noise, where no pick can help.

python benchmarks/verdicts.py SETS [CASE...]
"""

import sys
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import problems

import asknext
from asknext.selection import backtest as replay


def independent(rng, size=30, k=3, **terms):
    """The variances differ by a trace, since a model that rates all picks alike is not put to the test."""
    model = asknext.GaussianField.from_covariance(np.diag(1 - 1e-6 * np.arange(size)))
    return model, pd.Series(rng.normal(size=size)), {"k": k} | terms


def many(rng):
    return independent(rng, 200, 20)


def costs(rng):
    return independent(rng, 60, None, budget=20, items=pd.DataFrame({"cost": [1, 10] * 30}))


def weights(rng):
    return independent(rng, 60, items=pd.DataFrame({"weight": [10] * 3 + [1] * 57}))


def groups(rng):
    return independent(rng, 60, 2, items=pd.DataFrame({"group": np.r_[[0] * 10, [1] * 10, 2:42]}))


def crowd(answers):
    return pd.DataFrame({"item": np.arange(180) // 3, "worker": np.arange(180) % 6, "answer": answers})


def labels(rng):
    return asknext.Labels(crowd(rng.integers(2, size=180))), pd.Series(rng.integers(2, size=60)), {"k": 3}


def ratings(rng):
    return asknext.Ratings(crowd(rng.normal(size=180))), pd.Series(rng.normal(size=60)), {"k": 3}


def graph(rng):
    model = asknext.Graph(pd.DataFrame(np.transpose(problems.grid_edges(8)), columns=["source", "target"]))
    return model, pd.Series(rng.choice(["a", "b"], 64)), {"k": 3}


def features(rng):
    return (
        asknext.Features(pd.DataFrame(rng.normal(size=(60, 3))), numeric=True),
        pd.Series(rng.normal(size=60)),
        {"k": 3},
    )


def sensors(rng):
    history = pd.DataFrame(rng.normal(size=(150, 15))).add_prefix("s")
    return asknext.Sensors(history[:100]), history[100:], {"k": 3}


def guesses(rng):
    """Two models that agree on four items in five, and true values that ignore both."""
    a = rng.integers(2, size=1000)
    return pd.DataFrame({"a": a, "b": a ^ (rng.random(1000) < 0.2)}), pd.Series(rng.integers(2, size=1000))


def best(rng):
    table, truth = guesses(rng)
    return asknext.Predictions(table, "best"), truth, {"k": 10}


def figure(rng):
    table, truth = guesses(rng)
    return asknext.Predictions(table, "accuracy", of="a"), truth, {"k": 20, "repeats": 5}


CASES = independent, many, costs, weights, groups, labels, ratings, graph, features, sensors, best, figure


def findings(case, sets):
    for seed in range(sets):
        model, truth, options = case(np.random.default_rng([seed, 99]))
        # Only the full budget's verdict is counted, so the others are not scored. Under a budget, a random plan
        # depends on how far it is followed.
        replay._CHECKPOINTS, replay._FURTHER = 1, np.array([4 if "budget" in options else 1])  # noqa: SLF001
        yield asknext.backtest(model, truth, **options)


if __name__ == "__main__":
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    sets, *names = sys.argv[1:]
    for case in (each for each in CASES if each.__name__ in names or not names):
        found = Counter(result.summary().split()[0] for result in findings(case, int(sets)))
        print(f"{case.__name__:12} better {found['Better']}, worse {found['Worse']} of {sets}")
