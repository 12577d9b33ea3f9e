"""Plain dense formulas, and simulated problems. Nothing here uses the library."""

import numpy as np
import pandas as pd
import scipy.sparse as sp


def laplacian(i, j, size, ridge, rng):
    links = sp.coo_array((rng.uniform(0.5, 1.5, len(i)), (i, j)), shape=(size, size))
    links = (links + links.T).tocsr()
    return (sp.diags_array(links.sum(axis=1) + ridge) - links).tocsr()


def grid_edges(side):
    node = np.arange(side * side).reshape(side, side)
    return np.r_[node[:-1].ravel(), node[:, :-1].ravel()], np.r_[node[1:].ravel(), node[:, 1:].ravel()]


def grid(side, ridge=0.01):
    return laplacian(*grid_edges(side), side * side, ridge, np.random.default_rng(side))


def hub_edges(size, rng):
    ends = [0, 1]
    for node in range(2, size):
        ends += [node, ends[rng.integers(len(ends))], node, ends[rng.integers(len(ends))]]
    return np.array(ends[::2]), np.array(ends[1::2])


def random_covariance(size, rng):
    root = rng.normal(size=(size, size + 3)) * rng.uniform(0.5, 2, (size, 1))
    return root @ root.T / size


def conditioned(sigma, picks, noise=0.0):
    picks = list(picks)
    among = sigma[np.ix_(picks, picks)] + np.diag(np.broadcast_to(noise, len(sigma))[picks])
    return sigma - sigma[:, picks] @ np.linalg.pinv(among, hermitian=True) @ sigma[picks]


def risk(sigma, picks, weights=1.0, noise=0.0):
    return float(np.sum(weights * conditioned(sigma, picks, noise).diagonal()))


def greedy_by_inversion(precision, k):
    """Invert what is left of the precision afresh for every pick."""
    left, picks = list(range(len(precision))), []
    for _ in range(k):
        sigma = np.linalg.inv(precision[np.ix_(left, left)])
        picks.append(left.pop(int(np.argmax((sigma**2).sum(axis=0) / sigma.diagonal()))))
    return picks


def numeric_crowd(rng, items=12, workers=6, each=4, shared=0.0):
    truth = rng.normal(50, 10, items)
    item = np.repeat(np.arange(items), each)
    worker = np.concatenate([rng.choice(workers, each, replace=False) for _ in range(items)])
    answer = (
        truth[item] + shared + rng.normal(0, 2, workers)[worker] + rng.normal(0, rng.uniform(1, 3, workers)[worker])
    )
    names = np.array([f"q{i}" for i in range(items)])
    table = pd.DataFrame({"item": names[item], "worker": [f"w{j}" for j in worker], "answer": answer.round(2)})
    return table, pd.Series(truth, names)


def label_crowd(rng, items=60, workers=8, each=4, classes=("cat", "dog", "fox"), misleading=0.0):
    """With probability `misleading`, every worker sees an item as the next class."""
    truth = rng.integers(len(classes), size=items)
    seen, item = (truth + (rng.random(items) < misleading)) % len(classes), np.repeat(np.arange(items), each)
    worker = np.concatenate([rng.choice(workers, each, replace=False) for _ in range(items)])
    careful = rng.random(len(item)) < np.linspace(0.2, 0.95, workers)[worker]
    answer, names = np.where(careful, seen[item], rng.integers(len(classes), size=len(item))), np.array(classes)
    return pd.DataFrame({"item": item, "worker": worker, "answer": names[answer]}), pd.Series(names[truth])


def communities(rng, size=60, groups=3, inside=0.35, across=0.01):
    group = np.arange(size) % groups
    linked = np.triu(rng.random((size, size)) < np.where(group == group[:, None], inside, across), 1)
    return pd.DataFrame(np.argwhere(linked), columns=["source", "target"]), pd.Series(np.array(list("abcdefg"))[group])


def sensor_field(rng, times=300, sites=12):
    """A history along a line, the sites' coordinates, and the true covariance."""
    place = np.linspace(0, 10, sites)
    sigma = 4 * np.exp(-np.abs(place - place[:, None]) / 5)
    names = [f"s{i}" for i in range(sites)]
    history = pd.DataFrame(20 + rng.multivariate_normal(np.zeros(sites), sigma, times), columns=names)
    return history, pd.DataFrame({"site": names, "x": place, "y": 0.0}), sigma


def tag_crowd(rng, items=60, tags="abcd", workers=12, each=3):
    """Each tag is true with chance 0.35, and a worker flips each by itself. Sets are lists."""
    truth, item = rng.random((items, len(tags))) < 0.35, np.repeat(np.arange(items), each)
    worker = np.concatenate([rng.choice(workers, each, replace=False) for _ in range(items)])
    seen = truth[item] ^ (rng.random((len(item), len(tags))) < np.linspace(0.04, 0.3, workers)[worker, None])
    answers, sets = ([np.array(list(tags))[row].tolist() for row in rows] for rows in (seen, truth))
    return pd.DataFrame({"item": item, "worker": worker, "answer": answers}), pd.Series(sets).map(joined)


def joined(tags):
    return "+".join(tags) or "(none)"
