"""A table of features: what names its rows, and which of its columns are features, places or embeddings."""

import re
from collections.abc import Callable, Hashable, Iterable
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pandas.api.types import infer_dtype, is_list_like

from asknext.data.classes import blanked
from asknext.data.identifiers import counts_rows, is_identifier
from asknext.data.items import Items
from asknext.data.keys import Named, Naming, named
from asknext.data.naming import ITEM_NAMES, find_column, number_matrix, plain, reject, require_columns, unique_names
from asknext.data.places import LATITUDES, LONGITUDES, Places
from asknext.support.arrays import unmasked
from asknext.support.errors import InputError, listing, warn

_SPARSE_COLUMNS = 256
_CONDENSED = "the matrix"
MOSTLY_DISTINCT = 0.8

Wanted = Callable[[Hashable], bool] | None
"""Whether the user has named a column, or None if every column is on offer. No other column may cause an error."""


def wanted_by(columns: Any, coordinates: Any, formula: str | None) -> Wanted:
    if formula is not None:
        return lambda name: bool(re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", formula))
    names = {plain(name) for name in (*_listed(columns), *_listed(coordinates))}
    return None if columns is None else lambda name: plain(name) in names


class FeatureTable(NamedTuple):
    """`plain` has the columns whose cells are single values, and `embeddings` those whose cells are lists."""

    items: pd.Index
    plain: pd.DataFrame
    embeddings: dict[str, np.ndarray]
    copies: int = 1
    naming: Naming | None = None

    @classmethod
    def of(cls, table: Any, missing: tuple[object, ...], seed: int, wanted: Wanted) -> Self:
        if sp.issparse(table):
            table = condensed(sp.csr_array(table, dtype=float), seed)
            return cls(pd.RangeIndex(len(table)), pd.DataFrame(index=range(len(table))), {_CONDENSED: table})
        frame, naming = table if isinstance(table, Named) else _named(table, wanted)
        if len(frame) < 2:
            raise InputError("a table of features needs at least two rows")
        frame, items = frame.copy(deep=False), pd.RangeIndex(len(frame)) if naming is None else naming.names
        lists = [name for name, cells in frame.items() if cells.dtype == object and cells.map(is_list_like).any()]
        embeddings = {str(name): stacked(frame[name]) for name in lists if wanted is None or wanted(name)}
        for name in frame.columns[frame.dtypes == "object"]:
            if name in lists and str(name) not in embeddings:
                frame[name] = frame[name].map(_glimpse)
            elif infer_dtype(frame[name]) in ("decimal", "floating", "integer", "mixed-integer-float"):
                frame[name] = pd.to_numeric(frame[name])
        frame = frame.drop(columns=[name for name in lists if str(name) in embeddings])
        return cls(items, blanked(frame, missing), embeddings, naming=naming)

    def named(self, names: Any) -> list[Hashable]:
        """The columns that the user means."""
        return require_columns([*self.plain, *self.embeddings], _listed(names))

    def only(self, names: Iterable[Hashable]) -> Self:
        kept = set(names)
        embeddings = {name: values for name, values in self.embeddings.items() if name in kept}
        return self._replace(plain=self.plain.loc[:, self.plain.columns.isin(kept)], embeddings=embeddings)

    def unsuited(self) -> dict[Hashable, str]:
        """Columns that are no features unless the user says so, and why."""
        found, several = {}, self.plain.shape[1] + len(self.embeddings) > 1
        for name, cells in self.plain.items():
            if plain(name) in ("value", "truth"):
                found[name] = "true values"
                warn(f"column {str(name)!r} looks like the true values, so it is no feature; give those as known")
            elif is_identifier(cells, MOSTLY_DISTINCT) or (several and counts_rows(cells)):
                found[name] = "identifier"
        return found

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

    def catalogue(self, hidden: Iterable[Hashable]) -> Items:
        shown = self.plain.drop(columns=list(hidden))
        # The matrix that stands in for a sparse one depends on all its rows.
        stable = {name: each for name, each in self.embeddings.items() if name != _CONDENSED}
        ends = {f"{name} {n}": np.tile(each[:, n], self.copies) for name, each in stable.items() for n in (0, -1)}
        items = Items(self.items, copies=self.copies, naming=self.naming).known_by(self.plain.assign(**ends))
        return items.described_by(shown, np.arange(len(self.items)))

    def replicated(self, times: int) -> Self:
        """Each row, and then its copies as `name #2` and so on."""
        if not (isinstance(times, int | np.integer) and times >= 1):
            raise InputError(f"replicates must be a whole number of 1 or more, not {times!r}")
        copies = [f"{name} #{number}" for number in range(2, times + 1) for name in self.items]
        if not copies:
            return self
        items = unique_names([*self.items, *copies], times * len(self.items)).rename(self.items.name)
        return self._replace(items=items, plain=pd.concat([self.plain] * times), copies=times)


def _glimpse(cell: Any) -> Any:
    """The start of a list, as text for a sheet."""
    return ", ".join(map(str, islice(cell, 10))) if is_list_like(cell) else cell


def _listed(names: Any) -> list[Any]:
    return [] if names is None else list(names) if is_list_like(names) else [names]


def _named(table: Any, wanted: Wanted) -> tuple[pd.DataFrame, Naming | None]:
    if not isinstance(table, pd.DataFrame | pd.Series):
        table = unmasked(table)
        if table.ndim not in (1, 2) or table.dtype.kind not in "iufb":
            raise InputError("the features must be a DataFrame, a sparse matrix, or an array of numbers with two axes")
    frame = pd.DataFrame(table, copy=False)
    if frame.columns.nlevels > 1:
        raise InputError("the columns have several levels; give each one name")
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {str(frame.columns[frame.columns.duplicated()][0])!r}")
    if isinstance(table, np.ndarray):
        return frame, None
    return named(frame, wanted=wanted, strict=["item"], formerly=["item", "id", *ITEM_NAMES])


def named_features(features: Any) -> tuple[pd.DataFrame, Items]:
    """Of a model that takes every column of numbers."""
    if not isinstance(features, Named | pd.DataFrame):
        return (frame := as_frame(features)), Items(pd.RangeIndex(len(frame)))
    frame, naming = features if isinstance(features, Named) else named(features)
    return frame, Items(naming.names, naming=naming)


def stacked(cells: pd.Series) -> np.ndarray:
    """A blank cell is a row of gaps."""
    given = cells.notna().to_numpy()
    sizes = cells[given].map(np.size).to_numpy()
    lengths = cells[given].map(lambda cell: f"a list of {np.size(cell)}")
    reject(lengths, sizes != sizes[0], f"is not {sizes[0]} long; name the columns to use")
    values = np.full((len(cells), sizes[0]), np.nan, np.float32)
    try:
        values[given] = np.stack(cells[given].to_list())
    except (TypeError, ValueError):
        raise InputError(
            f"column {str(cells.name)!r} holds lists, but not of numbers; name the columns to use"
        ) from None
    reject(cells.map(lambda _: "a list"), np.isinf(values).sum(axis=1) > 0, "holds a number that is not finite")
    return values


def condensed(matrix: sp.csr_array, seed: int) -> np.ndarray:
    """A wide matrix is turned to its leading directions, by two steps of a randomised range finder."""
    if not np.isfinite(matrix.data).all():
        raise InputError("the matrix holds a gap, or a number that is not finite")
    if matrix.shape[1] <= _SPARSE_COLUMNS:
        return matrix.toarray()
    rng = np.random.default_rng(seed)
    sketch = matrix @ rng.standard_normal((matrix.shape[1], _SPARSE_COLUMNS))
    for _ in range(2):
        sketch = matrix @ np.linalg.qr(matrix.T @ sketch)[0]
    # A rotation changes no distance, and keeps the leading direction from passing for a column in other units.
    return np.asarray(sketch @ np.linalg.qr(rng.standard_normal((sketch.shape[1],) * 2))[0])


def as_frame(features: Any) -> pd.DataFrame:
    """A DataFrame as it is, or one of an array, a masked array or a sparse matrix."""
    if isinstance(features, pd.DataFrame):
        return features
    values = condensed(sp.csr_array(features, dtype=float), 0) if sp.issparse(features) else unmasked(features)
    try:
        return pd.DataFrame(np.asarray(values, float) if values.dtype.names is None else values)
    except (TypeError, ValueError):
        raise InputError("the features must be a DataFrame, a sparse matrix, or an array of numbers") from None
