"""The features model on real tables, and at scale, beside scikit-activeml.

python benchmarks/features.py real FOLDER [PICKS] [--peers PYTHON]
python benchmarks/features.py scale ROWS COLUMNS [--peers PYTHON]
"""

import argparse
import resource
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import real_data
from sklearn.linear_model import LogisticRegression

CLASSES, PICKS, PEERS_SECONDS = 20, 100, 300


def rounds(folder, picks):
    """Each round is scored on the rows that are not yet known. At most 70% of them are picked."""
    import asknext

    table, truth, numeric, batch = real_data.feature_table(folder)
    model, x = asknext.Features(table, numeric=numeric), pd.DataFrame(real_data.standardised(table), table.index)
    scores = []
    for number in range(min(real_data.ROUNDS, int(0.7 * len(table) / (batch := picks or batch)))):
        plan = asknext.select(model, batch)
        estimates = (model := model.condition(truth[plan.items])).predict()
        seen, rest, last = estimates.index[estimates.known], estimates[~estimates.known], plan.to_frame().iloc[-1]
        error, unit = real_data.error(estimates.estimate, truth, seen), truth.std() if numeric and not number else 1
        # No wrong class at all counts as half of one, so that the factor is finite.
        factor = max(error, 0 if numeric else 0.5 / len(rest)) / unit / plan.error_after
        score = {"error": error, "forecast factor": abs(np.log(factor))}
        score["range held"] = last.error_low <= error / unit <= last.error_high
        if numeric:
            score["coverage"] = truth[rest.index].between(rest.low, rest.high).mean()
        else:
            learnt = LogisticRegression(max_iter=300).fit(x.loc[seen], truth[seen]) if len(model.classes) > 1 else None
            guesses = pd.Series(learnt.predict(x), x.index) if learnt else estimates.estimate
            score |= {
                "logistic": real_data.error(guesses, truth, seen),
                "claim gap": 1 - rest.probability.mean() - error,
            }
        scores.append(score)
    return pd.DataFrame(scores, dtype=float).mean()


def real(parent, picks=0, *, peers):
    import defaults

    folders = real_data.folders("features", parent)
    with ProcessPoolExecutor(initializer=defaults.prepare) as pool:
        table = pd.DataFrame(pool.map(partial(rounds, picks=int(picks)), folders), [each.name for each in folders])
    table = table.dropna(how="all")
    shares = ["error", "logistic"]
    if peers:
        table[shares] = table[shares].div(defaults.peers_table(peers, "features", parent).min(axis=1), axis=0)
    table["forecast factor"] = np.exp(table["forecast factor"])
    for _, part in table.groupby(table.coverage.notna()):
        means = part.abs().mean()
        means[[*shares, "forecast factor"]] = np.exp(np.log(part[[*shares, "forecast factor"]]).mean())
        print(pd.concat([part, means.to_frame("mean").T]).dropna(axis=1).round(3).to_string())


def simulated(rows, columns):
    """Overlapping classes of very different sizes, in a few dimensions of many."""
    rng = np.random.default_rng(0)
    label = rng.choice(CLASSES, rows, p=(sizes := 1 / np.arange(1, CLASSES + 1)) / sizes.sum())
    hidden = (rng.normal(size=(CLASSES, 16))[label] + 0.8 * rng.normal(size=(rows, 16))).astype(np.float32)
    x = rng.standard_normal((rows, columns), np.float32)
    x += hidden @ rng.standard_normal((16, columns), np.float32) / 2
    return x, label


def one_run(rule, rows, columns):
    """In a process of its own, so that the peak memory is this rule's."""
    x, label = simulated(rows, columns)
    start = time.perf_counter()
    if rule == "asknext":
        import asknext

        picks = asknext.select(model := asknext.Features(x), PICKS).items
    else:
        from real_peers import active_rounds

        (picks,) = active_rounds(rule, x, label, PICKS, 0, rounds=1)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    wrong = np.mean(LogisticRegression(max_iter=300).fit(x[picks], label[picks]).predict(x) != label)
    print(f"{rule}: {seconds:.1f} s, {peak:.2f} GB, logistic regression on the picks {wrong:.1%} wrong")
    if rule == "asknext":
        start, model = time.perf_counter(), model.condition(pd.Series(label)[picks])
        wrong, _ = np.mean(model.predict().estimate != label), asknext.select(model, PICKS)
        print(f"its own estimates {wrong:.1%} wrong; with a second round, {time.perf_counter() - start:.1f} s more")


def scale(rows, columns, *, peers):
    rivals = [(peers, rule) for rule in ("random", "TypiClust", "MaxHerding") if peers]
    for python, rule in (sys.executable, "asknext"), *rivals:
        command = [python, Path(__file__), "one", rule, rows, columns]
        try:
            if (done := subprocess.run(command, timeout=PEERS_SECONDS, stderr=subprocess.PIPE, text=True)).returncode:
                print(f"{rule} failed: {done.stderr.strip().rpartition(chr(10))[2] or done.returncode}")
        except subprocess.TimeoutExpired:
            print(f"{rule} took over {PEERS_SECONDS} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["real", "scale", "one"])
    parser.add_argument("arguments", nargs="+")
    parser.add_argument("--peers")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.part == "one":
        one_run(options.arguments[0], *map(int, options.arguments[1:]))
    else:
        {"real": real, "scale": scale}[options.part](*options.arguments, peers=options.peers)
