"""The draws, checked and weighted, with what can be measured and what matters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from asknext.data.roles import Patterns, as_patterns, hits, matching
from asknext.engine.greedy import typical_picks
from asknext.inference.diagnostics import Mixing
from asknext.inference.empirical import Empirical
from asknext.inference.smooth.study import Study
from asknext.models.draws.curves import is_curved
from asknext.models.draws.density import Density
from asknext.models.draws.table import DrawTable, as_draw_table
from asknext.support.arrays import Floats, Mask
from asknext.support.errors import InputError, listing, warn

_FEWEST_DRAWS, _MOST_FOLDS = 10, 8
# Smooth regression needs this many draws, and can afford this many pairs of a candidate and a target.
FEWEST_FOR_CURVES, _MOST_PAIRS = 100, 250_000


@dataclass(frozen=True, eq=False)
class ScaledDraws:
    """`empirical` holds the draws in units of `unit`. If it is a `decision`, the targets are the options.

    The draws are worth `effective` independent ones.
    """

    table: DrawTable
    empirical: Empirical
    unit: Floats
    measurable: Mask
    targeted: Mask
    decision: bool
    effective: float
    density: Density | None = None

    @cached_property
    def whole(self) -> Study:
        """With every parameter as a response."""
        rows, size = self.empirical.rows, len(self.unit)
        return Study(rows, np.zeros(size), rows, np.ones(size), self.table.shares, self.empirical.block)

    @cached_property
    def curved(self) -> bool:
        if self.effective < FEWEST_FOR_CURVES or not (self.measurable.any() and self.targeted.any()):
            return False
        study = replace(self.whole, y=self.whole.y[:, self.targeted], importance=np.ones(self.targeted.sum()))
        # A target that can be measured would explain itself, and hide how it depends on the rest.
        curved = is_curved(study, others if (others := self.measurable & ~self.targeted).any() else self.measurable)
        if curved and self.measurable.sum() * self.targeted.sum() > _MOST_PAIRS:
            warn("the draws depend on each other in curves, which are ignored among so many; name fewer targets")
            return False
        return curved


def sample_of(
    draws: Any,
    measure: Patterns = None,
    target: Patterns = None,
    standardize: bool = False,
    by_chain: bool = False,
    decision: Patterns = None,
    weights: Any = None,
) -> ScaledDraws:
    if decision is not None and (target is not None or standardize):
        raise InputError(
            "in a decision only the net benefits matter, in their own money; it takes no target and no standardize"
        )
    measure, target = as_patterns(measure), as_patterns(target if decision is None else decision)
    named = [*(measure or ()), *(target or ())]
    table = _finite(as_draw_table(draws, by_chain, named).weighted(weights, named), named)
    (count, size), chains = table.values.shape, int(table.chain.max(initial=0)) + 1
    if count < _FEWEST_DRAWS or not size:
        raise InputError(f"there are {count} draws of {size} parameters; at least {_FEWEST_DRAWS} draws are needed")
    effective = _worth(table, chains)
    measurable, targeted = matching(table.names, measure), matching(table.names, target)
    targeted &= ~table.predicted | (target is not None)
    if decision is not None and targeted.sum() < 2:
        raise InputError(
            "a decision needs the net benefits of at least two options; give a column of zeros for doing nothing"
        )
    measurable &= ~targeted | (decision is None)
    centred = table.values - table.shares @ table.values
    sd = np.sqrt(table.shares @ centred**2 / (1 - table.shares @ table.shares)) * (np.ptp(table.values, axis=0) > 0)
    unit = np.where(sd > 0, sd, 1) if standardize else np.ones(size)
    # Draws of one chain resemble each other, so whole chains are held out where there are enough.
    block = table.chain % _MOST_FOLDS if chains > 2 else np.argsort(np.argsort(table.chain, kind="stable")) * 6 // count
    empirical = Empirical(table.values / unit, block, typical_picks, weights=table.weights)
    return ScaledDraws(table, empirical, unit, measurable, targeted, decision is not None, effective)


def _finite(table: DrawTable, named: list[str]) -> DrawTable:
    if not (broken := np.asarray(~np.isfinite(table.values).all(axis=0))).any():
        return table
    if (needed := broken & hits(table.names, named)).any() or broken.all():
        raise InputError(
            f"the draws of {listing(table.names[needed if needed.any() else broken], 4)} are not all finite"
        )
    warn(f"left out {listing(table.names[broken], 4)}, whose draws are not all finite")
    return table.without(broken)._replace(whole=False)


def _worth(table: DrawTable, chains: int) -> float:
    """In independent draws, with a warning if that is few."""
    (count, size), effective = table.values.shape, float(len(table.values))
    if (length := np.bincount(table.chain).min()) >= 8:
        watched = table.values[:, :: -(-size // 200)]
        mixing = Mixing.of(np.stack([watched[table.chain == chain][:length] for chain in range(chains)]))
        mixing.warn_if_poor("run the sampler for longer", most=1.1 + 10 / length)
        effective = min(effective, 2 * mixing.effective_draws)
    if table.weights is not None:
        if (even := 1 / (table.shares @ table.shares)) < _FEWEST_DRAWS:
            raise InputError(
                f"the weights are so uneven that the draws are worth only {even:.1f}; draw nearer the posterior"
            )
        effective *= even / count
    if effective < max(100, size):
        warn(
            f"{count:,} draws, worth about {effective:,.0f} independent ones, are few for {size:,} parameters; "
            "the forecast allows for that, but more draws would give better picks"
        )
    return effective
