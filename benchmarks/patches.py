"""What taking many known rows in patches costs in accuracy, against the exact fit.

python benchmarks/patches.py real FOLDER     # tables of 1,500 rows or more, with patches a third of the size
python benchmarks/patches.py simulated       # 6,000 known of 9,000 rows, at the usual sizes
"""

import argparse
import time
import warnings
from unittest.mock import patch

import features
import numpy as np
import pandas as pd
import real_data
from scipy.ndimage import gaussian_filter, map_coordinates

import asknext
from asknext.covariance import patches


def compared(model, truth):
    """Two thirds are known. The claim is the share wrong that `predict` expects, or the intervals' coverage."""
    known, rest = np.split(np.random.default_rng(0).permutation(truth.index), [2 * len(truth) // 3])
    found = {}
    for name, most in ("exact", len(truth)), ("patches", 0):
        start = time.perf_counter()
        with patch.object(patches, "EXACT", max(most, 300)):
            table = model.condition(truth[known]).predict()
        claim = (
            truth[rest].between(table.low[rest], table.high[rest]) if "low" in table else 1 - table.probability[rest]
        )
        found[name, "error"], found[name, "claim"] = real_data.error(table.estimate, truth, known), claim.mean()
        found[name, "seconds"] = time.perf_counter() - start
    return found | {("error", "ratio"): found["patches", "error"] / found["exact", "error"]}


def real(parent):
    with patch.multiple(patches, _LANDMARKS=333, _PATCH=333):
        for folder in real_data.folders("features", parent):
            table, truth, numeric, _ = real_data.feature_table(folder)
            if len(table) >= 1500:
                yield folder.name, compared(asknext.Features(table, numeric=numeric), truth)


def simulated():
    x, label = features.simulated(9000, 64)
    yield "20 classes", compared(asknext.Features(x), pd.Series(label))
    rng = np.random.default_rng(0)
    places, field = rng.uniform(0, 999, (9000, 2)), gaussian_filter(rng.normal(size=(1000, 1000)), 10)
    values = pd.Series(rng.normal(map_coordinates(field / field.std(), places.T), 0.2))
    model = asknext.Features(pd.DataFrame(places, columns=["x", "y"]), numeric=True, coordinates=["x", "y"])
    yield "a field of short range", compared(model, values)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["real", "simulated"])
    parser.add_argument("folder", nargs="*")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = dict({"real": real, "simulated": simulated}[options.part](*options.folder))
    print(pd.DataFrame(rows).T.round(3).to_string())
