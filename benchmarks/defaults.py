"""A model's figures on real data, and how they move when one of its constants is halved or doubled.

    python benchmarks/defaults.py ratings|labels|graph|sensors FOLDER [--peers PYTHON] [--vary [NAME ...]]

The constants were tuned on these same sets, so the figures are in-sample. Varying one is no hold-out.
"""

import argparse
import io
import subprocess
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import real_data
import trials
from threadpoolctl import threadpool_limits

import asknext

CONSTANTS = {
    "ratings": "asknext.models.ratings.constants",
    "labels": "asknext.models.labels.constants",
    "graph": "asknext.inference.gaussian_process.constants",
    "sensors": "asknext.models.sensors.constants",
}
# These must stay below 1, so their odds are scaled.
SHARES = {"DEFLATION", "LINKS_HELP", "NEARLY", "NUGGET", "STUBBORN"}


def variants(kind, names):
    values = vars(import_module(CONSTANTS[kind]))
    for name in names or filter(str.isupper, values):
        for factor in 0.5, 2:
            value = values[name] * factor / (1 + (factor - 1) * values[name] * (name in SHARES))
            yield name, type(values[name])(value)


def run(kind, folder, setting):
    with mock.patch.dict(vars(import_module(CONSTANTS[kind])), setting):
        return trials.trial(kind, folder)


def prepare():
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    threadpool_limits(1)


def losses(table):
    """All in logarithms, so a hundredth is about 1%."""
    return table.filter(like="loss").assign(**{"error loss": np.log(table.filter(regex="^error")).mean(axis=1)})


def headline(table, baselines):
    """Ratios and factors are geometric means over the sets."""
    for ours in table.filter(regex="^error"):
        for name, theirs in baselines.items():
            ratios = table[ours] / theirs
            yield f"{ours} / {name}", np.exp(np.log(ratios).mean())
            yield f"{ours} / {name}, worst set", ratios.max()
    for name, column in table.filter(regex="miss|span|inside|coverage").items():
        yield name, np.exp(column.mean()) if name.endswith(("miss", "span")) else column.mean()


def peers_table(python, kind, parent):
    command = [python, Path(__file__).with_name("real_peers.py"), kind, parent]
    return pd.read_csv(io.BytesIO(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout), index_col=0)


def show(title, figures):
    print(f"\n{title}\n{figures.round(3).to_string()}", flush=True)


def main(kind, parent, peers, vary):
    folders = real_data.folders(kind, parent)
    names = pd.Index([folder.name for folder in folders], name="set")
    baselines = peers_table(peers, kind, parent) if peers else pd.DataFrame(index=names)
    if baselines.shape[1] > 1:
        baselines["best peer"] = baselines.min(axis=1)
    with ProcessPoolExecutor(initializer=prepare) as pool:

        def table(setting):
            return pd.DataFrame(pool.map(partial(run, kind, setting=setting), folders), names).astype(float)

        baselines["random picks"] = pd.Series(pool.map(partial(trials.random_error, kind), folders), names)
        shipped = table({})
        show("Each set", baselines.join(shipped.drop(columns=shipped.filter(like="loss"))))
        show("Over all sets", pd.Series(dict(headline(shipped, baselines))))
        if vary is not None:
            changes = {f"{n} = {v:.3g}": losses(table({n: v})) - losses(shipped) for n, v in variants(kind, vary)}
            show("Mean change in loss", pd.DataFrame({name: each.mean() for name, each in changes.items()}).T)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=CONSTANTS)
    parser.add_argument("parent", metavar="folder")
    parser.add_argument("--peers", help="the Python of the peers' environment")
    parser.add_argument("--vary", nargs="*", metavar="NAME", help="halve and double these constants, or all of them")
    main(**vars(parser.parse_args()))
