"""Searches: for a rare class beside ASReview, for wrong labels beside cleanlab, for the best row, and for a contour.

python benchmarks/finding.py screen FOLDER [--peers PYTHON]
python benchmarks/finding.py proof FOLDER
python benchmarks/finding.py classes FOLDER
python benchmarks/finding.py slips FOLDER [--peers PYTHON]
python benchmarks/finding.py search FOLDER
python benchmarks/finding.py limits
"""

import argparse
import subprocess
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import asknext
from asknext.text.encoder import Encoder
from asknext.text.hub import DEFAULT_ENCODER

RECALL, SEEDS = 0.95, 3
TOPICS = {
    "ace_inhibitors": "trials of ACE inhibitors",
    "animal_depression": "animal models of depression",
    "calcium_blockers": "trials of calcium channel blockers",
    "software_reviews": "systematic literature reviews in software engineering",
}


def read(folder, most=None):
    """Texts, or else features."""
    if path := next(folder.glob("table.csv*"), None):
        table = pd.read_csv(path, index_col="item")
        table, truth = table[["text"]], table.truth
    else:
        path = next(folder.glob("features.*"))
        table = (pd.read_parquet if path.suffix == ".parquet" else pd.read_csv)(path).set_index("item")
        truth = pd.read_csv(folder / "truth.csv", index_col=0).iloc[:, 0]
    table = table.sample(min(most or len(table), len(table)), random_state=0).sort_index()
    return table, truth[table.index]


def filled(plan, truth):
    return plan.to_frame().assign(value=truth[plan.items].array)


def peer(python, name, **arrays):
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(path := Path(scratch, "task.npz"), **arrays)
        command = [python, Path(__file__).with_name("finding_peers.py"), name, path]
        return np.array(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split(), int)


def review(folder):
    table, truth = read(folder)
    return asknext.Features(table, classes={"include": TOPICS[folder.name], "exclude": ""}), table, truth


def screen(folder, peers):
    """The share that is read, ten at a time, until 95% of the included papers are found."""
    model, table, truth = review(folder)
    wanted = (truth == "include").to_numpy()

    def share(order):
        return (1 + np.argmax(wanted[order].cumsum() >= RECALL * wanted.sum())) / len(truth)

    def ours(start):
        loop, order = asknext.Loop(model.condition(truth.iloc[start]), find="include"), list(start)
        while wanted[order].sum() < RECALL * wanted.sum():
            for item in loop.ask(10):
                loop.tell(item, truth[item])
                order.append(truth.index.get_loc(item))
        return share(order)

    rngs = map(np.random.default_rng, range(SEEDS))
    starts = [[rng.choice(np.flatnonzero(each)) for each in (wanted, ~wanted)] for rng in rngs]
    found = {"papers": len(truth), "included": wanted.sum(), "from the topic": ours([])}
    found["from two papers"] = np.mean([ours(start) for start in starts])
    if peers:
        task = {"texts": table.text.fillna("").to_numpy(str), "labels": wanted.astype(int)}
        found["ASReview"] = np.mean([share(peer(peers, "asreview", **task, start=start)) for start in starts])
    return found


def proof(folder):
    """The share that is read until a recall is shown, by sheets and by a loop, and the least real recall then."""
    model, _, truth = review(folder)

    def by_sheets(recall, seed):
        told = model
        while len(plan := asknext.select(told, find="include", target_recall=recall, rng=seed)):
            told = told.condition(filled(plan, truth))
        return told

    def by_loop(recall, seed):
        loop = asknext.Loop(model, find="include", target_recall=recall, rng=seed)
        while not loop.done:
            for item in loop.ask(10):
                loop.tell(item, truth[item])
        return loop.model

    found = {}
    for name, way, recall in ("sheets", by_sheets, 0.8), ("sheets", by_sheets, RECALL), ("loop", by_loop, RECALL):
        known = [way(recall, seed).predict(find="include").known for seed in range(SEEDS)]
        found[f"{name} {recall}"] = np.mean(known)
        found[f"{name} {recall}: recall"] = min(each[truth == "include"].mean() for each in known)
    return found


def classes(folder):
    """The rarest class with 30 members is sought from nothing, in rounds of 25, 25, 50, 100 and 200."""
    table, truth = read(folder, 3000)
    if (
        truth.dtype.kind == "f"
        or truth.nunique() > 100
        or not len(common := truth.value_counts().loc[lambda n: n >= 30])
    ):
        return {}
    model, sought, rounds = asknext.Features(table), common.index[-1], []
    for k in 25, 25, 50, 100, 200:
        if k < len(truth) - len(model.known):
            model = model.condition(sheet := filled(asknext.select(model, k, find=sought), truth))
            rounds.append(
                (k, (sheet.value == sought).sum(), *sheet.iloc[-1][["found_after", "found_low", "found_high"]])
            )
    count, real, forecast, low, high = np.transpose(rounds)
    return {
        "found": real.sum() / common.iloc[-1],
        "random order": count.sum() / len(truth),
        "forecast factor": np.exp(np.abs(np.log((forecast + 1) / (real + 1)))[1:].mean()),
        "in range": np.mean((low <= real) & (real <= high)),
    }


def slips(folder, peers):
    """Simulated: a tenth of 1,500 labels move to one of the two nearest classes. As many are then checked."""
    (table, truth), rng = read(folder, 1500), np.random.default_rng(0)
    points, (true, names) = Encoder.of(DEFAULT_ENCODER)(table.text.tolist()), pd.factorize(truth)
    centres = pd.DataFrame(points).groupby(true).mean()
    slipped = np.argsort(cdist(centres, centres), axis=1)[true, rng.integers(1, 3, len(true))]
    given = np.where(rng.random(len(true)) < 0.1, slipped, true)
    model, wrong = asknext.Features(table.assign(label=names[given]), given="label"), given != true
    first = model.predict().p_given_wrong.to_numpy()
    found = {
        "guess / real": first.sum() / wrong.sum(),
        "one round": 1 - wrong[np.argsort(-first)[: wrong.sum()]].mean(),
    }
    for batch in np.array_split(np.arange(wrong.sum()), 5):
        model = model.condition(truth[asknext.select(model, len(batch), find=asknext.Errors()).items])
    found["five rounds"] = 1 - wrong[model.known.index].mean()
    if peers:
        found["cleanlab"] = 1 - wrong[peer(peers, "cleanlab", points=points, labels=given)[: wrong.sum()]].mean()
    return found


def search(folder):
    """The typical rank of the best of 800 rows, after five random ones and four batches of five."""
    table, truth = read(folder, 800)
    if truth.dtype.kind not in "if" or truth.nunique() < 50:
        return {}
    prior, rank, ranks = asknext.Features(table, numeric=True), truth.rank(ascending=False, method="min"), []
    for seed in range(20):
        order = np.random.default_rng(seed).permutation(truth.index)
        seen = list(order[:5])
        for _ in range(4):
            seen += asknext.select(prior.condition(truth[seen]), 5, find=asknext.Highest()).items
        ranks.append((rank[seen].min(), rank[order[:25]].min()))
    return dict(zip(["ours", "random order"], np.exp(np.log(ranks).mean(axis=0)), strict=True))


def limits(seed):
    """Simulated: a Matérn 3/2 field on a 25 by 25 grid, with a fifth of it past the limit, in four rounds of 15.

    Half of the fields have a nugget of a tenth of their variance, which the sensors' kernel cannot describe.
    """
    rng, cells = np.random.default_rng(seed), pd.DataFrame(np.indices((25, 25)).reshape(2, -1).T, columns=["x", "y"])
    far = np.sqrt(3) * cdist(cells, cells) / (length := (4, 8)[seed % 2])
    field = pd.Series(
        np.linalg.cholesky((1 + far) * np.exp(-far) + (0.1 if seed & 2 else 1e-9) * np.eye(len(far)))
        @ rng.normal(size=len(far))
    )
    goal, rows = asknext.Above(field.quantile(0.8)), []
    kriging = asknext.Features(cells, numeric=True, coordinates=["x", "y"])
    smooth = {"features": kriging, "sensors": asknext.Sensors.from_kernel(cells, range=length)}
    models = {"features, with a nugget": kriging} if seed & 2 else smooth
    for (kind, model), find in ((each, find) for each in models.items() for find in (goal, None)):
        for _ in range(4):
            model = model.condition(field[(plan := asknext.select(model, 15, find=find)).items])
        rest, share = model.predict(find=goal).query("not known"), model.estimate(find=goal).iloc[0]
        facts = {"past": field[rest.index] > goal.limit, "held": share.low <= 0.2 <= share.high}
        rows.append(rest.assign(**facts, kind=kind, plan=plan.criterion, forecast=plan.error_after if find else np.nan))
    return pd.concat(rows)


def prepare():
    warnings.simplefilter("ignore")
    threadpool_limits(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["screen", "proof", "classes", "slips", "search", "limits"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--peers")
    options = parser.parse_args()
    with ProcessPoolExecutor(initializer=prepare) as pool:
        if options.part == "limits":
            cells = pd.concat(pool.map(limits, range(80))).assign(wrong=lambda c: (c.p_above > 0.5) != c.past)
            print(cells.groupby(["kind", "plan"])[["wrong", "forecast", "held"]].mean().round(4))
            bands = pd.cut((own := cells.query("plan == 'contour'")).p_above, [-1, 0.05, 0.25, 0.5, 0.75, 0.95, 1])
            print(own.groupby(["kind", bands], observed=True)[["p_above", "past"]].mean().round(3))
        else:
            work = {"proof": proof, "classes": classes, "search": search}
            work |= {"screen": partial(screen, peers=options.peers), "slips": partial(slips, peers=options.peers)}
            folders = sorted(path for path in options.folder.iterdir() if path.is_dir())
            table = pd.DataFrame(
                pool.map(work[options.part], folders), [each.name for each in folders], dtype=float
            ).dropna()
            table.loc["geometric mean"] = np.exp(np.log(table.where(table > 0)).mean())
            print(table.round(3).to_string())
