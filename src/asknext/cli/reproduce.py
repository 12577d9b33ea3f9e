"""The command `reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asknext.cli.job import Seed
from asknext.cli.options import FOLDER, INPUT
from asknext.cli.outputs import deliver
from asknext.cli.terminal import progress_bars, say
from asknext.support.errors import InputError, listing

EXAMPLE = "wang-2 --trials 2 -o figures"


def reproduce(
    name: Annotated[str, Argument(help="One of {experiments.wang:EXPERIMENTS}, {experiments.davidson:EXPERIMENTS}.")],
    trials: Annotated[
        int | None, Option(min=1, metavar="N", help="How many trials.", show_default="the paper's, or 10")
    ] = None,
    data: Annotated[
        Path | None, Option(metavar="FOLDER", help="Holds the data sets for wang-3 and wang-5."), INPUT
    ] = None,
    seed: Seed = 0,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FOLDER", help="Where to write NAME.png and NAME.csv."), FOLDER
    ] = Path(),
) -> None:
    """Redraw a figure of the papers, and write its numbers."""
    from asknext.experiments import davidson, runner, wang

    if (experiment := (experiments := wang.EXPERIMENTS | davidson.EXPERIMENTS).get(name)) is None:
        raise InputError(f"there is no experiment {name!r}; choose from {listing(experiments)}")
    if experiment.data and not data:
        raise InputError(f"{name} needs --data, a folder that holds {listing(experiment.data)}")
    output.mkdir(parents=True, exist_ok=True)
    with progress_bars():
        summary = runner.run(name, experiment, trials or experiment.trials, data, output, seed)
    deliver(summary.drop_duplicates(["panel", "method"], keep="last"), None)
    caveat = " The data sets are stand-ins for the paper's." if name == "wang-3" else ""
    say(f"Wrote {output / name}.png and .csv.{caveat}")
