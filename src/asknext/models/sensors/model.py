"""The public face of the sensors model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.contracts.covariances import Belief, Covariance
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.choice import choose
from asknext.covariance.validation import require_semidefinite
from asknext.data.naming import locate, number_matrix, unique_names
from asknext.data.places import Places, names_of, places_of
from asknext.engine.forecast import linear_forecast
from asknext.engine.greedy import typical_picks
from asknext.inference.empirical import Empirical, Spectrum
from asknext.inference.gaussian_process import kernels
from asknext.models.base import BaseModel
from asknext.models.sensors import bends
from asknext.models.sensors.cleaning import completed
from asknext.models.sensors.extension import kriged
from asknext.problem.design import Design
from asknext.problem.known import Noise, noise_variances
from asknext.problem.predictions import number_table
from asknext.support.arrays import Floats, Ints, Mask, Seed
from asknext.support.errors import InputError, MatrixError, counted, listing, warn

_FOLDS, _FEWEST_ROWS = 5, 5


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Sensors(BaseModel):
    """Sites whose readings move together.

    Parameters
    ----------
    history
        A DataFrame with a row for each time, in order, and a column for each site. Gaps are NaN.
    sites
        A table by site with the columns x and y, or lon and lat. Sites that have no history become candidates too.
    """

    _source: Empirical | Covariance
    _mean: Floats
    _blank: Ints
    _places: Places | None
    default_criterion: ClassVar[str] = "best-linear"
    default_exchange: ClassVar[bool] = True

    def __init__(self, history: Any, sites: pd.DataFrame | None = None, *, rng: Seed = 0) -> None:
        history, generator = pd.DataFrame(history), np.random.default_rng(rng)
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
        source = Empirical(rows, block, typical_picks, extension)
        self._set(
            items=items, _source=source, _mean=mean, _blank=np.flatnonzero(blank), _places=places_of(sites, items)
        )

    @classmethod
    def from_kernel(
        cls, sites: pd.DataFrame, kernel: str = "matern32", *, range: float, sd: float = 1.0, mean: float = 0.0
    ) -> Self:
        """With no history. `range` is the kernel's length scale, in the units of x and y, or in km for lon and lat."""
        if kernel not in kernels.KERNELS or not (range > 0 and sd > 0):
            raise InputError(f"the kernel must be one of {listing(kernels.KERNELS)}, with a positive range and sd")
        places = places_of(sites, pd.Index(names_of(sites)))
        if places is None or not len(sites):
            raise InputError("a table of sites needs rows, and the columns x and y, or lon and lat")
        if (blank := np.isnan(places.points).any(axis=1)).any():
            raise InputError("this site has no coordinates", row=sites.index[blank.argmax()])
        covariance = sd**2 * kernels.KERNELS[kernel](kernels.distances(places) / range)
        try:
            require_semidefinite(covariance)
        except MatrixError:
            raise InputError(
                "on a sphere this kernel is not valid at so long a range; use matern12, or a shorter one"
            ) from None
        model = object.__new__(cls)
        model._set(
            items=unique_names(names_of(sites), len(sites)),
            _source=choose(covariance),
            _mean=np.full(len(sites), mean, float),
        )
        model._set(_blank=np.empty(0, int), _places=places)
        return model

    def predict(self) -> pd.DataFrame:
        """Every site at one time, given the known values."""
        estimates, variances = self._rebuilt(self.known.index, self.known.noise, self.known.value[None])
        return number_table(
            self.items, estimates[0], variances * self._optimism(self.known.index, self.known.noise), self.known
        )

    def reconstruct(self, readings: pd.DataFrame, noise: Noise = 0.0, *, sd: bool = False) -> pd.DataFrame:
        """Every site at each time, from the sites that `readings` has. Each row uses whichever of them it has.

        With `sd`, a column `<site>_sd` follows for each site.
        """
        index = locate(self.items, pd.Series(readings.columns, [None] * readings.shape[1]), "site")
        values, variance = number_matrix(readings), noise_variances(self.items, noise)[index]
        estimates, variances = np.empty((2, len(values), len(self.items)))
        patterns, which = np.unique(~np.isnan(values), axis=0, return_inverse=True)
        for number, live in enumerate(patterns):
            at = which.ravel() == number
            estimates[at], variances[at] = self._rebuilt(index[live], variance[live], values[at][:, live])
        estimates += self._bend(index, variance, estimates[:, index])
        table = pd.DataFrame(estimates, readings.index, self.items)
        if not sd:
            return table
        sds = np.sqrt(np.maximum(variances, 0) * self._optimism(index, variance))
        return pd.concat([table, pd.DataFrame(sds, readings.index, self.items).add_suffix("_sd")], axis=1)

    def adjusted(self, design: Design) -> Design:
        """Nothing is known of a site with neither readings nor coordinates, so it is not picked unless required."""
        allowed, weight = design.allowed.copy(), design.weight.copy()
        allowed[self._blank], weight[self._blank] = design.required[self._blank], 0
        return replace(design, allowed=allowed, weight=weight)

    def forecast(self, proposal: Proposal) -> Forecast:
        if isinstance(self._source, Empirical):
            return self._source.forecast(proposal, self.known)
        return linear_forecast(self._belief, proposal, "exact")

    def covariance(self) -> Belief:
        return self._belief

    gaussian = covariance

    def scene(self) -> Scene | None:
        return self._places and Scene.of_places(self._places)

    def _bend(self, index: Ints, noise: Floats, present: Floats) -> Floats:
        """What the history says that the linear estimate misses, at the `present` readings of those sites."""
        source, bend = self._source, np.zeros((len(present), len(self.items)))
        if isinstance(source, Empirical) and len(index) and index.max() < source.rows.shape[1] and not noise.any():
            stride = -(-len(source.rows) // bends.MOST_ROWS)
            past = source.rows[::stride]
            residuals = past - self._rebuilt(index, noise, past[:, index])[0][:, : past.shape[1]]
            trials = source.fold_residuals(index, stride)
            bend[:, : past.shape[1]] = bends.correction(past[:, index], residuals, trials, present)
        return bend

    def _rebuilt(self, index: Ints, noise: Floats, values: Floats) -> tuple[Floats, Floats]:
        posterior, shift = self._prior.condition(index, noise)
        estimates = self._mean + shift((values - self._mean[index]).T).T
        estimates[:, index[noise == 0]] = values[:, noise == 0]
        return estimates, posterior.variances()

    def _optimism(self, index: Ints, noise: Floats) -> float:
        return self._source.optimism(index, noise) if isinstance(self._source, Empirical) else 1.0

    @property
    def _prior(self) -> Covariance:
        return self._source.covariance if isinstance(self._source, Empirical) else self._source

    @cached_property
    def _belief(self) -> Belief:
        return Belief.given(self._prior, self.known)


def _new_sites(names: pd.Index, blank: Mask, sites: pd.DataFrame | None) -> pd.Index:
    """The sites that have coordinates and no readings."""
    if sites is None:
        return names[:0]
    listed = pd.Index(names_of(sites))
    new = pd.Index([*names[blank], *listed[~listed.astype(str).isin(names.astype(str))].unique()])
    places = places_of(sites, new)
    return new[places.located] if places else new[:0]
