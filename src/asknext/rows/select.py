"""`select_rows`, which joins the pool's methods to the readers of files."""

from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from itertools import accumulate, compress
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from asknext.data.features import as_frame
from asknext.data.identifiers import warn_of_identifiers
from asknext.inference.mixture.fitting import listed
from asknext.io.pools import Chunk, Part, feature_columns, file_parts, frame_part
from asknext.rows.selection import RowSelection, RowSettings, choose_rows
from asknext.rows.source import Pool
from asknext.support.arrays import Seed, fixed_seed
from asknext.support.errors import InputError, about, listing, note
from asknext.support.tasks import holder_of, in_order_delayed, is_dask_frame


def select_rows(
    pool: Any,
    k: int,
    *,
    criterion: str = "herding",
    columns: Sequence[Hashable] | None = None,
    components: int | Sequence[int] | None = None,
    covariance: str | None = None,
    pilot: int | None = None,
    batch: int | None = None,
    stop_entropy: float | None = None,
    sweeps: int | None = None,
    modes: int | None = None,
    client: Any = None,
    rng: Seed = 0,
) -> RowSelection:
    """Choose the k rows of a table that teach a Gaussian mixture the most.

    Parameters
    ----------
    pool
        A pandas or Dask DataFrame, an array, or the paths of CSV or Parquet files or of folders of them.
        Files are streamed.
    k
        How many rows to choose.
    criterion
        "herding" gives rows that stand for the pool. With fewer rows than the mixture has parameters it gives way to
        "covering", which spreads them over the pool. "disagreement" (eq. 2.5), "batch-disagreement" (eq. 2.6) and
        "entropy-fall" run Davidson's closed loop, and give rows that tell explanations apart. "random" is a sample.
    columns
        The columns to model. By default those of numbers or vectors. The others are carried through.
    components, covariance
        The numbers of classes to try, and "diagonal" or "full". By default the message length chooses.
    pilot, batch, stop_entropy, sweeps, modes
        For the closed loop: the random rows to start from (three quarters of k, up to 900), the rows of each round
        (50), an entropy at which to stop (0.001), and for each number of classes the Gibbs sweeps (10,000) and the
        most modes kept (2).
    client
        A Dask client, whose workers take one file, or one partition of a Dask frame, in each task. The rows
        are the same without it.
    """
    if not isinstance(k, Integral) or k < 0:
        raise InputError(f"k must be a whole number of 0 or more, not {k!r}")
    settings = RowSettings(criterion, listed(components), covariance, pilot, batch, stop_entropy, sweeps, modes)
    given = pool if isinstance(pool, list | tuple) else [pool]
    paths = [Path(each) for each in given if isinstance(each, str | PathLike)]
    client = client or holder_of(pool)
    parts, starts = (file_parts(paths), None) if paths else _parts_in_memory(pool, client)
    with about(paths[0]) if len(paths) == 1 else nullcontext():
        if starts is None:
            first = _first_chunk(*parts)
        else:
            first = next(in_order_delayed(client, _first_chunk, [(parts[0],)])) if parts else None
        if first is None:
            raise InputError("the pool has no rows")
        used = feature_columns(first, columns)
        if carried := [name for name in first.frame.columns if name not in used]:
            note(f"the columns {listing(carried, 6)} are carried along, and play no part in the choice")
        if not columns and (numbers := [name for name, length in used.items() if not length]):
            warn_of_identifiers(pd.DataFrame(first.matrix(numbers), columns=numbers), "name the columns to use")
        return choose_rows(Pool(parts, used, client, starts), k, settings, fixed_seed(rng))


def _first_chunk(*parts: Part) -> Chunk | None:
    return next((chunk for part in parts for chunk in part() if len(chunk.frame)), None)


def _parts_in_memory(pool: Any, client: Any) -> tuple[list[Part], list[int] | None]:
    """A Dask frame's partitions are counted first, so that its rows are drawn as those of the whole frame would be."""
    if not is_dask_frame(pool):
        return [frame_part(as_frame(pool))], None
    from dask import delayed

    partitions = pool.to_delayed()
    sizes = list(in_order_delayed(client, len, zip(partitions)))
    parts = [delayed(frame_part)(each) for each in compress(partitions, sizes)]
    return parts, [0, *accumulate(filter(None, sizes))][:-1]
