"""Each criterion's real error on data sets with true values, as a share of the error after random picks.

    python benchmarks/criteria.py ratings|labels|graph FOLDER

Each subfolder holds truth.csv, and answers.csv or edges.csv. A fifth of the items are picked, up to 20.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import asknext

KINDS = {
    "ratings": (asknext.Ratings, "answers.csv", ["laplace", "cramer-rao", "best-linear", "max-variance"]),
    "labels": (asknext.Labels, "answers.csv", ["best-linear", "max-variance"]),
    "graph": (asknext.Graph, "edges.csv", ["sigma-optimal", "best-linear", "max-variance"]),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    (build, file, criteria), found = KINDS[sys.argv[1]], {}
    for folder in sorted(path.parent for path in Path(sys.argv[2]).glob(f"*/{file}")):
        model, truth = build(pd.read_csv(folder / file, dtype=str)), pd.read_csv(folder / "truth.csv", dtype=str)
        truth = (
            truth.set_index(truth.columns[0]).iloc[:, 0].loc[lambda values, model=model: values.index.isin(model.items)]
        )
        k = min(20, len(truth) // 5)

        def error(picks, model=model, truth=truth):
            estimates = model.condition(truth[picks]).predict().estimate[rest := truth.index.difference(picks)]
            return (
                np.sqrt(np.mean((estimates - truth[rest].astype(float)) ** 2))
                if sys.argv[1] == "ratings"
                else np.mean(estimates != truth[rest])
            )

        terms = pd.DataFrame({"allowed": model.items.isin(truth.index)}, model.items)
        random = np.mean([error(list(truth.sample(k, random_state=seed).index)) for seed in range(20)])
        found[folder.name] = {
            name: error(asknext.select(model, k, criterion=name, items=terms).items) / random for name in criteria
        }
    table = pd.DataFrame(found).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print(table.round(2))
