"""What every model does in the same way."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd

from asknext.contracts.capabilities import MeasuresFigure
from asknext.criteria.goals import Sought, goal_of
from asknext.data.items import Items
from asknext.inference.survey.sample import Sample
from asknext.inference.survey.table import check_level
from asknext.models.delivered import delivered
from asknext.problem.answer_columns import answer_columns
from asknext.problem.design import Design
from asknext.problem.following import followed
from asknext.problem.full_lists import labelled_rows
from asknext.problem.known import Known, Noise, Values, as_table, noise_variances
from asknext.problem.outcomes import Outcome, Words
from asknext.support.arrays import Mask
from asknext.support.errors import InputError, counted, listing, warn

OutcomeT = TypeVar("OutcomeT", bound=Outcome)
PriorT = TypeVar("PriorT")


@dataclass(frozen=True, eq=False, repr=False)
class _Parts(Generic[OutcomeT, PriorT]):
    catalogue: Items
    outcome: OutcomeT
    _prior: PriorT
    known: Known = field(default_factory=Known)
    _first_outcome: OutcomeT | None = None
    """As it was before known values brought it any classes."""


class BaseModel(_Parts[OutcomeT, PriorT]):
    """Items, their outcome, a prior and the known values, and nothing else.

    A subclass's constructor takes the user's data. The prior holds whatever known values do not change, and
    conditioned models share it. Inference is a cached property.
    """

    default_exchange: ClassVar[bool] = False
    default_audit: ClassVar[bool] = False
    predicts_unaided: ClassVar[bool] = True

    @property
    def items(self) -> pd.Index:
        """The items' names, in the order of `predict`'s rows."""
        return self.catalogue.names

    def condition(self, values: Values, noise: Noise = 0.0) -> Self:
        """A new model that knows these true values.

        Parameters
        ----------
        values
            A Series or dict by item, or a table with the columns item and value. An identifier that it shares
            with the model's table matches the rows, under any heading. A missing value is pending:
            it will not be picked again, and later picks allow for it. In a list of every item it is just unknown.
            "cannot tell" is no value either, and is not asked again. A class that looks like a slip gets a warning,
            and stands for its own item alone.
        noise
            The standard deviation of the measurements: one number, or a Series or dict by item.
        """
        self.outcome.check_noise(variances := noise_variances(self.catalogue, noise))
        table = labelled_rows(as_table(values, self.catalogue), self.catalogue, self.outcome)
        picks = followed(self.catalogue, table)
        outcome, known = self.outcome.learning(self.known, table, picks, variances[picks.item])
        prior = self._unleaked(known, outcome)
        return self._of(self.catalogue, outcome, prior, known, self._first_outcome or self.outcome)

    def _unleaked(self, known: Known, outcome: OutcomeT) -> PriorT:
        """The prior, without any column that holds the answers so far."""
        if self.catalogue.columns is None or not (read := self._read):
            return self._prior
        values, judges = outcome.spelt(known.value).set_axis(known.index), isinstance(self, MeasuresFigure)
        if not (found := answer_columns(self.catalogue.columns, read, values, judges=judges)):
            return self._prior
        prior = self._without(found)
        warn(f"left out {listing(found)}, which is filled where the true values are known, as the answers so far are")
        return prior

    @property
    def _read(self) -> list[Hashable]:
        """The user's columns that the prior rests on."""
        return []

    def _without(self, names: list[Hashable]) -> PriorT:
        """The prior without some of those."""
        raise InputError(f"{listing(names)} holds the answers so far, and says nothing of the other rows; leave it out")

    def estimate(self, *, level: float = 0.9, items: pd.DataFrame | None = None, find: Sought = None) -> pd.DataFrame:
        """The accuracy or the RMSE of the table that `predict` gives, measured on the values drawn at random.

        Parameters
        ----------
        level
            Of the interval.
        items
            The table of items that the plans had, if it forbade some.
        find
            A goal, as for `select`. The figure is then the share found, the best item or the share past the limit.
        """
        check_level(level)
        if find is not None:
            return goal_of(find, self).estimate(self, level, items)
        return delivered(self._knowing, self, Sample.of(self.known, self._allowed(items)), level)

    @property
    def words(self) -> Words:
        return self.outcome.words

    def _allowed(self, items: pd.DataFrame | None) -> Mask:
        # Whatever has been asked since: what a draw could reach must not depend on what it drew.
        design = self.adjusted(Design.of(self.catalogue, Known(), items))
        return design.open_lots[design.lot]

    def _knowing(self, known: Known) -> Self:
        return self._of(self.catalogue, self.outcome, self._prior, known, self._first_outcome)

    def adjusted(self, design: Design) -> Design:
        return design

    @classmethod
    def _of(cls, *parts: Any) -> Self:
        """A model from its parts, where the constructor would take the user's data."""
        model = cls.__new__(cls)
        BaseModel.__init__(model, *parts)
        return model

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a model cannot be changed; {name!r} belongs in its prior, which `condition` keeps")

    def __reduce__(self) -> tuple[Any, ...]:
        """What was cached is left behind."""
        return self._of, (self.catalogue, self.outcome, self._prior, self.known, self._first_outcome)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {counted(len(self.items), 'item')}, {len(self.known):,} known>"


def unconditioned(model: Any) -> Any:
    """The model as it was before any `condition`."""
    return model._of(model.catalogue, model._first_outcome or model.outcome, model._prior)  # noqa: SLF001
