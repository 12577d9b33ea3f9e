"""Which columns of a crowd's table are the item, the worker and the answer, whichever platform wrote it."""

from collections.abc import Hashable
from typing import NamedTuple

import pandas as pd

from asknext.data import platforms
from asknext.data.keys import HEADING, TASK_NUMBER
from asknext.data.naming import find_column, plain
from asknext.data.structures import joined_ticks, unpacked
from asknext.support.errors import InputError, listing, note

# Earlier names win. The platforms' own come last.
USUAL_NAMES = {
    "item": ("item", "task", "question", "item_id", "task_id", "question_id", "HITId", "ASSIGNMENT:task_id"),
    "worker": (
        *("worker", "annotator", "rater", "worker_id", "annotator_id", "rater_id"),
        *("performer", "coder", "labeler", "labeller", "reviewer", "ASSIGNMENT:worker_id"),
    ),
    "answer": ("answer", "label", "rating", "response", "estimate", "score"),
}
RENAME = "rename one of {candidates} to '{role}', or melt a table that has a column for each worker"
_ANSWER_PREFIXES = ("Answer.", "OUTPUT:")


class Columns(NamedTuple):
    """The user's names for them, where given."""

    item: str | None = None
    worker: str | None = None
    answer: str | None = None


class Plain(NamedTuple):
    """`answers` has the columns item, worker and answer, and then the user's own. `used` are their old names."""

    answers: pd.DataFrame
    used: list[Hashable]
    gold: pd.Series | None


def is_export(table: pd.DataFrame) -> bool:
    platform = any(str(name).startswith((*_ANSWER_PREFIXES, "ASSIGNMENT:")) for name in table.columns)
    return platform or platforms.is_short_export(table) or "AssignmentStatus" in table.columns


def crowd_column(columns: pd.Index, role: str, name: Hashable | None = None, remedy: str = RENAME) -> Hashable:
    """The column that plays `role`: the one named, or else the one with a usual name.

    `remedy` is what to advise if there is none, with places for the {role} and the {candidates}.
    """
    if (found := find_column(columns, [str(name)] if name else USUAL_NAMES[role])) is not None:
        return found
    candidates = [c for c in columns if role == "answer" and str(c).startswith(_ANSWER_PREFIXES)]
    likely = [c for c in candidates if not platforms.REMARKS.search(c)] or candidates
    if len(likely) == 1 and not name:
        return likely[0]
    wanted = f"no column is named {name!r}" if name else f"cannot tell which column holds the {role}"
    raise InputError(f"{wanted}; {remedy.format(role=role, candidates=listing(candidates or columns, 30))}")


def plain_answers(table: pd.DataFrame, named: Columns, tags: bool, remedy: str = RENAME) -> Plain:
    """The frame keeps the table's row labels. A rejected answer leaves its item, with no worker."""
    table = table if named.item else platforms.with_toloka_items(table)
    table = table if named.answer in table.columns else platforms.with_turk_questions(table, tags, named.answer)
    wanted: list[Hashable | None] = list(named)
    if studio := platforms.is_short_export(table):
        wanted[0] = named.item or find_column(table.columns, ["item"]) or platforms.short_export_item(table)
        wanted[2] = named.answer or platforms.short_export_answer(table)
    item, worker, answer = used = [
        crowd_column(table.columns, role, name, remedy) for role, name in zip(USUAL_NAMES, wanted, strict=True)
    ]
    if len(set(used)) < 3:
        raise InputError(f"the item, the worker and the answer need a column each, not {listing(used)}")
    if others := [name for name in table.columns if str(name).startswith(_ANSWER_PREFIXES) and name != answer]:
        note(f"left out the other answers, {listing(others, 6)}")
    table = platforms.with_lists_spread(table, worker, answer)

    def answers(name: Hashable) -> pd.Series:
        cells = unpacked(table[name])
        if str(name).startswith("Answer.") and _joined_by_bars(cells):
            cells = cells.astype(object).map(lambda cell: tuple(cell.split("|")) if isinstance(cell, str) else cell)
        return cells if tags or cells.dtype != object else cells.map(joined_ticks).astype(object)

    out, golden = platforms.rejected(table), platforms.golden_column(table, answer)
    given = {"item": table[item], "worker": table[worker].mask(out), "answer": answers(answer).mask(out)}
    own = ~table.columns.isin([*used, *USUAL_NAMES, *platforms.bookkeeping(table)]) & ~table.columns.duplicated()
    frame = table.loc[:, own].assign(**given)[[*given, *table.columns[own]]]
    if studio and not named.item and plain(item) not in ("item", "id"):
        frame[TASK_NUMBER] = table["id"]
    frame.attrs[HEADING] = TASK_NUMBER if studio and item == "id" else item
    return Plain(frame, used, answers(golden) if golden else None)


def _joined_by_bars(cells: pd.Series) -> bool:
    """Mechanical Turk joins ticks so. A bar is part of a class's name if its halves occur nowhere else."""
    parts = [part for cell in cells.dropna().unique() if isinstance(cell, str) for part in set(cell.split("|"))]
    return len(set(parts)) < len(parts)
