"""Crowd answers from a long table or a wide one."""

from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from asknext.data.crowd import USUAL_NAMES, crowd_column
from asknext.io.files import FileError
from asknext.io.grids import flattened
from asknext.io.label_studio import Export, joined_ticks
from asknext.io.platforms import bookkeeping, golden_column, with_one_hot_collapsed, with_toloka_items, without_rejected
from asknext.io.tables import Table, read_table
from asknext.support.errors import counted, warn

_NAME_IT = "name one of {candidates} with --{role}-column, or pass --wide if there is a column for each worker"


class Crowd(NamedTuple):
    """The columns item, worker and answer; and item and value, for true values that came with the export."""

    answers: Table
    gold: Table | None = None


def read_crowd(
    path: Path,
    form: Literal["number", "class", "tags"],
    *,
    wide: bool,
    item: str | None,
    worker: str | None,
    answer: str | None,
    missing: tuple[str, ...] = (),
) -> Crowd:
    """`item`, `worker` and `answer` name the file's own columns."""
    if wide:
        if worker or answer:
            raise FileError(path, "a wide table has no worker or answer column; drop that option, or --wide")
        return Crowd(_from_wide(read_table(path), form == "number", item, missing))

    def typed(table: Table, column: Hashable) -> pd.Series:
        if table.frame[column].dtype == object:
            if form == "tags":
                return table.frame[column]
            table = replace(table, frame=table.frame[[column]].map(joined_ticks))
        return table.blanking([column], missing).numbers(column) if form == "number" else table.text(column)

    if export := Export.read(path):
        (table, marked), item, worker, answer = export.crowd(answer), None, None, None
    else:
        usual = [name for names in USUAL_NAMES.values() for name in names]
        table = read_table(path, [*usual, *filter(None, (item, worker, answer))])
        table = table if item else with_toloka_items(table)
        table = table if answer in table.columns else with_one_hot_collapsed(table)
    with table.blame():
        roles = zip(USUAL_NAMES, (item, worker, answer), strict=True)
        used = [crowd_column(table.columns, *role, _NAME_IT) for role in roles]
    items, gold = table.text(used[0]), None
    if export:
        gold = replace(marked, frame=marked.frame.assign(value=typed(marked, "value")))
    elif golden := golden_column(table, used[2]):
        gold = replace(table, frame=pd.DataFrame({"item": items, "value": typed(table, golden)}))
    own, kept = table.others([*used, *USUAL_NAMES, *bookkeeping(table)]), without_rejected(table)
    answers = pd.DataFrame({"item": items, "worker": kept.text(used[1]), "answer": typed(kept, used[2])})
    return Crowd(replace(table, frame=pd.concat([answers, own], axis=1)), gold and _announced(gold))


def _announced(gold: Table) -> Table | None:
    given = gold.frame.dropna(subset="value")
    if given.empty:
        return None
    warn(f"{gold.path}: took its gold answers, for {counted(given['item'].nunique(), 'item')}, as true values")
    return replace(gold, frame=given)


def _from_wide(table: Table, numeric: bool, item: str | None, missing: tuple[str, ...]) -> Table:
    table.distinct_columns()
    key = table.require(item) if item else table.find(*USUAL_NAMES["item"]) or table.columns[0]
    workers, items = table.columns.drop(key), table.text(key)
    if workers.empty:
        raise FileError(table.path, "a wide table needs a column for each worker, after the items")
    if numeric:
        cells = pd.Series(table.blanking(workers, missing).matrix(workers).ravel("F"))
    else:
        cells = flattened(pd.DataFrame({worker: table.text(worker) for worker in workers}))
    worker, row = np.divmod(np.flatnonzero(cells.notna()), len(items))
    answers = {"item": items.array[row], "worker": workers[worker], "answer": cells.dropna().array}
    # A row of gaps is still an item.
    unanswered = items.drop(items.index[row]).to_frame("item")
    long = pd.DataFrame(answers, items.index[row])
    return replace(table, frame=pd.concat([long, unanswered]) if len(unanswered) else long)
