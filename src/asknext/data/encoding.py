"""A table as it is, turned into numbers: mixed scales, categories, dates, gaps and embeddings."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.data.naming import finite_numbers, number_matrix
from asknext.support.arrays import Floats, Ints, ratio

# So many columns of one stem, such as e0, e1, ..., are an embedding, and share one scale.
_EMBEDDING = 48
_MOST_LEVELS = 30
_SAMPLE = 20_000
_DAY = 86_400
_CYCLES = {"time of year": 365.2425 * _DAY, "day of week": 7 * _DAY, "time of day": _DAY}
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?"


class Encoded(NamedTuple):
    """Column j of `points` comes from the source `names[source[j]]`. Each is centred, and has a total variance of 1.

    `left_out` says why each other column could not be used.
    """

    points: np.ndarray
    source: Ints
    names: list[str]
    left_out: dict[Hashable, str]


def encoded(table: pd.DataFrame, embeddings: Mapping[str, np.ndarray]) -> Encoded:
    parts, left_out = {name: _embedded(values) for name, values in embeddings.items()}, {}
    for columns in (groups := embedding_columns(table)):
        parts[f"{columns[0]} to {columns[-1]}"] = _embedded(number_matrix(table[columns]))
    for name, column in table.drop(columns=[name for columns in groups for name in columns]).items():
        found = {label: part for label, part in _parts(column) if part.any()}
        if not found:
            left_out[name] = "constant" if column.nunique() < 2 else "text"
        parts |= found
    parts = {name: part.astype(np.float32, copy=False) for name, part in parts.items() if part.any()}
    source = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts.values()])
    return Encoded(np.hstack([np.empty((len(table), 0), np.float32), *parts.values()]), source, list(parts), left_out)


def embedding_columns(table: pd.DataFrame) -> list[list[Hashable]]:
    groups = defaultdict(list)
    for name, dtype in table.dtypes.items():
        if dtype.kind in "iufb" and re.search(r"\d", str(name)):
            groups[re.sub(r"\d+", "", str(name))].append(name)
    return [columns for columns in groups.values() if len(columns) >= _EMBEDDING]


def _embedded(values: np.ndarray) -> np.ndarray:
    """Its columns keep their proportions, unless a few would drown the rest."""
    values = np.array(values, np.float32 if values.dtype == np.float32 else float)
    present = ~np.isnan(values)
    values -= ratio(np.sum(values, axis=0, where=present, dtype=float), present.sum(axis=0))
    values[~present] = 0
    sds = np.sqrt(np.einsum("ij,ij->j", values, values, dtype=float) / len(values))
    if sds.any() and sds.max() > 10 * np.median(sds[sds > 1e-9 * sds.max()]):
        values *= ratio(sds > 1e-9 * sds.max(), sds)
        sds = np.sign(sds)
    values *= ratio(1, np.sqrt(sds @ sds))
    return values


def _parts(column: pd.Series) -> Iterator[tuple[str, Floats]]:
    name = str(column.name)
    if column.dtype.kind in "iufb":
        yield name, _number(finite_numbers(column))
    elif (seconds := _seconds(column)) is not None:
        yield name, _number(seconds)
        for cycle, length in _CYCLES.items():
            angle = np.round(seconds % length) / length * 2 * np.pi
            if column.dtype.kind != "m" and np.nanmax(seconds) - np.nanmin(seconds) > 2 * length:
                yield f"{name} ({cycle})", _standard(np.c_[np.cos(angle), np.sin(angle)])
    elif isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        yield name, _number(column.cat.codes.where(column.notna()).to_numpy(float))
    else:
        yield name, _category(column)


def _number(x: Floats) -> Floats:
    """A gap is the mean, and a mark of its own."""
    gaps = np.isnan(x)
    if gaps.all():
        return np.zeros((len(x), 1))
    z = _standard(_less_skewed(x)[:, None])
    return _standard(np.c_[z, gaps]) if gaps.any() else z


def _less_skewed(x: Floats) -> Floats:
    """A long tail would put a few rows far from all others, so it is shortened by a logarithm."""
    given = np.sort(x[~np.isnan(x)])
    sample, low = given[:: -(-len(given) // _SAMPLE)] - given[0], given[0]
    if sample.std() < 1e-9 * abs(low) or not sample.any() or _skew(sample) < 1:
        return x
    shifts = sample.mean() * np.array([3, 1, 0.3, 0.1])
    return np.log(x - low + shifts[np.abs(_skew(np.log(sample + shifts[:, None]))).argmin()])


def _skew(x: Floats) -> Floats:
    return np.mean((x - x.mean(axis=-1, keepdims=True)) ** 3, axis=-1) / x.std(axis=-1) ** 3


def _seconds(column: pd.Series) -> Floats | None:
    """Text counts as dates only in the ISO form, in which day and month cannot be confused."""
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(float)
    given = column.dropna()[:1000].astype(str)
    if given.empty or (column.dtype.kind != "M" and not given.str.fullmatch(_ISO_DATE).all()):
        return None
    times = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float) if times.notna().any() else None


def _category(column: pd.Series) -> Floats:
    """The commonest levels that occur twice, and a gap is one. Where most cells are unique it is text, and unused."""
    codes = pd.factorize(column.astype(str).where(column.notna()), sort=True, use_na_sentinel=False)[0]
    counts = np.bincount(codes)
    levels = np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(counts > 1))]
    is_text = column.nunique() > max(10, column.count() / 2)
    return _standard((codes[:, None] == levels[: 0 if is_text else None]).astype(np.float32))


def _standard(values: np.ndarray) -> Floats:
    present = ~np.isnan(values)
    size = np.max(np.abs(values), where=present, initial=0)
    centred = np.where(present, values - ratio(np.nansum(values, axis=0, dtype=float), present.sum(axis=0)), 0)
    sd = np.sqrt(np.sum(centred**2) / len(values))
    return centred * ratio(sd > 1e-12 * size, sd)
