"""Files of readings: wide and long tables, and netCDF."""

from pathlib import Path

import pandas as pd

from asknext.data.classes import blanked
from asknext.data.histories import TIMES, Named, Recording, long_layout, pivoted
from asknext.data.rasters import from_xarray
from asknext.io.files import FileError
from asknext.io.netcdf import is_netcdf, opened
from asknext.io.tables import Table, read_table


def read_history(path: Path, missing: tuple[str, ...], named: Named) -> Recording:
    if is_netcdf(path):
        with opened(path, "netCDF") as groups:
            readings, sites = from_xarray(next((each for each in groups.values() if each.data_vars), groups[""]), named)
        return Recording(blanked(readings, missing), sites)
    if named.mask:
        raise FileError(path, "only a netCDF file has a mask; forbid a table's sites in the table of items")
    table = read_table(path)
    table.distinct_columns()
    with table.blame():
        if layout := long_layout(table.frame, table.numeric_columns, named):
            return pivoted(
                table.frame, layout, lambda names: table.blanking(names, missing).matrix(names), named.quantities
            )
    return Recording(_wide(table, missing))


def holds_readings(path: Path, sites: pd.Index) -> bool:
    """As opposed to one value for each site."""
    if is_netcdf(path):
        return True
    table = read_table(path)
    return bool(table.columns[1:].isin(sites).any()) or (len(table.columns) > 2 and table.find(*TIMES) is not None)


def _wide(table: Table, missing: tuple[str, ...]) -> pd.DataFrame:
    """The first column is the time, whatever it holds."""
    if len(table.columns) < 2:
        raise FileError(table.path, "a sensor table needs a column of times, and then a column for each site")
    time, sites = table.frame.iloc[:, 0], table.columns[1:]
    return pd.DataFrame(table.blanking(sites, missing).matrix(sites), pd.Index(time), sites, copy=False)
