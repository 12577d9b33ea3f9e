"""Who answered what: the table that numeric and categorical crowds share."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from asknext.data.classes import class_codes
from asknext.data.exports import USUAL_NAMES, Columns, crowd_column, is_export, plain_answers
from asknext.data.fingerprints import hashed, mixed
from asknext.data.items import Items
from asknext.data.keys import HEADING, TASK_NUMBER, Naming
from asknext.data.naming import encode, require_frame
from asknext.data.structures import joined_ticks, unpacked
from asknext.support.arrays import Ints, first_rows
from asknext.support.errors import InputError, counted, listing, warn


class Answers(NamedTuple):
    """Each answer with the positions of its item and its worker, and the names at those positions."""

    item: Ints
    worker: Ints
    answer: pd.Series
    catalogue: Items
    workers: pd.Index

    @property
    def items(self) -> pd.Index:
        return self.catalogue.names


def as_answers(table: pd.DataFrame, missing: Callable[[pd.Series], Iterable[object]], tags: bool = False) -> Answers:
    """Take a frame with the usual column names, or a platform's export. An item with no answer stays an item.

    Given the answers, `missing` says which codes stand for none.
    """
    require_frame(table, "the answers", "the columns item, worker and answer")
    if is_export(table):
        table, _, gold = plain_answers(table, Columns(), tags)
        if gold is not None and gold.notna().any():
            warn("the export's gold answers are not used; read_answers returns them, for `condition`")
    item, worker, answer = (table[crowd_column(table.columns, role)] for role in USUAL_NAMES)
    if _is_written(answer):
        answer = unpacked(answer.astype(object))
        answer = answer if tags else answer.map(joined_ticks)
    if answer.dtype == object:
        answer = answer.map(lambda cell: tuple(cell) if is_list_like(cell) else cell)
    empty = answer.isna().to_numpy()
    given = ~empty & (class_codes(pd.Index(codes), answer) < 0) if (codes := list(missing(answer))) else ~empty
    for column, blank in ((item, item.isna().to_numpy()), (worker, worker.isna().to_numpy() & given)):
        if blank.any():
            raise InputError(f"column {str(column.name)!r} is blank", row=table.index[blank.argmax()])
    if not given.any():
        raise InputError("there are no answers")
    if skipped := int((worker.notna().to_numpy() & empty).sum()):
        warn(f"skipped {counted(skipped, 'row')} with no answer")
    (item_codes, items), (worker_codes, workers) = encode(item, "item"), encode(worker[given], "worker")
    if len(unanswered := np.flatnonzero(np.bincount(item_codes, given) == 0)):
        them = "it" if len(unanswered) == 1 else "them"
        warn(f"nobody answered {listing(items[unanswered], 3)}, so only the other items speak for {them}")
    heading = table.attrs.get(HEADING, item.name) if item.name == "item" else item.name
    catalogue = _catalogue(items, heading, table.drop(columns=[item.name, worker.name, answer.name]), item_codes)
    catalogue = replace(catalogue, arrival=first_rows(item_codes, np.arange(len(table)), len(items)))
    if isinstance(catalogue.names, pd.RangeIndex):
        first = _first_answers(item_codes[given], worker[given], answer[given], len(items))
        catalogue = catalogue.known_by_matrix(first)
    return Answers(item_codes[given], worker_codes, answer[given], catalogue, workers)


def _first_answers(item: Ints, worker: pd.Series, answer: pd.Series, size: int) -> np.ndarray:
    """A number for each item's first three answers, which later answers leave alone."""
    first = pd.Series(item).groupby(item).cumcount().to_numpy() < 3
    said = mixed(mixed(hashed(worker[first])) + hashed(answer[first])) >> np.uint64(32)
    return np.bincount(item[first], said, size)


def _catalogue(items: pd.Index, heading: Hashable | None, others: pd.DataFrame, positions: Ints) -> Items:
    """Files without stamps call a task by Label Studio's number, even if it has an id of its own."""
    if heading is None and items.astype(str).equals(pd.RangeIndex(len(items)).astype(str)):
        items = pd.RangeIndex(len(items))
    found = Items(items, naming=Naming(items, heading)).described_by(others, positions)
    if found.columns is None or TASK_NUMBER not in found.columns:
        return found
    numbers = found.columns[[TASK_NUMBER]]
    former = pd.Index(numbers[TASK_NUMBER])
    naming = Naming(items, heading, numbers, (former,) * former.is_unique)
    return Items(items, found.columns.drop(columns=TASK_NUMBER), naming=naming)


def _is_written(answers: pd.Series) -> bool:
    """Whether some are structures written out as text."""
    cells = answers.cat.categories if answers.dtype == "category" else answers
    return infer_dtype(cells) == "string" and bool(cells.str.startswith(("[", "{"), na=False).any())


def warn_of_repeats(answers: Answers, rule: str) -> None:
    repeated = pd.Index(answers.item * len(answers.workers) + answers.worker).duplicated()
    if repeated.any():
        first = repeated.argmax()
        worker, item = answers.workers[answers.worker[first]], answers.items[answers.item[first]]
        warn(
            f"{counted(int(repeated.sum()), 'answer')} came from a worker who had already answered that item "
            f"(the first is {str(worker)!r} on {str(item)!r}); {rule}"
        )
