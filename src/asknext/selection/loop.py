"""Questions one at a time, each chosen in the light of every answer so far."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from asknext.contracts.models import Model
from asknext.criteria.goals import Sought
from asknext.criteria.goals.hits import Hits
from asknext.criteria.goals.proof import LEVEL
from asknext.data.naming import locate
from asknext.problem.design import Design, described, permitted
from asknext.selection.answers import Answers, Prior, answers_of
from asknext.selection.arguments import goal_for, limits_of, require_model
from asknext.selection.questioner import Questioner, unanswered
from asknext.selection.recall import counting
from asknext.selection.sheet import sheet_of
from asknext.selection.stamping import provenance
from asknext.selection.stopping import highest_error, look
from asknext.support.arrays import Seed, fixed_seed
from asknext.support.errors import InputError, held_warnings, warn


class Loop:
    """Ask for true values one at a time. Each answer bears on the next question.

    `copy.copy` is cheap, and gives a loop that goes its own way. Another thread may read its `model` and `done`.

    Parameters
    ----------
    model
        It may know values already. Those that are pending are asked for first.
    find
        A goal, as for `select`.
    audit_share
        The share of the questions that are drawn at random, so that `estimate` can measure the result. By default a
        third. For a figure of `Predictions` all are drawn, and for "best" or with `find` none.
    target_error
        The error, as `select` means it, at which `done` becomes true.
    target_recall
        The share of what is sought that must be shown to be found. The loop starts an audit when that is cheapest.
    items
        A table of terms, as for `select`. Each gain is weighed against its cost.

    Examples
    --------
    >>> import asknext
    >>> field = asknext.GaussianField.from_covariance([[1, 0.6, 0], [0.6, 1, 0.6], [0, 0.6, 1]])
    >>> loop = asknext.Loop(field, audit_share=0)
    >>> loop.ask()
    [1]
    >>> loop.tell(1, 2.0)
    >>> loop.model.predict().estimate.round(1).tolist()
    [1.2, 2.0, 1.2]
    """

    def __init__(
        self,
        model: Model,
        *,
        find: Sought = None,
        audit_share: float | None = None,
        target_error: float | None = None,
        target_recall: float | None = None,
        items: pd.DataFrame | None = None,
        rng: Seed = 0,
    ) -> None:
        require_model(model)
        limits_of(0, None, target_error)
        self._target, self._terms = target_error, None if items is None else items.copy()
        design = Design.of(model.catalogue, model.known, items)
        self._goal, self._recall = goal_for(model, find, None, target_error), target_recall
        if target_recall is not None:
            counting(self._goal, target_recall, design)
        self._prior, self._catalogue = Prior.of(model, design.noise), described(model.catalogue, items)
        self._questioner = Questioner.of(
            self._prior,
            design,
            audit_share,
            fixed_seed(rng),
            self._goal,
            target_recall,
            permitted(model.catalogue, items),
        )
        picks = model.known.picks
        self._picks = picks[~pd.MultiIndex.from_arrays([picks.item, picks.round, picks.stamp]).duplicated()]
        self._answers, self._earlier = answers_of(model), len(self._picks)
        self._undoing: tuple[tuple[int, int, Any], ...] = ()
        self._said: frozenset[str] = frozenset()
        with held_warnings():
            self._taught = self._prior.knowing(self._answers)
        self._model: Model | None = None
        self._verdict: dict[int, bool] = {}

    def ask(self, k: int = 1) -> list[Any]:
        """The next `k` items, or as many as are left. They stay the same until they are answered."""
        limits_of(k, None)
        with self._warning_once():
            questions = self._questioner.questions(self._answers, self._taught, self._picks)
            while len(waiting := unanswered(self._picks, self._answers)) < k and (more := next(questions, None)):
                self._picks += more
        return self._taught.items[waiting[:k]].tolist()

    def tell(self, item: Any, value: Any) -> None:
        """Give the true `value` of an `item`, or None for "cannot tell".

        Telling again corrects an answer. An item that was not asked for counts as chosen.
        """
        with self._warning_once():
            position, cell = self._prior.answer(item, value)
            taught = self._prior.knowing(answers := self._answers | {position: cell})
            if len(taught.known.pending):
                raise InputError(f'{value!r} counts as no answer; give a true value, or "cannot tell"')
        self._undoing += ((len(self._picks), position, self._answers.get(position)),)
        if position not in self._picks.item:
            self._picks += self._questioner.offered(position, self._answers, self._taught, self._picks)
        self._take(answers, taught)

    def undo(self) -> None:
        """Take back the latest `tell` of this loop, and the questions that have been asked since."""
        if not self._undoing:
            raise InputError("this loop has no answer to undo; to correct an earlier one, tell it again")
        (asked, position, former), self._undoing = self._undoing[-1], self._undoing[:-1]
        answers = {item: cell for item, cell in (self._answers | {position: former}).items() if cell is not None}
        self._picks = self._picks[:asked]
        with self._warning_once():
            self._take(answers, self._prior.knowing(answers))

    def log(self, show: Iterable[Hashable] | None = None) -> pd.DataFrame:
        """A filled sheet for `condition` or `--known`, which starts with whatever the model knew before.

        A question that was passed over has a blank row if `estimate` needs to know of it. `show` names your own
        columns to keep, as for a plan's sheet.
        """
        picks = self._picks
        told = np.isin(picks.item, list(self._answers))
        begun = np.isin(picks.round, picks.round[told])
        last_draw = picks.round[picks.sampled & (picks.round <= picks.round[told].max(initial=0))].max(initial=0)
        picks = picks[begun | (picks.round <= last_draw) | (np.arange(len(picks)) < self._earlier)]
        names, grouped = self._catalogue.names, bool((picks.lot != picks.item).any())
        table = provenance(picks, names, grouped).assign(item=names[picks.item], reason=picks.reason)
        values = pd.Series([self._answers.get(item) for item in picks.item.tolist()], dtype=object)
        return sheet_of(table, picks.item, self._catalogue, self._taught, show).assign(value=values.infer_objects())

    def describe(self, items: Iterable[Any], show: Iterable[Hashable] | None = None) -> pd.DataFrame:
        """Those `items` with your own columns, as an expert may see them. `show` is as for `log`."""
        positions = locate(self._catalogue.names, pd.Series(list(items), dtype=object))
        table = pd.DataFrame({"item": self._catalogue.names[positions]})
        return sheet_of(table, positions, self._catalogue, self._taught, show).drop(columns="value")

    @property
    def model(self) -> Any:
        """The model that knows the log."""
        if self._model is None:
            with self._warning_once():
                self._model = self._prior.given(self.log())
        return self._model

    @property
    def done(self) -> bool:
        """Whether the target is met or, with no target, whether nothing is left to ask.

        The upper end of the measured error must meet it, or that of the forecast if nothing is drawn at random. That
        takes some fits, so it is judged anew only when the answers have grown by a tenth, or one is changed. A
        recall is judged at every answer.
        """
        left = self._questioner.has_more(self._answers, self._taught, self._picks)
        if self._recall is not None and isinstance(self._goal, Hits):
            with self._warning_once():
                audits = self._goal.audits(self._taught, self._questioner.permitted, self._picks)
            return not left or audits.shows(self._recall, LEVEL)
        if self._target is None:
            return not left
        if (now := look(len(self._answers)) if left else -1) not in self._verdict:
            design, audited = self._questioner.design.after(self._taught.known), self._questioner.share > 0
            with held_warnings():
                self._verdict = {
                    now: highest_error(self.model, self._goal, design, self._terms, audited) <= self._target
                }
        return self._verdict[now]

    def _take(self, answers: Answers, taught: Model) -> None:
        if len(answers) <= len(self._answers):
            self._verdict = {}
        self._answers, self._taught, self._model = answers, taught, None

    @contextmanager
    def _warning_once(self) -> Iterator[None]:
        """Each model is conditioned on all the answers, and would repeat what the last one said."""
        with held_warnings() as held:
            yield
        for message in held:
            if message not in self._said:
                warn(message)
                self._said |= {message}

    def __repr__(self) -> str:
        return f"<Loop on {self._taught!r}>"


def has_waiting(loop: Loop) -> bool:
    """Whether `ask()` has its answer ready. This and `catch_up` are for the page, and no part of the public class."""
    return bool(unanswered(loop._picks, loop._answers))  # noqa: SLF001


def catch_up(loop: Loop, ahead: Loop) -> None:
    """Take on the further questions of a copy, if it began with the same ones. They need not have seen every answer."""
    own, other = loop._picks, ahead._picks  # noqa: SLF001
    if np.array_equal(own.stamp, other.stamp[: len(own)]):
        loop._picks = other  # noqa: SLF001
