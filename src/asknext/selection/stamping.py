"""The record of a plan's draw, and its rows' stamps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import MeasuresFigure
from asknext.contracts.models import Model, Proposal
from asknext.data.fingerprints import digest
from asknext.problem import stamps
from asknext.problem.draws import KEY_BITS, Draw
from asknext.problem.picks import Picks, Reason


def draw_of(model: Model, proposal: Proposal, asked: int) -> Draw:
    picks, design, table = proposal.picks, proposal.design, model.catalogue.fingerprints
    drawn, audit = picks.sampled, not (picks.reason == Reason.SAMPLED).any()
    if not drawn.any():
        # Nothing then depends on the plan's length, so a shorter plan stays the start of a longer one.
        return Draw(design.round, 0, table.origin, 0, 0, audit=True, restricted=False)
    allowed = design.open_lots[design.lot]
    open_items = allowed.copy() if proposal.chances is None else (proposal.chances > 0)[design.lot]
    open_items[picks.item[~drawn]] = False
    rule = spread = 0
    if not audit and isinstance(model, MeasuresFigure) and (wanted := model.allocation()):
        # A lot is drawn whole, though only some of its items may matter.
        rule, spread, open_items = wanted.rule, wanted.spread, open_items & (wanted.size > 0)
    origin, restricted = table.origin, allowed.sum() + asked < len(allowed)
    key = digest(picks.item.astype(np.uint64)) % 2**KEY_BITS
    return Draw(design.round, key, origin, int(drawn.sum()), int(open_items.sum()), audit, restricted, rule, spread)


def rows_of(model: Model, proposal: Proposal) -> list[stamps.Row]:
    picks, table, drawn = proposal.picks, model.catalogue.fingerprints, proposal.picks.sampled
    marks, place = table.marks(table.origin.witnesses), np.cumsum(drawn)
    weight = np.where(picks.reason == Reason.SAMPLED, np.maximum(1 / picks.chance, 1), 1)
    mean_weight = np.where(drawn, np.cumsum(weight * drawn) / np.maximum(place, 1), 1)
    lots = pd.factorize(proposal.design.lot[picks.item])[0]
    columns = marks.rows[picks.item], marks.alone[picks.item], lots, place * drawn, weight, mean_weight
    return list(map(stamps.Row, *(each.tolist() for each in columns)))


def stamped(model: Model, proposal: Proposal, asked: int) -> Picks:
    """The picks with all that a sheet records of them, when so many items have been `asked` for before."""
    draw = draw_of(model, proposal, asked)
    head, width = stamps.head(draw), stamps.width_of(draw)
    words = np.array([head + stamps.tail(row, width) for row in rows_of(model, proposal)], object)
    return replace(proposal.design.recorded(proposal.picks, asked), stamp=words)


def provenance(picks: Picks, names: pd.Index, grouped: bool) -> pd.DataFrame:
    """The last columns of a plan's table."""
    table = pd.DataFrame({"chance": picks.chance, "round": picks.round})
    if picks.sampled.any() and grouped:
        table["drawn_with"] = names[picks.lot]
    if picks.out_of_reach[picks.sampled].any():
        table["out_of_reach"] = picks.out_of_reach
    return table.assign(**{stamps.STAMP: picks.stamp.tolist()})
