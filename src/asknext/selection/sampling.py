"""A sample for a figure: how large it can or must be, and the draw."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from asknext.contracts.capabilities import Allocation, MeasuresFigure, Outlook
from asknext.contracts.criteria import Sampler
from asknext.contracts.models import Forecast, Proposal
from asknext.engine.greedy import FixedScores, Limits, greedy
from asknext.engine.pivotal import Sizes
from asknext.problem.design import Design
from asknext.problem.picks import Picks
from asknext.support.arrays import Floats
from asknext.support.errors import InputError, listing


def sampled(
    model: MeasuresFigure,
    sampler: Sampler,
    wanted: Allocation,
    design: Design,
    limits: Limits,
    rng: np.random.Generator,
    target: float | None,
) -> tuple[Proposal, Forecast]:
    """The required lots, and then the sample in random order."""
    if ignored := design.terms & {"weight", "noise"}:
        raise InputError(f"a figure counts every item once and as it is measured, so drop {listing(sorted(ignored))}")
    cost, owed = design.per_lot(design.cost), design.per_lot(design.required) > 0
    required = list(greedy(FixedScores(np.ones(len(cost))), replace(design, allowed=owed[design.lot]), limits))
    money = limits.spendable - cost[required].sum()
    if ((affordable := cost <= money) & design.open_lots).any():
        design = replace(design, allowed=design.allowed & (affordable | owed)[design.lot])
    sizes, outlook = Sizes(sampler.sizes(wanted, design) * (design.open_lots & ~owed)), model.outlook(design)

    count = _count(sizes, outlook, cost, Limits(limits.lots - len(required), money), target)
    lots = rng.permutation(sampler.draw(wanted, design, chances := sizes.chances(count), rng))
    items = design.items_of((lots := lots[np.cumsum(cost[lots]) <= money]).tolist())
    drawn = Picks.of(items, sampler.reason, chances[design.lot[items]] * (len(lots) / max(count, 1)), design.round)
    proposal = Proposal(design.chosen(required) + drawn, design, chances=chances)
    return proposal, outlook.forecast(proposal)


def _count(sizes: Sizes, outlook: Outlook, cost: Floats, limits: Limits, target: float | None) -> int:
    """The most lots that the limits allow, or the fewest that should reach the target."""
    most = int(min(limits.lots, sizes.most))
    if np.isfinite(limits.budget):
        most = bisect_left(range(1, most + 1), True, key=lambda n: _dear(sizes.chances(n), cost) > limits.budget)
    if target is None:
        return most
    if np.isnan(outlook.half_width(sizes.chances(most))):
        raise InputError("with no judge, nothing says how much the values vary; give k, and get a first round of 30")
    return bisect_left(range(most), True, key=lambda n: outlook.half_width(sizes.chances(n)) <= target)


def _dear(chances: Floats, cost: Floats) -> float:
    """A total cost that few draws exceed. Those few lose their last rows, which is why it must be rare."""
    expected = chances @ cost
    return float(expected + 2 * np.sqrt((chances * (1 - chances)) @ (cost - expected / chances.sum()) ** 2))
