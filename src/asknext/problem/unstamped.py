"""The migration of sheets that have no stamps: those of formats 1 and 2, and those that users make themselves.

All that they say of a draw is in its chances, whose inverses add up to about the number of items that were open to it.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.errors import InputError

# A spreadsheet may round a chance to three digits, which is harmless, and a person to two.
_ROUNDING, _ROUGH = 0.005, 0.05
# A pattern that luck gives less often than this is taken for a fact.
_RARE = 1e-3
_IN_ORDER_OF_DRAW = ("rank", "spent", "error_before", "error_after", "error_low", "error_high", "gain", "own_gain")


def places(table: pd.DataFrame, drawn: Mask, rounds: Ints) -> Ints:
    """In the order of the plan's ranks, or else of the rows. They are 0 in a round that has been sorted."""
    place = np.zeros(len(table), int)
    for number in np.unique(rounds[drawn]):
        rows = table[inside := drawn & (rounds == number)]
        ranks = pd.to_numeric(rows["rank"], errors="coerce") if list(rows).count("rank") == 1 else None
        if ranks is not None and ranks.notna().all():
            place[inside] = ranks.rank(method="first")
        elif not any(_is_sorted(cells) for name, cells in rows.items() if name not in ("value", *_IN_ORDER_OF_DRAW)):
            place[inside] = np.arange(len(rows)) + 1
    return place


def _is_sorted(cells: pd.Series) -> bool:
    """Whether the cells are in an order that luck would rarely give."""
    from scipy.special import gammaln

    numbers = pd.to_numeric(text := cells.dropna().astype(str).str.casefold(), errors="coerce")
    keys = text if numbers.hasnans else numbers
    by_luck = gammaln(keys.value_counts().to_numpy() + 1).sum() - gammaln(len(keys) + 1)
    return bool((keys.is_monotonic_increasing or keys.is_monotonic_decreasing) and by_luck < np.log(_RARE))


def reach_of(
    frames: Sequence[Mask], unasked: Mask, item: Ints, chance: Floats, lot: Ints, barred: float, audit: bool
) -> tuple[Mask, float]:
    """The items that a round could have drawn, and how many of them were really open to it.

    Each of the `frames` marks items that it may have been for, of which the `unasked` ones were open. `barred` is the
    sheet's count of those that were out of reach.
    """
    stated, lot = ~np.isnan(chance), pd.factorize(lot)[0]
    frames = [each for each in frames if np.bincount(lot, each[item]).all()] or frames
    if not stated.all():
        return frames[0], (frames[0] & unasked).sum()
    if audit and np.ptp(chance) > 2 * _ROUGH * chance.min():
        raise InputError(
            f"an audit's chances are equal, and those of one round go from {chance.min():.3g} to {chance.max():.3g}; "
            "restore the plan's own figures, or give each plan a round of its own"
        )

    def implied_in(frame: Mask) -> tuple[float, float]:
        """With the most by which luck could miss. A few lots say little of how their sizes or their chances vary."""
        each = np.bincount(lot, frame[item] / chance)
        luck = 3 * np.hypot(each.std() * np.sqrt(len(each)), each.mean())
        return each.sum(), _ROUNDING * each.sum() + (0 if audit and len(each) == len(item) else luck)

    frame = min(frames, key=lambda each: abs((each & unasked).sum() - implied_in(each)[0]))
    (implied, luck), left = implied_in(frame), np.flatnonzero(frame & unasked)
    if implied - luck > (1 + _ROUGH) * len(frame):
        raise InputError(
            f"the chances of one round imply about {implied:,.0f} items, and there are {len(frame):,}; the sheet is "
            "from a larger table, or was edited, or two plans share one round and one needs a new number"
        )
    last = int(np.searchsorted(left, item.max(), "right"))
    early = (last / len(left)) ** (lot.max() + 1) < _RARE and last <= implied + luck
    if early and (1 + _ROUNDING) * implied < len(left):
        # The draws all lie among the first rows, so the others were appended.
        left = left[: max(last, round(implied))]
        return frame & (np.arange(len(frame)) <= left[-1]), len(left)
    most = min(len(left), unasked.sum() - barred)
    return frame, implied if implied + luck < most else most
