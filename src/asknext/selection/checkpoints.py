"""Which guide a loop follows. That depends on what it was told, and never on how long a fit took."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import Any

import numpy as np

from asknext.contracts.criteria import Criterion, Objective
from asknext.contracts.live import Guide, HasGuide
from asknext.contracts.models import Model
from asknext.criteria.goals.goal import Goal
from asknext.problem.design import Design
from asknext.selection.answers import Answers, Prior
from asknext.support.errors import held_warnings
from asknext.support.runtime import in_background

# A fit takes longer the more items and values there are, so it is given one answer's time for every so many of either.
_ITEMS_PER_ANSWER, _VALUES_PER_ANSWER = 2000, 10
# A guide is followed up to two gaps beyond its checkpoint, and each of those answers slows every question.
_LEAST_GAP, _USUAL_GAP, _MOST_GAP = 2, 30, 100
# Up to so many items times values, a fit is quick enough to wait for.
_QUICK = 1e5
# The guide in use, the one before it, for `undo`, and the one to come.
_KEPT = 3


def schedule(size: int) -> Iterator[int]:
    """The counts of answers at which a model of `size` items is fitted. At first each is a third more than the last.

    >>> list(islice(schedule(20_000), 10))
    [0, 10, 20, 30, 40, 53, 70, 93, 123, 153]
    """
    count = 0
    while True:
        yield count
        usual = min(max(count // 3, size // _ITEMS_PER_ANSWER, _LEAST_GAP), _USUAL_GAP)
        count += min(max(usual, count // _VALUES_PER_ANSWER), _MOST_GAP)


@dataclass(frozen=True, eq=False)
class Checkpoints:
    """A guide is fitted in the background from one checkpoint on, and comes into use at the next.

    A slow fit is not redone for a correction. Its guide takes that as a later answer, and the next fit is right.
    """

    prior: Prior
    criterion: Criterion
    design: Design
    seed: int
    _guides: dict[tuple[Any, ...], Callable[[], Guide]] = field(default_factory=dict)

    def start(self, answers: Answers, model: Model, design: Design) -> Callable[[], Objective]:
        """For the `model` that knows the answers. An objective is worked out only if a question is to be chosen."""
        if isinstance(self.criterion, Goal) or not isinstance(model, HasGuide):
            return lambda: self.criterion.start(model, model.adjusted(design), np.random.default_rng(self.seed))
        counts = [0, *takewhile(lambda count: count <= len(answers), schedule(len(model.items)))][-2:]
        used, coming = (dict(islice(answers.items(), count)) for count in counts)
        now, later = self._key(used), self._key(coming)
        # A resumed loop may be one answer from its next checkpoint, so the two fits run side by side.
        if later != now and later not in self._guides:
            self._guides[later] = in_background(partial(self._fit, coming))
        guide = self._guides.pop(now, partial(self._fit, used))()
        self._guides[now] = lambda: guide
        self._guides[later] = self._guides.pop(later)
        for old in list(self._guides)[:-_KEPT]:
            del self._guides[old]
        return partial(guide.objective, model, design)

    def _key(self, answers: Answers) -> tuple[Any, ...]:
        return tuple(answers.items() if len(answers) * len(self.prior.model.items) <= _QUICK else answers)

    def _fit(self, answers: Answers) -> Guide:
        # The loop has given these answers' warnings already.
        with held_warnings():
            model = self.prior.knowing(answers)
        assert isinstance(model, HasGuide)
        return model.guide(self.design.after(model.known), np.random.default_rng(self.seed))
