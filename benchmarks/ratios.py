"""Speed as ratios within one run, so that the machine cancels out. The inputs are simulated, but for the texts.

python benchmarks/ratios.py [NAME ...]

It needs asknext and the peers of benchmarks/peers.txt in one environment.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import contenders
import numpy as np
import pandas as pd
import problems
import speed

import asknext


def seconds(work, runs=3):
    """The fastest run, so that compiling does not count. A long one is not repeated."""
    times = []
    while len(times) < runs and sum(times) < 20:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*words, **variables):
    return lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True, env=os.environ | variables)


def selecting(*words, **variables):
    return command(sys.executable, "-m", "asknext", "select", *words, **variables)


def saved(table, name):
    table.to_parquet(name) if name.endswith(".parquet") else table.to_csv(name, index=False)
    return name


def links(edges):
    return pd.DataFrame(np.transpose(edges), columns=["source", "target"])


def start():
    imports = command(sys.executable, "-c", "import pandas, scipy.linalg")
    speed.precision(Path("grid.npz"), 4e-4), speed.markov(Path("grid.uai"), 1e-3)
    for kind, table, *options in (
        ("predictions", problems.judged(1000).drop(columns="truth"), "--figure", "accuracy", "--of", "model"),
        ("labels", problems.label_crowd(10_000)),
        ("ratings", problems.numeric_crowd(5000)),
        ("graph", links(problems.hub_edges(300))),
        ("features", problems.embeddings(800, 20)),
        ("sensors", problems.history(2000, 12)),
        ("clusters", problems.embeddings(500, 4)),
        ("draws", problems.history(1000, 20)),
        ("covariance", problems.history(1000, 20).cov()),
        ("precision", "grid.npz"),
        ("markov", "grid.uai"),
    ):
        work = selecting(kind, table if isinstance(table, str) else saved(table, "small.csv"), *options, "-k", 5)
        yield f"select {kind}, against importing pandas and SciPy", seconds(work, 5), seconds(imports, 5)


def compiling():
    for name, edges in ("grid", problems.grid_edges(100)), ("graph with hubs", problems.hub_edges(10_000)):
        with tempfile.TemporaryDirectory() as empty:
            work = selecting("graph", saved(links(edges), "edges.csv"), "-k", 5, NUMBA_CACHE_DIR=empty)
            yield f"the first select on a {name} of 10,000, against the second", seconds(work, 1), seconds(work, 1)


def crowd():
    from crowdkit.aggregation import DawidSkene

    for name, each, careful in ("ten careless answers", 10, (2, 2)), ("five careful answers", 5, (6, 2)):
        table = problems.label_crowd(200_000, each=each, careful=careful).set_axis(["task", "worker", "label"], axis=1)
        ours = seconds(lambda table=table: asknext.select(asknext.Labels(table), 100))
        theirs = seconds(lambda table=table: DawidSkene().fit_predict_proba(table))
        yield f"100 picks from 200,000 answers, {name} an item, against Crowd-Kit's fit", ours, theirs


def sensors():
    from pysensors import SSPOR

    past = problems.history(1000, 4000)
    ours = seconds(lambda: asknext.select(asknext.Sensors(past), 20))
    yield "20 of 4,000 sites, against PySensors", ours, seconds(lambda: SSPOR(n_sensors=20).fit(past.to_numpy(), True))


def share():
    for size in 100_000, 1_000_000:
        table = problems.judged(size)
        data = {"truth": table.pop("truth").to_numpy(), "said": table.to_numpy(np.int8)}
        ours, theirs = seconds(contenders.asknext_estimate(data)), seconds(contenders.ppi_estimate(data))
        yield f"select and estimate on {size:,} rows, against ppi-python", ours, theirs


def picking(table, k=100):
    return seconds(lambda: asknext.select(asknext.Features(table), k))


def rows():
    times = {size: picking(problems.embeddings(size), 20) for size in (1000, 1500, 2000, 2500, 3000)}
    slowest = max(times, key=times.get)
    yield f"20 picks from {slowest:,} rows, the slowest size to 3,000, against 1,000", times[slowest], times[1000]


def embeddings():
    from skactiveml.pool import MaxHerding

    pool, unknown = problems.embeddings(10_000, 384), np.full(10_000, np.nan)
    theirs = seconds(lambda: MaxHerding(random_state=0).query(pool.to_numpy(), unknown, batch_size=100), 1)
    yield "100 of 10,000 embeddings, against MaxHerding", (ours := picking(pool)), theirs
    yield "100 of 100,000 embeddings, against 10,000", picking(problems.embeddings(100_000, 384)), ours


def formats():
    pool = problems.embeddings(10_000, 384).astype(np.float32)
    text, binary = (seconds(selecting("features", saved(pool, name), "-k", 100)) for name in ("e.csv", "e.parquet"))
    yield "100 of 10,000 embeddings from CSV, against Parquet", text, binary


def graph():
    names = [saved(links(problems.hub_edges(size)), f"{size}.csv") for size in (100_000, 1_000_000)]
    small, large = (seconds(selecting("graph", name, "-k", 100), 2) for name in names)
    yield "100 of a million nodes, against 100,000", large, small


def known():
    pool = problems.embeddings(40_000)
    truth = pool.iloc[:, :8].idxmax(axis=1)
    slipped = truth.mask(np.random.default_rng(1).random(len(pool)) < 0.1, truth.iloc[::-1].to_numpy())

    def classes(count):
        return asknext.select(asknext.Features(pool).condition(truth[:count]), 20)

    def numbers(count):
        return asknext.select(asknext.Features(pool, numeric=True).condition(np.sin(pool.e0[:count] / 4)), 20)

    def given(count):
        model = asknext.Features(pool.assign(label=slipped[:count]), given="label")
        return asknext.select(model, 20, find=asknext.Errors())

    for work in classes, numbers, given:
        few, many = (seconds(lambda work=work, count=count: work(count), 1) for count in (2000, 20_000))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        yield f"20,000 labels of 40,000 rows ({work.__name__}, {peak:.1f} GB so far), against 2,000", many, few


def texts():
    """The tutorial's bank messages, singly and ten to a text. Each run of ours starts with an empty cache."""
    from sentence_transformers import SentenceTransformer

    from asknext.text.encoder import Encoder
    from asknext.text.hub import DEFAULT_ENCODER

    ours, theirs = (
        Encoder.of(DEFAULT_ENCODER),
        SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu"),
    )
    short = pd.read_csv(files("asknext.examples") / "banking.csv.gz").text.tolist()

    def afresh(some):
        with tempfile.TemporaryDirectory() as empty, patch("platformdirs.user_cache_path", return_value=Path(empty)):
            ours(some)

    for name, some in ("short", short), ("long", [" ".join(short[at : at + 10]) for at in range(0, len(short), 5)]):
        times = seconds(partial(afresh, some)), seconds(partial(theirs.encode, some))
        yield f"embedding {len(some):,} {name} texts, against sentence-transformers", *times


CASES = start, compiling, known, crowd, sensors, share, rows, embeddings, formats, graph, texts

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(case.__name__ for case in CASES))
    names = parser.parse_args().names
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for case in CASES:
            for name, ours, theirs in case() if case.__name__ in names or not names else ():
                print(f"{ours / theirs:6.2f} = {ours:6.2f} s / {theirs:6.2f} s  {name}", flush=True)
        os.chdir(Path.home())
