"""What a kind declares, and the options that every command on a kind takes."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from typer import Option

from asknext.cli.terminal import progress_bars, show_table, transcript
from asknext.contracts.models import Model
from asknext.io.files import replacing
from asknext.io.side_tables import read_items, read_values
from asknext.io.tables import Table
from asknext.io.write import as_csv, write_table
from asknext.problem.design import Design
from asknext.problem.known import Noise

Seed = Annotated[int, Option(min=0, metavar="S", help="Seed of everything random.")]
Solver = Annotated[
    str | None, Option(metavar="NAME", help="dense, sparse-exact or randomized.", show_default="by size and fill")
]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="The most threads to use.", show_default="all cores")]
Report = Annotated[
    Path | None, Option(metavar="F.html", help="Also write a page that works offline and can be mailed.")
]
Output = Annotated[
    Path | None,
    Option("-o", "--output", metavar="F", help="Write the table to a .csv, .tsv, .json, .xlsx or .parquet."),
]


@dataclass(frozen=True)
class Kind:
    """One kind of input.

    Attributes
    ----------
    load
        Takes the `Job` and the kind's own options, and returns the model. Its docstring is the help.
    models
        The classes that `load` may return, the usual one first.
    assumptions
        What the model takes for granted, in plain words, for the report.
    verbs
        Replacements for the functions in `cli.verbs`, where the kind adds options.
    """

    load: Callable[..., Model]
    models: tuple[Any, ...]
    example: str
    assumptions: str
    verbs: Mapping[str, Callable[..., None]] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    kind: Kind
    known: Annotated[
        Path | None, Option(metavar="F", help="True values so far: item and value, or a plan with a value column.")
    ] = None
    items: Annotated[
        Path | None,
        Option(metavar="F", help="A table by item with any of cost, weight, noise, allowed, required, group."),
    ] = None
    seed: Seed = 0
    threads: Threads = None
    output: Output = None
    report: Report = None
    value_files: Sequence[Path | None] = ()

    @cached_property
    def item_table(self) -> Table | None:
        return read_items(self.items) if self.items else None

    @property
    def terms(self) -> pd.DataFrame | None:
        return self.item_table.frame if self.item_table else None

    def values(self, path: Path, model: Model) -> Table:
        return read_values(path, model.items, model.outcome)

    @property
    def noise(self) -> Noise:
        return 0.0 if self.terms is None else self.terms.set_index("item").get("noise", 0.0)

    def default_items(self, table: Table) -> None:
        """Use this table of items, unless the user has named another."""
        vars(self)["item_table"] = self.item_table or table

    def conditioned(self, model: Model) -> Model:
        if table := self.item_table:
            with table.blame():
                Design.of(model.items, model.known, table.frame)
        if not self.known:
            return model
        values = self.values(self.known, model)
        with values.blame():
            return model.condition(values.frame, self.noise)


def write_report(path: Path | None, page: Callable[[Any], Any]) -> None:
    """`page` takes the module `report.contents`, which is imported late because Matplotlib is slow to load."""
    if path:
        from asknext.report import contents
        from asknext.report.page import render

        with progress_bars():
            text = render(page(contents), lambda: transcript.warnings, transcript.command)
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")


def deliver(frame: pd.DataFrame, output: Path | None, hidden: Sequence[str] = ()) -> None:
    """To the file, or as CSV down a pipe, or as a table without the `hidden` columns on a terminal."""
    if output:
        write_table(frame, output)
    elif sys.stdout.isatty():
        show_table(frame.drop(columns=list(hidden), errors="ignore"))
    else:
        sys.stdout.buffer.write(as_csv(frame).encode())
        sys.stdout.flush()
