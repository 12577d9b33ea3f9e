"""What a sensors model holds, from a history or from a map."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from asknext.covariance.validation import require_semidefinite
from asknext.data.items import Items
from asknext.data.naming import number_matrix, plain, require_frame, unique_names
from asknext.data.places import Places, names_of, places_of
from asknext.engine.greedy import typical_picks
from asknext.inference.empirical import Empirical
from asknext.inference.gaussian_process.places import KERNELS, Correlation
from asknext.inference.spectrum import Spectrum
from asknext.models.sensors import cleaning
from asknext.models.sensors.channels import Channels, as_recording
from asknext.models.sensors.extension import kriged
from asknext.models.sensors.filling import completed
from asknext.models.sensors.intake import Intake
from asknext.models.sensors.kernel import DENSE, KernelField
from asknext.models.sensors.scales import HistoryScales, KernelScales
from asknext.models.sensors.sources import FilledHistory
from asknext.problem.measurements import require_squarable
from asknext.support.arrays import Floats, Ints, Mask, Seed, fixed_seed
from asknext.support.errors import InputError, MatrixError, counted, listing, warn

_FOLDS, _FEWEST_ROWS = 5, 5
_COORDINATES = "the columns x and y, or lon and lat"
_HEIGHTS = ("z", "depth", "height", "elevation", "altitude")


class SensorPrior(NamedTuple):
    """`blank` lists the items of which nothing is known."""

    source: FilledHistory | KernelField
    scales: HistoryScales | KernelScales
    intake: Intake
    blank: Ints
    places: Places | None
    quantities: pd.Index
    cleaned: pd.DataFrame


def of_history(
    history: Any,
    sites: pd.DataFrame | None,
    missing: tuple[object, ...],
    log: bool,
    clean: bool,
    rng: np.random.Generator,
) -> tuple[Items, SensorPrior]:
    readings, own, flagged = as_recording(history, missing, clean=clean)
    if sites is not None:
        require_frame(sites, "the sites", _COORDINATES)
    (names, site, quantity, quantities), rows = Channels.of(readings.columns), number_matrix(readings)
    intake, cells = Intake.of_history(rows, names, quantity, log, clean)
    if flagged is not None:
        cells = pd.concat([cells, cleaning.flagged(number_matrix(flagged), names)])
    cleaned = _listed(cells, readings.index, names)
    blank, rows = np.isnan(np.fmax.reduce(rows, initial=np.nan)), _timed(rows)
    if several := len(quantities) > 1:
        # A station need not measure every quantity.
        new, old = names[:0], ~blank | ~site.isin(site[~blank])
    else:
        old = ~names.isin(new := _new_sites(names, blank, sites))
    if not old.all():
        names, site, blank, rows = names[old], site[old], blank[old], rows[:, old]
    if blank.any():
        warn(
            f"there are no readings for {listing(names[blank], 4)}: taken as typical, left out of the error, and "
            "not picked"
        )

    items = Items(names.append(new) if len(new) else names, families=site if several else None)
    places = _placed(items, sites, own)
    if len(new) and places:
        warn(f"there is no history for {listing(new, 3)}, so their part of every figure is inferred from nearby sites")
    if not len(new):
        items = items.known_by_matrix(*number_matrix(readings.iloc[:3, old]))
    if own is not None:
        facts = own.set_index("site").reindex(site if several else items.names)
        items = items.described_by(facts, np.arange(len(facts)))
    source = _filled(rows, extended := places if len(new) else None, rng)
    refit = partial(_filled, places=extended, rng=fixed_seed(rng))
    scales = HistoryScales(source, np.r_[quantity[old], np.zeros(len(new), int)], refit)
    intake = intake.taking(np.r_[np.flatnonzero(old), np.full(len(new), -1)])
    return items, SensorPrior(source, scales, intake, np.flatnonzero(blank), places, quantities, cleaned)


def _filled(rows: Floats, places: Places | None, rng: Seed) -> FilledHistory:
    """Overwrites `rows`. The `places` are given if there are more sites than they have."""
    observed, rows = ~np.isnan(rows), completed(rows, np.random.default_rng(rng))
    extension, new_means = kriged(Spectrum.of(rows), places) if places else (None, [])
    block = np.arange(len(rows)) * (_FOLDS if rows.size < 1e7 else 3) // len(rows)
    return FilledHistory(
        np.r_[rows.mean(axis=0), new_means], Empirical(rows, block, typical_picks, extension), observed
    )


def _listed(cells: pd.DataFrame, times: pd.Index, names: pd.Index) -> pd.DataFrame:
    cells = cells.sort_values(["row", "column"], ignore_index=True)
    where = {"time": times.to_flat_index()[cells.row], "item": names[cells.column]}
    return pd.DataFrame(where | {"reading": cells.value, "reason": cells.reason})


def _timed(rows: np.ndarray) -> np.ndarray:
    if np.count_nonzero(timed := ~np.isnan(rows).all(axis=1)) < _FEWEST_ROWS:
        raise InputError(f"a history needs at least {_FEWEST_ROWS} rows with readings; with none, use a kernel")
    if timed.all():
        return rows
    warn(f"left out {counted(int(np.count_nonzero(~timed)), 'row')} of the history with no reading")
    return rows[timed]


def _new_sites(names: pd.Index, blank: Mask, sites: pd.DataFrame | None) -> pd.Index:
    """The sites that have coordinates and no readings."""
    if sites is None:
        return names[:0]
    listed = pd.Index(names_of(sites))
    new = pd.Index([*names[blank], *listed[~listed.astype(str).isin(names.astype(str))].unique()])
    places = places_of(sites, new)
    return new[places.located] if places else new[:0]


def _placed(items: Items, *tables: pd.DataFrame | None) -> Places | None:
    """By the first table that has coordinates. A later one places the sites that it leaves out."""
    found = [each for table in tables if table is not None and (each := places_of(items.by_item(table), items.names))]
    if len(found) < 2 or found[0][1:] != found[1][1:]:
        return next(iter(found), None)
    return found[0]._replace(points=np.where(found[0].located[:, None], found[0].points, found[1].points))


def of_kernel(
    sites: pd.DataFrame, kernel: str, length: float, sd: float | None, mean: float | None, log: bool, clean: bool
) -> tuple[Items, SensorPrior]:
    if kernel not in KERNELS or not (length > 0 and (sd is None or 0 < sd < np.inf)):
        raise InputError(f"the kernel must be one of {listing(KERNELS)}, with a positive range and sd")
    if mean is not None and not (0 if log else -np.inf) < mean < np.inf:
        raise InputError(f"the mean must be a {'positive' if log else 'finite'} number, not {mean:g}")
    require_squarable(np.array([sd or 1.0]), "the kernel's deviations")
    require_frame(sites, "the sites", _COORDINATES)
    places = places_of(sites, pd.Index(names_of(sites)))
    if places is None or not len(sites):
        raise InputError(f"a table of sites needs rows, and {_COORDINATES}")
    if not places.located.all():
        raise InputError("this site lacks a coordinate", row=sites.index[places.located.argmin()])
    heights = [name for name, cells in sites.items() if plain(name) in _HEIGHTS and cells.nunique() > 1]
    if heights and "z" not in places.axes:
        warn(f"{listing(heights)} plays no part in the distances; for that, give x, y and z in one unit")
    correlation, some = Correlation(places, kernel, length), np.arange(0, len(sites), -(-len(sites) // DENSE))
    try:
        if places.geographic:
            require_semidefinite(correlation(some, some))
    except MatrixError:
        raise InputError(
            "on a sphere this kernel is not valid at so long a range; use matern12, or a shorter one"
        ) from None
    names, source = (
        unique_names(names_of(sites), len(sites)),
        KernelField(correlation, np.log(mean) if log and mean else mean, sd),
    )
    cleaned = pd.DataFrame(columns=["time", "item", "reading", "reason"])
    return Items(names).known_by(sites), SensorPrior(
        source, KernelScales(source), Intake.plain(len(names), log, clean), np.empty(0, int), places, names[:0], cleaned
    )
