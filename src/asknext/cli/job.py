"""The options that every command on a kind takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from asknext.cli.goals import SearchOptions
from asknext.cli.mixture_options import names_in
from asknext.cli.options import INPUT, PAGE, TABLE, TABLE_OR_MAP, VALUES
from asknext.cli.outputs import deliver
from asknext.cli.terminal import say
from asknext.support.errors import InputError, counted, listing

if TYPE_CHECKING:
    import pandas as pd

    from asknext.cli.invocation import Invocation
    from asknext.contracts.models import Model
    from asknext.io.tables import Table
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
Log = Annotated[
    bool | None,
    Option(
        "--log/--no-log", help="Force logarithms, with errors in log units, or the plain scale.", show_default="learnt"
    ),
]
Classes = Annotated[str | None, Option(metavar="A,B", help="The classes. Any other true value is an error.")]


class Loaded(NamedTuple):
    """A model, and true values that came with its input. Once it knows every value, `summary` says what was read."""

    model: "Model"
    values: "Sequence[Table]" = ()
    summary: Callable[[Any], str] | None = None


@dataclass(frozen=True)
class Job:
    """`assumptions` are the kind's, and `value_files` are all the files of true values that the command was given.

    `own` holds the kind's options.
    """

    invocation: "Invocation"
    search: SearchOptions = field(default_factory=SearchOptions)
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
    missing: Annotated[list[str] | None, Option(metavar="X", help="A code for no answer, such as -1. Repeatable.")] = (
        None
    )
    seed: Seed = 0
    threads: Threads = None
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", metavar="F", help="Write the table: .csv, .tsv, .json, .xlsx, .parquet, .geojson or .ris."
        ),
        TABLE_OR_MAP,
    ] = None
    report: Report = None
    verbose: Annotated[
        bool, Option("--verbose", help="Also say what is assumed, how the picks were made, and what the error is.")
    ] = False
    assumptions: str = ""
    value_files: Sequence[Path] = ()
    own: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def item_table(self) -> "Table | None":
        from asknext.io.item_tables import read_items

        return read_items(self.items) if self.items else None

    @property
    def terms(self) -> "pd.DataFrame | None":
        return self.item_table.frame if self.item_table else None

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(self.missing or ())

    def values(self, path: Path, model: "Model") -> "Table":
        from asknext.io.known import read_values

        return read_values(path, model.catalogue, replace(model.outcome, missing=self.codes), self.search.find)

    def noise(self, model: "Model") -> "Noise":
        import pandas as pd

        from asknext.problem.matching import MATCHED, names_of_terms

        if self.terms is None or "noise" not in self.terms:
            return 0.0
        return self.terms["noise"].set_axis(pd.Index(names_of_terms(self.terms, model.catalogue), name=MATCHED))

    @property
    def maps(self) -> bool:
        return bool(self.output and self.output.suffix.lower() == ".geojson")

    @property
    def references(self) -> Path | None:
        """The input, if it is a reference manager's export."""
        file = self.own.get("file")
        return file if isinstance(file, Path) and ".ris" in map(str.lower, file.suffixes[-2:]) else None

    @property
    def cites(self) -> bool:
        return bool(self.output and self.output.suffix.lower() == ".ris")

    def check_places(self, model: "Model") -> None:
        from asknext.selection.pictures import places_for

        if self.maps and places_for(model, self.terms) is None:
            raise InputError("GeoJSON needs coordinates; give lon and lat for each item in --items")

    def deliver(
        self, table: "pd.DataFrame", model: "Model", for_people: "Callable[[], pd.DataFrame] | None" = None
    ) -> None:
        """A table whose rows are items."""
        from asknext.data.naming import locate
        from asknext.io.references import write_decisions
        from asknext.io.write import write_map
        from asknext.selection.pictures import places_for

        if self.output and self.cites and self.references:
            rows = table.set_index("item").reindex(model.items[: len(table)])
            decisions = [value if known else None for value, known in zip(rows.estimate, rows.known, strict=True)]
            return write_decisions(self.references, decisions, self.output)
        if self.output and self.maps and (places := places_for(model, self.terms)):
            points = places.points[locate(model.items, table["item"])]
            return write_map(table, places._replace(points=points), self.output)
        return deliver(table, self.output, for_people)

    def explain(self, line: str) -> None:
        if self.verbose:
            say(line)

    def conditioned(self, loaded: "Model | Loaded") -> "Model":
        """The known values can change a column's role, so the first line waits for them."""
        model, own, summary = loaded if isinstance(loaded, Loaded) else Loaded(loaded)
        lines: list[str] = []
        try:
            model = self._knowing(model, own, lines.append)
        finally:
            for line in [summary(model), *lines] if summary else lines:
                say(line)
        self.explain(f"Assumed: {self.assumptions}")
        return model

    def _knowing(self, model: "Model", own: "Sequence[Table]", say: Callable[[str], None]) -> "Model":
        from asknext.io.known import joined
        from asknext.problem.design import Design, is_term
        from asknext.problem.known import as_table
        from asknext.problem.matching import names_in_table

        if table := self.item_table:
            with table.blame():
                if table.labels:
                    names_in_table(table.frame[list(table.labels)], model.catalogue)
                Design.of(model.catalogue, model.known, table.frame)
            terms = [name for name in table.columns[1:] if is_term(name) or name in ("x", "y", "z", "lon", "lat")]
            others = table.columns[1:].drop([*terms, *table.labels])
            rest = f" Only shown: {listing(others, 6)}." if len(others) else ""
            say(f"Read the terms of {counted(len(table.frame), 'item')}: {listing(terms) or 'none'}.{rest}")
        if not (tables := [*own, *(self.values(path, model) for path in self.known or ())]):
            return model
        tables = [replace(table, frame=as_table(table.frame, model.catalogue)) for table in tables]
        with joined(tables) as values:
            known = (model := model.condition(values, self.noise(model))).known
        counts = {"pending": len(known.pending), "'cannot tell'": len(known.untold) - len(known.strays)}
        rest = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        say(f"Read {counted(len(known) + len(known.strays), 'true value')}{rest}.")
        return model


def of_columns(model: Any, heading: str, used: Sequence[Any], left_out: Mapping[Any, str]) -> str:
    """The line that gives each column's role."""
    naming = model.catalogue.naming
    left_out = {name: why for name, why in left_out.items() if not naming or name != naming.key}
    reasons = {why: [name for name in left_out if left_out[name] == why] for why in left_out.values()}
    rest = "; ".join(f"{listing(names, 4)} ({why})" for why, names in reasons.items())
    items = counted(len(model.items), "item") + (naming.phrase if naming else "")
    return f"Read {items}. {heading}: {listing(used, 8) or 'none'}." + (f" Left out: {rest}." if rest else "")


def shown_names(show: str | None) -> list[str] | None:
    """None stands for all of them."""
    return None if show in (None, "all") else names_in(show)
