"""A table of features or of predictions as users keep it, with every column in its own type."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.features import MOSTLY_DISTINCT, Wanted, wanted_by
from asknext.data.fill_values import without_fill_values
from asknext.data.identifiers import is_identifier, named_as_identifier
from asknext.data.keys import Named, Naming
from asknext.data.naming import ITEM_NAMES, plain
from asknext.io.cells import GAPS, looks_numeric
from asknext.io.formats import form_of
from asknext.io.grids import TEXT
from asknext.io.margins import without_margins
from asknext.io.matrices import MATRICES, read_matrix
from asknext.io.tables import Table, read_table
from asknext.support.errors import about, listing, warn

_SIGNS = "$€£¥₹%"
_NUMBER = r"[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?"
_LIST = rf"\[\s*{_NUMBER}(?:[,\s]+{_NUMBER})+\s*\]"
_FEW_LEVELS = 12


@contextmanager
def read_mixed(path: Path, missing: tuple[str, ...], wanted: Wanted) -> Iterator[Any]:
    """The named table, or a matrix. An error about one of the rows names the line."""
    if form_of(path) in MATRICES:
        with about(path):
            yield read_matrix(path)
        return
    table = without_margins(read_table(path).as_features(), missing)
    first, *others = table.columns
    order = [first, *others] if named_as_identifier(first) or plain(first) in ITEM_NAMES else [*others, first]
    frame, naming = table.named(wanted=wanted, strict=["item"], formerly=["item", *table.labels, *order])
    texts = [name for name, dtype in frame.dtypes.items() if dtype == TEXT and (wanted is None or wanted(name))]
    cleaned = replace(table, frame=frame.assign(**{name: _cleaned(frame[name]) for name in texts}))
    # Such an index may hold coordinates, so it cannot simply be dropped.
    if wanted is None and (labels := [name for name in table.labels if name != naming.key]):
        warn(
            f"{path}: its index or partitions, {listing(labels)}, are read as ordinary columns; "
            "if they only label the rows, name the features with --columns"
        )
    rest = cleaned.blanking(list(frame.columns), missing)
    frame = rest.frame
    # An identifier that is no feature goes on the sheet as it was typed.
    texts = [name for name in texts if wanted or not is_identifier(frame[name], MOSTLY_DISTINCT)]
    if typed := [name for name in rest.numeric_columns() if name in texts and not _graded(frame[name])]:
        numbers = without_fill_values(pd.DataFrame(rest.matrix(typed), frame.index, typed))
        frame = pd.concat([frame.drop(columns=typed), numbers], axis=1)[rest.columns]
    with table.blame():
        yield Named(frame, naming)


def _cleaned(cells: pd.Series) -> pd.Series:
    """With gaps as gaps, lists as lists, and amounts without the sign of their unit."""
    gaps = cells.str.lower().isin(set(GAPS) - {"none"})
    if (given := cells[~gaps].dropna()).empty or is_identifier(cells) or plain(cells.name) in ITEM_NAMES:
        return cells
    cells = cells.mask(gaps)
    if (lists := number_lists(cells)) is not None:
        return lists
    for sign in set(_SIGNS) & set("".join(given[:100])):
        bare = cells.str.replace(sign, "", regex=False).str.strip()
        if looks_numeric(bare[given.index]).mean() > 0.5:
            return bare
    return cells


def number_lists(cells: pd.Series) -> pd.Series | None:
    """A column whose cells are all lists of numbers, whether or not they are written out as text."""
    if (given := cells.dropna()).empty:
        return None
    if cells.dtype == object:
        return cells if isinstance(first := given.iloc[0], np.ndarray) and first.dtype.kind in "iuf" else None
    written = isinstance(cells.dtype, pd.StringDtype)
    if written and all(each.str.fullmatch(_LIST).all() for each in (given[:100], given)):
        return cells.astype(object).map(lambda text: np.array(text[1:-1].replace(",", " ").split(), float), "ignore")
    return None


def _graded(cells: pd.Series) -> bool:
    """Whether a few numbers and words, such as 1, 2 and 3+, are categories. Among many numbers a word is a mistake."""
    if len(levels := pd.Series(cells.dropna().unique(), dtype=TEXT)) > min(_FEW_LEVELS, len(cells) / 2):
        return False
    words = levels[~looks_numeric(levels) & ~levels.str.lower().isin(GAPS)]
    if len(words):
        warn(
            f"column {str(cells.name)!r} holds {words.iloc[0]!r} among its numbers, so they are all taken as categories"
        )
    return len(words) > 0


def read_predictions(
    path: Path, expected: list[str], scored: list[str], text: list[str], numeric: bool
) -> tuple[Table, Naming]:
    """Identifiers, the columns in `text` and whole-number classes stay as typed."""
    table = read_table(path, ("item", "id", *expected) if len(expected) > 1 else ())
    table.distinct_columns()
    table = without_margins(table, units=numeric)
    wanted, formerly = wanted_by(expected, None, None), ["item", "id", *table.labels, ""]
    frame, naming = table.named(wanted=wanted, strict=("item", "id"), formerly=formerly, scored=scored)
    kept, numbers = {*naming.identifiers, *(table.find(name) for name in text)}, table.numeric_columns()

    def typed(name: str, cells: pd.Series) -> pd.Series:
        if cells.dtype != TEXT or name in kept or name not in numbers:
            return cells
        return table.numbers(name) if numeric or cells.drop_duplicates().str.contains(r"[.,]").any() else cells

    columns = {name: typed(name, cells) for name, cells in frame.items()}
    return replace(table, frame=pd.DataFrame(columns, frame.index, copy=False)), naming
