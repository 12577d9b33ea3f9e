from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from asknext.cli.job import Job, Solver, WithValues
from asknext.cli.options import INPUT
from asknext.cli.records import Kind
from asknext.io.files import about
from asknext.io.uai import read_evidence, read_uai
from asknext.models.markov import MarkovField


def load(
    job: Job,
    /,
    file: Annotated[Path, Argument(help="A MARKOV or BAYES model in the UAI format."), INPUT],
    evidence: Annotated[Path | None, Option(metavar="F", help="A UAI evidence file."), INPUT] = None,
    numeric: Annotated[bool, Option("--numeric", help="Treat the states as the numbers 0, 1, ...")] = False,
    inference: Annotated[
        Literal["exact", "gibbs", "bp"] | None, Option(help="How to find the marginals.", show_default="by tree width")
    ] = None,
    draws: Annotated[int | None, Option(metavar="N", help="Draws from the model.", show_default="by size")] = None,
    solver: Solver = None,
) -> WithValues:
    """Any discrete factor graph."""
    with about(file):
        model = MarkovField(
            *read_uai(file), numeric=numeric, inference=inference, draws=draws, solver=solver, rng=job.seed
        )
    return WithValues(model, read_evidence(evidence) if evidence else None)


ASSUMPTIONS = "The model in the file is the true distribution, and states are observed without error."
MARKOV = Kind(load, (MarkovField,), "model.uai", ASSUMPTIONS)
