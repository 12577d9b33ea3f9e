"""What each site's estimate misses when it is rebuilt from the sites that are kept, itself excepted."""

from dataclasses import dataclass

import numpy as np

from asknext.contracts.covariances import Covariance
from asknext.covariance.tracking import whitener
from asknext.support.arrays import Floats, Ints, Mask, Partition, unit_columns
from asknext.support.runtime import require_memory


@dataclass(frozen=True, eq=False)
class Misses:
    """Every item is estimated as `weights` times the deviations measured at `index`, with variances `noise`."""

    index: Ints
    noise: Floats
    weights: Floats

    def squared(self, deviations: Floats) -> Floats:
        """On those rows, with the measurements' noise in expectation."""
        return (deviations - deviations[:, self.index] @ self.weights.T) ** 2 + self.weights**2 @ self.noise

    def variances(self, covariance: Covariance) -> Floats:
        across = covariance.multiply(unit_columns(covariance.size, self.index))
        among = across[self.index] + np.diag(self.noise)
        return np.maximum(covariance.variances() + ((self.weights @ among - 2 * across) * self.weights).sum(axis=1), 0)


def misses(covariance: Covariance, kept: Mask, noise: Floats, site: Ints) -> Misses:
    """Items of one `site` are lost together. With P the kept ones' precision, their weights are I − Pₛₛ⁻¹Pₛ."""
    index = np.flatnonzero(kept & (covariance.variances() > 0))
    require_memory(48 * covariance.size * len(index), "each site's own error", "keep fewer sites")
    across = covariance.multiply(unit_columns(covariance.size, index))
    among = across[index] + np.diag(noise[index])
    # Rounding's own size on the diagonal lets a site that others determine exactly be rebuilt from them.
    root = whitener(among + np.diag(1e-9 * among.diagonal()))
    precision = root.T @ root
    weights, members = across @ precision, Partition(site[index], int(site.max()) + 1)
    for own in (members[each] for each in np.unique(site[index])):
        weights[index[own]] = -np.linalg.solve(precision[np.ix_(own, own)], precision[own])
        weights[np.ix_(index[own], own)] = 0
    return Misses(index, noise[index], weights)
