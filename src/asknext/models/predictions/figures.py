"""Each figure as a ratio of totals, with the judges' guess at every item."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from asknext.data.classes import class_codes
from asknext.data.naming import encode
from asknext.inference.survey.question import NUMBER, SHARE, Question, Ratio
from asknext.models.predictions.judges import Judges
from asknext.support.arrays import Floats, Ints, Mask, ratio

# How many columns each figure scores, or None for any number.
FIGURES = {"mean": 0, "share": 0, "accuracy": None, "precision": 1, "recall": 1, "f1": 1, "difference": 2, "best": None}
# The figures of a class, given where it is predicted. Their t is whether an item is truly in that class.
OF_A_CLASS: dict[str, Callable[[Mask], Ratio]] = {
    "share": lambda said: Ratio.of(len(said)),
    "precision": lambda said: Ratio.of(len(said), b=said, c=said),
    "recall": lambda said: Ratio.of(len(said), b=said, c=0, d=1),
    "f1": lambda said: Ratio.of(len(said), b=2 * said, c=said, d=1),
}
Asked = tuple[Question, Callable[[Ints, Floats], Floats]]
"""A question, and what gives its t from some items and their true values."""


@dataclass(frozen=True)
class Figure:
    """`of` and `probability` are rows of the judges' votes and scores, and `positive` numbers classes."""

    name: str
    of: tuple[int, ...] = ()
    positive: tuple[int, ...] = ()
    probability: int | None = None

    def questions(self, judges: Judges, classes: pd.Index) -> Iterator[Asked]:
        """One for each row of the estimate. `classes` are the judges', and then any that only true values have."""
        if self.name == "mean":
            yield _mean(judges), lambda _, values: values
        elif self.name == "accuracy":
            yield from (self._accuracy(judges, row) for row in self.of)
        elif self.name == "difference":
            yield self._difference(judges)
        elif positive := self.positive or (self.yes(judges) if self.name != "share" else ()):
            yield self._of_class(judges, classes, positive, self.name == "share")
        elif classes.empty:
            yield self._of_class(judges, classes, (0,), False)
        else:
            order = np.argsort(encode(classes.to_series())[0])
            for code in order[:: -1 if self.yes(judges) else 1]:
                yield self._of_class(judges, classes, (int(code),), True)

    def yes(self, judges: Judges) -> tuple[int, ...]:
        """The positive classes: as given, or 1 or true where the only other is 0 or false."""
        if self.positive:
            return self.positive
        codes = class_codes(judges.classes, pd.Series([0, 1]))
        return (int(codes[1]),) if len(judges.classes) == 2 and (codes >= 0).all() else ()

    def stated_chance(self, judges: Judges, classes: tuple[int, ...] | None) -> Floats | None:
        """What the probability says of those classes, or of the predicted one for None."""
        if self.probability is None:
            return None
        p, yes = judges.scores[self.probability], self.yes(judges)
        said = judges.votes[self.of[0]] if self.of else None
        # With two classes, a confidence is never below a half.
        if said is None or self.positive or (yes and (p < 0.5).any()):
            asked = classes[0] if classes else judges.votes[self.of[0]]
            return np.where(np.isin(asked, yes), p, 1 - p)
        if classes is None:
            return p
        return np.where(np.isin(said, classes), p, (1 - p) / max(len(judges.classes) - 1, 1))

    def _of_class(self, judges: Judges, classes: pd.Index, positive: tuple[int, ...], named: bool) -> Asked:
        said = np.isin(judges.votes[self.of[0]], positive) if self.of else np.zeros(judges.votes.shape[1], bool)
        opinions = np.where(judges.votes < 0, np.nan, np.isin(judges.votes, positive))
        chances = [row for row in judges.fractions if row != self.probability] if positive == self.yes(judges) else []
        prior = 1 / max(len(judges.classes), 2) if not self.positive else 0.5
        stated = self.stated_chance(judges, positive)
        guess, departures = self._pooled(judges, np.vstack([opinions, judges.scores[chances]]), prior, stated, chances)
        names: list[Hashable] = [judges.voters[row] for row in self.of]
        if named:
            names.append(" or ".join(map(str, classes[list(positive)])))
        of = names[0] if len(names) == 1 else " on ".join(map(str, names))
        question = Question(self.name, of, OF_A_CLASS[self.name](said), guess, departures)
        return question, lambda _, values: np.isin(values, positive).astype(float)

    def _accuracy(self, judges: Judges, row: int) -> Asked:
        said, others = judges.votes[row], np.delete(judges.votes, row, axis=0)
        (opinions := (others == said).astype(float))[others < 0] = np.nan
        guess, departures = self._pooled(judges, opinions, 0.5, self.stated_chance(judges, None), [])
        ratio = Ratio.of(len(said), b=said >= 0)
        question = Question(self.name, judges.voters[row], ratio, guess, departures)
        return question, lambda items, values: (values == said[items]).astype(float)

    def _difference(self, judges: Judges) -> Asked:
        """t is 1 where only the first is right, 0 where only the second is, and a half otherwise."""
        first, second = judges.votes[list(self.of)]

        def lead(items: Ints | slice, values: np.ndarray) -> Floats:
            return np.asarray(0.5 + 0.5 * (values == first[items]) - 0.5 * (values == second[items]))

        others = np.delete(judges.votes, self.of, axis=0)
        opinions = np.where(others < 0, np.nan, lead(slice(None), others))
        guess, departures = self._pooled(judges, opinions, 0.5, None, [])
        differ, of = first != second, " less ".join(str(judges.voters[row]) for row in self.of)
        return Question(self.name, of, Ratio.of(len(first), a=-1 * differ, b=2 * differ), guess, departures), lead

    def _pooled(
        self, judges: Judges, opinions: Floats, prior: float, stated: Floats | None, heard: list[int]
    ) -> tuple[Floats, Floats]:
        """The guess, and the departures from it, in place of the opinions. Other scores only serve the fit."""
        given = ~np.isnan(opinions)
        opinions[~given] = 0
        guess = (opinions.sum(axis=0) + prior / 2) / (given.sum(axis=0) + 0.5)
        if stated is not None:
            guess, heard = np.where(np.isnan(stated), guess, stated), [*heard, self.probability or 0]
        np.subtract(opinions, guess, out=opinions, where=given)
        rest = _standard(np.delete(judges.scores, heard, axis=0))[0] / 4
        return guess, (np.vstack([opinions, rest]) if len(rest) else opinions).T


def _standard(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row with a mean of 0 and an sd of 1, and 0 in its gaps. Then the means and the sds."""
    standard, means, sds = np.zeros_like(scores), np.empty(len(scores)), np.empty(len(scores))
    for row, values in enumerate(scores):
        seen = values[given := ~np.isnan(values)]
        means[row], sds[row] = seen.mean(), seen.std() * (np.ptp(seen) > 0)
        np.divide(values - means[row], sds[row] or np.inf, out=standard[row], where=given)
    return standard, means, sds


def _mean(judges: Judges) -> Question:
    """Judges are put on the middle one's scale, so that one in other units cannot swamp the rest."""
    count, size = judges.scores.shape
    if not count:
        return Question("mean", None, Ratio.of(size), np.zeros(size), np.empty((size, 0)), NUMBER)
    (opinions, means, sds), given = _standard(judges.scores), ~np.isnan(judges.scores)
    opinions *= np.quantile(sds[sds > 0], 0.5, method="lower") if sds.any() else 0
    guess = ratio(opinions.sum(axis=0), given.sum(axis=0))
    np.subtract(opinions, guess, out=opinions, where=given)
    return Question("mean", None, Ratio.of(size), guess + np.quantile(means, 0.5, method="lower"), opinions.T, NUMBER)


def as_share(question: Question, judges: Judges, values: Floats) -> Question:
    """A mean of noughts and ones is a share, and then its interval can allow for a rare event that was missed."""
    if question.span != NUMBER or len(judges.fractions) < len(judges.scores) or not np.isin(values, (0, 1)).all():
        return question
    guess = question.guess.clip(0, 1) if len(judges.scores) else np.full(len(question.guess), 0.5)
    return Question(question.figure, question.of, question.ratio, guess, question.judges, SHARE)
