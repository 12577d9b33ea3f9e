"""What every model does in the same way."""

import copy
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from asknext.data.classes import MOST_CLASSES, class_codes, with_classes_of
from asknext.data.naming import finite_numbers
from asknext.problem.design import Design
from asknext.problem.known import Known, Noise, Values, as_table, noise_variances, refuse_noise
from asknext.support.arrays import Floats
from asknext.support.errors import InputError, counted


@dataclass(frozen=True, eq=False, repr=False)
class BaseModel:
    """A frozen model whose constructor takes the user's data and whose fields hold arrays.

    Inference is cached on the instance. Work that known values do not change belongs in a field, which
    conditioned copies share.
    """

    items: pd.Index = field(init=False)
    known: Known = field(init=False)
    default_exchange: ClassVar[bool] = False
    predicts_unaided: ClassVar[bool] = True

    @property
    def numeric(self) -> bool:
        """Whether the true values are numbers rather than classes."""
        return True

    def condition(self, values: Values, noise: Noise = 0.0) -> Self:
        """A new model that knows these true values.

        Parameters
        ----------
        values
            A Series or dict by item, or a table with the columns item and value. A missing value is pending:
            it will not be picked again, and later picks allow for it.
        noise
            The standard deviation of the measurements: one number, or a Series or dict by item.
        """
        return self._with(known=self.known.updated(self.items, values, noise, self._parse))

    def adjusted(self, design: Design) -> Design:
        return design

    def measured(self, truth: pd.Series, noise: pd.Series, rng: np.random.Generator) -> pd.Series:
        return truth.astype(float) + rng.normal(0, noise) if noise.any() else truth

    def losses(self, estimates: pd.Series, truth: pd.Series) -> Floats:
        if self.numeric:
            return (finite_numbers(estimates) - finite_numbers(truth)) ** 2
        classes = with_classes_of(pd.Index([]), truth)
        return (class_codes(classes, estimates) != class_codes(classes, truth)).astype(float)

    def _parse(self, values: pd.Series) -> Floats:
        return finite_numbers(values)

    def _set(self, **state: Any) -> None:
        vars(self).update({"known": Known()} | vars(self) | state)

    def _with(self, **changes: Any) -> Self:
        """A copy with other fields, and without what was cached."""
        other = copy.copy(self)
        vars(other).clear()
        other._set(**{each.name: getattr(self, each.name) for each in fields(self)} | changes)
        return other

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {counted(len(self.items), 'item')}, {len(self.known):,} known>"


@dataclass(frozen=True, eq=False, repr=False)
class ClassModel(BaseModel):
    """A model whose true values are classes. A known value may bring a class that was not seen before."""

    classes: pd.Index = field(init=False)

    @property
    def numeric(self) -> bool:
        return False

    def condition(self, values: Values, noise: Noise = 0.0) -> Self:
        if self.numeric:
            return super().condition(values, noise)
        refuse_noise(noise_variances(self.items, noise))
        widened = self._with(classes=with_classes_of(self.classes, as_table(values)["value"]))
        if len(widened.classes) > MOST_CLASSES:
            raise InputError(f"there are over {MOST_CLASSES} different classes; are these values numbers?")
        return BaseModel.condition(widened, values)

    def _parse(self, values: pd.Series) -> Floats:
        return finite_numbers(values) if self.numeric else class_codes(self.classes, values)
