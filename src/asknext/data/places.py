"""Where items are."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.data.naming import ITEM_NAMES, find_column, finite_numbers, reject
from asknext.support.arrays import Floats, Mask

LONGITUDES, LATITUDES = ("lon", "longitude", "lng", "long"), ("lat", "latitude")
EARTH_KM = 6371.0088


class Places(NamedTuple):
    """One point to a row, NaN if unknown. Geographic points are longitude and latitude in degrees."""

    points: Floats
    geographic: bool
    axes: tuple[str, ...] = ("x", "y")

    @property
    def located(self) -> Mask:
        return np.asarray(np.isfinite(self.points).all(axis=1))

    @property
    def in_space(self) -> Floats:
        """Geographic points on a sphere in km, since a kernel of straight distances is valid at any range."""
        if not self.geographic:
            return self.points
        lon, lat = np.radians(self.points).T
        return EARTH_KM * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]


def names_of(table: pd.DataFrame) -> pd.Series:
    """A table of items is keyed by a column with a usual name, or else by its index."""
    key = find_column(table.columns, ITEM_NAMES)
    return table.index.to_series(name="item") if key is None else table[key]


def places_of(table: pd.DataFrame | None, items: pd.Index) -> Places | None:
    """The table's coordinates lined up with `items`, if it has any. Numbers in z go with x and y."""
    if table is None:
        return None
    for across, up in ((LONGITUDES, LATITUDES), (["x"], ["y"])):
        if None not in (columns := [find_column(table.columns, across), find_column(table.columns, up)]):
            z = find_column(table.columns, ["z"]) if up is not LATITUDES else None
            if z is not None and (heights := pd.to_numeric(table[z], errors="coerce")).notna().any():
                table, columns = table.assign(**{str(z): heights}), [*columns, z]
            points, names = np.column_stack([finite_numbers(table[name]) for name in columns]), names_of(table)
            reject(names, names.duplicated().to_numpy(), "is listed twice")
            reject(table[columns[1]], (np.abs(points[:, 1]) > 90) & (up is LATITUDES), "is not a latitude")
            rows = pd.Index(names).astype(str).get_indexer(items.astype(str))
            points = np.vstack([points, np.full(len(columns), np.nan)])[rows]
            return Places(points, up is LATITUDES, tuple("xyz"[: len(columns)]))
    return None
