"""Opening netCDF, which holds both gridded readings and posterior draws."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from asknext.io.files import parsing
from asknext.support.errors import AsknextWarning, needs_extra


def is_netcdf(path: Path) -> bool:
    return path.suffix.lower() in (".nc", ".nc3", ".nc4", ".netcdf", ".cdf", ".h5", ".hdf5")


@contextmanager
def opened(path: Path, form: str) -> Iterator[dict[str, Any]]:
    """The file's groups by name, with "" for its root. Variables are read only when they are used."""
    with needs_extra("netcdf", "reading netCDF"):
        import h5netcdf  # noqa: F401
        import xarray

    with parsing(path, form), warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        warnings.simplefilter("always", AsknextWarning)
        if file.read(3) == b"CDF":
            groups = {"/": xarray.open_dataset(path, engine="scipy", decode_times=False, mmap=False)}
        else:
            groups = xarray.open_groups(path, engine="h5netcdf", decode_times=False)
        try:
            yield {name.strip("/"): _dated(group) for name, group in groups.items()}
        finally:
            for group in groups.values():
                group.close()


def _dated(group: Any) -> Any:
    """Times are only labels here, so a calendar that NumPy lacks keeps its numbers."""
    import xarray

    for name in [name for name in group.coords if " since " in str(group[name].attrs.get("units"))]:
        group[name].attrs["axis"] = "T"
        with suppress(ValueError, ImportError, OverflowError):
            group = group.assign_coords({name: xarray.decode_cf(xarray.Dataset({name: group[name].variable}))[name]})
    return group
