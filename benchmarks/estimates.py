"""Replay the sampling on real predictions with true values: estimates.py FOLDER [--peers PYTHON]

Each subfolder holds an items.csv with the columns item and truth, and the predictions.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from defaults import peers_table, prepare
from real_data import BUDGETS, QUESTIONS, REPLAYS, each_items_part, predictions

import asknext

# Figures that PPI++ has no ready interval for.
OTHERS = [
    *(
        ("amazon_google", {"figure": name, "of": "predicted", "probability": "probability"})
        for name in ("precision", "recall", "f1")
    ),
    *(("framing", {"figure": name, "of": "gpt_4o"}) for name in ("precision", "recall", "f1")),
    *((name, {"figure": "difference", "of": ["model_1", "model_2"]}) for name in ("pacs_models", "qnli_models")),
]
CONTESTS, POOLS = ["emotion_models", "pacs_models", "qnli_models"], 40


def bought(model, truth, k, **options):
    plan = asknext.select(model, k, **options)
    return plan, model.condition(plan.sheet().assign(value=truth[plan.items].to_numpy()))


def replayed(parent, name, question):
    """Each budget in one round, and then the larger one in two, which tests the redone forecast."""
    table, truth = predictions(parent, name)
    model = asknext.Predictions(table, **question)
    real = model.condition(truth.rename("value").reset_index().assign(reason="audit")).estimate().estimate[0]
    runs = []
    for seed in range(REPLAYS):
        known = {k: bought(model, truth, k, rng=seed) for k in BUDGETS}
        known["two rounds"] = bought(known[BUDGETS[0]][1], truth, BUDGETS[1] - BUDGETS[0], rng=seed)
        for k, (plan, after) in known.items():
            found, last = after.estimate().iloc[0], plan.to_frame().iloc[-1]
            margin = (found.high - found.low) / 2
            runs.append(
                {
                    "k": str(k),
                    "squared": (found.estimate - real) ** 2,
                    "width": 2 * margin,
                    "coverage": found.low <= real <= found.high,
                    "miss": abs(np.log(last.error_after / margin)),
                    "inside": last.error_low <= margin <= last.error_high,
                }
            )
    return pd.DataFrame(runs).groupby("k").mean()


def beside_random_labels(parent, table):
    """A random sample's variance over the mean squared error, and over the variance that the width implies."""
    parts = {name: each_items_part(*predictions(parent, name), QUESTIONS[name]) for name in QUESTIONS}
    counts = [(parts[name], BUDGETS[1] if k == "two rounds" else int(k)) for *_, name, k in table.index]
    variance = [part.var() * (1 / k - 1 / len(part)) for part, k in counts]
    return table.assign(gain=variance / table.squared, worth=variance / (table.width / 3.29) ** 2)


def contest(parent, name, criterion):
    """On pools of 1,000 items, after 15 rounds of 10: how often the best is named, and the chance that was stated."""
    (table, truth), runs = predictions(parent, name), []
    for seed in range(POOLS):
        model = asknext.Predictions(pool := table.sample(1000, random_state=seed), "best")
        for _ in range(15):
            model = bought(model, truth, 10, criterion=criterion, rng=seed)[1]
        accuracy, first = pool.eq(truth[pool.index], axis=0).mean(), model.estimate().iloc[0]
        runs.append({"named": accuracy[first.of] == accuracy.max(), "stated": first.chance_best})
    return pd.DataFrame(runs).mean()


def main(parent, peers):
    with ProcessPoolExecutor(initializer=prepare) as pool:
        ours = {name: pool.submit(replayed, parent, name, question) for name, question in QUESTIONS.items()}
        others = {(name, asked["figure"]): pool.submit(replayed, parent, name, asked) for name, asked in OTHERS}
        best = {
            (name, rule): pool.submit(contest, parent, name, rule)
            for name in CONTESTS
            for rule in ("best-model", "random")
        }
    tables = {"asknext": pd.concat({name: run.result() for name, run in ours.items()}, names=["set"])}
    if peers:
        tables["PPI++"] = peers_table(peers, "predictions", parent).astype({"k": str}).set_index("k", append=True)
    table = beside_random_labels(parent, pd.concat(tables, names=["contender"]))
    summary = table.groupby(["contender", "k"]).agg(
        gain=("gain", lambda each: np.exp(np.log(each).mean())),
        least_gain=("gain", "min"),
        worth=("worth", lambda each: np.exp(np.log(each).mean())),
        coverage=("coverage", "mean"),
        least_coverage=("coverage", "min"),
        forecast_factor=("miss", lambda each: np.exp(each.mean())),
        inside=("inside", "mean"),
    )
    for figures in (
        table[["gain", "worth", "coverage"]].unstack("contender"),
        summary,
        pd.concat({key: run.result() for key, run in others.items()})[["width", "coverage"]].unstack(),
        pd.DataFrame({key: run.result() for key, run in best.items()}).T,
    ):
        print(figures.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parent", metavar="folder")
    parser.add_argument("--peers", help="the Python of the peers' environment")
    main(**vars(parser.parse_args()))
