"""How time and memory grow along each axis of a problem, on simulated inputs in Python.

python benchmarks/growth.py [NAME ...]

Each size has a process of its own, and its second run is timed, so imports and compilation do not count.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import problems

import asknext


def classes(count, rng):
    answers = problems.label_crowd(20_000, count)
    return lambda: asknext.select(asknext.Labels(answers), 20)


def workers(count, rng):
    """Six answers to each of 5,000 items."""
    item, worker = np.arange(30_000) // 6, rng.integers(count, size=30_000)
    noise = rng.normal(0, rng.uniform(0.4, 1.2, count)[worker])
    answer = rng.normal(size=5000)[item] + rng.normal(0, 0.5, count)[worker] + noise
    answers = pd.DataFrame({"item": item, "worker": worker, "answer": answer})
    return lambda: asknext.select(asknext.Ratings(answers), 20)


def rows(count, rng):
    table = problems.embeddings(count)
    return lambda: asknext.select(asknext.Features(table), 100)


def known(count, rng):
    """A grid of 20,164 nodes, in three bands."""
    edges, nodes = pd.DataFrame(np.transpose(problems.grid_edges(142))), rng.permutation(142**2)[:count]
    return lambda: asknext.select(asknext.Graph(edges).condition(pd.Series(nodes * 3 // 142**2, nodes)), 20)


def sites(count, rng):
    places = pd.DataFrame(rng.uniform(0, 100, (count, 2)), columns=["x", "y"])
    return lambda: asknext.select(asknext.Sensors.from_kernel(places, range=10), 20)


def groups(size, rng):
    """Five groups of a grid's 10,000 nodes."""
    precision, terms = problems.precision(problems.grid_edges(100)), pd.DataFrame({"group": np.arange(10_000) // size})
    return lambda: asknext.select(asknext.GaussianField.from_precision(precision), 5, items=terms)


def backtest(repeats, rng):
    """Ten of 40 sites, on 400 past times and 200 later ones. With no repeats, it is the selection alone."""
    history = pd.DataFrame(rng.normal(size=(600, 8)) @ rng.normal(size=(8, 40)) + rng.normal(size=(600, 40)))
    past, later = history.add_prefix("s")[:400], history.add_prefix("s")[400:]
    if repeats:
        return lambda: asknext.backtest(asknext.Sensors(past), later, 10, repeats=repeats)
    return lambda: asknext.select(asknext.Sensors(past), 10)


SIZES = {
    classes: (5, 50),
    workers: (300, 3000),
    rows: (10_000, 100_000),
    known: (300, 3000, 10_000),
    sites: (2000, 20_000),
    groups: (10, 100),
    backtest: (0, 20),
}


def measure(axis, size):
    """Seconds and peak gigabytes."""
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    (work := axis(size, np.random.default_rng(1)))()
    start = time.perf_counter()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return time.perf_counter() - start, peak


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(axis.__name__ for axis in SIZES))
    names = parser.parse_args().names
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for axis, sizes in SIZES.items():
            for size in sizes if axis.__name__ in names or not names else ():
                seconds, peak = pool.submit(measure, axis, size).result()
                print(f"{axis.__name__:12} {size:7,} {seconds:6.2f} s {peak:5.2f} GB", flush=True)
