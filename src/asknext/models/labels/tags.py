"""Several tags for one item: each tag is a yes or no of its own, and an item is bought whole."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.covariance.blocks import tag_belief
from asknext.data.classes import MOST_CLASSES, class_codes, with_classes_of
from asknext.data.crowd import Answers
from asknext.data.tags import split_tags
from asknext.inference.calibration import Calibration
from asknext.models.labels.fit import Ballot, ClassFit, calibrated
from asknext.models.labels.votes import Votes
from asknext.models.labels.workers import accuracies
from asknext.problem.classes import Classes, reject_unlisted
from asknext.problem.known import Known
from asknext.problem.tags import Tags
from asknext.support.arrays import Floats
from asknext.support.errors import InputError
from asknext.support.runtime import progress

_NO_OR_YES = Classes(pd.Index(["no", "yes"]))


@dataclass(frozen=True, eq=False)
class TagBallots:
    each: list[Ballot]

    def given(self, known: Known, outcome: Tags) -> "TagFit":
        ticks = outcome.ticks(outcome.spelt(known.value)).T.astype(float)
        fits = [each.given(replace(known, value=yes), _NO_OR_YES) for each, yes in zip(self.each, ticks, strict=True)]
        return TagFit(fits, known, outcome)


def tag_ballots(table: Answers, declared: pd.Index, seed: int) -> tuple[TagBallots, Tags]:
    """A worker's rows for one item are joined, so a row may hold one tag or several."""
    names = declared.astype(str)
    which, distinct = pd.factorize(table.answer)
    said = pd.Series([split_tags(answer, names) for answer in distinct], name=table.answer.name).explode().dropna()
    tags = with_classes_of(pd.Index([]), said).sort_values() if names.empty else names
    if not 0 < len(tags) <= MOST_CLASSES:
        raise InputError(f"the answers hold {len(tags):,} tags, and there must be from 1 to {MOST_CLASSES}")
    codes, first_rows = class_codes(tags, said).astype(int), table.answer.index[np.unique(which, return_index=True)[1]]
    reject_unlisted(said.set_axis(first_rows[said.index]), codes < 0, tags)
    ticked = np.zeros((len(tags), len(distinct)), bool)
    ticked[codes, said.index] = True
    pairs, pair = np.unique(table.item * len(table.workers) + table.worker, return_inverse=True)
    (item, worker), sizes = np.divmod(pairs, len(table.workers)), (len(table.items), len(table.workers), 2)
    labels = (np.sign(np.bincount(pair, row[which])).astype(int) for row in ticked)
    ballots = [Ballot(Votes(item, worker, label, np.ones(len(item)), *sizes), seed) for label in labels]
    return TagBallots(ballots), Tags(tags=tags, declared=None if names.empty else tags)


@dataclass(frozen=True, eq=False)
class TagFit:
    """All tags share one calibration, since each has few mistakes to learn from.

    A hard item is hard in all its tags, so the chance that its set is wrong is calibrated on its most doubtful one.
    """

    each: list[ClassFit]
    known: Known
    outcome: Tags

    def table(self, items: pd.Index) -> pd.DataFrame:
        return self.outcome.delivered(items, self._chances, 1 - self.wrong, self.known)

    def workers(self) -> dict[str, Floats]:
        """An answer is right if all its tags are."""
        votes, said = self.each[0].votes, np.column_stack([fit.votes.label for fit in self.each])
        truth = self._chances.copy()
        truth[self.known.index] = np.column_stack([fit.known.value for fit in self.each])
        apart = np.abs(said - truth[votes.item])
        agrees, wrong = (apart < 0.5).all(axis=1), np.where(self.known.mask(votes.items), 0, self.wrong)[votes.item]
        right = np.where(agrees, 1 - wrong, np.minimum((1 - apart).prod(axis=1), wrong))
        return accuracies(votes, right, np.asarray(agrees), self.calibration, self.doubts)

    def warn_of_limits(self) -> None:
        """Both a yes and a no can always be true."""

    @cached_property
    def doubts(self) -> Floats:
        return np.max([fit.doubts for fit in self.each], axis=0)

    @cached_property
    def calibration(self) -> Calibration:
        return calibrated(self.doubts[self.known.index], np.any([fit.missed for fit in self.each], axis=0))

    @cached_property
    def wrong(self) -> Floats:
        of_worst_tag = np.minimum(self._chances, 1 - self._chances).max(axis=1)
        return np.maximum(self.calibration.chances(self.doubts), of_worst_tag)

    @cached_property
    def belief(self) -> Belief:
        pairs = zip(self.each, self._chances.T, strict=True)
        return tag_belief([fit.belief_about(np.c_[1 - yes, yes]) for fit, yes in pairs])

    @cached_property
    def _chances(self) -> Floats:
        tested = np.concatenate([fit.doubts[self.known.index] for fit in progress(self.each, "Fitting each tag")])
        shared = calibrated(tested, np.concatenate([fit.missed for fit in self.each]))
        return np.column_stack([shared.probabilities(fit.average.probabilities)[:, 1] for fit in self.each])
