"""asknext beside its peers on the same simulated inputs, at the usual size and at ten times that.

python benchmarks/peers.py PEERS_PYTHON [TASK ...] [--plot FILE]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import contenders
import numpy as np
import pandas as pd
import problems
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree
from sklearn.mixture import GaussianMixture


def graph(scale, rng):
    """Near points in a plane, whose ten classes are regions. Label propagation judges both sets of picks."""
    points = rng.random((1000 * scale, 2))
    near = KDTree(points).query(points, 7)[1][:, 1:]
    data = {
        "edges": np.c_[np.repeat(np.arange(len(points)), 6), near.ravel()],
        "truth": KDTree(rng.random((10, 2))).query(points)[1],
    }

    def share_wrong(result):
        links, seen = contenders.adjacency(data), result["picks"]
        rest = np.setdiff1d(np.arange(len(points)), seen)
        laplacian = contenders.sp.diags(np.ravel(links.sum(axis=1)) + 1e-9) - links
        spread = splu(laplacian[rest][:, rest].tocsc()).solve(links[rest][:, seen] @ np.eye(10)[data["truth"][seen]])
        return np.mean(spread.argmax(axis=1) != data["truth"][rest])

    return data, share_wrong


def sensors(scale, rng):
    field = gaussian_filter1d(rng.normal(size=(1000, 400 * scale)), 8 * scale, axis=1)
    field = field / field.std() + rng.normal(0, 0.2, field.shape)

    def rmse(result):
        return np.sqrt(np.mean(np.delete(result["rebuilt"] - field[700:], result["picks"], axis=1) ** 2))

    return {"past": field[:700], "future": field[700:]}, rmse


def labels(scale, rng):
    item, worker, workers = problems.assignments(20_000 * scale, rng)
    truth = rng.integers(4, size=item.max() + 1)
    answer = np.where(
        rng.random(len(item)) < rng.beta(2, 3, workers)[worker], truth[item], rng.integers(4, size=len(item))
    )
    return {"answers": np.c_[item, worker, answer], "truth": truth}, lambda result: np.mean(result["estimate"] != truth)


def rows(scale, rng):
    pool = np.eye(6)[rng.integers(6, size=5000 * scale)] + rng.normal(0, 0.5, (5000 * scale, 6))

    def nats_lost(result):
        start = GaussianMixture(6, covariance_type="diag", means_init=np.eye(6), tol=1e-5, random_state=0)
        return start.fit(pool).score(pool) - start.fit(pool[result["picks"]]).score(pool)

    return {"pool": pool}, nats_lost


def estimate(scale, rng):
    """Three samples of 500 for one model's accuracy. The loss is the mean width of their intervals."""
    table = problems.judged(100_000 * scale)
    data = {"truth": table.pop("truth").to_numpy(), "said": table.to_numpy(np.int8)}
    return data, lambda result: np.diff(result["intervals"]).mean()


TASKS = {
    graph: ["graphlearning"],
    sensors: ["pysensors"],
    labels: ["crowdkit"],
    rows: ["apricot", "sklearn"],
    estimate: ["ppi"],
}


def contest(task, scale, peers_python, folder):
    data, loss = task(scale, np.random.default_rng(1))
    np.savez(given := folder / "in.npz", **data)
    for name in "asknext", *TASKS[task]:
        python = sys.executable if name == "asknext" else peers_python
        command = [python, contenders.__file__, f"{name}_{task.__name__}", given, folder / "out.npz"]
        # A child starts with its parent's peak memory, so a shell stands between them.
        subprocess.run(["sh", "-c", '"$@"; exit $?', "sh", *command], check=True)
        result = dict(np.load(folder / "out.npz"))
        figures = {"seconds": float(result["seconds"]), "GB": float(result["gigabytes"]), "loss": loss(result)}
        yield {"task": f"{task.__name__} ×{scale}", "contender": name} | figures


def plot(table, path):
    figure = Figure((10, 6.5), layout="constrained")
    colours = np.where(table.contender == "asknext", "#0072B2", "#999999")
    table = table.assign(loss=table.loss / table.groupby("task").loss.transform("max"))
    titles = {"seconds": "Seconds", "GB": "Peak memory, GB", "loss": "Error, as a share of the worst"}
    for ax, (column, title) in zip(figure.subplots(1, 3, sharey=True), titles.items(), strict=True):
        ax.barh(
            (table.task + ": " + table.contender)[::-1],
            table[column][::-1],
            color=colours[::-1],
            log=column == "seconds",
        )
        ax.set_title(title, loc="left")
    figure.savefig(path, dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    tasks = [task for task in TASKS if task.__name__ in options.tasks or not options.tasks]
    with tempfile.TemporaryDirectory() as scratch:
        found = pd.DataFrame(
            [row for task in tasks for scale in (1, 10) for row in contest(task, scale, options.python, Path(scratch))]
        )
    print(found.round(4).to_string(index=False))
    if options.plot:
        plot(found, options.plot)
