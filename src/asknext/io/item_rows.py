"""A table with a row for each item, for `features`, `clusters` and `predictions`. Each column has its own type."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.columns import MOSTLY_DISTINCT
from asknext.data.features import Wanted
from asknext.data.fill_values import without_fill_values
from asknext.data.identifiers import is_identifier, named_as_identifier
from asknext.data.keys import Named
from asknext.data.naming import ITEM_NAMES, plain
from asknext.data.numerals import plain_numbers
from asknext.data.structures import flattened_records
from asknext.io.cells import GAPS, looks_numeric
from asknext.io.formats import JSON, form_of
from asknext.io.grids import TEXT
from asknext.io.margins import without_margins
from asknext.io.matrices import MATRICES, read_matrix
from asknext.io.tables import Table, read_table
from asknext.support.arrays import Floats
from asknext.support.errors import about, listing, warn

SIGNS = "$€£¥₹%"
Reading = AbstractContextManager[Any]


def read_features(source: Path | Table, missing: tuple[str, ...], wanted: Wanted) -> Reading:
    def formerly(table: Table) -> list[Hashable]:
        first, *others = table.columns
        is_first = named_as_identifier(first) or plain(first) in ITEM_NAMES
        return ["item", *table.labels, *([first, *others] if is_first else [*others, first])]

    return _read(source, missing, wanted, formerly, strict=["item"])


def read_clusters(path: Path, missing: tuple[str, ...], wanted: Wanted) -> Reading:
    def formerly(table: Table) -> list[Hashable]:
        first, numeric = table.columns[0], table.numeric_columns()
        return [*ITEM_NAMES, "id", *[first] * (not first or first not in numeric), *(() if wanted else numeric)]

    return _read(path, missing, wanted, formerly)


def read_predictions(
    path: Path, missing: tuple[str, ...], wanted: Wanted, scored: list[str], by: list[str], numeric: bool
) -> Reading:
    options: dict[str, Any] = {"scored": scored, "verbatim": [*scored, *by], "judged": True, "units": numeric}
    return _read(path, missing, wanted, lambda table: ["item", "id", *table.labels, ""], **options)


@contextmanager
def _read(
    source: Path | Table,
    missing: tuple[str, ...],
    wanted: Wanted,
    formerly: Callable[[Table], Sequence[Hashable]],
    *,
    strict: Collection[str] = ("item", "id"),
    scored: Sequence[str] = (),
    verbatim: Sequence[str] = (),
    judged: bool = False,
    units: bool = True,
) -> Iterator[Any]:
    """The named table, or a matrix. An error about one of the rows names the line. See `named` for the options.

    Identifiers and the `verbatim` columns stay as typed. So do those that are not wanted, unless all may be `judged`.
    """
    path = source if isinstance(source, Path) else source.path
    if form_of(path) in MATRICES:
        with about(path):
            yield read_matrix(path)
        return
    expected = ("item", "id", *scored) if len(scored) > 1 else ()
    table = source if isinstance(source, Table) else read_table(path, expected).as_features(repeats=True)
    # Files without stamps come from releases that did not look inside records.
    flat = [form_of(path) not in JSON or "." not in name for name in table.columns]
    before = formerly(replace(table, frame=table.frame.loc[:, flat] if any(flat) else table.frame))
    table = replace(table, frame=flattened_records(table.frame, fully=True))
    table = without_margins(table, missing, units=units)
    frame, naming = table.named(wanted=wanted, strict=strict, formerly=before, scored=scored)
    # Such an index may hold coordinates, so it cannot simply be dropped.
    if wanted is None and (labels := [name for name in table.labels if name != naming.key]):
        warn(
            f"{path}: its index or partitions, {listing(labels)}, are read as ordinary columns; "
            "if they only label the rows, name the features with --columns"
        )

    def is_typed(cells: pd.Series) -> bool:
        if cells.dtype != TEXT or plain(cells.name) in map(plain, verbatim):
            return False
        return wanted(cells.name) if wanted and not judged else not is_identifier(cells, MOSTLY_DISTINCT)

    texts = {name: cells for name, cells in frame.items() if is_typed(cells)}
    parsed = {name: found for name, cells in texts.items() if (found := plain_numbers(cells)) is not None}
    texts |= {name: _bare(cells) for name, cells in texts.items() if name not in parsed}
    typed = replace(table, frame=pd.DataFrame(texts, frame.index)).blanking(list(texts), missing * bool(texts))
    # Among predictions, a dash may be a class.
    columns = (
        dict(frame.items()) | ({} if judged else dict(typed.frame.items())) | _numbers(typed, {} if missing else parsed)
    )
    with table.blame(rows_only=judged):
        yield Named(pd.DataFrame(columns, frame.index, copy=False), naming)


def _bare(cells: pd.Series) -> pd.Series:
    """With gaps as gaps, and amounts without the sign of their unit."""
    given = (cells := cells.mask(cells.str.lower().isin(set(GAPS) - {"none"}))).dropna()
    for sign in set(SIGNS) & set("".join(given[:100])):
        bare = cells.str.replace(sign, "", regex=False).str.strip()
        if looks_numeric(bare[given.index]).mean() > 0.5:
            return bare
    return cells


def _numbers(table: Table, parsed: Mapping[Hashable, Floats]) -> dict[Hashable, pd.Series]:
    """Of the columns that are mostly numbers. A word among them stays, since only a model knows what to make of it.

    The `parsed` columns stand as they are, unless the decimal mark is in doubt. Then all decide it together.
    """
    cells, names = table.frame, table.numeric_columns()
    words = {name: _words(cells[name]) for name in names if name not in parsed}
    if words or table.decimal == ",":
        bare = pd.DataFrame({name: cells[name].mask(words[name]) if name in words else cells[name] for name in names})
        values = replace(table, frame=bare).matrix(names)
    else:
        values = np.array([parsed[name] for name in names]).T
    numbers = pd.DataFrame(values if values.size else None, cells.index, names, float, copy=False)
    found = {name: _whole_if_so(each) for name, each in without_fill_values(numbers).items()}
    return found | {name: found[name].astype(object).mask(at, cells[name]) for name, at in words.items() if at.any()}


def _words(cells: pd.Series) -> pd.Series:
    return (cells.notna() & ~looks_numeric(cells) & ~cells.str.lower().isin(GAPS)).astype(bool)


def _whole_if_so(numbers: pd.Series) -> pd.Series:
    values = numbers.to_numpy()
    if np.any(values > np.floor(values)) or not np.fmax.reduce(np.abs(values), initial=np.nan) < 2**53:
        return numbers
    return numbers.astype("Int64" if np.isnan(values).any() else int)
