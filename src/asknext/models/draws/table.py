"""Posterior draws in their many containers, as one table."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from asknext.data.naming import find_column, number_matrix, plain, unique_names
from asknext.support.arrays import Floats, Ints
from asknext.support.errors import InputError

_BOOKKEEPING = ("chain", "draw", "iteration", "")


class DrawTable(NamedTuple):
    """`shapes` gives each variable's shape, if the draws came as named arrays."""

    names: pd.Index
    values: Floats
    chain: Ints
    shapes: dict[str, tuple[int, ...]] | None = None


def as_draw_table(draws: Any, by_chain: bool) -> DrawTable:
    if hasattr(draws, "posterior") and not isinstance(draws, pd.DataFrame):
        draws = draws.posterior
    if hasattr(draws, "data_vars"):
        if not {"chain", "draw"} <= set(draws.dims):
            raise InputError("there is no posterior with the dimensions chain and draw")
        arrays = {
            name: draws[name].transpose("chain", "draw", ...) for name in draws.data_vars if "draw" in draws[name].dims
        }
        return _from_arrays(
            arrays, True, {name: [each[dim].values for dim in each.dims[2:]] for name, each in arrays.items()}
        )
    if isinstance(draws, Mapping):
        return _from_arrays(draws, by_chain, {})
    if not isinstance(draws, pd.DataFrame):
        values = np.asarray(draws, float)
        if values.ndim not in (2, 3):
            raise InputError("an array of draws must have the shape (draws, parameters) or (chains, draws, parameters)")
        rows = values.reshape(-1, values.shape[-1])
        return DrawTable(pd.RangeIndex(rows.shape[1]), rows, np.arange(len(rows)) // max(1, values.shape[-2]))
    chain = find_column(draws.columns, ["chain"])
    kept = [name for name in draws.columns if not str(name).endswith("__") and plain(name) not in _BOOKKEEPING]
    chains = np.zeros(len(draws), int) if chain is None else pd.factorize(draws[chain], use_na_sentinel=False)[0]
    values = number_matrix(draws[kept])
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise InputError(f"the draw of {str(kept[column])!r} is missing", row=draws.index[row])
    return DrawTable(unique_names(kept, len(kept)), values, chains)


def _from_arrays(arrays: Mapping[str, Any], by_chain: bool, labels: Mapping[str, list[Any]]) -> DrawTable:
    values = {
        name: np.asarray(array, float) if by_chain else np.asarray(array, float)[None] for name, array in arrays.items()
    }
    if len(leading := {array.shape[:2] for array in values.values()}) != 1 or min(map(len, leading)) < 2:
        raise InputError("every variable needs the same number of chains and draws")
    (chains, length), names = leading.pop(), []
    for name, array in values.items():
        cells = product(*labels.get(name, map(range, array.shape[2:])))
        names += [f"{name}[{', '.join(map(str, cell))}]" if cell else name for cell in cells]
    table = np.hstack([array.reshape(chains * length, -1) for array in values.values()])
    shapes = {name: array.shape[2:] for name, array in values.items()}
    return DrawTable(unique_names(names, len(names)), table, np.repeat(np.arange(chains), length), shapes)
