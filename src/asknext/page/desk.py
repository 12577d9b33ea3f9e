"""One person's work on a loop: the item in front of them, their answers, and when they are done."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.classes import class_codes, class_key
from asknext.data.tags import split_tags
from asknext.io.cells import looks_numeric, parse_numbers
from asknext.io.write import audit_hidden
from asknext.page.cards import card_of, image_file
from asknext.page.gauge import Gauge, looks
from asknext.page.scout import Scout
from asknext.page.store import Store
from asknext.page.watch import Watch
from asknext.problem.outcomes import Prompt
from asknext.problem.slips import CANNOT_TELL
from asknext.selection.loop import Loop
from asknext.support.errors import InputError, counted, held_warnings

_LISTED, _PREVIEW = 50, 80


class OutOfTurn(Exception):
    """The page that sent this was not showing the latest state."""


@dataclass(frozen=True)
class Brief:
    """What the command asked for.

    Attributes
    ----------
    items, question
        The model's. The question's choices are in the order of their keys.
    show
        The user's columns that go with an item.
    elsewhere
        The items whose values are in other files, and stay there.
    folders
        Where an image's path may start.
    counts_hits, sought, found_elsewhere
        Whether it is a search for a class or for wrong labels, the class, and how many of it the other files have.
    most, target_error, target_recall
        Each ends the work.
    """

    items: pd.Index
    question: Prompt
    show: Sequence[Hashable]
    elsewhere: pd.Index
    folders: Sequence[Path]
    counts_hits: bool = False
    sought: str | None = None
    found_elsewhere: int = 0
    most: int | None = None
    target_error: float | None = None
    target_recall: float | None = None


class Desk:
    """Every change is tried on a copy of the loop, which takes its place only once the sheet is saved.

    The next item is chosen while this one is being read. So the wait is short, and is the same for one drawn at random.
    """

    def __init__(self, loop: Loop, brief: Brief, store: Store, gauge: Gauge) -> None:
        self._brief, self._store, self._lock = brief, store, RLock()
        self._turn = self._corrections = self._undoable = 0
        self._choices, self._met = pd.Index(brief.question.choices, dtype=object), False
        self._look, self._ended = -1, False
        self._watch, self._scout = Watch(gauge, brief.target_error is not None, self._meet), Scout(loop)
        log = loop.log(brief.show)
        # A plan's audit comes last, and would be known by that.
        self._backlog = audit_hidden(log[log.value.isna()], 0)["item"].tolist()
        self._take(loop, self._own(log))

    @property
    def loop(self) -> Loop:
        """A copy."""
        with self._lock:
            return copy(self._loop)

    def state(self) -> dict[str, Any]:
        """It waits for nothing."""
        view = self._view
        return view | {"done": view["done"] or self._target_met(), "progress": self._watch.shown}

    def answer(self, turn: int, position: int, value: Any) -> list[str]:
        """Or correct an earlier answer. Returns any warnings."""
        with self._lock:
            current = self._current
            if turn != self._turn or (position != current and position not in self._answers.index):
                raise OutOfTurn
            trial = copy(self._loop)
            with held_warnings() as said:
                trial.tell(self._brief.items[position], self._typed(value))
                self._store.save(log := self._own(trial.log(self._brief.show)))
            self._undoable += 1
            self._take(trial, log, corrected=position != current)
        return said

    def undo(self, turn: int) -> list[str]:
        with self._lock, held_warnings() as said:
            if turn != self._turn:
                raise OutOfTurn
            (trial := copy(self._loop)).undo()
            self._store.save(log := self._own(trial.log(self._brief.show)))
            self._undoable -= 1
            self._take(trial, log, corrected=True)
        return said

    def look_ahead(self) -> None:
        self._scout.look_ahead(self._loop)

    def answers(self, words: str = "") -> list[dict[str, Any]]:
        """The latest that have those words in their name, cells or answer."""
        rows = self._answers.loc[:, :"value"][::-1]
        if words:
            found = [
                cells.astype(str).str.contains(words, case=False, regex=False, na=False) for _, cells in rows.items()
            ]
            rows = rows[np.any(found, axis=0)]
        cards = [self.earlier(position) for position in rows.index[:_LISTED]]
        previews = [(card["texts"] or [{"text": card["name"]}])[0]["text"][:_PREVIEW] for card in cards]
        return [
            {"position": c["position"], "text": text, "value": c["value"]}
            for c, text in zip(cards, previews, strict=True)
        ]

    def earlier(self, position: int) -> dict[str, Any]:
        """An item that has been answered."""
        row = self._answers.loc[position, :"value"]
        value, has_tags = _spelt(row.iloc[-1]), self._brief.question.form == "tags"
        tags = split_tags(value, self._choices) if has_tags and value != CANNOT_TELL else []
        return card_of(position, row.iloc[:-1], self._brief.folders) | {"value": value, "tags": tags}

    def image(self, position: int, column: int) -> tuple[Path, str] | None:
        inside = 0 <= position < len(self._brief.items)
        return image_file(self._row(self._brief.items[position]), column, self._brief.folders) if inside else None

    def _take(self, loop: Loop, log: pd.DataFrame, corrected: bool = False) -> None:
        if corrected:
            # What was shown to be enough may no longer be.
            self._look = -1 if self._met or self._ended else self._look
            self._met, self._corrections = False, self._corrections + 1
        brief, told = self._brief, log[log.value.notna()]
        self._answers = told.set_axis(brief.items.get_indexer(told["item"])).loc[lambda rows: ~rows.index.duplicated()]
        with held_warnings():
            waiting = set(log["item"][log.value.isna()])
            asked = [item for item in self._backlog if item in waiting][:1] or self._scout.next_of(loop)
            shown = brief.target_recall is not None and loop.done
        position = int(brief.items.get_indexer(asked)[0]) if asked else None
        self._loop, self._turn = loop, self._turn + 1
        self._current: int | None = position
        done, counts = self._ending(bool(asked), shown), self._counts()
        hits = (count for name, count in counts if class_key(name) == class_key(brief.sought))
        self._view: dict[str, Any] = {
            "turn": self._turn,
            "item": None if position is None else card_of(position, self._row(asked[0]), brief.folders),
            "question": brief.question._replace(choices=tuple(map(str, self._choices)))._asdict(),
            "answered": len(self._answers),
            "most": brief.most,
            "counts": counts,
            "can_undo": self._undoable > 0,
            "done": done,
            "caution": self._caution(shown or not asked),
            "found": brief.found_elsewhere + sum(hits) if brief.sought else None,
        }
        # One who goes on past the end gets the usual steps again.
        self._measure(final=bool(done) and not (self._ended and asked))
        self._ended = bool(done)

    def _measure(self, final: bool) -> None:
        """At a fixed count, or for the last word."""
        if (look := max(looks(count := len(self._answers)))) != self._look or final:
            self._look = look
            self._watch.request(copy(self._loop), count, self._corrections)

    def _caution(self, done: bool) -> str:
        if done or not self._brief.counts_hits:
            return ""
        return "It is not yet safe to stop." + " To have that tested, add --target-recall." * (
            not self._brief.target_recall
        )

    def _ending(self, has_more: bool, shown: bool) -> str:
        brief = self._brief
        if not has_more:
            return "Every item has been asked."
        if shown and brief.target_recall:
            return f"At least {100 * brief.target_recall:g}% are shown to be found, so it is safe to stop."
        reached = brief.most is not None and len(self._answers) >= brief.most
        return f"You have given the {counted(brief.most or 0, 'answer')} that you planned." if reached else ""

    def _meet(self, corrections: int) -> None:
        """The figures are then measured once more, with the answers that have come since."""
        with self._lock:
            if not self._met and corrections == self._corrections:
                self._met = True
                self._measure(final=True)

    def _target_met(self) -> str:
        return f"The error is shown to be within your target of {self._brief.target_error:g}." if self._met else ""

    def _counts(self) -> list[tuple[str, int]]:
        """By class, in the order of the keys. A new class joins the choices, and only the last can leave again."""
        values, form = self._answers.value, self._brief.question.form
        told = values[values != CANNOT_TELL]
        counts = [(CANNOT_TELL, len(values) - len(told))] * (len(told) < len(values))
        if form == "number":
            return counts
        if form == "tags":
            told = told.map(lambda tags: split_tags(tags, self._choices)).explode().dropna()
        else:
            self._choices = self._choices.append(_new_among(told, self._choices))
        codes = class_codes(self._choices, told).astype(int)
        tally = np.bincount(codes[codes >= 0], minlength=len(self._choices)).tolist()
        self._choices = self._choices[: max(len(self._brief.question.choices), codes.max(initial=-1) + 1)]
        return [(str(name), count) for name, count in zip(self._choices, tally, strict=False) if count] + counts

    def _typed(self, value: Any) -> Any:
        """As a sheet would hold it. None is "cannot tell"."""
        form = self._brief.question.form
        if value is None:
            return None
        if not (isinstance(value, list) if form == "tags" else isinstance(value, str) and value.strip()):
            raise InputError("give an answer, or say that you cannot tell")
        if form == "tags":
            return list(map(str, value))
        text = " ".join(value.split())
        cells = pd.Series([text], name="value", dtype="string")
        if form == "number":
            return float(parse_numbers(cells, None)[0]) if looks_numeric(cells)[0] else text
        return self._choices[code] if (code := int(class_codes(self._choices, cells)[0])) >= 0 else text

    def _own(self, log: pd.DataFrame) -> pd.DataFrame:
        return log[~log["item"].isin(self._brief.elsewhere)]

    def _row(self, item: Any) -> pd.Series:
        return self._loop.describe([item], self._brief.show).astype(object).iloc[0]


def _new_among(values: pd.Series, classes: pd.Index) -> pd.Index:
    """In the order in which they first came."""
    new = values[class_codes(classes, values) < 0]
    return pd.Index(new[~new.map(class_key).duplicated()], dtype=object)


def _spelt(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
