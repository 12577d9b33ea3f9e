"""Labels that exist but may be wrong, beside the estimates."""

import numpy as np
import pandas as pd

from asknext.support.arrays import Ints

WRONG = "p_given_wrong"


def beside_given(estimates: pd.DataFrame, classes: pd.Index, given: Ints) -> pd.DataFrame:
    """With each item's `given` label, by its code or -1, and the chance that it is wrong."""
    right = estimates[[f"p_{name}" for name in classes]].to_numpy()[np.arange(len(given)), given]
    table, place = estimates.copy(), estimates.columns.get_loc("known") + 1
    table.insert(place, WRONG, np.where(given < 0, np.nan, (1 - right).clip(0)))
    table.insert(place, "given", np.array([*classes, None], object)[given])
    return table


def confusions(checked: pd.DataFrame, classes: pd.Index) -> pd.DataFrame:
    """From a table of `beside_given`."""
    chances = checked[[f"p_{name}" for name in classes]].set_axis(classes.rename("true"), axis=1)
    given = pd.Index(checked["given"], dtype=object, name="given")
    expected, known = (each.groupby(given).sum().stack() for each in (chances, chances.mul(checked.known, axis=0)))
    share = expected / expected.groupby("given").transform("sum")
    table = pd.DataFrame({"expected": expected, "known": known.round().astype(int), "share": share}).reset_index()
    table = table[(table["given"] != table["true"]) & (table.expected >= 0.5)]
    return table.sort_values("expected", ascending=False, kind="stable", ignore_index=True)
