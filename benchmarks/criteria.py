"""Each criterion's real error on data sets with true values, as a share of the error after random picks.

python benchmarks/criteria.py ratings|labels|graph FOLDER
"""

import sys
import warnings

import numpy as np
import pandas as pd
import real_data
from trials import Bench

import asknext

CRITERIA = {
    "ratings": ["laplace", "cramer-rao", "best-linear", "max-variance"],
    "labels": ["best-linear", "max-variance"],
    "graph": ["coverage", "sigma-optimal", "best-linear", "max-variance"],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    (kind, parent), found = sys.argv[1:], {}
    for folder in real_data.folders(kind, parent):
        bench = Bench(kind, folder)
        errors = pd.Series({name: bench.buy(criterion=name, audit=0)[2] for name in CRITERIA[kind]})
        found[folder.name] = errors / bench.random_error()
    table = pd.DataFrame(found).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    print(table.round(2))
