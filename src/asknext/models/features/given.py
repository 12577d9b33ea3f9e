"""Rows that have labels already, some of them wrong. Each label is judged by what the other rows say of its row."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from asknext.contracts.covariances import Belief
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.covariance.low_rank import LowRank
from asknext.data.classes import MOST_CLASSES, class_codes, with_classes_of
from asknext.data.features import FeatureTable
from asknext.data.naming import require_columns
from asknext.data.structures import first_list
from asknext.engine.forecast import open_means
from asknext.inference.gaussian_process.kernels import KernelSum, Scales
from asknext.inference.gaussian_process.regression import SUBSAMPLE
from asknext.inference.gaussian_process.smoother import Smoother
from asknext.inference.label_noise import LabelNoise
from asknext.inference.logistic import information
from asknext.inference.prospects import Prospects
from asknext.models.features.space import RowSpace
from asknext.models.process.space import NewItems
from asknext.problem.classes import Classes, reject_unlisted
from asknext.problem.design import Design
from asknext.problem.given import beside_given
from asknext.problem.known import Known
from asknext.problem.slips import refuse_lists
from asknext.support.arrays import Floats, Ints, Singles, ratio, spread_over
from asknext.support.caching import Recomputed
from asknext.support.errors import InputError, warn_untested

# So many labels can resolve a finer kernel than a few do, so its rate is also tried this many times as high.
_FINER = 8.0
# The noise is learnt from the known values and about so many other rows.
_SAMPLE = 5000


def given_cells(rows: FeatureTable, given: Any) -> pd.Series:
    """A Series goes by its index if that has the rows' names, and otherwise by position."""
    if not is_list_like(given):
        return rows.plain[require_columns(rows.plain.columns, [given])[0]]
    if np.ndim(given) != 1 or len(given) != len(rows.items):
        raise InputError(f"give a column's name, or one label for each of the {len(rows.items):,} rows")
    by_name = isinstance(given, pd.Series) and given.index.is_unique and rows.items.isin(given.index).all()
    return pd.Series(list(given.loc[rows.items] if by_name else given), rows.plain.index, object, "given")


def copies_of(codes: Ints, table: pd.DataFrame) -> list[Hashable]:
    """The columns that are the labels under other names. They would give them away, and bear out every mistake."""
    labelled, count = codes >= 0, len(np.unique(codes[codes >= 0]))
    if labelled.sum() < 2 * count:
        return []
    columns = (
        (name, cells[labelled]) for name, cells in table.items() if cells.dtype != object or first_list(cells) is None
    )
    levels = ((name, pd.factorize(cells)[0]) for name, cells in columns if cells.iloc[: 4 * count].nunique() <= count)
    return [
        name for name, own in levels if own.max() + 1 == count == len(np.unique(own * MOST_CLASSES + codes[labelled]))
    ]


def read_given(cells: pd.Series, outcome: Classes) -> tuple[Ints, Classes]:
    """Each row's code or -1, and the outcome with the labels' classes."""
    refuse_lists(cells)
    cells = outcome.screened(cells.astype(object))[0]
    classes = with_classes_of(outcome.classes, cells)
    if not 2 <= len(classes) <= MOST_CLASSES or cells.isna().all():
        raise InputError(
            f"given labels must hold from 2 to {MOST_CLASSES} classes, and {str(cells.name)!r} has {cells.nunique():,}"
        )
    codes, most = class_codes(classes, cells), outcome.declared_count or MOST_CLASSES
    reject_unlisted(cells, codes >= most, classes[:most])
    return np.nan_to_num(codes, nan=-1).astype(int), replace(outcome, classes=classes, given=len(classes))


@dataclass(frozen=True, eq=False)
class GivenLabels(Recomputed):
    """The slow part of the fit, which known values do not change unless their rows had no label."""

    space: RowSpace
    codes: Ints

    @cached_property
    def smoother(self) -> Smoother:
        order = np.random.default_rng(self.space.seed).permutation(np.flatnonzero(self.codes >= 0))
        kernel = self.space.for_classes(order, self.codes[order])[0].kernel
        assert isinstance(kernel, KernelSum)
        ones = np.ones(len(kernel.parts))
        finer = kernel.rescaled(Scales(ones, _FINER * ones, np.ones(len(kernel.relevance))))
        return Smoother.best([kernel, finer], order, _one_hot(self.codes, self.codes.max() + 1))

    def fit(self, space: RowSpace, known: Known, outcome: Classes) -> "GivenFit":
        blank, codes = self.codes[known.index] < 0, self.codes.copy()
        codes[known.index[blank]] = known.value[blank]
        labels = self if space is self.space and not blank.any() else GivenLabels(space, codes)
        return GivenFit(labels, self.codes, known, outcome)


@dataclass(frozen=True, eq=False)
class GivenFit:
    labels: GivenLabels
    given: Ints
    known: Known
    outcome: Classes

    def table(self, items: pd.Index) -> pd.DataFrame:
        return beside_given(
            self.outcome.table(items, self._probabilities, self.known), self.outcome.classes, self.given
        )

    def table_of(self, new: NewItems) -> pd.DataFrame:
        p = self._noise.chances(self.labels.smoother.at(new.views, self._targets))
        return self.outcome.table(new.names, p + new.doubt[:, None] * (1 / p.shape[1] - p), Known())

    @cached_property
    def belief(self) -> Belief:
        """Beside so many labels, one more teaches next to nothing about the other rows."""
        risk = np.where(self.known.mask(len(self.given)), 0, information(self._probabilities))
        return Belief.over_items(LowRank(risk, np.zeros((len(risk), 1)), np.eye(1)))

    def adjusted(self, design: Design) -> Design:
        return design

    def forecast(self, proposal: Proposal) -> Forecast:
        gain = (proposal.design.weight * self.belief.covariance.variances())[proposal.items]
        wrong = Prospects.of_chances(1 - self._probabilities.max(axis=1))
        ends = wrong.shifted(RANGE, self._suspicion.covariance)
        error, low, high = (open_means(each, proposal) for each in (wrong.chances, *ends))
        return Forecast(gain, gain, error, "estimate", None, low, high, not len(self.known))

    def sample(self) -> Known:
        """Some of the labels, as if they were true."""
        index = (labelled := np.flatnonzero(self.labels.codes >= 0))[spread_over(len(labelled), SUBSAMPLE)]
        return Known(index, self._targets[index].argmax(axis=1).astype(float), np.zeros(len(index)))

    def warn_of_limits(self) -> None:
        if not len(self.known):
            warn_untested("no true value has tested the given labels yet, so how many are wrong is a rough guess")

    @cached_property
    def _true(self) -> Ints:
        (true := np.full(len(self.given), -1))[self.known.index] = self.known.value
        return true

    @cached_property
    def _targets(self) -> Singles:
        return _one_hot(np.where(self._true < 0, self.given, self._true), len(self.outcome.classes))

    @cached_property
    def _shares(self) -> Singles:
        return self.labels.smoother.left_out(self._targets)

    @cached_property
    def _noise(self) -> LabelNoise:
        lots = np.random.default_rng(self.labels.space.seed).random(len(self.given)) * len(self.given)
        rows = (self._true >= 0) | (lots < _SAMPLE)
        return LabelNoise.of(self._shares[rows], self.given[rows], self._true[rows])

    @cached_property
    def _untested(self) -> Floats:
        return self._noise.chances(self._shares, self.given)

    @cached_property
    def _suspicion(self) -> Prospects:
        """Of each label, put right by the checks so far."""
        tests = self.known.index[self.given[self.known.index] >= 0]
        claimed = Prospects.of_chances(1 - self._untested[np.arange(len(self.given)), self.given])
        return claimed.given(tests, (self._true != self.given)[tests])

    @cached_property
    def _probabilities(self) -> Floats:
        p, rows = self._untested.copy(), np.flatnonzero(self.given >= 0)
        p[rows, self.given[rows]], wrong = 0, self._suspicion.chances[rows]
        p[rows] *= ratio(wrong, p[rows].sum(axis=1))[:, None]
        p[rows, self.given[rows]] = 1 - wrong
        return p


def _one_hot(codes: Ints, classes: int) -> Singles:
    return np.asarray(codes[:, None] == np.arange(classes), np.float32)
