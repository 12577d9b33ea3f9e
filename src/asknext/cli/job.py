"""The options that every command on a kind takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from asknext.cli.options import INPUT, PAGE, TABLE, VALUES
from asknext.contracts.models import Model
from asknext.io.side_tables import read_items, read_values
from asknext.io.tables import Table
from asknext.problem.design import Design
from asknext.problem.known import Noise

Seed = Annotated[int, Option(min=0, metavar="S", help="Seed of everything random.")]
Count = Annotated[int | None, Option("-k", metavar="N", help="How many true values you can afford.")]
Budget = Annotated[float | None, Option(metavar="B", help="How much you can spend, at the costs in --items.")]
Solver = Annotated[
    str | None, Option(metavar="NAME", help="dense, sparse-exact or randomized.", show_default="by size and fill")
]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="The most threads to use.", show_default="all cores")]
Report = Annotated[
    Path | None, Option(metavar="F.html", help="Also write a page that works offline and can be mailed."), PAGE
]
Output = Annotated[
    Path | None,
    Option("-o", "--output", metavar="F", help="Write the table to a .csv, .tsv, .json, .xlsx or .parquet."),
    TABLE,
]


@dataclass(frozen=True)
class Job:
    """`assumptions` are the kind's, and `value_files` are all the files of true values that the command was given."""

    known: Annotated[
        list[Path] | None,
        Option(metavar="F", help="True values so far: item and value, or a filled sheet or plan. Repeatable."),
        VALUES,
    ] = None
    items: Annotated[
        Path | None,
        Option(metavar="F", help="A table by item with any of cost, weight, noise, allowed, required, group."),
        INPUT,
    ] = None
    seed: Seed = 0
    threads: Threads = None
    output: Output = None
    report: Report = None
    assumptions: str = ""
    value_files: Sequence[Path] = ()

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

    def conditioned(self, model: Model) -> Model:
        if table := self.item_table:
            with table.blame():
                Design.of(model.items, model.known, table.frame)
        for path in self.known or ():
            with (values := self.values(path, model)).blame():
                model = model.condition(values.frame, self.noise)
        return model
