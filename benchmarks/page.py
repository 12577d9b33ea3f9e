"""The page of `asknext label`: its waits, and how its interval holds when it says "done".

python benchmarks/page.py waits FOLDER    # of the texts banking77
python benchmarks/page.py stopping FOLDER    # with the folders labels and features
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
from defaults import prepare
from loops import loaded, real_error

import asknext
from asknext.inference.survey.table import limited
from asknext.page.gauge import looks
from asknext.selection.stopping import highest_error

SETS = "labels/rte", "labels/face_sentiment", "ratings/frankfurt_rain", "features/vehicle"
ANSWERS, MOST_ANSWERS, READING = 100, 200, 0.5


def waits(folder):
    """From an answer to the next item, for one who reads for half a second. Pools are real texts, with a word added."""
    table, rng, found = pd.read_csv(next(folder.glob("table.csv*"))), np.random.default_rng(0), {}
    for size, known, suffix in (2000, 0, "csv"), (2000, 0, "xlsx"), (20_000, 0, "csv"), (20_000, 2000, "csv"):
        rows = table.sample(size, replace=size > len(table), random_state=0, ignore_index=True)
        rows["text"] += " " + rng.choice(" ".join(table.text).split(), size)
        with tempfile.TemporaryDirectory() as scratch:
            rows[["text"]].to_csv(Path(scratch, "texts.csv"), index_label="item")
            Path(scratch, "classes.txt").write_text("\n".join(rows.truth.unique()))
            if known:
                rows.truth[:known].rename("value").to_csv(Path(scratch, f"mine.{suffix}"), index_label="item")
            command = f"-m asknext label features texts.csv --classes classes.txt --sheet mine.{suffix} --no-browser"
            with subprocess.Popen([sys.executable, *command.split()], cwd=scratch, stdout=subprocess.PIPE) as server:
                try:
                    seconds = answered(server.stdout.readline().decode().strip(), rows.truth)
                finally:
                    server.terminate()
        found[size, known, suffix] = np.quantile(seconds, [0.5, 0.95, 1])
        print(size, known, suffix, found[size, known, suffix].round(3), file=sys.stderr)
    return pd.DataFrame(found, ["median", "95%", "longest"]).T


def answered(address, truth):
    while "loading" in (state := json.load(urlopen(f"{address}state"))):
        time.sleep(READING)
    seconds = []
    for _ in range(ANSWERS):
        time.sleep(READING)
        position, start = state["item"]["position"], time.perf_counter()
        sent = {"turn": state["turn"], "position": position, "value": truth[position]}
        state = json.load(urlopen(f"{address}answer", json.dumps(sent).encode()))
        seconds.append(time.perf_counter() - start)
    return seconds


def course(folder, name, seed):
    """At each of the page's looks: the least target that it would accept, and whether that and the interval hold."""
    (model, truth), rows = loaded(folder, name), []
    loop = asknext.Loop(model, rng=seed)
    for before, count in pairwise(sorted({0, *looks(MOST_ANSWERS)})):
        # For speed, the questions between two looks are chosen together.
        for item in loop.ask(count - before):
            loop.tell(item, truth[item])
        if count >= 30:
            found, error = limited(loop.model.estimate()).iloc[0], real_error(loop.model, truth, known_too=True)
            held = found.low <= (error if found.figure == "rmse" else 1 - error) <= found.high
            claimed = (
                highest_error(loop.model, None, None, None, audited=True)
                if count >= 90 or found.figure != "rmse"
                else np.nan
            )
            rows.append((claimed, real_error(loop.model, truth, known_too=False), held))
    return rows


def stopping(folder, replays):
    """One course of answers serves every target. Those count at which at least half of the courses stop."""
    found = {}
    with ProcessPoolExecutor(initializer=prepare) as pool:
        for name in SETS:
            claimed, real, held = np.transpose(list(pool.map(partial(course, folder, name), range(replays))), (2, 0, 1))
            targets = np.geomspace(*np.nanquantile(claimed, [0.01, 0.9]), 30)[:, None, None]
            first = (met := claimed <= targets) & (met.cumsum(axis=2) == 1)
            stops = first.sum(axis=(1, 2))
            coverage = ((first * held).sum(axis=(1, 2)) / stops.clip(1))[stops >= replays / 2]
            found[name] = {
                "at any look": held.mean(),
                "at the stop": coverage.mean(),
                "at the worst target": coverage.min(),
                "stops too soon, at worst": (first & (real > targets)).sum(axis=(1, 2)).max() / replays,
            }
            print(name, found[name], file=sys.stderr)
    return pd.DataFrame(found).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["waits", "stopping"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--replays", type=int, default=20)
    options = parser.parse_args()
    table = waits(options.folder) if options.part == "waits" else stopping(options.folder, options.replays)
    print(table.round(3).to_string())
