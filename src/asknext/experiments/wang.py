"""Wang, Fisher and Liu, section 6. Where the model is simulated, the error is its expected value given the picks."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import asknext
from asknext.data.items import Items
from asknext.experiments.runner import Experiment, Point, curve
from asknext.io.crowds import read_answers
from asknext.io.graphs import read_graph
from asknext.io.known import read_values
from asknext.problem.outcomes import Numbers
from asknext.support.arrays import Floats

CONTINUOUS = ("cramer-rao", "bayes-optimal", "laplace", "max-variance")
DISCRETE = ("discrete-bound", "bayes-optimal", "max-variance", "entropy", "mutual-information", "gaussian-relaxation")
_STAND_INS = {"grocery_prices": "PriceUCI", "polls_2016": "NFL", "ecb_gdp": "GDP Growth"}
Generator = np.random.Generator


def _against_random(
    name: str,
    model: Any,
    criteria: tuple[str, ...],
    k: int,
    risk: Callable[[list[Any]], Floats],
    rng: Generator,
    bound: bool = True,
) -> Iterator[Point]:
    """The first criterion is the paper's bound, whose tightness is measured on its own picks."""
    random = np.mean([risk(list(rng.permutation(model.items)[:k])) for _ in range(5)], axis=0)
    for criterion in criteria:
        risks = risk(picks := asknext.select(model, k, criterion=criterion, rng=rng).items)
        yield from curve(f"{name}: MSE / MSE of random picks", criterion, risks / random)
        if bound and criterion == criteria[0]:
            yield from curve("Tightness: bound / Bayes risk", name, asknext.risk(model, picks, criterion) / risks)


def _scale_free(links: int, rng: Generator) -> Floats:
    return nx.to_numpy_array(nx.barabasi_albert_graph(30, links, seed=rng))


def _mixture(rng: Generator, _: None, *, means_sd: float) -> Iterator[Point]:
    grid = nx.to_numpy_array(nx.grid_2d_graph(30, 30))
    # A connected graph cannot have the paper's mean degree of 1. One link for each new node is the nearest.
    cases = {"Scale-free": ([0.9, 0.1], [_scale_free(1, rng), _scale_free(2, rng)]), "Grid": ([0.5, 0.5], [grid, grid])}
    for name, (weights, graphs) in cases.items():
        covariances = [0.1 * np.linalg.inv(1.1 * np.diag(links.sum(axis=1)) - links) for links in graphs]
        model = asknext.MixtureField(weights, rng.normal(0, means_sd, (2, len(graphs[0]))), covariances, rng=rng)
        yield from _against_random(name, model, CONTINUOUS, 6, _nested(model, rng), rng)


def _nested(model: Any, rng: Generator) -> Callable[[list[Any]], Floats]:
    seed = int(rng.integers(2**32))
    return lambda picks: asknext.risk(model, picks, "bayes-optimal", rng=seed)


def _toy_crowd(rng: Generator, _: None) -> Iterator[Point]:
    item, worker = np.tril_indices(30)
    (truth, bias), sd = rng.normal(0, 4, (2, 30)), rng.gamma(1, size=30) ** -0.5
    answer = truth[item] + rng.normal(bias[worker], sd[worker])
    table = pd.DataFrame({"item": item, "worker": worker, "answer": answer})
    model = asknext.Ratings(table, errors="independent", priors=asknext.RatingPriors(0, 4, 4, 1, 1), rng=rng)
    yield from _against_random("Toy crowd", model, CONTINUOUS, 5, _nested(model, rng), rng)


def _real_crowds(rng: Generator, data: Path) -> Iterator[Point]:
    """Each trial keeps a random four fifths of the workers."""
    for name, original in _STAND_INS.items():
        folder = _inside(data, name)
        table = read_answers(folder / "answers.csv", numeric=True)[0]
        workers = table.worker.unique().tolist()
        table = table[table.worker.isin(rng.choice(workers, 4 * len(workers) // 5, replace=False))]
        truth = read_values(folder / "truth.csv", Items(pd.Index([])), Numbers()).frame.set_index("item").value
        if name == "grocery_prices":
            table, truth = table[table.answer > 0].assign(answer=lambda kept: np.log(kept.answer)), np.log(truth)
        paper, ours = (asknext.Ratings(table, errors=errors, draws=40, rng=rng) for errors in ("independent", "shared"))
        methods = {criterion: (paper, criterion) for criterion in ("cramer-rao", "laplace", "max-variance", "random")}
        for method, (model, criterion) in (methods | {"shared errors (ours)": (ours, "laplace")}).items():
            picks = asknext.select(model, min(10, len(truth) // 2), criterion=criterion, rng=rng).items
            for count in sorted({0, 1, 3, len(picks) // 2, len(picks)}):
                rest = model.condition(truth[picks[:count]]).predict().drop(picks[:count]).estimate
                error = ((rest - truth[rest.index]) ** 2).mean()
                yield Point(f"{name}, a stand-in for {original}: MSE", method, count, error)


def _inside(data: Path, name: str) -> Path:
    if (found := next(data.rglob(name), None)) is None:
        raise asknext.InputError(f"{data} holds no folder named {name}")
    return found


def _ising(name: str, couplings: Any, fields: Floats, k: int, rng: Generator, bound: bool = True) -> Iterator[Point]:
    """The judge is the best linear predictor on independent draws. At these couplings it is all but the Bayes risk."""
    model, judge = (asknext.MarkovField.ising(couplings, fields, numeric=True, draws=20_000, rng=rng) for _ in range(2))
    risk = partial(asknext.risk, judge, criterion="best-linear")
    return _against_random(name, model, (*DISCRETE, "best-linear"), k, risk, rng, bound)


def _simulated_ising(rng: Generator, _: None) -> Iterator[Point]:
    for name, links in {"Scale-free": _scale_free(2, rng), "Grid": nx.to_numpy_array(nx.grid_2d_graph(30, 30))}.items():
        couplings = 0.1 * np.triu(links * rng.normal(size=links.shape))
        yield from _ising(name, couplings, rng.normal(0, 0.2**0.5, len(links)), 5, rng)


def _pubmed(rng: Generator, data: Path) -> Iterator[Point]:
    links = read_graph(_inside(data, "pubmed_paper93") / "edges.csv")[0].adjacency
    return _ising("PubMed, 93 nodes", 0.05 * links, rng.normal(0, 0.01, links.shape[0]), 8, rng, bound=False)


# The paper gives its number of trials only for the first.
EXPERIMENTS = {
    "wang-1": Experiment(partial(_mixture, means_sd=0.1**0.5), 50),
    # A second reading. The paper calls the means' 0.1 a variance, but its tightness is nearer that of this one.
    "wang-1-sd": Experiment(partial(_mixture, means_sd=0.1), 50),
    "wang-2": Experiment(_toy_crowd, 10),
    "wang-3": Experiment(_real_crowds, 10, data=tuple(_STAND_INS)),
    "wang-4": Experiment(_simulated_ising, 10),
    "wang-5": Experiment(_pubmed, 10, data=("pubmed_paper93",)),
}
