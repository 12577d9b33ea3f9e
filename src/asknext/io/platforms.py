"""The exports of Mechanical Turk, Toloka and Label Studio, brought to the shape of a plain table."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.io.files import FileError, parsing, read_text
from asknext.io.grids import TEXT
from asknext.io.tables import Table
from asknext.support.errors import InputError, counted, listing, warn

_WHOLE_ITEM_ANSWERS = ("choices", "rating", "number")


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
    """Answer.fit.high, Answer.fit.low and so on, each true or false, become the one column Answer.fit."""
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
        # Several ticks make a class of their own.
        collapsed[prefix] = pd.Series(["+".join(options[row]) or None for row in ticked], table.frame.index, TEXT)
    rest = table.frame.drop(columns=[name for names in groups.values() for name in names])
    return replace(table, frame=rest.assign(**collapsed)) if groups else table


def read_label_studio(path: Path, question: str | None) -> Table | None:
    """A JSON export's answers to one question, or None if the file is not such an export."""
    with parsing(path, "a Label Studio export"):
        tasks = json.loads(read_text(path))
        if not (isinstance(tasks, list) and tasks and isinstance(tasks[0], dict) and "annotations" in tasks[0]):
            return None
        results = [
            (task["id"], _author(annotation), result)
            for task in tasks
            for annotation in task["annotations"]
            if not annotation.get("was_cancelled")
            for result in annotation["result"]
        ]
        questions = {result.get("from_name"): result["type"] for _, _, result in results}
        usable = [name for name, kind in questions.items() if kind in _WHOLE_ITEM_ANSWERS]
        if questions and not (question in usable if question in questions else usable):
            kinds = [questions[question]] if question in questions else dict.fromkeys(questions.values())
            raise InputError(
                f"it holds {listing(kinds)} annotations, such as boxes or spans; only a choice for each task can "
                "be used"
            )
        if question not in usable and (question or len(usable) > 1):
            raise InputError(f"name one of its questions, {listing(usable)}, with --answer-column")
        rows = [
            (str(task), worker, _answer(result))
            for task, worker, result in results
            if result.get("from_name") == (question or usable[0])
        ]
    if not rows:
        raise FileError(path, "there are no annotations")
    frame = pd.DataFrame(rows, columns=["item", "worker", "answer"], dtype=TEXT)
    data = pd.DataFrame([task.get("data") or {} for task in tasks], [str(task["id"]) for task in tasks], dtype=object)
    frame = frame.join(data.loc[~data.index.duplicated(), ~data.columns.isin(frame.columns)], on="item")
    return Table(path, frame, lambda row: f"task {frame.item[row]}")


def _author(annotation: dict[str, Any]) -> str:
    author = annotation["completed_by"]
    return str(author.get("email") or author["id"] if isinstance(author, dict) else author)


def _answer(result: dict[str, Any]) -> str | None:
    if {"x", "start", "points"} & set(result["value"]):
        raise InputError("its choices belong to boxes or spans; only a choice for each task can be used")
    value = result["value"][result["type"]]
    return "+".join(sorted(map(str, value))) or None if isinstance(value, list) else str(value)
