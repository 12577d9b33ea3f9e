"""Crowd answers from long tables, wide ones and platforms' exports, in one file or in one for each annotator."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from asknext.data.classes import codes_of
from asknext.data.exports import USUAL_NAMES, Columns, plain_answers
from asknext.data.naming import find_column
from asknext.data.structures import joined_ticks, unpacked
from asknext.io.files import FileError, about
from asknext.io.grids import TEXT, flattened
from asknext.io.label_studio import Export
from asknext.io.margins import without_margins
from asknext.io.tables import Table, read_table
from asknext.support.errors import InputError, counted, listing, note, warn

Form = Literal["number", "class", "tags"]
_NAME_IT = "name one of {candidates} with --{role}-column, or pass --wide if there is a column for each worker"
_NAME_IT_IN_PYTHON = "name one of {candidates} as {role}=, or pass wide=True if there is a column for each worker"
_TRUTHS = ("truth", "gold", "ground truth", "true label", "gold label")


class Crowd(NamedTuple):
    """The columns item, worker and answer; item and value, for true values that came along; and where those were."""

    answers: Table
    gold: Table | None
    source: str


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
    stems = [path.stem if len({path.stem for path in paths}) == len(paths) else str(path) for path in paths]
    authors = stems if len(paths) > 1 else [None]
    crowds = [
        _wide(path, form, named.item, missing) if wide else _long(path, form, named, missing, remedy, author)
        for path, author in zip(paths, authors, strict=True)
    ]
    frames = [crowd.answers.frame for crowd in crowds]
    if len(paths) > 1 and pd.concat([frame.worker for frame in frames]).nunique() == 1:
        note("every file names the same worker, so each is taken as a worker of its own")
        own = (
            frame.assign(worker=frame.worker.mask(frame.worker.notna(), stem))
            for frame, stem in zip(frames, stems, strict=True)
        )
        return [
            crowd._replace(answers=replace(crowd.answers, frame=frame))
            for crowd, frame in zip(crowds, own, strict=True)
        ]
    return crowds


def _long(
    path: Path, form: Form, named: Columns, missing: tuple[object, ...], remedy: str, author: str | None
) -> Crowd:
    if export := Export.read(path):
        table, gold, source = export.crowd(named)
    else:
        table = read_table(path, [*(name for names in USUAL_NAMES.values() for name in names), *filter(None, named)])
        if author and not named.worker and table.find(*USUAL_NAMES["worker"]) is None:
            table, named = replace(table, frame=table.frame.assign(worker=author)), _of_one_worker(table, named)
        with table.blame():
            answers, used, golden = plain_answers(table.frame, named, form == "tags", remedy)
        table, source = replace(table, frame=answers), f"the columns {listing(used)}"
        gold = None if golden is None else replace(table, frame=answers[["item"]].assign(value=golden.array))
    cells = table.frame.drop(columns="answer").astype(TEXT).assign(answer=_typed(table, "answer", form, missing).array)
    if gold:
        values = _typed(gold, "value", form, missing).array
        gold = _announced(replace(gold, frame=gold.frame[["item"]].astype(TEXT).assign(value=values)))
    return Crowd(replace(table, frame=cells[table.columns]), gold, source)


def _of_one_worker(table: Table, named: Columns) -> Columns:
    """A pair of columns is an item and its answer, and a filled sheet is one annotator's answers too."""
    pair = list(table.columns) if len(table.columns) == 2 else [None, None]
    item = named.item or table.find(*USUAL_NAMES["item"], "id") or pair[0]
    answer = (
        named.answer
        or table.find(*USUAL_NAMES["answer"], "value", "class")
        or next((n for n in pair if n != item), None)
    )
    return Columns(item and str(item), "worker", answer and str(answer))  # type: ignore[arg-type]


def _typed(table: Table, column: Hashable, form: Form, missing: tuple[object, ...]) -> pd.Series:
    if table.frame[column].dtype == object:
        if form == "tags":
            return table.frame[column]
        table = replace(table, frame=table.frame[[column]].map(joined_ticks))
    return table.blanking([column], missing).numbers(column) if form == "number" else table.text(column)


def _announced(gold: Table) -> Table | None:
    given = gold.frame.dropna(subset="value")
    if given.empty:
        return None
    warn(f"{gold.path}: took its gold answers, for {counted(given['item'].nunique(), 'item')}, as true values")
    return replace(gold, frame=given)


def _wide(path: Path, form: Form, item: str | None, missing: tuple[object, ...]) -> Crowd:
    (table := read_table(path)).distinct_columns()
    table = without_margins(table)
    key = table.require(item) if item else _items_column(table)
    items = pd.Series(range(len(table.frame)), table.frame.index).astype(TEXT) if key is None else table.text(key)
    with about(path):
        truth = find_column(table.columns, _TRUTHS)
    own = [name for name in _about_the_items(table, key, form) if name != truth]
    workers = table.columns.drop([name for name in (key, truth, *own) if name is not None])
    if workers.empty:
        raise FileError(path, "a wide table needs a column for each worker, after the items")
    if own or truth:
        note(f"{path}: {listing([*own, *filter(None, [truth])])} is not taken as a worker's answers")
    if form == "number":
        cells = pd.Series(table.blanking(workers, missing).matrix(workers).ravel("F"))
    else:
        with table.blame():
            given = pd.DataFrame({worker: unpacked(table.frame[worker]) for worker in workers})
        cells = flattened(given.apply(lambda each: _typed(replace(table, frame=given), each.name, form, missing)))
    worker, row = np.divmod(np.flatnonzero(cells.notna()), len(items))
    long = pd.DataFrame(
        {"item": items.array[row], "worker": workers[worker], "answer": cells.dropna().array}, items.index[row]
    )
    # A row of gaps is still an item.
    unanswered = items.drop(items.index[row]).to_frame("item")
    long = pd.concat([long, unanswered]) if len(unanswered) else long
    long = long.join(table.frame[[name for name in own if name not in long]].astype(TEXT))
    source = f"a column for each worker, with items {'counted from 0' if key is None else f'named by {str(key)!r}'}"
    return Crowd(replace(table, frame=long), None, source)


def _items_column(table: Table) -> Hashable | None:
    """One with a usual name, or else the first, unless that holds answers like the others'."""
    if (key := table.find(*USUAL_NAMES["item"], "id")) is not None or len(table.columns) < 2:
        return table.columns[0] if key is None else key
    first, rest = table.text(table.columns[0]), flattened(table.frame.iloc[:, 1:50].astype(TEXT))
    spelt = [cells.str.lower().str.removesuffix(".0") for cells in (first.dropna(), rest)]
    repeats = first.nunique() <= len(first) / 2 and spelt[0].isin(spelt[1]).sum() > 0.9 * len(spelt[0])
    fractions = spelt[0].str.fullmatch(r"-?\d+[.,]\d+").sum() > len(first) / 2 and not table.labels
    if (repeats or fractions) and table.columns[0]:
        warn(f"{table.path}: {str(table.columns[0])!r} holds answers and not names, so the items are counted from 0")
        return None
    return table.columns[0]


def _about_the_items(table: Table, key: Hashable | None, form: Form) -> list[Hashable]:
    """Columns of text among numbers; or, among classes, ones whose many different cells no other column has."""
    if form == "number":
        return [name for name in table.wordy_columns() if name != key]
    sample = table.frame.iloc[:500].drop(columns=[] if key is None else key).astype(TEXT)
    varied = [name for name, cells in sample.items() if cells.nunique() > max(10, cells.count() / 2)]
    usual = flattened(sample.drop(columns=varied)) if len(varied) < sample.shape[1] else None
    words = table.wordy_columns()
    return [
        name for name in varied if name in words and usual is not None and not sample[name].dropna().isin(usual).any()
    ]
