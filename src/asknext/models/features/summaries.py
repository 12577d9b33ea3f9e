"""What a fitted process says of the table: which columns matter, and kriging's parameters."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from asknext.contracts.models import RANGE
from asknext.covariance.tracking import whitener
from asknext.inference.gaussian_process.coordinates import sample_of
from asknext.inference.gaussian_process.kernels import KernelPart
from asknext.models.features.space import RowSpace
from asknext.models.process.classes import ClassProcess
from asknext.models.process.numbers import NumberProcess
from asknext.support.arrays import Floats, ratio
from asknext.support.errors import InputError

_PROBES, _PAIRS = 300, 500
# A Matérn 3/2 correlation falls to 0.05 at this distance, in units of its length.
_PRACTICAL_RANGE = 2.74


def importance(fit: ClassProcess | NumberProcess) -> pd.Series:
    """How much the fit moves when each source is shuffled among some rows, as a share of the total."""
    table, kernel, posterior = fit.space, fit.process.leader.fitted_kernel, fit.process.leader.posterior
    assert isinstance(table, RowSpace)
    observed, probes = posterior.observed, sample_of(table.size, _PROBES, table.seed)
    index, values, noise = observed.index, observed.values, observed.noise
    among, known, rest = kernel.among(np.r_[index, probes]), slice(len(index)), slice(len(index), None)
    root = whitener(among.block(known, known) + np.diag(noise), definite=True)
    weights = root.T @ (root @ (values - posterior.level.mean))
    order = np.r_[np.arange(len(index)), len(index) + np.random.default_rng(table.seed).permutation(len(probes))]

    def shuffled(part: KernelPart, source: int, is_place: bool) -> KernelPart:
        moved = is_place if source < 0 else part.source is not None and part.source == source
        return part._replace(points=np.where(moved, part.points[order], part.points))

    def fitted(source: int) -> Floats:
        parts = [shuffled(part, source, not at) for at, part in enumerate(among.parts)]
        return replace(among, parts=parts).block(rest, known) @ weights

    usual, sources = among.block(rest, known) @ weights, range(-bool(table.places), len(table.columns.names))
    moves = [np.mean((fitted(source) - usual) ** 2) for source in sources]
    return pd.Series(ratio(moves, sum(moves)), [*["(place)"] * bool(table.places), *table.columns.names])


def kriging_parameters(fit: NumberProcess) -> pd.DataFrame:
    table = fit.space
    assert isinstance(table, RowSpace)
    if not fit.known.varies:
        raise InputError("kriging has no parameters until two different values are known")
    scales, level, drawn = fit.process.leader.scales, fit.process.leader.posterior.level, []
    for factors, nugget in map(scales.at, scales.draws(_PAIRS, np.random.default_rng(table.seed))):
        place = scales.kernel.rescaled(factors).parts[0]
        assert place.rate
        length = table.radius / place.rate**0.5
        drawn.append((_PRACTICAL_RANGE * length, fit.sd**2 * place.variance, fit.sd**2 * nugget))
    mean = fit.known.value.mean() + fit.sd * (level.mean + level.variance**0.5 * ndtri([0.5, *RANGE]))
    rows = np.c_[mean, np.quantile(drawn, [0.5, *RANGE], axis=0)].T
    return pd.DataFrame(rows, ["mean", "range", "sill", "nugget"], ["estimate", "low", "high"])
