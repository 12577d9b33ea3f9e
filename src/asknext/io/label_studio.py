"""Label Studio's JSON exports: a crowd's answers, and an expert's."""

import ast
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from asknext.io.files import FileError, parsing, read_text
from asknext.io.grids import TEXT
from asknext.io.tables import Table
from asknext.problem.slips import CANNOT_TELL
from asknext.support.errors import InputError, listing

# The controls of our own config. The second holds what the first cannot: a new class, or "cannot tell" for a number.
VALUE, INSTEAD = "value", "instead"
_WHOLE_ITEM_ANSWERS = ("choices", "rating", "number")
Record = dict[str, Any]


@dataclass(frozen=True)
class Export:
    path: Path
    tasks: list[Record]

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is something else. Tasks that were never imported are an export with no annotation."""
        if path.suffix.lower() != ".json":
            return None
        with parsing(path, "JSON"):
            tasks = json.loads(read_text(path))
        first = tasks[0] if isinstance(tasks, list) and tasks and isinstance(tasks[0], dict) else {}
        return (
            cls(path, tasks) if tasks == [] or "annotations" in first or isinstance(first.get("data"), dict) else None
        )

    def crowd(self, question: str | None) -> tuple[Table, Table]:
        """The answers to one question, and those that are marked as ground truth. Several ticks are a tuple."""
        with parsing(self.path, "a Label Studio export"):
            control = self._question(question)
            rows = [
                (number, _author(annotation), _answer(annotation, control), bool(annotation.get("ground_truth")))
                for number, task in enumerate(self.tasks)
                for annotation in _submitted(task)
            ]
            if not rows:
                raise FileError(self.path, "there are no annotations")
            names = pd.Series([str(task["id"]) for task in self.tasks], dtype=TEXT, name="item")
        answers = pd.DataFrame(rows, columns=["task", "worker", "answer", "gold"], dtype=object).set_index("task")
        gold = answers.pop("gold").to_numpy(bool)
        # A true value that also voted would vouch for itself.
        votes = names.to_frame().join(answers if gold.all() else answers[~gold])
        own = self._data().loc[:, lambda data: ~data.columns.isin(votes.columns)]
        values = names.to_frame().join(answers.answer[gold].dropna().rename("value"), how="inner")
        return self._table(votes.join(own)), self._table(values)

    def sheet(self) -> Table:
        """Each task's data with the expert's answer as `value`. A task that was skipped could not be told."""
        with parsing(self.path, "a Label Studio export"):
            controls = [INSTEAD, VALUE] if {INSTEAD, VALUE} & set(self._controls()) else [self._question(None)]
            rows = [(number, value) for number, task in enumerate(self.tasks) for value in _verdicts(task, controls)]
            data = self._data().drop(columns="value", errors="ignore").map(str, na_action="ignore")
            if "item" not in data:
                data["item"] = [str(task["id"]) for task in self.tasks]
        values = pd.DataFrame(rows, columns=["task", "value"], dtype=object).set_index("task")
        return self._table(data.join(values).astype(TEXT).replace("", None))

    def _table(self, frame: pd.DataFrame) -> Table:
        task = frame.index
        return Table(self.path, frame.reset_index(drop=True), lambda row: self._place(task[row]))

    def _place(self, number: int) -> str:
        return f"task {self.tasks[number].get('id', number + 1)}"

    def _data(self) -> pd.DataFrame:
        return pd.DataFrame([task.get("data") or {} for task in self.tasks], range(len(self.tasks)), dtype=object)

    def _controls(self) -> dict[str, str]:
        results = (result for task in self.tasks for each in _submitted(task) for result in each["result"])
        return {result.get("from_name"): result["type"] for result in results}

    def _question(self, name: str | None) -> str:
        controls = self._controls()
        usable = [control for control, kind in controls.items() if kind in _WHOLE_ITEM_ANSWERS]
        if controls and not (name in usable if name in controls else usable):
            kinds = [controls[name]] if name in controls else dict.fromkeys(controls.values())
            raise InputError(
                f"it holds {listing(kinds)} annotations, such as boxes or spans; only a choice for each task can be "
                "used"
            )
        if name not in usable and (name or len(usable) > 1):
            raise InputError(
                f"name one of its questions, {listing(usable)}, with --answer-column; true values are read from a "
                f"control named {VALUE!r}"
            )
        return name or next(iter(usable), VALUE)


def unpacked(table: Table) -> Table:
    """A sheet's answers as plain values, if it is one of the short exports: CSV, TSV or JSON-MIN."""
    if "annotation_id" not in table.columns or table.columns.intersection([VALUE, INSTEAD]).empty:
        return table

    def plain(cell: str) -> object:
        if not re.match(r"""\[?\{["'](choices|number|text)["']""", cell):
            return cell
        found = json.loads(cell) if cell.lstrip("[{").startswith('"') else ast.literal_eval(cell)
        (value,) = (found[0] if isinstance(found, list) else found).values()
        return joined_ticks(tuple(value)) if isinstance(value, list) else str(value)

    with parsing(table.path, "a Label Studio export"):
        answers = (
            table.frame.reindex(columns=[VALUE, INSTEAD]).astype(object).map(plain, na_action="ignore").astype(TEXT)
        )
    return replace(table, frame=table.frame.assign(value=answers[INSTEAD].fillna(answers[VALUE])), decimal=".")


def _submitted(task: Record) -> list[Record]:
    return [annotation for annotation in task.get("annotations", ()) if not annotation.get("was_cancelled")]


def _author(annotation: Record) -> str:
    author = annotation["completed_by"]
    return str(author.get("email") or author["id"] if isinstance(author, dict) else author)


def _answer(annotation: Record, control: str) -> str | tuple[str, ...]:
    """Nothing ticked is an empty tuple."""
    for result in annotation["result"]:
        if result.get("from_name") == control:
            if {"x", "start", "points"} & set(result["value"]):
                raise InputError("its choices belong to boxes or spans; only a choice for each task can be used")
            value = result["value"]["text" if result["type"] == "textarea" else result["type"]]
            return tuple(map(str, value)) if isinstance(value, list) else str(value)
    return ()


def joined_ticks(answer: object) -> object:
    """Several ticks as one class."""
    return "+".join(sorted(answer)) or None if isinstance(answer, tuple) else answer


def _verdicts(task: Record, controls: list[str]) -> list[object]:
    """One for each expert, unless one is marked as ground truth."""
    submitted = _submitted(task)
    if task.get("annotations") and not submitted:
        return [CANNOT_TELL]
    heeded = [each for each in submitted if each.get("ground_truth")] or submitted
    return [joined_ticks(next(filter(None, (_answer(each, name) for name in controls)), None)) for each in heeded]
