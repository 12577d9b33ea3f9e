"""The public face of the sensors model."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.choice import choose
from asknext.covariance.validation import require_semidefinite
from asknext.data.classes import blanked, codes_of
from asknext.data.items import Items
from asknext.data.naming import locate, number_matrix, require_frame, unique_names
from asknext.data.places import Places, names_of, places_of
from asknext.engine.greedy import typical_picks
from asknext.inference.empirical import Empirical, Spectrum
from asknext.inference.gaussian_process import kernels
from asknext.models.base import BaseModel
from asknext.models.sensors.cleaning import completed
from asknext.models.sensors.extension import kriged
from asknext.models.sensors.sources import History, Kernel, rebuilt
from asknext.problem.design import Design
from asknext.problem.known import Noise, noise_variances
from asknext.problem.outcomes import Numbers
from asknext.support.arrays import Ints, Mask, Seed
from asknext.support.errors import InputError, MatrixError, counted, listing, warn

_FOLDS, _FEWEST_ROWS = 5, 5
_COORDINATES = "the columns x and y, or lon and lat"


class _Prior(NamedTuple):
    source: History | Kernel
    blank: Ints
    places: Places | None


class Sensors(BaseModel[Numbers, _Prior]):
    """Sites whose readings move together.

    Parameters
    ----------
    history
        A DataFrame with a row for each time, in order, and a column for each site. Gaps are NaN.
    sites
        A table by site with the columns x and y, or lon and lat. Sites that have no history become candidates too.
    missing
        A code for no reading, such as -999, or several.
    """

    default_criterion: ClassVar[str] = "best-linear"
    default_exchange: ClassVar[bool] = True

    def __init__(self, history: Any, sites: pd.DataFrame | None = None, *, missing: Any = (), rng: Seed = 0) -> None:
        outcome = Numbers(missing=codes_of(missing))
        history, generator = blanked(pd.DataFrame(history), outcome.missing), np.random.default_rng(rng)
        names, rows = unique_names(history.columns, history.shape[1]), number_matrix(history)
        blank, timed = np.isnan(np.fmax.reduce(rows, initial=np.nan)), ~np.isnan(rows).all(axis=1)
        if np.count_nonzero(timed) < _FEWEST_ROWS:
            raise InputError(f"a history needs at least {_FEWEST_ROWS} rows with readings; with none, use a kernel")
        if np.count_nonzero(~timed):
            warn(f"left out {counted(int(np.count_nonzero(~timed)), 'row')} of the history with no reading")
            rows = rows[timed]
        new = _new_sites(names, blank, sites)
        old = ~names.isin(new)
        names, blank = names[old], blank[old]
        rows = completed(rows if old.all() else rows[:, old], blank, names, generator)

        items, extension, mean = names.append(new) if len(new) else names, None, rows.mean(axis=0)
        if len(new) and (places := places_of(sites, items)):
            warn(f"there is no history for {listing(new, 3)}, so their part of every figure rests on a fitted kernel")
            extension, new_means = kriged(Spectrum.of(rows), places)
            mean = np.r_[mean, new_means]
        block = np.arange(len(rows)) * (_FOLDS if rows.size < 1e7 else 3) // len(rows)
        source = History(mean, Empirical(rows, block, typical_picks, extension))
        super().__init__(Items(items), outcome, _Prior(source, np.flatnonzero(blank), places_of(sites, items)))

    @classmethod
    def from_kernel(
        cls, sites: pd.DataFrame, kernel: str = "matern32", *, range: float, sd: float = 1.0, mean: float = 0.0
    ) -> Self:
        """With no history. `range` is the kernel's length scale, in the units of x and y, or in km for lon and lat."""
        if kernel not in kernels.KERNELS or not (range > 0 and sd > 0):
            raise InputError(f"the kernel must be one of {listing(kernels.KERNELS)}, with a positive range and sd")
        require_frame(sites, "the sites", _COORDINATES)
        places = places_of(sites, pd.Index(names_of(sites)))
        if places is None or not len(sites):
            raise InputError(f"a table of sites needs rows, and {_COORDINATES}")
        if (blank := np.isnan(places.points).any(axis=1)).any():
            raise InputError("this site has no coordinates", row=sites.index[blank.argmax()])
        covariance = sd**2 * kernels.KERNELS[kernel](kernels.distances(places) / range)
        try:
            require_semidefinite(covariance)
        except MatrixError:
            raise InputError(
                "on a sphere this kernel is not valid at so long a range; use matern12, or a shorter one"
            ) from None
        prior = _Prior(Kernel(np.full(len(sites), mean, float), choose(covariance)), np.empty(0, int), places)
        return cls._of(Items(unique_names(names_of(sites), len(sites))), Numbers(), prior)

    def predict(self) -> pd.DataFrame:
        """Every site at one time, given the known values."""
        source, known = self._prior.source, self.known
        estimates, claimed = rebuilt(source, known.index, known.noise, known.value[None])
        variances = source.real_variances(known.index, known.noise, estimates, claimed[None])
        return self.outcome.table(self.items, estimates[0], variances[0], known)

    def reconstruct(self, readings: pd.DataFrame, noise: Noise = 0.0, *, sd: bool = False) -> pd.DataFrame:
        """Every site at each time, from the sites that `readings` has. Each row uses whichever of them it has.

        A known site that has no column there is taken at its known value in every row.
        With `sd`, a column `<site>_sd` follows for each site.
        """
        require_frame(readings, "the readings", "a column for each measured site")
        index = locate(self.items, pd.Series(readings.columns, [None] * readings.shape[1]), "site")
        values, variance = number_matrix(readings), noise_variances(self.catalogue, noise)[index]
        if len(known := self.known.only(~np.isin(self.known.index, index))):
            if len(values) > 1:
                warn(
                    f"the readings lack {listing(self.items[known.index], 4)}, so one known value stands for every "
                    "time there; add a column of readings for each known site, or the errors will be larger than stated"
                )
            index, variance = np.r_[index, known.index], np.r_[variance, known.noise]
            values = np.c_[values, np.tile(known.value, (len(values), 1))]
        estimates, variances = np.empty((2, len(values), len(self.items)))
        patterns, which = np.unique(~np.isnan(values), axis=0, return_inverse=True)
        for number, live in enumerate(patterns):
            at = which.ravel() == number
            estimates[at], variances[at] = rebuilt(self._prior.source, index[live], variance[live], values[at][:, live])
        bend = self._prior.source.bend(index, variance, estimates[:, index])
        table = pd.DataFrame(estimates + bend, readings.index, self.items)
        if not sd:
            return table
        sds = np.sqrt(np.maximum(self._prior.source.real_variances(index, variance, estimates, variances), 0))
        return pd.concat([table, pd.DataFrame(sds, readings.index, self.items).add_suffix("_sd")], axis=1)

    def adjusted(self, design: Design) -> Design:
        """Nothing is known of a site with neither readings nor coordinates, so it is not picked unless required."""
        allowed, weight = design.allowed.copy(), design.weight.copy()
        allowed[self._prior.blank], weight[self._prior.blank] = design.required[self._prior.blank], 0
        return replace(design, allowed=allowed, weight=weight)

    def forecast(self, proposal: Proposal) -> Forecast:
        return self._prior.source.forecast(self._belief, proposal, self.known)

    def covariance(self) -> Belief:
        return self._belief

    gaussian = covariance

    def scene(self) -> Scene | None:
        return self._prior.places and Scene.of_places(self._prior.places)

    @cached_property
    def _belief(self) -> Belief:
        return Belief.given(self._prior.source.covariance, self.known)


def _new_sites(names: pd.Index, blank: Mask, sites: pd.DataFrame | None) -> pd.Index:
    """The sites that have coordinates and no readings."""
    if sites is None:
        return names[:0]
    require_frame(sites, "the sites", _COORDINATES)
    listed = pd.Index(names_of(sites))
    new = pd.Index([*names[blank], *listed[~listed.astype(str).isin(names.astype(str))].unique()])
    places = places_of(sites, new)
    return new[places.located] if places else new[:0]
