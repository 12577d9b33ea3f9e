"""How often an accuracy's interval holds after things go wrong between the draw and the estimate: mishaps.py

The tables are simulated. The model errs on 5% of the short texts and 35% of the long ones, and one judge errs on 15%.
"""

import warnings

import numpy as np
import pandas as pd

import asknext

ROWS, K, RUNS = 3000, 120, 400


def simulated(size, rng, slips=(0.05, 0.35)):
    truth, long = rng.integers(2, size=size), rng.random(size) < 0.4
    said = {"model": truth ^ (rng.random(size) < np.take(slips, long)), "judge": truth ^ (rng.random(size) < 0.15)}
    texts = [f"text {number}" for number in rng.integers(2**60, size=size)]
    return pd.DataFrame(said | {"length": np.where(long, "long", "short"), "text": texts, "gold": truth})


def accuracy(table):
    """Its rows go by position."""
    return asknext.Predictions(table.drop(columns="gold").reset_index(drop=True), "accuracy", of="model")


def mishaps(table, sheet, rng):
    awkward = (sheet.value != table.model[sheet.item].to_numpy()) & (rng.random(K) < 0.5)
    by_length = sheet.sort_values("length", kind="stable", ignore_index=True)
    return {
        "nothing": (table, sheet),
        "stopped halfway": (table, sheet.assign(value=sheet.value[: K // 2])),
        "sorted by length, and stopped halfway": (table, by_length.assign(value=by_length.value[: K // 2])),
        "half of the model's errors left blank": (table, sheet.assign(value=sheet.value.mask(awkward))),
        "half of the model's errors deleted": (table, sheet[~awkward]),
        "a tenth more rows, mostly wrong": (pd.concat([table, simulated(ROWS // 10, rng, (0.8, 0.8))]), sheet),
        "the table sorted": (table.sort_values("text"), sheet),
        "the table's first row lost": (table[1:], sheet),
    }


def runs():
    for seed in range(RUNS):
        table = simulated(ROWS, rng := np.random.default_rng(seed))
        sheet = asknext.select(accuracy(table), K, rng=seed).sheet(["length"])
        for name, (now, back) in mishaps(table, sheet.assign(value=table.gold[sheet.item].array), rng).items():
            try:
                found = accuracy(now).condition(back).estimate().iloc[0]
            except asknext.InputError:
                yield {"mishap": name, "refused": 1}
                continue
            held = found.low <= (now.model == now.gold).mean() <= found.high
            yield {"mishap": name, "refused": 0, "coverage": float(held), "width": found.high - found.low}


if __name__ == "__main__":
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    print(pd.DataFrame(runs()).groupby("mishap", sort=False).mean().round(3).to_string())
