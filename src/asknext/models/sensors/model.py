"""The public face of the sensors model."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.criteria.goals import Sought, goal_of
from asknext.criteria.goals.limits import Limit
from asknext.data.classes import blanked, codes_of
from asknext.data.histories import Recording
from asknext.data.naming import locate, number_matrix, require_frame
from asknext.data.places import Places
from asknext.data.rasters import is_xarray
from asknext.inference.warps import Warp
from asknext.models.base import BaseModel
from asknext.models.sensors import cleaning, priors
from asknext.models.sensors.channels import as_recording, by_item
from asknext.models.sensors.kernel import KernelField
from asknext.models.sensors.scales import Scale
from asknext.models.sensors.sources import Batch, FilledHistory
from asknext.problem.design import Design
from asknext.problem.flags import Flags
from asknext.problem.known import Known, Noise, Values, as_table, noise_variances
from asknext.problem.measurements import measurements, require_squarable
from asknext.problem.outcomes import Numbers, Words, warn_of_floor
from asknext.problem.stamps import STAMP
from asknext.support.arrays import Floats, Ints, Seed
from asknext.support.errors import InputError, listing, warn


class Sensors(BaseModel[Numbers, priors.SensorPrior]):
    """Sites whose readings move together.

    Parameters
    ----------
    history
        A DataFrame with a row for each time, in order, and a column for each site, or for each pair of a site and a
        quantity. Gaps are NaN. Or a long table with the columns time, site and value. Or an xarray grid.
    sites
        A table by site with the columns x and y, or lon and lat. Sites that have no history become candidates too.
    missing
        A code for no reading, such as -1, or several.
    log
        True models logarithms, with errors and noise in log units. False keeps the plain scale, and allows any sign.
        By default a quantity that is never negative stays so, on the scale that its readings favour.
    clean
        Treat fill values, and readings that a column of flags marks as invalid, as gaps.
    """

    default_criterion: ClassVar[str] = "best-linear"
    default_exchange: ClassVar[bool] = True

    def __init__(
        self,
        history: Any,
        sites: pd.DataFrame | None = None,
        *,
        missing: Any = (),
        log: bool | None = None,
        clean: bool = True,
        rng: Seed = 0,
    ) -> None:
        items, prior = priors.of_history(
            history, sites, codes_of(missing), bool(log), clean, np.random.default_rng(rng)
        )
        units = pd.Series(prior.intake.unit, items.names) if len(prior.quantities) > 1 else None
        super().__init__(items, replace(measurements(log, codes_of(missing)), units=units), prior)

    @classmethod
    def from_kernel(
        cls,
        sites: pd.DataFrame,
        kernel: str = "matern32",
        *,
        range: float,
        sd: float | None = None,
        mean: float | None = None,
        log: bool | None = None,
        clean: bool = True,
    ) -> Self:
        """From the sites' places alone, with no history.

        Parameters
        ----------
        sites
            A table by site with the columns x, y and perhaps z, or lon and lat.
        kernel
            How correlation falls with distance: "matern12", "matern32", "matern52" or "gaussian".
        range
            The kernel's length scale, in the units of x, y and z, or in km for lon and lat.
        sd, mean
            Learnt from the known values unless they are given. Until there are some, they are 1 and 0.
        log, clean
            As for `Sensors`. With `log`, `mean` is the geometric mean and `sd` is in log units.
        """
        items, prior = priors.of_kernel(sites, kernel, range, sd, mean, bool(log), clean)
        return cls._of(items, measurements(log), prior)

    @property
    def quantities(self) -> list[Hashable]:
        """The quantities measured, as the history names them. A wide history names none."""
        return list(self._prior.quantities)

    def condition(self, values: Values, noise: Noise = 0.0) -> Self:
        """As for any model. A fill value or a flagged one is a blank, and a blank for a site stands for all it has."""
        table = as_table(values, self.catalogue)
        # The other columns of a sheet describe the sites.
        if self._prior.intake.usual is not None and STAMP not in table:
            invalid = Flags.of(table).invalid(["value"])[:, 0]
            cleaning.flagged(np.where(invalid, 0, np.nan)[None], pd.Index(table["item"]))
            table = table.assign(value=table["value"].mask(invalid))
        if self.catalogue.families is not None and (installed := table["value"].isna()).any():
            table = pd.concat([table[~installed], self.catalogue.by_item(table[installed])])
        numbers = pd.to_numeric(blanked(table[["value"]], self.outcome.missing)["value"], errors="coerce")
        numbers = numbers.to_numpy(float, na_value=np.nan)
        finite = np.where(np.isfinite(numbers), numbers, np.nan)
        screened = self._prior.intake.screened(finite[None], locate(self.items, table["item"]), self.items)[0]
        changed = np.isfinite(numbers) & (screened != numbers)
        return super().condition(table.assign(value=table["value"].astype(object).mask(changed, screened)), noise)

    def predict(self, *, find: Sought = None) -> pd.DataFrame:
        """Every site at one time, given the known values. With a limit to `find`, also its chance of being past it."""
        if find is not None:
            return goal_of(find, self).predict(self)
        parts = self._rebuilt(self._scale(self._batch), self._batch, real=True, bent=False)
        return self.outcome.tabled(self.items, {name: each[0] for name, each in parts.items()}, self.known)

    def chances_above(self, limit: float) -> Floats | None:
        limit = self._for_one_quantity(limit)
        if isinstance(source := self._source, KernelField) and None in (source.level, source.sd):
            return None
        parts = self._rebuilt(self._scale(self._batch), self._batch, real=True, bent=False, limit=limit)
        return np.asarray(parts["above"][0])

    def reconstruct(self, readings: Any, noise: Noise = 0.0, *, sd: bool = False, find: Sought = None) -> pd.DataFrame:
        """Every site at each time, from the sites that `readings` has. Each row uses whichever of them it has.

        A known site that has no column there is taken at its known value in every row.
        With `sd`, a column `<site>_sd` follows for each site. For a quantity that is never negative, so do the ends of
        the 90% intervals, `<site>_low` and `<site>_high`. `noise` is the readings' sd, as for `condition`.
        With a limit to `find`, the last columns are `<site>_p_above` or `<site>_p_below`.
        """
        goal, given = None if find is None else goal_of(find, self), self._given(readings)
        limit = self._for_one_quantity(goal.modelled(self)) if isinstance(goal, Limit) else None
        index, intake = self._positions(given), self._prior.intake
        recorded = number_matrix(given)
        values = intake.modelled(intake.screened(recorded, index, self.items), index)
        exact = (variance := noise_variances(self.catalogue, noise)[index] / intake.unit[index] ** 2) == 0
        require_squarable(values, "the readings")
        batch = self._with_known(Batch(index, variance, values))
        odd = self._prior.scales.unheard_of(batch) & self.outcome.weighs_scales
        usual = batch._replace(values=np.where(odd[:, None], np.nan, batch.values))
        parts = self._rebuilt(scale := self._scale(usual), usual, real=sd, bent=True, limit=limit)
        if odd.any():
            for name, each in self._rebuilt(self._scale(batch), batch, real=sd, bent=True, limit=limit).items():
                parts[name][odd] = each[odd]
        # What was measured exactly comes back as it went in.
        for name in "estimate", "low", "high":
            parts[name][:, index] = np.where(exact & ~np.isnan(values), recorded, parts[name][:, index])
        if intake.usual is not None and not (np.r_[intake.usual[0], recorded.ravel()] <= 0).any():
            warn_of_floor(parts["estimate"])
        table = pd.DataFrame(parts["estimate"], given.index, self.items)
        lopsided = intake.floor is not None or any(warp.least == 0 for warp in scale.warps)
        more = ["sd", *["low", "high"] * lopsided] if sd else []
        if isinstance(goal, Limit) and limit is not None:
            parts["above"][:, index] = np.where(exact & ~np.isnan(values), values > limit, parts["above"][:, index])
            more.append(name := f"p_{goal.side}")
            parts[name] = goal.sided(parts["above"])
        beside = (pd.DataFrame(parts[name], given.index, self.items).add_suffix(f"_{name}") for name in more)
        return pd.concat([table, *beside], axis=1)

    def site_errors(self, keep: Iterable[Any] | None = None, *, items: pd.DataFrame | None = None) -> pd.DataFrame:
        """Each site's own error when it is rebuilt from the other sites that are kept, the costliest loss first.

        Parameters
        ----------
        keep
            The sites that go on reporting, besides the known ones. By default, all that have readings.
        items
            The table of items, for its weights and noise.

        Returns
        -------
        By item: `error`, the RMSE on held-out times, or under the kernel; `spread`, the site's own standard deviation,
        which is its error with no sensor at all; and `kept`. A kept site's error is what closing it too would cost.
        """
        design, source = self.adjusted(Design.of(self.catalogue, self.known, items)), self._source
        kept = source.reporting
        if keep is not None:
            named = self.catalogue.by_item(pd.DataFrame({"item": list(keep)}, dtype=object))["item"]
            positions = [*locate(self.items, named, "site"), *self.known.index, *design.pending]
            kept = np.isin(np.arange(len(kept)), positions)
        squared, spread = source.site_errors(kept, design.noise, self.catalogue.family)
        unit = self._prior.intake.unit
        columns = {"error": np.sqrt(squared) * unit, "spread": np.sqrt(spread) * unit, "kept": kept}
        loss = np.bincount(self.catalogue.family, np.nan_to_num(design.weight * squared))[self.catalogue.family]
        return pd.DataFrame(columns, self.items.rename("item")).iloc[np.argsort(-loss, kind="stable")]

    def cleaned(self) -> pd.DataFrame:
        """The readings of the history that were treated as gaps, with the columns time, item, reading and reason."""
        return self._prior.cleaned.copy()

    def later_readings(self, truth: Any) -> Floats | None:
        if not (isinstance(truth, pd.DataFrame | Recording) or is_xarray(truth)):
            return None
        given = self._given(truth)
        if not isinstance(truth, Recording) and not given.columns.astype(str).isin(self.items.astype(str)).any():
            return None
        readings, index = np.full((len(given), len(self.items)), np.nan), self._positions(given)
        readings[:, index] = self._prior.intake.screened(number_matrix(given), index, self.items)
        return readings

    @property
    def words(self) -> Words:
        words = self.outcome.words
        return words._replace(unit="each quantity's sd") if len(self._prior.quantities) > 1 else words

    def adjusted(self, design: Design) -> Design:
        """Nothing is known of a site with neither readings nor coordinates, so it is not picked unless required."""
        allowed, weight = design.allowed.copy(), design.weight.copy()
        allowed[self._prior.blank], weight[self._prior.blank] = design.required[self._prior.blank], 0
        return replace(design, allowed=allowed, weight=weight, noise=design.noise / self._prior.intake.unit**2)

    def forecast(self, proposal: Proposal) -> Forecast:
        return self._source.forecast(self._belief, proposal, self._modelled_known)

    def covariance(self) -> Belief:
        return self._belief

    gaussian = covariance

    def places(self) -> Places | None:
        return self._prior.places

    def scene(self) -> Scene | None:
        return self._prior.places and Scene.of_places(self._prior.places)

    def _for_one_quantity(self, limit: float) -> float:
        if len(self._prior.quantities) > 1:
            raise InputError(f"a limit is for one quantity, and there are {listing(self.quantities)}; choose one")
        return limit

    def _given(self, readings: Any) -> pd.DataFrame:
        if not (isinstance(readings, Recording) or is_xarray(readings)):
            require_frame(readings, "the readings", "a column for each measured site")
        clean, quantities = self._prior.intake.usual is not None, self._prior.quantities
        given, _, flagged = as_recording(readings, self.outcome.missing, self.quantities, clean=clean)
        if flagged is not None:
            cleaning.flagged(number_matrix(flagged), flagged.columns.get_level_values(0))
        return by_item(given, quantities)

    def _positions(self, given: pd.DataFrame) -> Ints:
        return locate(self.items, pd.Series(given.columns, [None] * given.shape[1]), "site")

    def _with_known(self, batch: Batch) -> Batch:
        index, noise, values = batch
        if len(known := self._modelled_known.only(~np.isin(self.known.index, index))) and len(values) > 1:
            warn(
                f"the readings lack {listing(self.items[known.index], 4)}, so one known value stands for every "
                "time there; add a column of readings for each known site, or the errors will be larger than stated"
            )
        values = np.c_[values, np.tile(known.value, (len(values), 1))]
        return Batch(np.r_[index, known.index], np.r_[noise, known.noise], values)

    def _scale(self, batch: Batch) -> Scale:
        if self.outcome.weighs_scales:
            return self._prior.scales.suiting(batch)
        return Scale(self._prior.source, np.zeros(len(self.items), int), [Warp()])

    def _rebuilt(
        self, scale: Scale, batch: Batch, *, real: bool, bent: bool, limit: float | None = None
    ) -> dict[str, Floats]:
        """In the user's units, and with the chances of being `above` a limit."""
        means, sds = self._moments(scale, batch, real=real or limit is not None, bent=bent)
        unit = self._prior.intake.unit
        past = {} if limit is None else {"above": scale.warps[0].chances_above(limit, means, sds)}
        if self._prior.intake.floor is not None:
            return self.outcome.summaries(means * unit, sds * unit) | past
        return {name: each * unit for name, each in scale.summaries(means, sds).items()} | past

    def _moments(self, scale: Scale, batch: Batch, *, real: bool, bent: bool) -> tuple[Floats, Floats]:
        """Means and sds on the scale. The sds are only those that the covariance claims, unless `real` ones are due."""
        batch = batch._replace(values=scale.warped(batch.values, batch.index))
        (index, noise, values), parts = batch, list(batch.without_gaps())
        means, variances = np.empty((2, len(values), len(self.items)))
        source = scale.source.fitted([part for _, part in parts])
        for at, part in parts:
            means[at], variances[at] = source.rebuilt(part)
        variances = source.real_variances(index, noise, means, variances) if real or not scale.is_plain else variances
        means += source.bend(index, noise, means[:, index]) if bent else 0
        return means, np.sqrt(np.maximum(variances, 0))

    @property
    def _batch(self) -> Batch:
        known = self._modelled_known
        return Batch(known.index, known.noise, known.value[None])

    @cached_property
    def _modelled_known(self) -> Known:
        unit = self._prior.intake.unit[self.known.index]
        return replace(self.known, value=self.known.value / unit, noise=self.known.noise / unit**2)

    @cached_property
    def _source(self) -> FilledHistory | KernelField:
        return self._prior.source.fitted([self._batch])

    @cached_property
    def _belief(self) -> Belief:
        return self._source.belief(self._modelled_known)
