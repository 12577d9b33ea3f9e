"""A loop's next questions. Each is a round of its own, of one lot that is either chosen or drawn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from typing import Self

import numpy as np

from asknext.contracts.capabilities import MeasuresFigure
from asknext.contracts.criteria import Sampler
from asknext.contracts.models import Model, Proposal
from asknext.criteria import named
from asknext.criteria.goals.goal import Goal
from asknext.criteria.goals.hits import Hits
from asknext.criteria.goals.proof import cheapest
from asknext.engine.greedy import Limits, greedy
from asknext.engine.sampler import is_audited, single_draw
from asknext.problem.design import Design
from asknext.problem.picks import Picks, Reason
from asknext.selection.answers import Answers, Prior
from asknext.selection.checkpoints import Checkpoints
from asknext.selection.search import priced
from asknext.selection.stamping import stamped
from asknext.support.arrays import Floats, Mask
from asknext.support.errors import InputError, listing

_AUDIT_SHARE = 1 / 3


def unanswered(picks: Picks, answers: Answers) -> list[int]:
    return [item for item in dict.fromkeys(picks.item.tolist()) if item not in answers]


@dataclass(frozen=True, eq=False)
class Questioner:
    """A `share` of the questions are drawn for a `reason`, with chances in proportion to the lots' `sizes`.

    So is every question once that is the cheapest way to show a target `recall`.
    """

    design: Design
    checkpoints: Checkpoints
    share: float
    sizes: Floats
    reason: Reason
    seed: int
    recall: float | None
    permitted: Mask

    @classmethod
    def of(
        cls,
        prior: Prior,
        design: Design,
        share: float | None,
        seed: int,
        goal: Goal | None,
        recall: float | None,
        permitted: Mask,
    ) -> Self:
        model = prior.model
        rule, adjusted = goal or named(model.default_criterion, type(model)), model.adjusted(design)
        design = priced(replace(design, allowed=adjusted.allowed, twin=adjusted.twin))
        design = goal.adjusted(design) if goal else design
        if ignored := design.terms - rule.honours:
            raise InputError(f"this model cannot honour {listing(sorted(ignored))}; drop that from the table of items")
        if share is not None and not (isinstance(share, Real) and 0 <= share <= 1):
            raise InputError(f"audit_share must be from 0 to 1, not {share!r}")
        usual, sizes, reason = 0.0 if goal else _AUDIT_SHARE, np.ones(len(design.lots.sizes)), Reason.AUDIT
        if isinstance(model, MeasuresFigure):
            usual = float((wanted := model.allocation()) is not None)
            if share not in (None, usual):
                raise InputError(f"{'every' if usual else 'no'} question for this figure is drawn; drop audit_share")
            if wanted and isinstance(rule, Sampler):
                sizes, reason = rule.sizes(wanted, design), rule.reason
        share = usual if share is None else share
        return cls(design, Checkpoints(prior, rule, design, seed), share, sizes, reason, seed, recall, permitted)

    def questions(self, answers: Answers, model: Model, asked: Picks) -> Iterator[Picks]:
        """Those that follow the `asked` ones, for the `model` that knows the answers. No answer comes between them."""
        design = self._after(answers, model, asked)
        if not self._is_open(design):
            return
        objective = cache(self.checkpoints.start(answers, model, design))
        proving = self._is_time_to_prove(model, asked, design)
        while self._is_open(design):
            if design.required.any() or not (proving or is_audited(design.round - 1, self.share, self.seed)):
                picks, chances = design.chosen([next(greedy(objective(), design, Limits()))]), None
                # The greedy loop has told the objective of the pending items, and must not do so twice.
                unseen = picks.item[:0]
            else:
                picks, chances = single_draw(design, self.sizes * design.open_lots, self.reason, self.seed)
                unseen = np.r_[design.pending, picks.item]
            yield (picks := stamped(model, Proposal(picks, design, chances=chances), len(np.unique(asked.item))))
            design = replace(self._after(answers, model, asked := asked + picks), pending=unseen)

    def offered(self, item: int, answers: Answers, model: Model, asked: Picks) -> Picks:
        """An item whose value came unasked. A group is bought whole, so the rest of its own is asked for with it."""
        design = self._after(answers, model, asked)
        lot = design.lot[item]
        picks = design.chosen([lot]) if design.open_lots[lot] else Picks.of([item], round=design.round)
        return stamped(model, Proposal(picks, design), len(np.unique(asked.item)))

    def has_more(self, answers: Answers, model: Model, asked: Picks) -> bool:
        design = self._after(answers, model, asked)
        return bool(len(design.pending)) or self._is_open(design)

    def _is_time_to_prove(self, model: Model, asked: Picks, design: Design) -> bool:
        if self.recall is None or not isinstance(goal := self.checkpoints.criterion, Hits):
            return False
        if not (audits := goal.audits(model, self.permitted, asked)).found:
            return False
        return not cheapest(audits, goal.chances(model), design, self.recall, whole=False).reading

    def _after(self, answers: Answers, model: Model, asked: Picks) -> Design:
        return replace(self.design.after(model.known, unanswered(asked, answers)), round=asked.next_round)

    def _is_open(self, design: Design) -> bool:
        return bool(design.required.any() or self.sizes @ design.open_lots)
