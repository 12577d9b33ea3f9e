"""Wall time and peak memory of whole commands on simulated files, start-up and reading included.

python benchmarks/speed.py [NAME ...] [--scale 0.1]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import problems
import scipy.sparse as sp


def ratings(path, scale):
    problems.numeric_crowd(int(1e6 * scale)).to_csv(path, index=False)


def precision(path, scale):
    sp.save_npz(path, problems.precision(problems.grid_edges(int(1000 * scale**0.5))), compressed=False)


def labels(path, scale):
    problems.label_crowd(int(1e6 * scale)).to_csv(path, index=False)


def graph(path, scale):
    pd.DataFrame(np.transpose(problems.hub_edges(int(1e6 * scale))), columns=["source", "target"]).to_csv(
        path, index=False
    )


def markov(path, scale):
    """The paper's Ising grid, 300 by 300."""
    rng, side = np.random.default_rng(1), int(300 * scale**0.5)
    edges = np.transpose(problems.grid_edges(side))
    with path.open("w") as file:
        file.write(f"MARKOV\n{side**2}\n{'2 ' * side**2}\n{side**2 + len(edges)}\n")
        np.savetxt(file, np.arange(side**2), "1 %d")
        np.savetxt(file, edges, "2 %d %d")
        np.savetxt(file, np.exp(np.outer(rng.normal(0, 0.45, side**2), [-1, 1])), "2 %.5f %.5f")
        np.savetxt(file, np.exp(np.outer(rng.normal(0, 0.1, len(edges)), [1, -1, -1, 1])), "4" + " %.5f" * 4)


def rows(path, scale):
    rng, size = np.random.default_rng(1), int(1e7 * scale)
    pd.DataFrame(np.eye(6)[rng.integers(6, size=size)] + rng.normal(0, 0.5, (size, 6))).add_prefix("x").to_parquet(path)


def clusters(path, scale):
    rows(path, scale / 100)


def sensors(path, scale):
    rng, sites = np.random.default_rng(1), int(45_000 * scale)
    modes = np.cos(np.outer(np.arange(300), np.linspace(0, np.pi, sites))) / (1 + np.arange(300)[:, None] / 10)
    history = rng.normal(size=(1500, 300)) @ modes + rng.normal(0, 0.3, (1500, sites))
    pd.DataFrame(history.astype(np.float32)).add_prefix("s").reset_index().to_parquet(
        path, use_dictionary=False, write_statistics=False
    )


def draws(path, scale):
    walks = np.random.default_rng(1).normal(size=(4000, int(5000 * scale))).cumsum(axis=1)
    pd.DataFrame(walks).add_prefix("p").to_parquet(path)


def predictions(path, scale):
    problems.judged(int(1e6 * scale)).drop(columns="truth").to_csv(path)


def estimate(path, scale):
    """The same table, and a filled sheet of 1,000 beside it."""
    import asknext

    table = problems.judged(int(1e6 * scale))
    truth = table.pop("truth")
    sheet = asknext.select(asknext.Predictions(table, "accuracy", of="model"), 1000).sheet()
    sheet.assign(value=truth[sheet.item].to_numpy()).to_csv(f"{path}.csv", index=False)
    table.to_csv(path)


def ising(path, scale):
    """A 1000 by 1000 grid, built in Python."""
    path.write_text(
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
        "import asknext, numpy, problems, scipy.sparse\n"
        f"edges, rng = problems.grid_edges(side := {int(1000 * scale**0.5)}), numpy.random.default_rng(1)\n"
        "couplings = scipy.sparse.coo_array((rng.normal(0, 0.1, len(edges[0])), edges), (side**2,) * 2)\n"
        "asknext.select(asknext.MarkovField.ising(couplings, rng.normal(0, 0.45, side**2)), 100)\n"
    )


# The writer of each input, its file's name, and the command.
CASES = {
    "ratings": (ratings, "answers.csv", "select ratings {} -k 100"),
    "labels": (labels, "answers.csv", "select labels {} -k 100"),
    "graph": (graph, "edges.csv", "select graph {} -k 100"),
    "markov": (markov, "grid.uai", "select markov {} -k 100"),
    "ising": (ising, "ising.py", None),
    "rows": (rows, "pool.parquet", "rows {} -k 1200"),
    "clusters": (clusters, "table.parquet", "select clusters {} -k 100"),
    "sensors": (sensors, "history.parquet", "select sensors {} -k 100"),
    "draws": (draws, "draws.parquet", "select draws {} -k 100"),
    "predictions": (
        predictions,
        "results.csv",
        "select predictions {} --figure accuracy --of model --target-error 0.01",
    ),
    "estimate": (estimate, "results.csv", "estimate predictions {} --figure accuracy --of model --known {}.csv"),
    "precision": (precision, "grid.npz", "select precision {} -k 100"),
}


def measure(command):
    """Seconds and peak gigabytes of a child process."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    messages, (_, status, usage) = child.stderr.read(), os.wait4(child.pid, 0)
    if status:
        raise SystemExit(messages)
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def run(name, scale):
    writer, file, command = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        # A child starts with its parent's peak memory, so the parent must never hold the data.
        (writing := multiprocessing.Process(target=writer, args=(Path(folder, file), scale))).start()
        writing.join()
        if command is None:
            return measure([sys.executable, str(Path(folder, file))])
        words = [word.format(Path(folder, file)) for word in command.split()]
        return measure([sys.executable, "-m", "asknext", *words, "-o", str(Path(folder, "out.csv"))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--scale", type=float, nargs="+", default=[1.0], help="multiples of the usual size")
    options = parser.parse_args()
    for name in options.names or CASES:
        run(name, min(0.1, *options.scale))  # Compiling would slow the first run and flatter the ratio of the two.
        for scale in options.scale:
            print("{:16} × {:<5g} {:6.1f} s {:5.2f} GB".format(name, scale, *run(name, scale)), flush=True)
