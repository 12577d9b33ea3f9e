"""Who answered what: the table that numeric and categorical crowds share."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from asknext.data.classes import class_codes
from asknext.data.items import Items
from asknext.data.naming import encode, find_column, require_frame
from asknext.support.arrays import Ints
from asknext.support.errors import InputError, counted, listing, warn

# Earlier names win. The platforms' own come last.
USUAL_NAMES = {
    "item": ("item", "task", "question", "item_id", "task_id", "question_id", "HITId", "ASSIGNMENT:task_id"),
    "worker": ("worker", "annotator", "rater", "worker_id", "annotator_id", "rater_id", "ASSIGNMENT:worker_id"),
    "answer": ("answer", "label", "rating", "response", "estimate", "score"),
}
_ANSWER_PREFIXES = ("Answer.", "OUTPUT:")
_RENAME = "rename one of {candidates} to '{role}', or melt a table that has a column for each worker"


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


def crowd_column(columns: pd.Index, role: str, name: str | None = None, remedy: str = _RENAME) -> Hashable:
    """The column that plays `role`: the one named, or else the one with a usual name.

    `remedy` is what to advise if there is none, with places for the {role} and the {candidates}.
    """
    if (found := find_column(columns, [name] if name else USUAL_NAMES[role])) is not None:
        return found
    candidates = [c for c in columns if role == "answer" and str(c).startswith(_ANSWER_PREFIXES)]
    if len(candidates) == 1 and not name:
        return candidates[0]
    wanted = f"no column is named {name!r}" if name else f"cannot tell which column holds the {role}"
    raise InputError(f"{wanted}; {remedy.format(role=role, candidates=listing(candidates or columns, 30))}")


def read_answers(table: pd.DataFrame, missing: Callable[[pd.Series], Iterable[object]]) -> Answers:
    """Take a frame with the usual column names. An item with no answer stays an item.

    Given the answers, `missing` says which codes stand for none.
    """
    require_frame(table, "the answers", "the columns item, worker and answer")
    item, worker, answer = (table[crowd_column(table.columns, role)] for role in USUAL_NAMES)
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
    if len(unanswered := np.setdiff1d(item_codes[~given], item_codes[given])):
        warn(
            f"nobody answered {listing(items[unanswered], 3)}, so only the prior speaks for "
            f"{'it' if len(unanswered) == 1 else 'them'}"
        )
    catalogue = Items(items).described_by(table.drop(columns=[item.name, worker.name, answer.name]), item_codes)
    return Answers(item_codes[given], worker_codes, answer[given], catalogue, workers)


def warn_of_repeats(answers: Answers, rule: str) -> None:
    repeated = pd.Index(answers.item * len(answers.workers) + answers.worker).duplicated()
    if repeated.any():
        first = repeated.argmax()
        worker, item = answers.workers[answers.worker[first]], answers.items[answers.item[first]]
        warn(
            f"{counted(int(repeated.sum()), 'answer')} came from a worker who had already answered that item "
            f"(the first is {str(worker)!r} on {str(item)!r}); {rule}"
        )
