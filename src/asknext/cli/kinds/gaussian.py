from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import asknext
from asknext.cli.job import Job, Solver
from asknext.cli.options import INPUT, Function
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
    return _load(job, file, mean, partial(asknext.GaussianField.from_precision, solver=solver))


def load_covariance(job: Job, /, file: Matrix, mean: Mean = None) -> "asknext.GaussianField":
    """A Gaussian given by its covariance."""
    return _load(job, file, mean, asknext.GaussianField.from_covariance)


def _load(job: Job, file: Path, mean: Path | None, build: Function) -> "asknext.GaussianField":
    from asknext.io.matrices import read_matrix

    with about(file):
        field = build(read_matrix(file))
        say(f"Read a matrix of {counted(len(field.items), 'item')}: {listing(field.items, 4)}.")
        if not mean:
            return field
        with (table := job.values(mean, field)).blame():
            return field.with_mean(table.frame)


ASSUMPTIONS = "The values are jointly normal with the matrix given. Every figure is conditional on that."
PRECISION = Kind(load_precision, ("GaussianField",), "precision.mtx", ASSUMPTIONS)
COVARIANCE = Kind(load_covariance, ("GaussianField",), "covariance.csv", ASSUMPTIONS)
