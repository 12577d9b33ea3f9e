from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asknext.cli.job import Job
from asknext.cli.options import INPUT
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Kind, Load
from asknext.cli.terminal import progress_bars
from asknext.cli.verbs import backtest as backtesting
from asknext.cli.verbs import predict as predicting
from asknext.inference.gaussian_process.kernels import KERNELS
from asknext.io.files import about
from asknext.io.histories import read_history
from asknext.io.item_tables import read_items
from asknext.io.tables import Table, read_table
from asknext.models.sensors import Sensors
from asknext.support.errors import InputError


def load(
    job: Job,
    /,
    file: Annotated[
        Path,
        Argument(help="A table with a column of times and one for each site. With --kernel, a table of sites."),
        INPUT,
    ],
    kernel: Annotated[str | None, Option(metavar="NAME", help=f"With no history: one of {', '.join(KERNELS)}.")] = None,
    length: Annotated[
        float | None, Option("--range", metavar="R", help="The kernel's length scale; km for lon and lat.")
    ] = None,
) -> Sensors:
    """Where to put sensors."""
    if (kernel is None) != (length is None):
        raise InputError("--kernel and --range go together")
    if kernel and length is not None:
        with (table := read_items(file)).blame():
            return Sensors.from_kernel(table.frame, kernel, range=length)
    with about(file):
        return Sensors(read_history(file, job.codes).frame, job.terms, rng=job.seed)


def predict(
    job: Job,
    load: Load,
    /,
    show: predicting.Show = None,
    readings: Annotated[
        Path | None, Option(metavar="F", help="The measured sites, laid out like the history."), INPUT
    ] = None,
    sd: Annotated[
        bool, Option("--sd", help="With --readings, add a column of standard deviations for each site.")
    ] = False,
) -> None:
    if not readings:
        return predicting.predict(job, load, show)
    if show:
        raise InputError("with --readings a row is a time and not an item, so there is nothing to --show")
    if job.known:
        raise InputError("give the measurements in --readings or in --known, not in both")
    with progress_bars():
        model = load()
        with about(readings):
            table = model.reconstruct(given := read_history(readings, job.codes).frame, job.noise, sd=sd).reset_index()
    deliver(table, job.output)
    return write_report(job.report, lambda pages: pages.of_readings(table, given.shape[1], ASSUMPTIONS))


def backtest(job: Job, load: Load, /, replay: backtesting.Replay) -> None:
    def read(path: Path, model: Sensors) -> Table:
        later_readings = read_table(path).columns[1:].isin(model.items).any()
        return read_history(path, job.codes) if later_readings else job.values(path, model)

    backtesting.backtest(job, load, replay, read)


def _sites_file(file: Path, kernel: str | None, **_: object) -> Path | None:
    return file if kernel else None


ASSUMPTIONS = (
    "The sites will move together in the future as they did in the history, or as the kernel says. With a history, "
    "the forecast comes from repeating the choice without each stretch of time and testing it there."
)
SENSORS = Kind(load, (Sensors,), "history.csv", ASSUMPTIONS, {"predict": predict, "backtest": backtest}, _sites_file)
