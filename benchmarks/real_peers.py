"""The peers' errors on real data sets, as CSV: real_peers.py KIND FOLDER. It runs in the peers' environment."""

import contextlib
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import real_data
import scipy.sparse as sp


def ratings(folder):
    """The plain mean, with true values for the items whose standard error is largest."""
    answers, truth, k = real_data.with_truth("ratings", folder)
    by_item = answers.groupby("item").answer
    yield "plain mean", real_data.error(by_item.mean(), truth, by_item.sem()[truth.index].nlargest(k).index)


def labels(folder):
    """Each aggregator gets the true labels of its least confident items."""
    from crowdkit.aggregation import DawidSkene, MajorityVote

    answers, truth, k = real_data.with_truth("labels", folder)
    answers = answers.rename(columns={"item": "task", "answer": "label"})
    for name, rule in ("majority vote", MajorityVote), ("Dawid-Skene", DawidSkene):
        picks = rule().fit_predict_proba(answers).max(axis=1)[truth.index].nsmallest(k).index
        gold = [truth[picks].rename_axis("task")] if rule is DawidSkene else []
        yield name, real_data.error(rule().fit_predict(answers, *gold), truth, picks)


def graph(folder):
    """V- and Σ-optimal picks on 300 eigenvectors, with Poisson learning. Only the largest component can be used."""
    import graphlearning as gl

    edges, truth, k = real_data.with_truth("graph", folder)
    ends = [truth.index.get_indexer(edges[end]) for end in ("source", "target")]
    links = sp.csr_matrix((np.ones(len(edges)), ends), shape=(len(truth),) * 2)
    core, inside = gl.graph(links + links.T).largest_connected_component()
    names, (classes, label) = truth.index[inside], np.unique(truth[inside], return_inverse=True)
    values, vectors = core.eigen_decomp(normalization="normalized", k=min(300, len(names) - 2))
    for name, criterion in ("V-optimal", gl.active_learning.var_opt), ("Σ-optimal", gl.active_learning.sigma_opt):
        rule, picks = criterion(np.diag(1 / (values + 0.01)), vectors), []
        for _ in range(k):
            candidates = np.setdiff1d(np.arange(len(names)), picks)
            picks.append(candidates[rule.compute(None, candidates).argmax()])
            rule.update(picks[-1:], label[picks[-1:]])
        seen, given = np.unique(label[picks], return_inverse=True)
        found = classes[seen[gl.ssl.poisson(core.weight_matrix).fit_predict(np.array(picks), given)]]
        estimates = pd.Series(found, names).reindex(truth.index, fill_value=truth[names[picks]].mode()[0])
        yield name, real_data.error(estimates, truth, names[picks])


def sensors(folder):
    import pysensors

    past, future, k = real_data.past_and_future(folder)
    past = real_data.without_gaps(past)
    for name, basis in ("PySensors", None), ("PySensors, SVD", pysensors.basis.SVD(k, random_state=0)):
        model = pysensors.SSPOR(basis, n_sensors=k).fit((past - past.mean()).to_numpy(), quiet=True, seed=0)
        picks = future.columns[model.get_selected_sensors()]
        rebuilt = model.predict((future - past.mean())[picks].to_numpy()) + past.mean().to_numpy()
        yield name, real_data.error(pd.DataFrame(rebuilt.T, future.columns), future.T, picks)


def features(folder):
    """The mean error over the rounds and two seeds, for each of scikit-activeml's set-ups."""
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels
    from sklearn.linear_model import LogisticRegression

    table, truth, numeric, batch = real_data.feature_table(folder)
    x, y = real_data.standardised(table), truth.to_numpy() if numeric else pd.factorize(truth)[0]
    kernel = 1.0 * kernels.Matern(np.sqrt(x.shape[1]), nu=2.5) + kernels.WhiteKernel(0.1)
    regressors = {
        "GP": GaussianProcessRegressor(kernel, normalize_y=True),
        "trees": ExtraTreesRegressor(random_state=0),
    }
    later = ["margin", "BADGE", "DropQuery"]
    for rule in ["random", "greedy", "TypiClust"] if numeric else ["random", "TypiClust", "MaxHerding", *later]:
        runs = [list(active_rounds(rule, x, y, batch, seed)) for seed in range(2)]
        for name, learner in (regressors if numeric else {"logistic": LogisticRegression(max_iter=300)}).items():
            errors = [
                real_data.error(
                    pd.Series(
                        learner.fit(x[seen], y[seen]).predict(x) if np.ptp(y[seen]) else y[seen[0]], range(len(y))
                    ),
                    pd.Series(y),
                    seen,
                )
                for run in runs
                for seen in run
            ]
            yield f"{rule}, {name}", np.mean(errors)


def active_rounds(rule, x, y, batch, seed, rounds=real_data.ROUNDS):
    """The rows known after each round. A rule that needs a classifier starts with TypiClust."""
    from skactiveml import pool
    from skactiveml.classifier import SklearnClassifier
    from sklearn.linear_model import LogisticRegression

    blind = {"random": pool.RandomSampling, "greedy": pool.GreedySamplingX, "TypiClust": pool.TypiClust}
    blind["MaxHerding"] = pool.MaxHerding
    informed = {"margin": partial(pool.UncertaintySampling, "margin_sampling"), "BADGE": pool.Badge}
    informed["DropQuery"] = pool.DropQuery
    told = np.full(len(x), np.nan)
    for number in range(rounds):
        if number and rule in informed:
            learner = SklearnClassifier(LogisticRegression(max_iter=300), classes=np.unique(y), random_state=seed)
            picks = informed[rule](random_state=seed).query(x, told, learner, batch_size=batch)
        else:
            picks = blind.get(rule, pool.TypiClust)(random_state=seed).query(x, told, batch_size=batch)
        told[picks] = y[picks]
        yield np.flatnonzero(~np.isnan(told))


def predictions(parent):
    """PPI++ on random labels. Its prediction is the stated probability, or else the mean over the judges."""
    from ppi_py import ppi_mean_ci

    for name, question in real_data.QUESTIONS.items():
        table, truth = real_data.predictions(parent, name)
        real = real_data.each_items_part(table, truth, question).to_numpy()
        judges = [
            real_data.each_items_part(table, table[each], question) for each in table if each != question.get("of")
        ]
        guess = table[question["probability"]].to_numpy() if "probability" in question else np.mean(judges, axis=0)
        for k in real_data.BUDGETS:
            for seed in range(real_data.REPLAYS):
                seen, rest = np.split(np.random.default_rng(seed).permutation(len(real)), [k])
                (low,), (high,) = ppi_mean_ci(real[seen], guess[seen], guess[rest], alpha=0.1)
                miss = (low + high) / 2 - real.mean()
                yield {
                    "set": name,
                    "k": k,
                    "squared": miss**2,
                    "width": high - low,
                    "coverage": low <= real.mean() <= high,
                }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    kind, parent = sys.argv[1:]
    with contextlib.redirect_stdout(sys.stderr):
        if kind == "predictions":
            found = pd.DataFrame(predictions(parent)).groupby(["set", "k"]).mean()
        else:
            found = pd.DataFrame({each.name: dict(globals()[kind](each)) for each in real_data.folders(kind, parent)}).T
    found.to_csv(sys.stdout)
