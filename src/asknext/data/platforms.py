"""The exports of Mechanical Turk and Toloka, brought to the shape of a plain table."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from asknext.io.grids import TEXT
from asknext.io.tables import Table
from asknext.support.errors import counted, warn

_TOLOKAS_OWN = ("ASSIGNMENT:", "OUTPUT:", "GOLDEN:", "HINT:", "ACCEPT:")


def without_rejected(table: Table) -> Table:
    if (status := table.find("AssignmentStatus", "ASSIGNMENT:status")) is None:
        return table
    rejected = table.text(status).str.lower().isin(["rejected", "skipped", "expired"])
    if rejected.any():
        warn(f"{table.path}: left out {counted(int(rejected.sum()), 'assignment')} marked rejected, skipped or expired")
    return replace(table, frame=table.frame[~rejected])


def with_toloka_items(table: Table) -> Table:
    """Without a task id, a task is its inputs. As few are joined as tell the tasks apart."""
    inputs = [name for name in table.columns if name.startswith("INPUT:")]
    if not inputs or table.find("item", "task", "ASSIGNMENT:task_id") is not None:
        return table
    cells = table.frame[inputs].astype(TEXT).fillna("")
    tasks, name = len(cells.drop_duplicates()), cells[inputs[0]]
    for further in inputs[1:]:
        if name.nunique() < tasks:
            name = name + " | " + cells[further]
    return replace(table, frame=table.frame.assign(item=name))


def with_one_hot_collapsed(table: Table) -> Table:
    """Answer.fit.high, Answer.fit.low and so on, each true or false, become one column Answer.fit of the ticks."""
    groups: dict[str, list[str]] = {}
    for name in table.columns:
        if (
            name.startswith("Answer.")
            and name.count(".") > 1
            and table.text(name).dropna().str.lower().isin(["true", "false"]).all()
        ):
            groups.setdefault(".".join(name.split(".", 2)[:2]), []).append(name)
    collapsed = {}
    for prefix, names in groups.items():
        ticked = np.column_stack([table.text(name).str.lower().isin(["true"]) for name in names])
        options = np.array([name[len(prefix) + 1 :] for name in names])
        collapsed[prefix] = pd.Series([tuple(options[row].tolist()) for row in ticked], table.frame.index, object)
    rest = table.frame.drop(columns=[name for names in groups.values() for name in names])
    return replace(table, frame=rest.assign(**collapsed)) if groups else table


def golden_column(table: Table, answer: Hashable) -> Hashable | None:
    """Where Toloka keeps the true answers of its control tasks."""
    name = str(answer).replace("OUTPUT:", "GOLDEN:", 1)
    return name if name != answer and name in table.columns else None


def bookkeeping(table: Table) -> list[Hashable]:
    """The platform's own columns and the workers' other answers, which are not about the items."""
    names = list(table.columns)
    if "HITId" not in names:
        return [name for name in names if name.startswith(_TOLOKAS_OWN)]
    first = next((at for at, name in enumerate(names) if name.startswith(("Input.", "Answer."))), 0)
    return [*names[:first], "Approve", "Reject", *(name for name in names if name.startswith("Answer."))]
