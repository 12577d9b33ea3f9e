from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import asknext
from asknext.cli import headings
from asknext.cli.job import Job, Log
from asknext.cli.mixture_options import names_in
from asknext.cli.options import INPUT, TABLE, Function
from asknext.cli.outputs import write_report
from asknext.cli.records import Kind, Load
from asknext.cli.terminal import progress_bars, say
from asknext.cli.verbs import backtest as backtesting
from asknext.cli.verbs import predict as predicting
from asknext.cli.verbs import select as selecting
from asknext.support.errors import InputError, about, counted, listing, note

if TYPE_CHECKING:
    import pandas as pd

    from asknext.data.histories import Recording


@dataclass(frozen=True)
class Shape:
    """How the files of readings are laid out."""

    time_column: Annotated[str | None, Option(metavar="A,B", help="A long table's times, or a grid's dimension.")] = (
        None
    )
    site_column: Annotated[str | None, Option(metavar="A,B", help="A long table's sites, if not site or station.")] = (
        None
    )
    value_column: Annotated[str | None, Option(metavar="A,B", help="A long table's readings, if not value.")] = None
    quantity: Annotated[
        list[str] | None, Option(metavar="NAME", help="A quantity to model. Repeatable.", show_default="all")
    ] = None
    mask: Annotated[str | None, Option(metavar="NAME", help="A netCDF variable that is 0 at cells to leave out.")] = (
        None
    )

    wide: Annotated[bool, Option("--wide", help="Each column after the first is a site, whatever its name.")] = False

    def read(self, path: Path, job: Job, expected: Sequence[Hashable] = ()) -> "Recording":
        from asknext.data.histories import LayoutHints
        from asknext.io.histories import read_history

        time, site, value = (names_in(each) or [] for each in (self.time_column, self.site_column, self.value_column))
        hints = LayoutHints(time, site, value, self.quantity or (), self.mask, self.wide, expected)
        recording = read_history(path, job.codes, hints)
        times, columns = recording.readings.axes
        quantities = f" of {listing(columns.unique(1))}" if columns.nlevels > 1 else ""
        say(f"Read {counted(len(times), 'time')}{quantities} at {counted(len(columns.unique(0)), 'site')} from {path}.")
        return recording


@dataclass(frozen=True)
class Field:
    kernel: Annotated[
        str | None, Option(metavar="NAME", help="With no history: one of {inference.gaussian_process.places:KERNELS}.")
    ] = None
    length: Annotated[
        float | None, Option("--range", metavar="R", help="The kernel's length scale; km for lon and lat.")
    ] = None
    mean: Annotated[float | None, Option(metavar="M", help="The kernel's mean.", show_default="learnt")] = None
    scale: Annotated[float | None, Option(metavar="S", help="The kernel's sd.", show_default="learnt")] = None


def load(
    job: Job,
    /,
    file: Annotated[
        Path,
        Argument(help="Readings: a wide or long table, or netCDF. With --kernel, a table of sites."),
        INPUT,
    ],
    shape: Shape,
    field: Field,
    log: Log = None,
    clean: Annotated[bool, Option("--clean/--no-clean", help="Treat fill values and flagged readings as gaps.")] = True,
    cleaned: Annotated[
        Path | None, Option(metavar="F", help="Also write the readings that became gaps."), TABLE
    ] = None,
) -> "asknext.Sensors":
    """Where to put sensors, and which to close."""
    from asknext.io.item_tables import read_items
    from asknext.io.write import write_table

    if field != Field() and None in (field.kernel, field.length):
        raise InputError("--kernel and --range go together, and --mean and --scale need them")
    if field.kernel and cleaned:
        raise InputError("with --kernel there is no history, so --cleaned has nothing to list")
    if field.kernel and field.length is not None:
        with (table := read_items(file)).blame():
            model = asknext.Sensors.from_kernel(
                table.frame, field.kernel, range=field.length, sd=field.scale, mean=field.mean, log=log, clean=clean
            )
    else:
        with about(file):
            model = asknext.Sensors(shape.read(file, job), job.terms, log=log, clean=clean, rng=job.seed)
    if cleaned:
        write_table(model.cleaned(), cleaned)
    elif len(model.cleaned()):
        note("--cleaned F lists the readings that became gaps, and --no-clean keeps them")
    return model


def select(
    job: Job,
    load: Load,
    /,
    request: selecting.PickOptions,
    handout: selecting.Handout,
    close: Annotated[
        int | None, Option(min=1, metavar="N", help="Choose N sites to close, and list each one's own error.")
    ] = None,
    site_errors: Annotated[
        bool, Option("--site-errors", help="List each site's own error, given the picks or else all the other sites.")
    ] = False,
) -> None:
    from asknext.contracts.models import SPREADS
    from asknext.problem.design import Design
    from asknext.support.display import amount

    if not (close or site_errors):
        streams = not (job.own["field"].kernel or job.known or handout.sheet)
        return selecting.select(job, load, request, handout, streams)
    if job.search.goal is not None:
        raise InputError("a list of sites' errors is of their readings, not of a limit; leave one of the two out")
    limited = (request.k, request.budget, request.target_error) != (None,) * 3
    if handout != selecting.Handout() or (close and limited):
        raise InputError(
            "a list of sites' errors has no sheet, and --close takes the place of -k, --budget and --target-error"
        )
    with progress_bars():
        job.check_places(model := load())
        if close:
            design = model.adjusted(Design.of(model.catalogue, model.known, job.terms))
            spare = int((design.open_lots & (design.per_lot(design.required) == 0)).sum())
            if close > spare:
                raise InputError(f"only {counted(spare, 'site')} can be closed, not {close}")
            request = replace(request, k=int(design.open_lots.sum()) - close)
        plan = request.plan(model, job) if close or limited else None
        table = model.site_errors(None if plan is None else plan.items, items=job.terms).reset_index()
    listed = table if site_errors else table[~table.kept].drop(columns="kept")
    job.deliver(listed, model, lambda: headings.of_site_errors(listed))
    own = "log units" if job.own["log"] else "the units of its readings"
    unscaled = job.own["field"].kernel and job.own["field"].scale is None and not model.known.varies
    unit, rows_unit = (SPREADS, SPREADS) if unscaled else (model.words.unit, own)
    if plan is None:
        answer = "Each error is that of closing this site alone. To choose several together, use --close N."
    else:
        answer = f"Closing the sites that are not kept leaves a typical error of {amount(plan.error_after)} there"
        answer += f" ({plan.forecast_type}, in {unit}). The costliest loss comes first."
    say(answer := f"{answer} Each row is in {rows_unit}.")
    return write_report(
        job.report, lambda pages: pages.of_site_errors(model, job.terms, table, plan, answer, unit, ASSUMPTIONS)
    )


def predict(
    job: Job,
    load: Load,
    /,
    show: predicting.Show = None,
    readings: Annotated[
        Path | None, Option(metavar="F", help="The measured sites, laid out like the history."), INPUT
    ] = None,
    sd: Annotated[
        bool, Option("--sd", help="With --readings, add each site's sd, and 90% limits if it is never negative.")
    ] = False,
) -> None:
    if not readings:
        return predicting.predict(job, load, show)
    if show:
        raise InputError("with --readings a row is a time and not an item, so there is nothing to --show")
    if job.known:
        raise InputError("give the measurements in --readings or in --known, not in both")
    with progress_bars():
        job.check_places(model := load())
        with about(readings):
            given = job.own["shape"].read(readings, job, model.quantities)
            table = model.reconstruct(given, job.noise(model), sd=sd, find=job.search.goal)
    job.deliver(_by_site(table, model.items) if job.maps else table.reset_index(), model)
    measured = given.readings.dropna(axis=1, how="all").columns.unique(0)
    return write_report(job.report, lambda pages: pages.of_readings(model, job.terms, table, measured, ASSUMPTIONS))


def _by_site(table: "pd.DataFrame", sites: "pd.Index") -> "pd.DataFrame":
    """A row for each time and site, as a map needs."""
    import numpy as np
    import pandas as pd

    parts = table.to_numpy().reshape(len(table), -1, len(sites)).transpose(1, 0, 2).reshape(-1, len(table) * len(sites))
    keys = {"time": table.index.repeat(len(sites)), "item": np.tile(sites, len(table))}
    names = [str(name).removeprefix(f"{sites[0]}_") for name in table.columns[len(sites) :: len(sites)]]
    return pd.DataFrame(keys | dict(zip(["estimate", *names], parts, strict=True)))


def backtest(job: Job, load: Load, /, replay: backtesting.Replay) -> None:
    from asknext.io.histories import holds_readings

    def later(path: Path, model: "asknext.Sensors") -> "Recording | None":
        shape = job.own["shape"]
        is_history = shape != Shape() or holds_readings(path, model.items)
        return shape.read(path, job, model.quantities) if is_history else None

    backtesting.backtest(job, load, replay, later)


def _sites_file(file: Path, field: Field, **_: object) -> Path | None:
    return file if field.kernel else None


ASSUMPTIONS = (
    "The sites will move together in the future as they did in the history, or as the kernel says. With a history, "
    "the forecast comes from repeating the choice without each stretch of time and testing it there."
)
_VERBS: dict[str, Function] = {"select": select, "predict": predict, "backtest": backtest}
SENSORS = Kind(load, ("Sensors",), "history.csv", ASSUMPTIONS, _VERBS, _sites_file)
