"""Time by site tables."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from asknext.io.files import FileError
from asknext.io.tables import Table, read_table


def read_history(path: Path, missing: tuple[str, ...] = ()) -> Table:
    """A table of floats. The first column is the time, whatever it holds, and becomes the index."""
    table = read_table(path)
    table.distinct_columns()
    if len(table.columns) < 2:
        raise FileError(path, "a sensor table needs a column of times, and then a column for each site")
    time, sites = table.frame.iloc[:, 0], table.columns[1:]
    return replace(
        table,
        frame=pd.DataFrame(table.blanking(sites, missing).matrix(sites), pd.Index(time), sites, copy=False),
        place=lambda row: f"time {row}",
    )
