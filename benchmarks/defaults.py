"""Judge a model's constants on real data sets that had no say in them.

    python benchmarks/defaults.py ratings|labels|graph|sensors FOLDER [--peers PYTHON]

The candidates are the shipped constants, and those with any one constant halved or doubled. Each set is left out in
turn, and scored with the candidate that did best on the others.
"""

import argparse
import io
import subprocess
import warnings
from concurrent.futures import ProcessPoolExecutor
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
# These must stay below 1 in size, so their odds are scaled.
SHARES = {"DEFLATION", "LINKS_HELP", "CURVE_CORRELATION"}


def candidates(kind):
    yield "shipped", {}
    for name, value in vars(import_module(CONSTANTS[kind])).items():
        for factor in (0.5, 2) if name.isupper() else ():
            scaled = type(value)(value * factor / (1 + (factor - 1) * abs(value) * (name in SHARES)))
            yield f"{name} = {scaled:.3g}", {name: scaled}


def run(kind, folder, setting):
    with mock.patch.dict(vars(import_module(CONSTANTS[kind])), setting):
        return trials.trial(kind, folder)


def prepare():
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    threadpool_limits(1)


def losses(table):
    """All in logarithms, so a hundredth is about 1%."""
    return table.filter(like="loss").assign(**{"error loss": np.log(table.filter(regex="^error")).mean(axis=1)})


def left_out(table):
    """`table` has a row for each candidate and set. Keep each set's row for the candidate that the others prefer."""
    loss = losses(table).sum(axis=1).unstack(sort=False)
    best = [(loss.drop(columns=name).mean(axis=1).idxmin(), name) for name in loss]
    return table.loc[best].reset_index("candidate")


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


def peers_errors(python, kind, parent):
    errors = peers_table(python, kind, parent)
    return errors.assign(**{"best peer": errors.min(axis=1)}) if errors.shape[1] > 1 else errors


def main(kind, parent, peers):
    folders = real_data.folders(kind, parent)
    names, kinds = pd.Index([folder.name for folder in folders], name="set"), [kind] * len(folders)
    baselines = peers_errors(peers, kind, parent) if peers else pd.DataFrame(index=names)
    with ProcessPoolExecutor(initializer=prepare) as pool:
        baselines["random picks"] = list(pool.map(trials.random_error, kinds, folders))
        runs = {name: pool.map(run, kinds, folders, [setting] * len(folders)) for name, setting in candidates(kind)}
        table = pd.concat({name: pd.DataFrame(rows, names) for name, rows in runs.items()}, names=["candidate"])
    shipped, chosen = (table := table.astype(float)).loc["shipped"], left_out(table)
    changes = losses(table).groupby("candidate", sort=False).mean() - losses(shipped).mean()
    summary = {"shipped": dict(headline(shipped, baselines)), "left out": dict(headline(chosen, baselines))}
    for title, figures in {
        "Mean change in loss from the shipped constants": changes.drop("shipped"),
        "Each set, left out": baselines.join(chosen.drop(columns=chosen.filter(like="loss"))),
        "Over all sets": pd.DataFrame(summary),
    }.items():
        print(f"\n{title}\n{figures.round(3).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=CONSTANTS)
    parser.add_argument("parent", metavar="folder")
    parser.add_argument("--peers", help="the Python of the peers' environment")
    main(**vars(parser.parse_args()))
