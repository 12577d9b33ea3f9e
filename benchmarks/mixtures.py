"""Mixtures on Davidson's generator and on the tables that scikit-learn ships.

python benchmarks/mixtures.py [speed] [classes] [tables] [--trials 100]
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.mixture import GaussianMixture

import asknext
from asknext import mixtures
from asknext.inference.mixture import gibbs

GENERATOR = mixtures.DiagonalMixture(np.full(6, 1 / 6), np.eye(6), np.full((6, 6), 0.25))


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def speed(_):
    rng = np.random.default_rng(0)
    rows = GENERATOR.sample(200_000, rng)
    next(gibbs.chain(rows[:900], GENERATOR, 10, 1, rng))
    print(f"10,000 sweeps: {timed(lambda: list(gibbs.chain(rows[:900], GENERATOR, 1000, 10, rng)))[1]:.2f} s")
    for form, peer_form in ("diagonal", "diag"), ("full", "full"):
        fitters = {"asknext": partial(mixtures.fit_mixture, components=6, covariance=form)}
        for tolerance in 1e-3, 1e-4:
            peer = GaussianMixture(6, covariance_type=peer_form, tol=tolerance, random_state=0)
            fitters[f"scikit-learn, tol {tolerance:g}"] = peer.fit
        for name, fit in fitters.items():
            fits, seconds = zip(*(timed(partial(fit, rows)) for _ in range(5)), strict=True)
            likelihood = fits[0].score_samples(rows).mean()
            print(f"{form}, {name}: {np.median(seconds):.2f} s, mean log likelihood {likelihood:.5f}")


def classes(trials):
    pools = (GENERATOR.sample(20_000, np.random.default_rng(trial)) for trial in range(trials))
    right = sum(len(mixtures.fit_mixture(pool, covariance="diagonal").weights) == 6 for pool in pools)
    print(f"six classes found in {right} of {trials} pools")


def medoids(x, k, seed):
    return np.unique(pairwise_distances_argmin(KMeans(k, n_init=3, random_state=seed).fit(x).cluster_centers_, x))


def tables(_):
    found = {}
    for name in "wine", "breast_cancer", "digits":
        x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        x = x[:, x.std(axis=0) > 0]
        z, truth, k, labels, scores = (
            (x - x.mean(axis=0)) / x.std(axis=0),
            pd.Series(y),
            len(x) // 5,
            3 * (y.max() + 1),
            [],
        )
        for seed in range(3):
            chosen, rng, model = (
                asknext.select_rows(z, k, rng=seed),
                np.random.default_rng(seed),
                asknext.Clusters(z, rng=seed),
            )

            def loss(rows, fit=chosen.mixture, z=z):
                """Nats per row that a fit to the rows loses on the whole table, from the whole table's optimum."""
                start = {"weights_init": fit.weights, "means_init": fit.means, "precisions_init": 1 / fit.covariances}
                part, whole = (
                    GaussianMixture(
                        len(fit.weights), covariance_type="diag", reg_covar=0.05, random_state=0, **start
                    ).fit(each)
                    for each in (z[rows], z)
                )
                return whole.score(z) - part.score(z)

            def accuracy(rows, model=model, truth=truth):
                return (model.condition(truth[rows]).predict().estimate == truth).drop(rows).mean()

            rivals = [(rng.permutation(len(z))[:size], medoids(z, size, seed)) for size in (k, labels)]
            scores.append(
                [
                    *map(loss, (chosen.rows, *rivals[0])),
                    *map(accuracy, (asknext.select(model, labels).items, *rivals[1])),
                ]
            )
        found[name] = np.mean(scores, axis=0)
    index = pd.MultiIndex.from_product([["rows: loss", "clusters: accuracy"], ["asknext", "random", "medoids"]])
    print(pd.DataFrame(found, index).round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    for part in options.parts or ["speed", "classes", "tables"]:
        {"speed": speed, "classes": classes, "tables": tables}[part](options.trials)
