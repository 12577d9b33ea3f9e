"""The public face of the labels model."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.blocks import class_belief
from asknext.data.classes import MOST_CLASSES, class_codes, codes_of, with_classes_of
from asknext.data.crowd import Answers, read_answers, warn_of_repeats
from asknext.engine.forecast import class_forecast
from asknext.inference.calibration import Calibration, Curve, doubts
from asknext.models.base import BaseModel
from asknext.models.labels import confusion, constants, rivals, subtypes
from asknext.models.labels.votes import Votes, majority, weighted
from asknext.problem.classes import Classes, Declared, reject_unlisted
from asknext.support.arrays import Floats, Seed, fixed_seed
from asknext.support.errors import AsknextWarning, InputError, listing, warn
from asknext.support.runtime import require_memory

_UNUSED_CLASS = "(other)"


class Audit(NamedTuple):
    """The accuracy that the model claims, and the one that random picks show, with its 90% interval."""

    items: int
    claimed: float
    measured: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class _Crowd:
    workers: pd.Index
    votes: Votes
    seed: int

    @cached_property
    def subtypes(self) -> np.ndarray:
        return subtypes.fit(self.votes)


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
    """

    default_criterion: ClassVar[str] = "best-linear"
    default_audit: ClassVar[bool] = True

    def __init__(
        self, answers: pd.DataFrame, *, classes: Iterable[Any] | None = None, missing: Any = (), rng: Seed = 0
    ) -> None:
        table = read_answers(answers, codes_of(missing))
        votes, outcome = _single_votes(table, classes)
        if votes.stuck.any():
            warn(f"{listing(table.workers[votes.stuck], 4)} gave one class to every item, so those votes do not count")
        outcome = replace(outcome, missing=codes_of(missing))
        super().__init__(table.catalogue, outcome, _Crowd(table.workers, votes, fixed_seed(rng)))

    @property
    def classes(self) -> pd.Index:
        return self.outcome.classes

    @property
    def workers(self) -> pd.Index:
        return self._prior.workers

    def predict(self) -> pd.DataFrame:
        """Each item's likeliest class, with calibrated probabilities."""
        self._warn_of_limits()
        return Classes(self._named_classes).table(self.items, self._probabilities, self.known)

    def worker_stats(self) -> pd.DataFrame:
        """Each worker's number of answers, accuracy, and chance `p_<true>_as_<label>` of each confusion."""
        posterior, names = self._fit.posterior, self._named_classes
        rows = posterior / posterior.sum(axis=2, keepdims=True)
        columns = {
            "answers": np.bincount(self._votes.worker),
            "accuracy": np.einsum("jcc,c->j", rows, self._fit.shares / self._fit.shares.sum()),
        }
        order = np.argsort(names.astype(str))
        cells = {f"p_{names[true]}_as_{names[said]}": rows[:, true, said] for true in order for said in order}
        return pd.DataFrame(columns | cells, self.workers.rename("worker"))

    def audit(self) -> Audit | None:
        """Test the estimates on the known values whose reason is "audit", with those hidden. None if none is."""
        hidden = self.known.sampled
        if not hidden.any():
            return None
        if self.known.picks.out_of_reach.any():
            warn("the audit could not reach every item, so it speaks only for the allowed ones; see `estimate`")
        blind = self._knowing(self.known.only(~hidden))
        with warnings.catch_warnings(action="ignore", category=AsknextWarning):
            table, count = blind.predict(), int(hidden.sum())
        right = int(
            (self.outcome.parse(table.estimate.iloc[self.known.index[hidden]]) == self.known.value[hidden]).sum()
        )
        low, high = betaincinv(right + 0.5, count - right + 0.5, [0.05, 0.95])
        claimed = float(table.probability[~table.known].mean())
        return Audit(count, claimed, right / count, float(low) if right else 0.0, float(high) if right < count else 1.0)

    def forecast(self, proposal: Proposal) -> Forecast:
        self._warn_of_limits()
        forecast = class_forecast(self._belief, proposal, 1 - self._probabilities.max(axis=1))
        spread = self._calibration.spread(
            doubts(self._average.probabilities), proposal.design.open_weights([]), proposal.items
        )
        low, high = np.minimum(forecast.error * spread, 1)
        return replace(forecast, low=low, high=high, is_prior=not len(self.known))

    def covariance(self) -> Belief:
        return self._belief

    def _warn_of_limits(self) -> None:
        for name in self._named_classes[self._average.never_true > 0.9]:
            warn(f"the known labels suggest that {str(name)!r} is never true; if it is no answer, declare it missing")
        if not len(self.known):
            warn(
                "with no true label known, how often the whole crowd errs together cannot be seen in its answers; "
                "the probabilities rest on a prior until some labels drawn at random are known"
            )

    @property
    def _named_classes(self) -> pd.Index:
        """A crowd that only ever gives one class can still be wrong."""
        return self.classes if len(self.classes) > 1 else self.classes.append(pd.Index([_UNUSED_CLASS]))

    @cached_property
    def _votes(self) -> Votes:
        return replace(self._prior.votes, classes=len(self._named_classes))

    @cached_property
    def _fit(self) -> confusion.Fit:
        return confusion.fit(self._votes, self.known)

    @cached_property
    def _average(self) -> rivals.Average:
        votes = self._votes
        together = subtypes.log_odds(self._prior.subtypes, self.known, votes.classes)
        log_odds = [majority(votes), weighted(votes, self.known), self._fit.logits, together]
        return rivals.Average.of(log_odds, votes.heeded.per_item, self.known)

    @cached_property
    def _calibration(self) -> Calibration:
        tested = self._average.probabilities[self.known.index]
        line = constants.INTERCEPT, constants.SLOPE, constants.INTERCEPT_SD, constants.SLOPE_SD
        prior = Curve(*line, constants.CURVE_CORRELATION, constants.WIGGLE)
        return Calibration.of(prior, doubts(tested), tested.argmax(axis=1) != self.known.value)

    @cached_property
    def _probabilities(self) -> Floats:
        return self._calibration.probabilities(self._average.probabilities)

    @cached_property
    def _belief(self) -> Belief:
        count = int(np.clip(1e7 / self._fit.logits.size, 16, 96))
        shifts = confusion.logit_draws(self._votes, self._fit, count, np.random.default_rng(self._prior.seed))
        shifts *= rivals.discount(self._votes.per_item)[:, None, None]
        return class_belief(self._average.scattered(self._probabilities, shifts))


def _single_votes(table: Answers, declared: Iterable[Any] | None) -> tuple[Votes, Classes]:
    classes = with_classes_of(pd.Index([]), table.answer) if declared is None else Declared.names(declared)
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
    outcome = Classes(classes, len(classes)) if declared is None else Declared.of(classes)
    return Votes(item, worker, label, times / np.bincount(which, times)[which], *sizes), outcome
