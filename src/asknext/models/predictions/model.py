"""The public face of a table of predictions."""

import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Contest
from asknext.contracts.criteria import Allocation
from asknext.contracts.models import Forecast, Proposal
from asknext.criteria.goals import Sought
from asknext.data.classes import MOST_CLASSES, class_codes, codes_of, nearest_class
from asknext.data.items import Items
from asknext.data.tags import split_tags
from asknext.inference.survey.intervals import Evidence
from asknext.inference.survey.question import Question
from asknext.inference.survey.sample import Sample
from asknext.inference.survey.table import check_level, estimates
from asknext.models.base import BaseModel
from asknext.models.predictions import contest
from asknext.models.predictions import items as each_item
from asknext.models.predictions.figures import as_share
from asknext.models.predictions.inquiry import Inquiry, inquiry_of
from asknext.models.predictions.outlook import FigureOutlook
from asknext.problem.classes import Classes, Declared, UnlimitedClasses
from asknext.problem.design import Design
from asknext.problem.outcomes import Numbers, Outcome, Words
from asknext.problem.tags import PredictedTags
from asknext.support.arrays import Floats, Mask
from asknext.support.errors import AsknextWarning, InputError, listing, warn
from asknext.support.limits import require_moderate, size_of

# Fewer true values may all be of classes that a poor model never gives, and should not hold up the next round.
_TELLING = 5
_WIDTH = Words(
    "margin",
    "Margin (half the 90% interval)",
    "",
    "The margin is half the width of the 90% interval.",
    ".3g",
    "the margin of error",
    "margin",
    "the figure's units",
)
_DOUBT = Words(
    "chance given to the wrong models",
    "Doubt about the best model",
    "",
    "The doubt is the chance that the leading model is not the most accurate. Rounds of about ten settle it soonest.",
    ".0%",
    "the chance that the leader is not the best",
    "doubt",
    "chance",
    "doubt",
)


class Predictions(BaseModel[Outcome, Inquiry]):
    """A figure of a table of cheap predictions, measured on a few true values.

    Parameters
    ----------
    table
        A row for each item, named by an identifier such as id, or else by the index. A column for each prediction.
    figure
        "mean", "share", "accuracy", "precision", "recall", "f1", "difference" or "best".
    of
        The column to score. "accuracy" gives a row to each of several. "difference" takes two, and
        "best" any number; by default all that hold classes.
    positive
        The class, or classes, that a share, precision, recall or F1 is about. By default each class gets a row.
    probability
        A column that holds the chance of `positive`, or else the confidence of `of`.
    by
        A column whose groups get a row each.
    columns
        The judges, which only make the interval narrower. By default the other columns of numbers or of the classes,
        but for identifiers, true values and bookkeeping, such as costs and latencies.
    classes
        The classes that a true value may have. Any other is an error.
    missing
        A code that means no answer, among the predictions or the true values; or several.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        figure: str,
        *,
        of: Any = None,
        positive: Any = None,
        probability: Any = None,
        by: Any = None,
        columns: Any = None,
        classes: Iterable[Any] | None = None,
        missing: Any = (),
    ) -> None:
        if figure == "mean" and classes is not None:
            raise InputError("a mean is of numbers, which have no classes; leave them out")
        codes, declared = codes_of(missing), None if classes is None else Declared.listed(classes)
        catalogue, inquiry = inquiry_of(table, figure, of, positive, probability, by, columns, codes)
        if declared is None or not declared.astype(str).str.contains("[,;]").any():
            inquiry = inquiry.with_written_tags()
        seen = inquiry.judges.classes
        outcome: Outcome = Numbers() if figure == "mean" else UnlimitedClasses(seen, len(seen), declared=declared)
        if tags := inquiry.judges.tags:
            outcome = PredictedTags(
                seen, len(seen), declared=declared, tags=pd.Index(tags if declared is None else declared)
            )
        elif declared is not None:
            inquiry.require_overlap(declared.to_series(), "the declared classes are")
        super().__init__(catalogue, replace(outcome, missing=codes), inquiry)

    @property
    def judges(self) -> list[Hashable]:
        """The columns that are read as predictions."""
        return [*self._prior.judges.voters, *self._prior.judges.scorers]

    @property
    def left_out(self) -> dict[Hashable, str]:
        """Why each other column is no judge."""
        return dict(self._prior.left_out)

    @property
    def _read(self) -> list[Hashable]:
        return self._prior.helpers

    def _without(self, names: list[Hashable]) -> Inquiry:
        return self._prior.without(names)

    @property
    def default_criterion(self) -> str:
        return "best-model" if self._is_contest else "stratified"

    @property
    def words(self) -> Words:
        if self._is_contest:
            return _DOUBT
        words = _WIDTH if self._prior.figure.name in ("mean", "difference") else _WIDTH._replace(form=".2%", unit="±")
        # A forecast and a replay follow the first of several figures.
        (first, _), *others = islice(self._prior.questions(self.outcome.classes), 2)
        named = f" for {first.of}" * bool(others)
        return words._replace(noun=words.noun + named, subject=words.subject + named)

    def estimate(self, *, level: float = 0.9, items: pd.DataFrame | None = None, find: Sought = None) -> pd.DataFrame:
        """The figure with its interval, and then a row for each group. `attrs["summary"]` has it in a sentence.

        Parameters
        ----------
        level
            Of the interval.
        items
            The table of items that the plans had, if it forbade some.
        """
        if find is not None:
            return super().estimate(find=find)
        check_level(level)
        judges, figure = self._prior.judges, self._prior.figure
        self._warn_of_strays()
        if self._is_contest:
            if not len(self.known):
                raise InputError("no true value is known yet; select some, and give them back filled in")
            return contest.standings(self.contest(), [judges.voters[row] for row in figure.of], len(self.known))
        sample = Sample.of(self.known, self._allowed(items), self._prior.rules)
        if not len(self.known):
            raise InputError("the expert could tell none of the sampled items")
        return estimates(self._questions(), sample, self._prior.groups, level)

    def predict(self) -> pd.DataFrame:
        """Each item's estimate from all the judges, calibrated on the known values."""
        judges, figure, classes = self._prior.judges, self._prior.figure, self.outcome.classes
        self._warn_of_strays()
        if len(self.known) < 2:
            warn("with so few true values known, these estimates are the judges' own, and are not calibrated")
        if figure.name == "mean":
            question = next(figure.questions(judges, classes))[0]
            mean, variance = each_item.numbers(question, self.known, self._prior.groups.of_item)
            return Numbers().table(self.items, mean, variance, self.known)
        if len(classes) > MOST_CLASSES:
            raise InputError(f"there are {len(classes):,} classes, and predict can list at most {MOST_CLASSES}")
        if len(classes) < (needed := max(2, len(figure.positive) + 1)):
            others = [0] if class_codes(classes, pd.Series([1]))[0] == 0 and needed == 2 else ["(other)", "(another)"]
            classes = classes.append(pd.Index(others))[:needed]
        probabilities = each_item.class_probabilities(figure, judges, self.known, len(classes))
        return Classes(classes).table(self.items, probabilities, self.known)

    def forecast(self, proposal: Proposal) -> Forecast:
        if self._is_contest:
            return contest.forecast(self.contest(), proposal)
        return self.outlook(proposal.design).forecast(proposal)

    def allocation(self) -> Allocation | None:
        return None if self._is_contest else self._prior.allocation

    def outlook(self, design: Design) -> FigureOutlook:
        self._check_overlap(_TELLING)
        question, told = next(self._questions())
        picks, evidence = self.known.picks, None
        if picks.sampled.any():
            # Where no earlier round can be used, a new one is the way out.
            with warnings.catch_warnings(action="ignore", category=AsknextWarning), suppress(InputError):
                sample = Sample.of(self.known, design.open_lots[design.lot], self._prior.rules)
                evidence = Evidence.of(question, sample, told, self._prior.groups.of_item)
        pending = np.unique(picks.lot[picks.sampled & np.isin(picks.item, self.known.pending)])
        return FigureOutlook(question, design, evidence, len(pending))

    def contest(self) -> Contest:
        if not self._is_contest:
            raise InputError("the criterion 'best-model' is for the figure 'best'")
        self._check_overlap(_TELLING)
        return contest.contest_of(self._prior.judges.votes[list(self._prior.figure.of)], self.known)

    def among(self, kept: Mask, *, unaided: bool = False) -> Self:
        self._check_overlap()
        return self._of(Items(self.items[kept]), self._first_outcome or self.outcome, self._prior.among(kept, unaided))

    @property
    def _is_contest(self) -> bool:
        return self._prior.figure.name == "best"

    def _questions(self) -> Iterator[tuple[Question, Floats]]:
        judges, known = self._prior.judges, self.known
        require_moderate(size_of(known.value), "the largest known value")
        for question, t_of in self._prior.questions(self.outcome.classes):
            yield as_share(question, judges, known.value) if len(known) else question, t_of(known.index, known.value)

    def _check_overlap(self, least: int = 1) -> None:
        if len(self.known) >= least and not (self.outcome.question.closed or self._prior.replayed):
            self._prior.require_overlap(self.outcome.spelt(np.unique(self.known.value)), "the true values are")

    def _warn_of_strays(self) -> None:
        """A true class in another spelling would count as a miss, in silence."""
        judges, positive, classes = self._prior.judges, list(self._prior.figure.positive), self.outcome.classes
        strays = classes[len(judges.classes) :]
        if self.outcome.question.closed:
            return
        self._check_overlap()
        if judges.tags:
            strays = strays[[not set(split_tags(each, pd.Index(judges.tags))) <= {*judges.tags} for each in strays]]
        if judges.voters and len(strays) and len(judges.classes) <= MOST_CLASSES:
            warn(
                f"the true values hold {listing(strays, 4)}, but the predictions only {listing(judges.classes, 6)}; "
                f"the nearest to {str(strays[0])!r} is {nearest_class(strays[0], judges.classes)!r}"
            )
        elif not judges.voters and positive and len(strays) > 1 and not np.isin(positive, self.known.value).any():
            raise InputError(
                f"the figure is about {listing(classes[positive])}, and the true values are {listing(strays, 6)}; "
                "write both in the same words, or if they are, declare all the classes"
            )
