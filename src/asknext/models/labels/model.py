"""The public face of the labels model."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.criteria.goals import Sought, goal_of
from asknext.data.classes import codes_of
from asknext.data.crowd import as_answers
from asknext.engine.forecast import class_forecast
from asknext.models.base import BaseModel
from asknext.models.labels.fit import Ballot, ClassFit, class_ballot
from asknext.models.labels.guide import CrowdGuide
from asknext.models.labels.tags import TagFit, tag_ballots
from asknext.problem.answer_columns import refuse_expert_among
from asknext.problem.classes import Classes, Declared
from asknext.problem.design import Design
from asknext.problem.given import beside_given, confusions
from asknext.problem.known import Known
from asknext.problem.slips import codes_for_no_answer
from asknext.support.arrays import Mask, Seed, fixed_seed
from asknext.support.errors import InputError, warn_untested


class _Crowd(NamedTuple):
    workers: pd.Index
    ballots: Any
    """A `Ballot`, or `TagBallots`."""


class Labels(BaseModel[Classes, _Crowd]):
    """Class labels from a crowd, by an average of rival ways to count them.

    Parameters
    ----------
    answers
        One answer to a row, in the columns item (or task), worker (or annotator) and answer (or label).
        A worker's repeated answers to an item share one vote.
    classes
        The classes' names. Any other answer or true value is an error.
    missing
        A code that means no answer, such as -1 or "unsure", or several.
    multi
        An answer is a set of tags: a list, or text with + , ; or | between them. Each tag is a yes or no of its own.
    """

    default_criterion: ClassVar[str] = "best-linear"
    default_audit: ClassVar[bool] = True

    def __init__(
        self,
        answers: pd.DataFrame,
        *,
        classes: Iterable[Any] | None = None,
        missing: Any = (),
        multi: bool = False,
        rng: Seed = 0,
    ) -> None:
        declared = pd.Index([]) if classes is None else Declared.listed(classes)
        table = as_answers(answers, lambda said: codes_for_no_answer(said, declared, codes_of(missing)), multi)
        ballots, outcome = (tag_ballots if multi else class_ballot)(table, declared, fixed_seed(rng))
        super().__init__(table.catalogue, replace(outcome, missing=codes_of(missing)), _Crowd(table.workers, ballots))

    @property
    def classes(self) -> pd.Index:
        """The classes' names or, with `multi`, the tags."""
        return self.outcome.names

    @property
    def workers(self) -> pd.Index:
        """The workers' names."""
        return self._prior.workers

    def predict(self, *, find: Sought = None) -> pd.DataFrame:
        """Each item's likeliest class, with calibrated probabilities.

        With `Errors` to `find`, it adds the class that most workers gave, and the chance that they are wrong.
        """
        if find is not None:
            return goal_of(find, self).predict(self)
        self._warn_of_limits()
        return self._fit.table(self.items)

    def confusions(self) -> pd.DataFrame:
        """Which classes the workers' majority confuses, laid out as for `Features`."""
        return confusions(self.checked(), self.classes)

    def prospects(self, name: object, member: Mask) -> None:
        """The answers say more of an item than its likeness to the members does."""

    def checked(self) -> pd.DataFrame:
        if not isinstance(ballot := self._prior.ballots, Ballot):
            raise InputError("a set of tags has no one majority answer to check; leave out `multi`, or the goal")
        return beside_given(self.predict(), self.classes, ballot.plurality)

    def worker_stats(self) -> pd.DataFrame:
        """Each worker's answers, accuracy with a 90% interval, and chance `p_<true>_as_<label>` of each confusion."""
        return pd.DataFrame(self._fit.workers(), self.workers.rename("worker"))

    def forecast(self, proposal: Proposal) -> Forecast:
        self._warn_of_limits()
        fit = self._fit
        forecast = class_forecast(fit.belief, proposal, fit.wrong)
        spread = fit.calibration.spread(fit.doubts, proposal.design.open_weights([]), proposal.items)
        low, high = np.minimum(forecast.error * spread, 1)
        return replace(forecast, low=low, high=high, is_prior=not len(self.known))

    def covariance(self) -> Belief:
        return self._fit.belief

    def guide(self, design: Design, rng: np.random.Generator) -> CrowdGuide:
        return CrowdGuide.of(self._fit)

    def _unleaked(self, known: Known, outcome: Classes) -> _Crowd:
        if isinstance(ballot := self._prior.ballots, Ballot) and known.sampled.any():
            votes = ballot.votes
            refuse_expert_among(self.workers, votes.worker, votes.item, votes.label, known, votes.items)
        return self._prior

    def _warn_of_limits(self) -> None:
        self._fit.warn_of_limits()
        if not len(self.known):
            warn_untested(
                "with no true label known, how often the whole crowd errs together cannot be seen in its answers; "
                "the probabilities are rough guesses until some labels drawn at random are known"
            )

    @cached_property
    def _fit(self) -> ClassFit | TagFit:
        return self._prior.ballots.given(self.known, self.outcome)
