"""Which guide a loop follows. That depends on its answers alone, and never on how long a fit took."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from asknext.contracts.criteria import Criterion, Objective
from asknext.contracts.live import Guide, HasGuide
from asknext.contracts.models import Model
from asknext.problem.design import Design
from asknext.selection.answers import Answers, Prior
from asknext.support.errors import held_warnings
from asknext.support.runtime import in_background

# A fit takes longer the more items there are, so it is given one answer's time for every so many of them.
_ITEMS_PER_ANSWER = 2000
# A guide is followed up to two gaps beyond its checkpoint.
_LEAST_GAP, _MOST_GAP = 2, 30
# The guide in use, the one before it, for `undo`, and the one to come.
_KEPT = 3


def schedule(size: int) -> Iterator[int]:
    """The counts of answers at which a model of `size` items is fitted. Each is a third more than the last.

    >>> list(islice(schedule(20_000), 10))
    [0, 10, 20, 30, 40, 53, 70, 93, 123, 153]
    """
    count = 0
    while True:
        yield count
        count += min(max(count // 3, size // _ITEMS_PER_ANSWER, _LEAST_GAP), _MOST_GAP)


class _Checkpoint(NamedTuple):
    prior: Prior
    """Its model knows the answers up to the checkpoint."""
    guide: Guide


@dataclass(frozen=True, eq=False)
class Checkpoints:
    """A guide is fitted in the background from one checkpoint on, and comes into use at the next."""

    prior: Prior
    criterion: Criterion
    design: Design
    seed: int
    _fits: dict[tuple[Any, ...], Callable[[], _Checkpoint]] = field(default_factory=dict)

    def start(self, answers: Answers, model: Model, design: Design) -> Callable[[], Objective]:
        """For the `model` that knows the answers. An objective is worked out only if a question is to be chosen."""
        if not isinstance(model, HasGuide):
            return lambda: self.criterion.start(model, model.adjusted(design), np.random.default_rng(self.seed))
        counts = [0, *takewhile(lambda count: count <= len(answers), schedule(len(model.items)))][-2:]
        used, coming = (tuple(islice(answers.items(), count)) for count in counts)
        fit = self._fits.pop(used, partial(self._fit, dict(used)))()
        self._fits[used] = lambda: fit
        if coming not in self._fits:
            self._fits[coming] = in_background(partial(self._fit, dict(coming)))
        self._fits[coming] = self._fits.pop(coming)
        for old in list(self._fits)[:-_KEPT]:
            del self._fits[old]
        return partial(self._objective, fit, answers, len(used), design)

    def _objective(self, fit: _Checkpoint, answers: Answers, count: int, design: Design) -> Objective:
        # Going on from the guide's own model keeps the numbers of its classes.
        with held_warnings():
            model = fit.prior.knowing(dict(islice(answers.items(), count, None)))
        then, now = fit.prior.model.known, model.known
        if not np.array_equal(now.value[np.isin(now.index, then.index)], then.value):
            # A later answer has shown one of the guide's own to be a slip.
            fit = self._fit(answers)
            model = fit.prior.model
        return fit.guide.objective(model, design)

    def _fit(self, answers: Answers) -> _Checkpoint:
        # The loop has given these answers' warnings already.
        with held_warnings():
            model = self.prior.knowing(answers)
        assert isinstance(model, HasGuide)
        guide = model.guide(self.design.after(model.known), np.random.default_rng(self.seed))
        return _Checkpoint(replace(self.prior, model=model), guide)
