"""A table of estimates in words. With several classes, models or groups, no one of them stands for the rest."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.support.errors import counted

WITHIN_REACH, RANDOM_GAPS = "(within reach)", "(if gaps are random)"
_PROVISOS = {WITHIN_REACH: " within reach", RANDOM_GAPS: ", if the gaps are random,"}


class Summary(NamedTuple):
    """`wholes` has a row for each class or model, over all the items. `parts` has the rows of the groups."""

    wholes: pd.DataFrame
    parts: pd.DataFrame

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        whole = table.group.isna() | table.group.isin(list(_PROVISOS))
        return cls(table[whole].drop_duplicates("of"), table[~whole])

    @property
    def widest(self) -> pd.Series:
        """The figure that is the least sure."""
        widths = (self.wholes.high - self.wholes.low).fillna(0)
        return self.wholes.iloc[widths.where(self.wholes.estimate.notna(), -1).argmax()]

    @property
    def ends(self) -> tuple[pd.Series, pd.Series] | None:
        """The lowest and the highest figure, if there are several."""
        return _ends(self.wholes)

    def sentences(self, level: float, form: str) -> str:
        def placed(row: pd.Series, name: str) -> str:
            return f"{row.estimate:{form}} for {name}{_interval(row, level, form)}"

        row, several = self.widest, len(self.wholes) > 1
        if ends := self.ends:
            low, high = (placed(each, name_of(each)) for each in ends)
            said = f"The {figure_of(row)} runs from {low} to {high}, from {counted(row.labels, 'sampled value')}."
        else:
            said = _sentence(row, level, form)
        if several and (blank := int(self.wholes.estimate.isna().sum())):
            said += f" Of the {len(self.wholes):,} figures, {blank:,} cannot be estimated."
        if ends := _ends(self.parts):
            low, high = (placed(each, f"{each.of} in " * several + repr(str(each.group))) for each in ends)
            said += f" By group it runs from {low} to {high}."
        if np.isnan(row.to_halve):
            return said
        margin = f"the widest margin, that of {row.of}" if self.ends else "the margin"
        margin = margin if self.parts.empty or self.ends else "the overall margin"
        return f"{said} About {row.to_halve:,.0f} more would halve {margin}."


def figure_of(row: pd.Series) -> str:
    return str({"f1": "F1", "rmse": "RMSE"}.get(row.figure, row.figure))


def name_of(row: pd.Series) -> str:
    return f"{row.of}{_PROVISOS.get(row.group, '')}".removesuffix(",")


def subject_of(row: pd.Series) -> str:
    return f"The {figure_of(row)}" + ("" if row.of is None else f" of {row.of}") + _PROVISOS.get(row.group, "")


def _ends(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series] | None:
    ranked = rows.dropna(subset="estimate").sort_values("estimate", kind="stable")
    return (ranked.iloc[0], ranked.iloc[-1]) if len(ranked) > 1 else None


def _interval(row: pd.Series, level: float, form: str) -> str:
    return "" if np.isnan(row.high) else f" ({100 * level:g}% interval {row.low:{form}} to {row.high:{form}})"


def _sentence(row: pd.Series, level: float, form: str) -> str:
    subject = subject_of(row)
    if np.isnan(row.estimate):
        return f"{subject} cannot be estimated from these values."
    estimate, source = format(row.estimate, form), counted(row.labels, "sampled value")
    if row.low == row.high and np.isnan(row.worth):
        return f"{subject} is {estimate}, with no spread among {source}."
    if np.isnan(row.high):
        return f"{subject} is about {estimate}, from {source}, which give no interval."
    return f"{subject} is {estimate}{_interval(row, level, form)}, from {source}."
