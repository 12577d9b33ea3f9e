"""`predict --new` on simulated texts: seconds and peak memory, in one process and on a cluster.

python benchmarks/later.py FOLDER local 100000 1000000
python benchmarks/later.py FOLDER cluster 1000000    # a scheduler and two workers, each in its own process

FOLDER keeps the inputs and the outputs. A cluster's output is compared with the local one.
"""

import argparse
import filecmp
import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

POOL, KNOWN, CLASSES, WORDS, PART = 5000, 300, 10, 5000, 62_500


def texts(size, seed):
    """Of 6 to 18 words. A third of them are typical of the text's class."""
    letters, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    words = np.array(["".join(letters.choice(list("etaoinshrdlucmfw"), letters.integers(3, 9))) for _ in range(WORDS)])
    label, ranks = rng.integers(CLASSES, size=size), rng.zipf(1.3, (size, 18))
    chosen = words[(ranks + (rng.random(ranks.shape) < 1 / 3) * 400 * (label[:, None] + 1)) % WORDS]
    return [" ".join(row[:count]) for row, count in zip(chosen, rng.integers(6, 19, size), strict=True)], label


def prepare(folder, size, form):
    if not (parts := folder / f"{form}-{size}").exists():
        parts.mkdir(parents=True)
        pool, label = texts(POOL, 0)
        pd.DataFrame({"text": pool}).to_csv(folder / "pool.csv", index=False)
        pd.Series(label[:KNOWN], name="value").map("c{}".format).to_csv(folder / "known.csv", index_label="item")
        for number, start in enumerate(range(0, size, PART), 1):
            ids = [f"{row:08}" for row in range(start, min(start + PART, size))]
            part = pd.DataFrame({"id": ids, "text": texts(len(ids), number)[0]})
            getattr(part, f"to_{form}")(parts / f"part-{number}.{form}", index=False)
    return parts


def predict(parts, output, *more, others=()):
    """The seconds, and the peak megabytes of the command and of the `others`."""
    inputs = [parts.parent / "pool.csv", "--known", parts.parent / "known.csv", "--encoder", "words", "--new", parts]
    start = time.perf_counter()
    command = psutil.Popen([sys.executable, "-m", "asknext", "predict", "features", *inputs, "-o", output, *more])
    peaks = np.zeros(1 + len(others))
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peaks = np.maximum(peaks, [each.memory_info().rss / 1e6 for each in (command, *others)])
        time.sleep(0.05)
    assert not command.returncode
    return f"{time.perf_counter() - start:.1f} s, peak MB {', '.join(f'{peak:,.0f}' for peak in peaks)}"


@contextmanager
def cluster():
    """Its address, and its processes: the scheduler's first."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        file = Path(scratch, "scheduler.json")

        def started(*words):
            private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            words = [sys.executable, "-m", "dask", *words, *private, "--scheduler-file", file]
            process = stack.enter_context(psutil.Popen(words, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        processes = [started("scheduler", "--port", "0")]
        processes += [started("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        while not (file.exists() and file.read_text().strip().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        from distributed import Client

        with Client(address := json.loads(file.read_text())["address"]) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("where", choices=["local", "cluster"])
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--form", choices=["parquet", "csv"], default="parquet", help="of the parts")
    given = parser.parse_args()
    for size in given.sizes:
        parts, local = prepare(given.folder, size, given.form), given.folder / f"local-{size}.csv"
        if given.where == "local" or not local.exists():
            print(f"{size:,} rows, one process: {predict(parts, local)}")
        if given.where == "cluster":
            with cluster() as (address, processes):
                shared = given.folder / f"cluster-{size}.csv"
                figures = predict(parts, shared, "--scheduler", address, others=processes)
            print(f"{size:,} rows, cluster: {figures} (command, scheduler, workers)")
            assert filecmp.cmp(local, shared, shallow=False), "the outputs differ"
            print("The outputs are the same, byte for byte.")
