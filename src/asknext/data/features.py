"""A table of features: what names its rows, and which of its columns are features, places or embeddings."""

from collections.abc import Callable, Hashable, Iterable
from numbers import Number
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pandas.api.types import is_list_like

from asknext.data.classes import blanked
from asknext.data.columns import Role, roles_of
from asknext.data.items import Items
from asknext.data.keys import Named, Naming, named
from asknext.data.naming import (
    ITEM_NAMES,
    find_column,
    finite_numbers,
    number_matrix,
    plain,
    reject,
    require_columns,
    unique_names,
)
from asknext.data.places import LATITUDES, LONGITUDES, Places
from asknext.data.structures import first_list, flattened_records
from asknext.data.vectors import embedding_columns, leading_axes, vectors_in
from asknext.support.arrays import unmasked
from asknext.support.errors import InputError, listing, warn
from asknext.support.limits import require_at_most

SPARSE, TEXTS = "the matrix", "text"
_USED = Role.FEATURE, Role.TEXT, Role.PREDICTION, Role.BOOKKEEPING, Role.SHOWN
_FEW_LEVELS, _MOST_RUNS = 12, 1_000_000

Wanted = Callable[[Hashable], bool] | None
"""Whether the user has named a column, or None if every column is on offer. No other column may cause an error."""


def wanted_by(columns: Any, *more: Any) -> Wanted:
    names = {plain(name) for each in (columns, *more) for name in _listed(each)}
    return None if columns is None else lambda name: plain(name) in names


class FeatureTable(NamedTuple):
    """`plain` has the columns whose cells are single values, and `embeddings` those with lists, or a sparse matrix."""

    items: pd.Index
    plain: pd.DataFrame
    embeddings: dict[str, Any]
    copies: int = 1
    naming: Naming | None = None

    @classmethod
    def of(cls, table: Any, missing: tuple[object, ...], wanted: Wanted) -> Self:
        if sp.issparse(table):
            items = pd.RangeIndex(table.shape[0])
            return cls(items, pd.DataFrame(index=items), {SPARSE: sp.csr_array(table, dtype=float)})
        frame, naming = table if isinstance(table, Named) else _named(table, wanted)
        frame, items = frame.copy(deep=False), pd.RangeIndex(len(frame)) if naming is None else naming.names
        frame, embeddings = blanked(frame, missing), {}
        for name in [
            name for name, dtype in frame.dtypes.items() if dtype.kind == "O" and (not wanted or wanted(name))
        ]:
            if (vectors := vectors_in(frame[name])) is not None:
                embeddings[str(frame.pop(name).name)] = vectors
            elif frame[name].dtype == object and first_list(frame[name]) is None:
                frame[name] = _numbers_or_grades(frame[name])
        return cls(items, frame, embeddings, naming=naming)

    def pooled(self) -> Self:
        if len(self.items) < 2:
            raise InputError("a table of features needs at least two rows")
        return self

    @property
    def columns(self) -> list[Hashable]:
        return [*self.plain, *self.embeddings]

    def named(self, names: Any) -> list[Hashable]:
        """The columns that the user means."""
        return require_columns(self.columns, _listed(names))

    def only(self, names: Iterable[Hashable]) -> Self:
        kept = set(names)
        embeddings = {name: values for name, values in self.embeddings.items() if name in kept}
        return self._replace(plain=self.plain.loc[:, self.plain.columns.isin(kept)], embeddings=embeddings)

    def unused(self, columns: Any) -> dict[Hashable, str]:
        """The columns that are no features, and why."""
        if columns is not None:
            kept = self.named(columns)
            return {name: "not named" for name in self.columns if name not in kept}
        roles = roles_of(self.plain.assign(**dict.fromkeys(self.embeddings, 0.5)))
        found = {name: role for name, role in roles.items() if role not in _USED}
        for name in (name for name, role in found.items() if role in (Role.TRUTH, Role.GIVEN)):
            warn(f"column {str(name)!r} looks like the true values, so it is no feature; give those as known")
        return {name: role.value for name, role in found.items()}

    def places(self, coordinates: Any) -> tuple[Places, list[Hashable]] | None:
        """Unasked, only longitude and latitude count, since x and y often mean something else."""
        sphere = [find_column(self.plain.columns, names) for names in (LONGITUDES, LATITUDES)]
        names = sphere if coordinates is None else self.named(coordinates)
        if None in names or not names:
            return None
        if len(names) > 3 or not set(names) <= set(self.plain):
            raise InputError(f"the coordinates must be one to three columns of numbers, not {listing(names)}")
        if set(sphere) < set(names):
            raise InputError("degrees share no unit with a third coordinate; leave it out, and it is a covariate")
        names = sphere if (geographic := set(names) == set(sphere)) else names
        points = number_matrix(self.plain[names])
        valid = ~np.isnan(points) & ((np.abs(points) <= [360, 90]) if geographic else True)
        if coordinates is None and not valid.all():
            warn(f"{listing(names)} have gaps or are not degrees, so they are plain features and not coordinates")
            return None
        for name, column in zip(names, valid.T, strict=True):
            reject(self.plain[name], ~column, "is not a coordinate" + " in degrees" * geographic)
        return Places(points, geographic, tuple(map(str, names))), names

    def catalogue(self) -> Items:
        shown = self.plain.drop(columns=[name for group in embedding_columns(self.plain) for name in group])
        stable = {name: each for name, each in self.embeddings.items() if name != SPARSE}
        ends = {f"{name} {n}": np.tile(each[:, n], self.copies) for name, each in stable.items() for n in (0, -1)}
        items = Items(self.items, copies=self.copies, naming=self.naming).known_by(self.plain.assign(**ends))
        return items.described_by(shown, np.arange(len(self.items)))

    def replicated(self, times: int) -> Self:
        """Each row, and then its copies as `name #2` and so on."""
        if not (isinstance(times, int | np.integer) and times >= 1):
            raise InputError(f"replicates must be a whole number of 1 or more, not {times!r}")
        require_at_most(times * len(self.items) * (times > 1), _MOST_RUNS, "runs, with these replicates,")
        copies = [f"{name} #{number}" for number in range(2, times + 1) for name in self.items]
        if not copies:
            return self
        items = unique_names([*self.items, *copies], times * len(self.items)).rename(self.items.name)
        return self._replace(items=items, plain=pd.concat([self.plain] * times), copies=times)


def _numbers_or_grades(cells: pd.Series) -> pd.Series:
    """A few numbers and words, such as 1, 2 and 3+, are categories. Among many numbers a word is a mistake."""
    given = cells.dropna()
    if (words := given[[not isinstance(cell, Number) for cell in given]]).size >= given.size / 2:
        return cells
    if words.empty or given.nunique() > min(_FEW_LEVELS, len(cells) / 2):
        return pd.Series(finite_numbers(cells), cells.index)
    warn(f"column {str(cells.name)!r} holds {words.iloc[0]!r} among its numbers, so they are all taken as categories")
    return cells.map(lambda cell: f"{cell:g}" if isinstance(cell, Number) else cell, "ignore")


def is_texts(table: Any) -> bool:
    """Whether it is one bare column, with some text in it."""
    flat = isinstance(table, list | tuple) or (isinstance(table, np.ndarray | pd.Series) and table.ndim == 1)
    return flat and any(isinstance(each, str) for each in table)


def _listed(names: Any) -> list[Any]:
    return [] if names is None else list(names) if is_list_like(names) else [names]


def _named(table: Any, wanted: Wanted) -> tuple[pd.DataFrame, Naming | None]:
    if is_texts(table) and getattr(table, "name", None) is None:
        table = pd.Series(table, name=TEXTS, dtype=object)
    if not isinstance(table, pd.DataFrame | pd.Series):
        table = unmasked(table)
        if table.ndim not in (1, 2) or table.dtype.kind not in "iufb":
            raise InputError("the features must be a DataFrame, a sparse matrix, or an array of numbers with two axes")
    frame = pd.DataFrame(table, copy=False)
    if frame.columns.nlevels > 1:
        raise InputError("the columns have several levels; give each one name")
    if isinstance(table, np.ndarray):
        return frame, None
    return named(
        flattened_records(frame, fully=True), wanted=wanted, strict=["item"], formerly=["item", "id", *ITEM_NAMES]
    )


def as_frame(features: Any) -> pd.DataFrame:
    """A DataFrame as it is, or one of an array, a masked array or a sparse matrix."""
    if isinstance(features, pd.DataFrame):
        return features
    if sp.issparse(features):
        features = (matrix := sp.csr_array(features, dtype=float)) @ leading_axes(matrix, 0)
    values = unmasked(features)
    try:
        return pd.DataFrame(np.asarray(values, float) if values.dtype.names is None else values)
    except (TypeError, ValueError):
        raise InputError("the features must be a DataFrame, a sparse matrix, or an array of numbers") from None
