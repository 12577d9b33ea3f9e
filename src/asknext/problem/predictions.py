"""The tables that `predict` returns."""

import numpy as np
import pandas as pd

from asknext.data.naming import encode
from asknext.problem.known import Known
from asknext.support.arrays import Floats

Z_90 = 1.6448536269514722


def number_table(items: pd.Index, mean: Floats, variance: Floats, known: Known) -> pd.DataFrame:
    """Estimates with normal 90% intervals. An exact known value comes back as it went in."""
    mean, sd, exact = mean.copy(), np.sqrt(np.maximum(variance, 0)), known.noise == 0
    mean[known.index[exact]], sd[known.index[exact]] = known.value[exact], 0
    columns = {"estimate": mean, "sd": sd, "low": mean - Z_90 * sd, "high": mean + Z_90 * sd}
    return pd.DataFrame(columns | {"known": known.mask(len(items))}, items.rename("item"))


def class_table(items: pd.Index, classes: pd.Index, probabilities: Floats, known: Known) -> pd.DataFrame:
    """The likeliest class of each item, and the probability of every class. A tie goes to the first name."""
    order = np.argsort(encode(classes.to_series())[0])
    p = probabilities.copy()
    p[known.index] = np.eye(len(classes))[known.value.astype(int)]
    p, names = p[:, order], classes[order]
    best = np.argmax(p >= p.max(axis=1, keepdims=True) - 1e-9, axis=1)
    columns = {"estimate": names.infer_objects()[best], "probability": p.max(axis=1), "known": known.mask(len(items))}
    return pd.DataFrame(columns | {f"p_{name}": p[:, c] for c, name in enumerate(names)}, items.rename("item"))
