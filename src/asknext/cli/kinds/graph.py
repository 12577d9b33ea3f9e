from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from typer import Argument, Option

from asknext.cli.job import Job, Solver
from asknext.cli.options import INPUT
from asknext.cli.records import Kind
from asknext.data.classes import with_classes_of
from asknext.data.neighbours import neighbour_network
from asknext.data.network import Network
from asknext.io.features import read_features
from asknext.io.graphs import read_network
from asknext.io.side_tables import read_values
from asknext.models.graph import Graph
from asknext.models.markov import MarkovField
from asknext.problem.outcomes import Classes
from asknext.support.errors import InputError


def load(
    job: Job,
    /,
    file: Annotated[Path, Argument(help="An edge list, or a .graphml, .gml or .mtx file."), INPUT],
    numeric: Annotated[bool, Option("--numeric", help="Predict a number for each node, not a class.")] = False,
    features: Annotated[bool, Option("--features", help="FILE is a table of embeddings: link near rows.")] = False,
    neighbors: Annotated[int, Option(min=1, metavar="N", help="Links from each row, with --features.")] = 10,
    model: Annotated[Literal["gaussian", "potts"], Option(help="potts is the paper's discrete model.")] = "gaussian",
    coupling: Annotated[
        float | None,
        Option(metavar="J", help="Log odds that an edge adds to agreement, for potts.", show_default="subcritical"),
    ] = None,
    solver: Solver = None,
) -> Graph | MarkovField:
    """Which nodes of a network to label."""
    if model == "potts" and numeric:
        raise InputError("--model potts is for classes, and does not go with --numeric")
    if model != "potts" and coupling is not None:
        raise InputError("--coupling needs --model potts")
    network = _linked(file, neighbors) if features else read_network(file)
    if model == "gaussian":
        return Graph(network, numeric=numeric, solver=solver)
    classes = pd.Index([])
    for path in job.value_files:
        classes = with_classes_of(classes, read_values(path, network.nodes, Classes()).frame["value"])
    names = [*classes, *["(other)", "(another)"][: max(0, 2 - len(classes))]]
    return MarkovField.potts(network, names, coupling, solver=solver, rng=job.seed)


def _linked(file: Path, neighbors: int) -> Network:
    numbers, others = read_features(file, gaps=False)
    return neighbour_network(numbers, neighbors)._replace(columns=others.reset_index(drop=True))


ASSUMPTIONS = (
    "Linked nodes tend to have the same class, or similar values. Where that is false, neither the picks nor the "
    "forecast mean much. Only classes that have been seen can be predicted."
)
GRAPH = Kind(load, (Graph, MarkovField), "edges.csv", ASSUMPTIONS)
