"""New rows in a Dask frame, whose estimates are a Dask frame too."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import pandas as pd

from asknext.data.features import FeatureTable, wanted_by
from asknext.data.keys import Named, Naming
from asknext.data.structures import flattened_records
from asknext.models.features.later import RowPredictor
from asknext.support.errors import AsknextWarning, InputError, held_warnings, warn
from asknext.support.remarks import held_remarks

_FIRST_ROWS = 2000


def lazily(predictor: RowPredictor, frame: Any) -> Any:
    """The first rows are read now. They show a missing column at once, and settle what names the rows."""
    from dask import delayed

    heads = (each.head(_FIRST_ROWS).compute() for each in frame.to_delayed())
    if (head := next(filter(len, heads), None)) is None:
        raise InputError("there are no new rows")
    # Each partition may count its own rows, as those of `read_csv` do.
    unique = head if head.index.is_unique else head.reset_index(drop=True)
    naming = FeatureTable.of(unique, predictor.missing, wanted_by(predictor.needed)).naming
    key = naming.key if naming and naming.key in naming.columns else None
    # This also finishes the fit, which each worker would otherwise do for itself.
    with held_remarks():
        blank = predictor.table(_named(head, key))[:0]
    # As one node of the graph, the model reaches each worker once.
    shared = delayed(predictor, pure=False, traverse=False)
    found = frame.map_partitions(_estimates, shared, key, blank, meta=blank, align_dataframes=False)
    return found if key is None else found.clear_divisions()


def _named(partition: pd.DataFrame, key: Hashable | None) -> Named:
    frame = flattened_records(partition, fully=True).reset_index(drop=True)
    return Named(frame, Naming(partition.index if key is None else pd.Index(frame[key])))


def _estimates(partition: pd.DataFrame, predictor: RowPredictor, key: Hashable | None, blank: pd.DataFrame) -> Any:
    with held_warnings() as held:
        table = predictor.table(_named(partition, key)) if len(partition) else blank
    for message in held:
        _warn_the_client(message)
    return table


def _warn_the_client(message: str) -> None:
    """Outside a worker there is none, and the warning is given here."""
    with suppress(ImportError, ValueError):
        import distributed

        distributed.get_worker()
        return distributed.warn(message, AsknextWarning)
    return warn(message)
