"""A column, or a worker, that holds the answers so far. A model would learn to copy it where it has nothing to say."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from asknext.data.classes import class_key
from asknext.data.naming import plain
from asknext.problem.known import Known
from asknext.support.arrays import Ints, Mask, spread_over
from asknext.support.errors import InputError

SAMPLE, LUCK = 500, 0.01
_NEARLY_ALL = 0.9
_UNLABELLED = ("", "na", "nan", "none", "null", "unknown", "unlabeled", "unlabelled", "todo", "tbd", "nat")


def answer_columns(
    table: pd.DataFrame, among: Collection[Hashable], values: pd.Series, *, judges: bool = False
) -> list[Hashable]:
    """Of a `table` that is indexed by position, as the known `values` are.

    Such a column is filled where values are known, and hardly elsewhere. However its cells are spelt, it then says
    nothing of the other rows. One that runs ahead of the known values shows itself by copying them.
    A sample may take all that one of the `judges` flags, so for them a filler that stands for a class proves nothing.
    """
    rest = table.index[~table.index.isin(values.index)]
    if not (len(values) and len(rest)):
        return []
    some, found = values.iloc[spread_over(len(values), SAMPLE)], []
    rows = table.reindex(np.r_[some.index, rest[spread_over(len(rest), SAMPLE)]], columns=list(among))
    answers = set(truth := keys_of_cells(some))
    for name, cells in zip(among, rows.to_numpy(object).T, strict=True):
        if isinstance(cells[0], list | dict | np.ndarray):
            continue
        codes, distinct = pd.factorize(cells if table[name].dtype != object else pd.array(cells, "string"))
        known, other = np.split(codes % (len(distinct) + 1), [len(some)])
        if (counts := np.bincount(other, minlength=len(distinct) + 1)).max() < 0.05 * len(other):
            continue
        keys = np.append(keys_of_cells(distinct), "")
        blank = np.array([is_blank(key) and key not in answers for key in keys])
        filler = blank | (np.arange(len(keys)) == (top := counts.argmax()))
        if not (filled := ~filler[known]).any():
            continue
        only_known = filler[other].mean() > 0.98 and _is_only_at(table[name], set(keys[filler]), values.index)
        held, told, filled_in = keys[known[filled]], truth[filled], truth[filler[known] & ~blank[known]]
        copied = set(told)
        if only_known and (filler == blank).all():
            leaks = True
        elif np.mean([each not in copied for each in filled_in] or 0) > 0.5:
            leaks = only_known and not judges and (_copies(held, told) or _copies(keys[known], truth))
        else:
            # Picks favour rare levels, so a plain column's commonest one is scarce among them too.
            is_level = keys[top] in answers or (len(filled_in) > 0 and filler[other].mean() < _NEARLY_ALL)
            enriched = bdtrc(filled.sum() - 1, len(known), np.mean(~filler[other])) < LUCK
            leaks = enriched and not is_level and _copies(held, told)
        found += [name] * bool(leaks)
    return found


def refuse_expert_among(workers: pd.Index, worker: Ints, item: Ints, said: np.ndarray, known: Known, size: int) -> None:
    """No real worker can foresee a draw. One who gave its true values would make the crowd look flawless on it."""
    truth = np.full(size, np.nan)
    truth[known.index] = known.value
    drawn = np.isin(item, known.index[known.sampled])
    answers, at_known, hits, misses = (
        np.bincount(worker, each, len(workers))
        for each in (None, ~np.isnan(truth[item]), drawn & (said == truth[item]), drawn & (said != truth[item]))
    )
    unlikely = hits * np.log(max(len(known), 1) / size) < 3 * np.log(LUCK)
    if (copied := unlikely & (at_known >= _NEARLY_ALL * answers) & (hits >= _NEARLY_ALL * (hits + misses))).any():
        raise InputError(f"worker {str(workers[copied.argmax()])!r} holds the true values so far; leave it out")


def keys_of_cells(cells: Collection[object]) -> np.ndarray:
    return np.array([cell if isinstance(cell, float) else class_key(cell) for cell in cells], object)


def agreement(keys: np.ndarray, truth: np.ndarray) -> Mask:
    """Numbers may have been rounded."""

    def agree(key: Any, value: Any) -> bool:
        numbers = isinstance(key, float) and isinstance(value, float)
        return bool(abs(key - value) <= 5e-3 * abs(value) or 0 != key == round(value, 1) if numbers else key == value)

    return np.array(list(map(agree, keys, truth)), bool)


def is_blank(key: object) -> bool:
    return plain(key) in _UNLABELLED if isinstance(key, str) else key == -1


def _is_only_at(cells: pd.Series, fillers: set[object], index: pd.Index) -> bool:
    """The sample may have missed the few other rows that a sparse column fills."""
    codes, distinct = pd.factorize(cells.astype("string") if cells.dtype == object else cells)
    filled = np.array([*(key not in fillers for key in keys_of_cells(distinct)), False])[codes]
    return bool(cells.index[filled].isin(index).mean() >= _NEARLY_ALL)


def _copies(keys: np.ndarray, truth: np.ndarray) -> bool:
    """Whether the cells are the values, the classes under other names, or the numbers in other units."""
    if agreement(keys, truth).mean() >= _NEARLY_ALL:
        return True
    pairs = pd.DataFrame({"cell": keys, "truth": truth}).infer_objects()
    if (levels := pairs.nunique().min()) < 2:
        return False
    if levels > 5 and pairs.select_dtypes("number").shape[1] == 2:
        return bool(pairs.rank().corr().iloc[0, 1] > 0.98)
    counts = pairs.value_counts(sort=False)
    matched = min(counts.groupby(level=side, sort=False).max().sum() for side in (0, 1))
    return len(pairs) > 2 * pairs.nunique().max() and matched >= _NEARLY_ALL * len(pairs)
