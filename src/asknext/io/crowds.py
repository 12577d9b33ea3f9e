"""Crowd answers from long tables, wide ones and platforms' exports, in one file or in one for each annotator."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from asknext.data.classes import codes_of
from asknext.data.exports import USUAL_NAMES, Columns, plain_answers
from asknext.data.fill_values import without_fill_values
from asknext.data.keys import HEADING, TASK_NUMBER
from asknext.data.platforms import REMARKS
from asknext.data.structures import joined_ticks
from asknext.io.grids import TEXT
from asknext.io.label_studio import Export
from asknext.io.margins import without_totals
from asknext.io.tables import Table, read_table
from asknext.io.wide import read_wide
from asknext.support.errors import FileError, InputError, counted, listing, note, warn

Form = Literal["number", "class", "tags"]
_NAME_IT = "name one of {candidates} with --{role}-column, or pass --wide if there is a column for each worker"
_NAME_IT_IN_PYTHON = "name one of {candidates} as {role}=, or pass wide=True if there is a column for each worker"


class Crowd(NamedTuple):
    """The columns item, worker and answer; where those were; and item and value, for true values that came along."""

    answers: Table
    source: str
    gold: Table | None = None


def read_answers(
    files: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    numeric: bool = False,
    multi: bool = False,
    wide: bool = False,
    item: str | None = None,
    worker: str | None = None,
    answer: str | None = None,
    missing: Any = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read a crowd's files as the command line does.

    Parameters
    ----------
    files
        One path or several. Among several, a file with no column of workers is one worker's.
    numeric, multi
        The answers are numbers, for `Ratings`; or sets of tags, for `Labels` with `multi`.
    wide, item, worker, answer
        There is a column for each worker; and the files' own names for those columns.
    missing
        A code for no answer among numbers, or several. For classes, give it to `Labels`.

    Returns
    -------
    The answers, with the columns item, worker and answer; and the true values that came with them, for `condition`.
    """
    paths = [Path(each) for each in ([files] if isinstance(files, str | PathLike) else files)]
    form: Form = "number" if numeric else "tags" if multi else "class"
    crowds = read_crowds(paths, form, wide, Columns(item, worker, answer), codes_of(missing), _NAME_IT_IN_PYTHON)
    gold = [each.gold.frame for each in crowds if each.gold] or [pd.DataFrame(columns=["item", "value"])]
    return pd.concat([each.answers.frame for each in crowds], ignore_index=True), pd.concat(gold, ignore_index=True)


def read_crowds(
    paths: Sequence[Path], form: Form, wide: bool, named: Columns, missing: tuple[object, ...], remedy: str = _NAME_IT
) -> list[Crowd]:
    """Among several files, one that names no worker is one worker's. So is each, if they all name the same one."""
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("give each file of answers once, and at least one")
    if wide and (named.worker or named.answer):
        raise FileError(paths[0], "a wide table has no worker or answer column; drop that option, or --wide")
    several, distinct = len(paths) > 1, len({path.stem for path in paths}) == len(paths)
    stems = {path: path.stem if distinct else str(path) for path in paths}
    if wide:
        crowds = [Crowd(*read_wide(path, form, named.item, missing)) for path in paths]
    else:
        crowds = [_long(path, form, named, missing, remedy, stem if several else None) for path, stem in stems.items()]
    frames = [crowd.answers.frame for crowd in crowds]
    if several:
        _check_same_items(paths, frames)
    if several and pd.concat([frame.worker for frame in frames]).nunique() == 1:
        note("every file names the same worker, so each is taken as a worker of its own")
        for number, (crowd, frame) in enumerate(zip(crowds, frames, strict=True)):
            signed = frame.assign(worker=frame.worker.mask(frame.worker.notna(), stems[crowd.answers.path]))
            crowds[number] = crowd._replace(answers=replace(crowd.answers, frame=signed))
    return crowds


def _long(
    path: Path, form: Form, named: Columns, missing: tuple[object, ...], remedy: str, author: str | None
) -> Crowd:
    if export := Export.read(path):
        table, gold, source = export.crowd(named)
    else:
        table = read_table(path, [*(name for names in USUAL_NAMES.values() for name in names), *filter(None, named)])
        if alone := author and not named.worker and table.find(*USUAL_NAMES["worker"]) is None:
            table, named = _of_one_worker(table, named, str(author))
        with table.blame():
            answers, used, golden = plain_answers(table.frame, named, form == "tags", remedy)
        source = "the columns " + (f"{listing(used[::2])} of a file for each worker" if alone else listing(used))
        table = replace(table, frame=answers)
        gold = None if golden is None else replace(table, frame=answers[["item"]].assign(value=golden.array))
    heading = table.frame.attrs[HEADING]
    cells = table.frame.drop(columns="answer").astype(TEXT).assign(answer=_typed(table, "answer", form, missing).array)
    if gold:
        values = _typed(gold, "value", form, missing).array
        given = gold.frame[["item"]].astype(TEXT).assign(value=values)
        # Under its own heading an id cannot be taken for the number of a task.
        given = given.assign(**{str(heading): given["item"]}) if TASK_NUMBER in table.columns else given
        gold = _announced(replace(gold, frame=given))
    table = replace(table, frame=cells[table.columns])
    table.frame.attrs[HEADING] = heading
    return Crowd(without_totals(table) if form == "number" else table, source, gold)


def _of_one_worker(table: Table, named: Columns, author: str) -> tuple[Table, Columns]:
    """Of a pair of columns, the one with more different cells is the item. A filled sheet will do as well."""
    item = named.item or table.find(*USUAL_NAMES["item"], "id")
    answer = named.answer or table.find(*USUAL_NAMES["answer"], "value", "class")
    if len(table.columns) == 2:
        if not (item or answer) and any((table.frame.iloc[:, n] == table.columns[n]).any() for n in (0, 1)):
            table = table.headless(["1", "2"])
        table.distinct_columns()
        pair = sorted(table.columns, key=lambda name: -table.text(name).nunique())
        item = item or next(name for name in pair if name != answer)
        answer = answer or next(name for name in pair if name != item)
    if item in table.columns and table.text(item).duplicated().mean() > 0.25:
        raise FileError(
            table.path, f"it repeats its items, so name its column of workers, among {listing(table.columns)}"
        )
    own = Columns(str(item) if item else None, "worker", str(answer) if answer else None)
    return replace(table, frame=table.frame.assign(worker=author)), own


def _check_same_items(paths: Sequence[Path], frames: list[pd.DataFrame]) -> None:
    """Separate projects number their tasks alike, whatever those hold."""
    first, *others = (frame.drop_duplicates("item").set_index("item").iloc[:, 2:] for frame in frames)
    for path, other in zip(paths[1:], others, strict=True):
        shared = first.index.intersection(other.index)
        for name in first.columns.intersection(other.columns):
            ours, theirs = first[name][shared], other[name][shared]
            names_them = first[name].is_unique and ours.str.contains(r"[^\W\d_]{3}", na=False).all()
            if names_them and (ours != theirs).sum() > max(1, len(shared) / 2) and not REMARKS.search(name):
                warn(
                    f"{path}: its items have other {name!r} than those of {paths[0]}; "
                    "if that tells them apart, name it as the item"
                )
    if all(frame.worker.nunique() == 1 for frame in frames) and not pd.concat([first, *others]).index.has_duplicates:
        warn(
            "no item is in two of the files; if they number the same items differently, name another column as the item"
        )


def _typed(table: Table, column: Hashable, form: Form, missing: tuple[object, ...]) -> pd.Series:
    if table.frame[column].dtype == object:
        if form == "tags":
            return table.frame[column]
        table = replace(table, frame=table.frame[[column]].map(joined_ticks))
    if form != "number":
        return table.text(column)
    return without_fill_values(table.blanking([column], missing).numbers(column).to_frame())[column]


def _announced(gold: Table) -> Table | None:
    given = gold.frame.dropna(subset="value")
    if given.empty:
        return None
    warn(f"{gold.path}: took its gold answers, for {counted(given['item'].nunique(), 'item')}, as true values")
    return replace(gold, frame=given)
