from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import asknext
from asknext.cli.job import Job, Solver
from asknext.cli.options import INPUT
from asknext.cli.records import Kind
from asknext.cli.terminal import say
from asknext.support.errors import about, counted, listing

Matrix = Annotated[
    Path, Argument(help="A square matrix: .mtx, .npy, .npz or a table. Unnamed rows count from 0."), INPUT
]
Mean = Annotated[
    Path | None, Option(metavar="F", help="The prior mean, as a table of item and value.", show_default="0"), INPUT
]


def load_precision(job: Job, /, file: Matrix, mean: Mean = None, solver: Solver = None) -> "asknext.GaussianField":
    """A Gaussian given by its inverse covariance, which may be sparse."""
    from asknext.io.matrices import read_matrix

    with about(file):
        return _with_mean(job, asknext.GaussianField.from_precision(read_matrix(file), solver=solver), mean)


def load_covariance(job: Job, /, file: Matrix, mean: Mean = None) -> "asknext.GaussianField":
    """A Gaussian given by its covariance."""
    from asknext.io.matrices import read_matrix

    with about(file):
        return _with_mean(job, asknext.GaussianField.from_covariance(read_matrix(file)), mean)


def _with_mean(job: Job, field: "asknext.GaussianField", mean: Path | None) -> "asknext.GaussianField":
    say(f"Read a matrix of {counted(len(field.items), 'item')}: {listing(field.items, 4)}.")
    if not mean:
        return field
    table = job.values(mean, field)
    with table.blame():
        return field.with_mean(table.frame)


ASSUMPTIONS = "The values are jointly normal with the matrix given. Every figure is conditional on that."
PRECISION = Kind(load_precision, ("GaussianField",), "precision.mtx", ASSUMPTIONS)
COVARIANCE = Kind(load_covariance, ("GaussianField",), "covariance.csv", ASSUMPTIONS)
