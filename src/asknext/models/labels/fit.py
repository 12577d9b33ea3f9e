"""One choice among classes: the rivals' average, calibrated on the known labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import call

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.data.classes import MOST_CLASSES, class_codes, class_key, with_classes_of
from asknext.data.crowd import Answers, warn_of_repeats
from asknext.inference.calibration import Calibration, Curve, doubts
from asknext.models.labels import confusion, constants, rivals, subtypes
from asknext.models.labels.belief import crowd_belief
from asknext.models.labels.votes import Votes, clamped, majority, weighted
from asknext.models.labels.workers import accuracies
from asknext.problem.classes import Classes, Declared, reject_unlisted
from asknext.problem.known import Known
from asknext.problem.slips import refuse_lists
from asknext.support.arrays import Floats, Ints, Mask, ratio
from asknext.support.errors import InputError, listing, warn
from asknext.support.runtime import in_parallel, require_memory

_UNUSED_CLASS = "(other)"

# A scale in tenths is still a set of classes.
_MOST_FRACTIONS = 9
_WORTH_THREADS = 20_000


def calibrated(doubt: Floats, missed: Mask) -> Calibration:
    return Calibration.of(Curve(constants.SLOPE, constants.CURVE_SD), doubt, missed)


@dataclass(frozen=True, eq=False)
class Ballot:
    """The votes, and what can be learnt from them alone."""

    votes: Votes
    seed: int

    @cached_property
    def subtypes(self) -> np.ndarray:
        return subtypes.fit(self.votes)

    @cached_property
    def plurality(self) -> Ints:
        """Each item's commonest answer. The better workers settle a tie, and no known value has a say."""
        tally = self.votes.tally()
        tied = tally >= tally.max(axis=1, keepdims=True) - 1e-9
        return np.asarray(np.where(tied, weighted(self.votes, Known()), -np.inf).argmax(axis=1))

    def given(self, known: Known, outcome: Classes) -> "ClassFit":
        """A crowd that only ever gives one class can still be wrong."""
        names = outcome.classes if len(outcome.classes) > 1 else outcome.classes.append(pd.Index([_UNUSED_CLASS]))
        return ClassFit(self, replace(self.votes, classes=len(names)), known, names)


def class_ballot(table: Answers, declared: pd.Index, seed: int) -> tuple[Ballot, Classes]:
    refuse_lists(table.answer)
    classes = with_classes_of(declared, table.answer) if declared.empty else declared
    fractions = [name for name in classes if isinstance(key := class_key(name), float) and 0 < key < 1]
    if declared.empty and len(fractions) > _MOST_FRACTIONS:
        raise InputError(
            f"answers such as {listing(fractions, 3)} look like probabilities; round them to classes, or use the kind "
            "predictions, or ratings"
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"the answers hold {len(classes):,} classes, over the limit of {MOST_CLASSES}; for numbers, use ratings"
        )
    require_memory(128 * len(table.workers) * len(classes) ** 2, "the confusion matrices", "merge rare classes")
    warn_of_repeats(table, "such answers share one vote")
    label, pair = class_codes(classes, table.answer).astype(int), table.item * len(table.workers) + table.worker
    reject_unlisted(table.answer, label < 0, classes)
    # Classes are numbered by where they first occur, so that neither their spelling nor the rows' order matters.
    distinct, times = np.unique(pair * len(classes) + label, return_counts=True)
    pair, label = np.divmod(distinct, len(classes))
    label, first_seen = pd.factorize(label)
    which = np.cumsum(np.diff(pair, prepend=pair[0]) != 0)
    item, worker = np.divmod(pair, len(table.workers))
    sizes = len(table.items), len(table.workers), max(2, len(first_seen))
    classes = classes[np.r_[first_seen, np.setdiff1d(np.arange(len(classes)), first_seen)]]
    outcome = Classes(classes, len(classes)) if declared.empty else Declared.of(classes)
    votes = Votes(item, worker, label, times / np.bincount(which, times)[which], *sizes)
    if votes.stuck.any():
        warn(f"{listing(table.workers[votes.stuck], 4)} gave one class to every item, so those votes do not count")
    if joined := [name for name in classes if len(parts := str(name).split("+")) > 1 and classes.isin(parts).any()]:
        warn(f"an answer such as {joined[0]!r} counts as a class of its own; multi would take each tag as a yes or no")
    return Ballot(votes, seed), outcome


@dataclass(frozen=True, eq=False)
class ClassFit:
    ballot: Ballot
    votes: Votes
    known: Known
    names: pd.Index

    def table(self, items: pd.Index) -> pd.DataFrame:
        return Classes(self.names).table(items, self.probabilities, self.known)

    def workers(self) -> dict[str, Floats]:
        posterior, names, votes = self._confusions.posterior, self.names, self.votes
        rows, order = posterior / posterior.sum(axis=2, keepdims=True), np.argsort(names.astype(str))
        cells = {f"p_{names[true]}_as_{names[said]}": rows[:, true, said] for true in order for said in order}
        right = clamped(self.probabilities.copy(), self.known)[votes.item, votes.label]
        agrees = votes.label == self.probabilities.argmax(axis=1)[votes.item]
        # The calibration's prior is gloomy about workers, so it counts as far as known labels have cut its variance.
        own = np.einsum("jcc,c->j", rows, self._confusions.shares / self._confusions.shares.sum())
        stats, whole = accuracies(votes, right, agrees, self.calibration, self.doubts), np.zeros(votes.items, int)
        prior, now = (
            each.variances(self.doubts, np.ones(votes.items), whole, 1)
            for each in (calibrated(np.empty(0), np.empty(0, bool)), self.calibration)
        )
        middle = stats["accuracy"] + (own - stats["accuracy"]) * np.minimum(ratio(now, prior), 1)
        ends = np.minimum(stats["accuracy_low"], middle), np.maximum(stats["accuracy_high"], middle)
        return stats | {"accuracy": middle, "accuracy_low": ends[0], "accuracy_high": ends[1]} | cells

    def warn_of_limits(self) -> None:
        for name in self.names[self.average.never_true > 0.9]:
            warn(f"the known labels suggest that {str(name)!r} is never true; if it is no answer, declare it missing")

    @cached_property
    def doubts(self) -> Floats:
        return doubts(self.average.probabilities)

    @cached_property
    def calibration(self) -> Calibration:
        return calibrated(self.doubts[self.known.index], self.missed)

    @property
    def missed(self) -> Mask:
        """Which known items their answers alone would have got wrong."""
        return np.asarray(self.average.probabilities[self.known.index].argmax(axis=1) != self.known.value)

    @cached_property
    def probabilities(self) -> Floats:
        """A known item's are those from its answers alone."""
        return self.calibration.probabilities(self.average.probabilities)

    @property
    def wrong(self) -> Floats:
        return 1 - self.probabilities.max(axis=1)

    @cached_property
    def belief(self) -> Belief:
        return self.belief_about(self.probabilities)

    def belief_about(self, centre: Floats) -> Belief:
        return crowd_belief(self.average, centre, self._shifts)

    def _shifts(self, items: Ints, classes: Ints) -> np.ndarray:
        answers, rng = self.votes.matrix[items], np.random.default_rng(self.ballot.seed)
        shifts = confusion.logit_draws(answers, self._confusions, classes, constants.DRAWS, rng)
        return shifts * rivals.discount(self.votes.per_item[items]).astype(np.float32)[:, None, None]

    @cached_property
    def _confusions(self) -> confusion.Fit:
        return confusion.fit(self.votes, self.known)

    @cached_property
    def average(self) -> rivals.Average:
        votes, known = self.votes, self.known
        fits = [
            lambda: [subtypes.log_odds(self.ballot.subtypes, known, votes.classes)],
            lambda: [majority(votes), weighted(votes, known), self._confusions.logits],
        ]
        together, apart = in_parallel(call, fits) if len(votes.item) > _WORTH_THREADS else map(call, fits)
        return rivals.Average.of(apart + together, votes.heeded.per_item, known)
