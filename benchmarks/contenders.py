"""One contender on one input, in a process of its own: contenders.py NAME INPUT.npz OUTPUT.npz

No contender may pay for the memory of another, so every import is local. The work is done twice and the second
run is timed, so no contender pays for imports or compilation.
"""

import resource
import sys
import time
import warnings

import numpy as np
import pandas as pd
import scipy.sparse as sp


def adjacency(data):
    links = sp.csr_matrix((np.ones(len(data["edges"])), data["edges"].T), shape=(len(data["truth"]),) * 2)
    return ((links + links.T) > 0).astype(float)


def asknext_graph(data):
    from asknext import Graph, select

    return lambda: {"picks": select(Graph(adjacency(data)), 50).items}


def graphlearning_graph(data):
    import graphlearning as gl

    def work():
        links = adjacency(data)
        covariance = np.linalg.inv(gl.graph(links).laplacian().toarray() + 0.01 * np.eye(links.shape[0]))
        rule, picks = gl.active_learning.var_opt(covariance), []
        for _ in range(50):
            candidates = np.setdiff1d(np.arange(links.shape[0]), picks)
            picks.append(candidates[rule.compute(None, candidates).argmax()])
            rule.update(picks[-1:], data["truth"][picks[-1:]])
        return {"picks": picks}

    return work


def asknext_sensors(data):
    from asknext import Sensors, select

    def work():
        picks = select(model := Sensors(data["past"]), 20).items
        return {"picks": picks, "rebuilt": model.reconstruct(pd.DataFrame(data["future"])[picks]).to_numpy()}

    return work


def pysensors_sensors(data):
    import pysensors

    def work():
        # Its default basis does better here than any SVD basis of 10 to 80 modes.
        model = pysensors.SSPOR(n_sensors=20).fit(data["past"], quiet=True)
        picks = model.get_selected_sensors()
        return {"picks": picks, "rebuilt": model.predict(data["future"][:, picks])}

    return work


def answers(data):
    return pd.DataFrame(data["answers"], columns=["task", "worker", "label"])


def asknext_labels(data):
    from asknext import Labels, select

    def work():
        picks = select(model := Labels(answers(data)), 100, audit=0).items
        return {"estimate": model.condition(pd.Series(data["truth"])[picks]).predict().estimate.to_numpy(int)}

    return work


def crowdkit_labels(data):
    from crowdkit.aggregation import DawidSkene

    def work():
        picks = DawidSkene().fit_predict_proba(answers(data)).max(axis=1).nsmallest(100).index
        gold = pd.Series(data["truth"])[picks].rename_axis("task")
        return {"estimate": DawidSkene().fit_predict(answers(data), gold).sort_index().to_numpy(int)}

    return work


def asknext_rows(data):
    from asknext import select_rows

    return lambda: {"picks": select_rows(data["pool"], 1200).rows}


def apricot_rows(data):
    from apricot import FacilityLocationSelection
    from sklearn.neighbors import kneighbors_graph

    def work():
        # A dense similarity would not fit for the larger pool, and apricot's own sparse one has the wrong index type.
        near = kneighbors_graph(data["pool"], 100, mode="distance", include_self=True)
        similar = sp.csr_matrix((near.data.max() - near.data, near.indices.astype("i4"), near.indptr.astype("i4")))
        return {"picks": FacilityLocationSelection(1200, "precomputed", optimizer="lazy").fit(similar).ranking}

    return work


def sklearn_rows(data):
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.metrics import pairwise_distances_argmin

    def work():
        centres = MiniBatchKMeans(1200, random_state=0).fit(data["pool"]).cluster_centers_
        return {"picks": pairwise_distances_argmin(centres, data["pool"])}

    return work


def asknext_estimate(data):
    from asknext import Predictions, select

    def work():
        model, found = Predictions(pd.DataFrame(data["said"]), "accuracy", of=0), []
        for seed in range(3):
            sheet = select(model, 500, rng=seed).sheet()
            found.append(model.condition(sheet.assign(value=data["truth"][sheet.item])).estimate().iloc[0])
        return {"intervals": pd.DataFrame(found)[["low", "high"]].to_numpy()}

    return work


def ppi_estimate(data):
    from ppi_py import ppi_mean_ci

    def work():
        said, found = data["said"], []
        guess = (said[:, 1:] == said[:, :1]).mean(axis=1)
        for seed in range(3):
            seen, rest = np.split(np.random.default_rng(seed).permutation(len(said)), [500])
            right = (said[seen, 0] == data["truth"][seen]).astype(float)
            found.append(np.ravel(ppi_mean_ci(right, guess[seen], guess[rest], alpha=0.1)))
        return {"intervals": found}

    return work


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    work = globals()[sys.argv[1]](dict(np.load(sys.argv[2])))
    work()
    start = time.perf_counter()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    np.savez(sys.argv[3], seconds=time.perf_counter() - start, gigabytes=peak, **result)
