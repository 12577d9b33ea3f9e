"""Crowd answers from a long table or a wide one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from asknext.data.crowd import USUAL_NAMES, crowd_column
from asknext.io.files import FileError
from asknext.io.grids import flattened
from asknext.io.platforms import read_label_studio, with_one_hot_collapsed, with_toloka_items, without_rejected
from asknext.io.tables import Table, read_table

_NAME_IT = "name one of {candidates} with --{role}-column, or pass --wide if there is a column for each worker"


def read_crowd(
    path: Path,
    *,
    numeric: bool,
    wide: bool,
    item: str | None,
    worker: str | None,
    answer: str | None,
    missing: tuple[str, ...] = (),
) -> Table:
    """A table with the columns item, worker and answer. The last three arguments name the file's own columns."""
    usual = [name for names in USUAL_NAMES.values() for name in names]
    if wide:
        if worker or answer:
            raise FileError(path, "a wide table has no worker or answer column; drop that option, or --wide")
        return _from_wide(read_table(path), numeric, item, missing)
    if path.suffix.lower() == ".json" and (table := read_label_studio(path, answer)):
        item = worker = answer = None
    else:
        table = read_table(path, [*usual, *filter(None, (item, worker, answer))])
        table = without_rejected(table if item else with_toloka_items(table))
        table = table if answer in table.columns else with_one_hot_collapsed(table)
    with table.blame():
        used = [
            crowd_column(table.columns, *role, _NAME_IT)
            for role in zip(USUAL_NAMES, (item, worker, answer), strict=True)
        ]
    answers = table.blanking([used[2]], missing).numbers(used[2]) if numeric else table.text(used[2])
    frame = pd.DataFrame({"item": table.text(used[0]), "worker": table.text(used[1]), "answer": answers})
    return replace(table, frame=pd.concat([frame, table.others([*used, *USUAL_NAMES])], axis=1))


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
