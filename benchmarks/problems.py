"""Simulated problems of any size."""

import numpy as np
import pandas as pd
import scipy.sparse as sp


def grid_edges(side):
    node = np.arange(side * side).reshape(side, side)
    return np.r_[node[:-1].ravel(), node[:, :-1].ravel()], np.r_[node[1:].ravel(), node[:, 1:].ravel()]


def hub_edges(size):
    """Preferential attachment, with two edges for each new node."""
    ends = [0, 1]
    for node, shares in enumerate(np.random.default_rng(1).random((size - 2, 2)).tolist(), 2):
        older = [ends[int(share * len(ends))] for share in shares]
        ends += [node, older[0], node, older[1]]
    return np.array(ends[::2]), np.array(ends[1::2])


def precision(edges, ridge=0.01):
    """A Laplacian with random weights, plus a ridge."""
    size = max(map(np.max, edges)) + 1
    links = sp.coo_array((np.random.default_rng(1).uniform(0.5, 1.5, len(edges[0])), edges), shape=(size, size))
    links = (links + links.T).tocsr()
    return (sp.diags_array(links.sum(axis=1) + ridge) - links).tocsr()


def assignments(answers, rng, each=10):
    """So many answers to `each` item, and 500 from each worker."""
    item, workers = np.arange(answers) // each, answers // 500
    first, step = rng.integers(workers, size=answers // each), rng.integers(1, max(2, workers // 10), answers // each)
    return item, (first[item] + step[item] * (np.arange(answers) % each)) % workers, workers


def label_crowd(answers, classes=4, each=10, careful=(2, 2)):
    """The share of a worker's answers that are `careful` follows that beta law. The others are guesses."""
    rng = np.random.default_rng(1)
    item, worker, workers = assignments(answers, rng, each)
    right = rng.random(answers) < rng.beta(*careful, workers)[worker]
    answer = np.where(right, rng.integers(classes, size=answers // each)[item], rng.integers(classes, size=answers))
    return pd.DataFrame({"item": item, "worker": worker, "answer": answer})


def numeric_crowd(answers):
    rng = np.random.default_rng(1)
    item, worker, workers = assignments(answers, rng)
    bias, noise = rng.normal(1, 1, workers), rng.lognormal(0, 0.4, workers)
    answer = rng.normal(0, 4, answers // 10)[item] + bias[worker] + noise[worker] * rng.standard_t(6, answers)
    return pd.DataFrame({"item": item, "worker": worker, "answer": answer.round(3)})


def judged(size):
    """A classifier of four classes and ten judges, who all tend to fail on the same hard items."""
    rng = np.random.default_rng(1)
    truth, slips = rng.integers(4, size=size), rng.beta(0.5, 2, size)
    names = ["model", *(f"judge_{number}" for number in range(10))]
    said = {name: np.where(rng.random(size) < slips, rng.integers(4, size=size), truth) for name in names}
    return pd.DataFrame(said).assign(truth=truth).rename_axis("item")


def history(rows, sites):
    """Thirty patterns of falling size, and noise."""
    rng = np.random.default_rng(1)
    field = rng.normal(size=(rows, 30)) / np.arange(1, 31) @ rng.normal(size=(30, sites))
    return pd.DataFrame(rng.normal(field, 0.3)).add_prefix("s")


def embeddings(rows, columns=128):
    """Thirty clusters in 12 dimensions, seen through noisy columns."""
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(30, 12))[rng.integers(30, size=rows)] + rng.normal(0, 0.6, (rows, 12))
    return pd.DataFrame(rng.normal(hidden @ rng.normal(size=(12, columns)))).add_prefix("e")
