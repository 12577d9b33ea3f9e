"""A ridge regression of the drawn values on the guesses. The estimate corrects its errors, so it need not be right."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asknext.inference.survey.question import NUMBER, Question
from asknext.support.arrays import Floats, Ints, ratio

# The belief that the guess needs no correction is worth this many values, in each direction.
PRIOR_VALUES = 10


@dataclass(frozen=True, eq=False)
class Regression:
    """t ≈ offset + A β, where A holds 1, the guess, the judges and an indicator for each group.

    Attributes
    ----------
    offset, columns, group
        For every item. `columns` is A without the indicators.
    rows, solver
        A at the answered items, and the map from their t − offset to β.
    """

    offset: Floats
    columns: Floats
    group: Ints
    rows: Floats
    solver: Floats

    @classmethod
    def of(cls, question: Question, answered: Ints, weight: Floats, values: Floats, group: Ints) -> Self:
        """`values` is t at the `answered` items. Only its spread is used, and only for numbers."""
        guess, judges, matters = question.guess, question.judges, question.ratio.matters
        weight = weight * matters[answered]
        columns = np.empty((len(guess), 2 + judges.shape[1]), order="F")
        columns[:, 0], columns[:, 1] = 1, guess - guess.mean()
        np.subtract(judges, judges.mean(axis=0), out=columns[:, 2:])
        counted = columns.T if matters.all() else columns.T[:, matters]
        spread = np.vecdot(counted, counted) / max(matters.sum(), 1)
        count = judges.shape[1]
        # A constant column has nothing to say, and any penalty keeps it quiet.
        scales = np.r_[spread[1], np.full(count, max(count, 3) * spread[2:].sum() / max(count, 1))]
        scales = np.where(scales > 1e-20 * np.mean(guess**2), scales, 1 + np.mean(guess**2))
        penalty = PRIOR_VALUES * np.r_[1e-12, scales, np.ones(group.max() + 1)]
        rows = np.column_stack([columns[answered], group[answered, None] == np.arange(group.max() + 1)])
        weighted = rows.T * ratio(weight * np.count_nonzero(weight), weight.sum())
        solver = np.linalg.solve(weighted @ rows + np.diag(penalty), weighted)
        seen = (weight > 0) & ~np.isnan(values)
        if question.span == NUMBER and seen.any() and (own := guess[answered[seen]].std()) > values[seen].std():
            # No good guess varies more than the truth does. This one may be in other units.
            guess = guess * values[seen].std() / own
        return cls(guess, columns, group, rows, solver)

    @property
    def leverage(self) -> Floats:
        return np.asarray(np.einsum("ij,ji->i", self.rows, self.solver))

    def totals(self, amounts: Floats, items: Ints | slice) -> Floats:
        """Of the columns of A over those items, each taken that many times."""
        groups = np.bincount(self.group[items], amounts, self.rows.shape[1] - self.columns.shape[1])
        return np.concatenate([amounts @ self.columns[items], groups])

    def fitted(self, answered: Ints, values: Floats, items: Ints | slice = slice(None)) -> Floats:
        dense, groups = np.split(self.solver @ (values - self.offset[answered]), [self.columns.shape[1]])
        return np.asarray(self.offset[items] + self.columns[items] @ dense + groups[self.group[items]])
